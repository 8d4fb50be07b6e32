// WebGL draws fastest on a graphics chip, and slower than the DOM where it is emulated.

/** @type {boolean | undefined} */
let isAccelerated;

function hasGraphicsChip() {
  const gl = document.createElement("canvas").getContext("webgl2", { failIfMajorPerformanceCaveat: true });
  if (!gl) return false;
  const name = gl.getParameter(
    gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER,
  );
  gl.getExtension("WEBGL_lose_context")?.loseContext();
  return !/swiftshader|llvmpipe|software/i.test(name);
}

/** @param {import("../vendor/xterm.js").Terminal} term @param {AbortSignal} disposed @param {() => void} onRendererChange */
export async function preferWebgl(term, disposed, onRendererChange) {
  isAccelerated ??= hasGraphicsChip();
  if (!isAccelerated) return;
  try {
    const { WebglAddon } = await import("../vendor/xterm-webgl.js");
    if (disposed.aborted) return;
    const addon = new WebglAddon();
    // A phone takes the context from a page in the background. Without the add-on, the DOM draws again.
    addon.onContextLoss(() => {
      addon.dispose();
      onRendererChange();
    });
    term.loadAddon(addon);
    onRendererChange();
  } catch {
    // The DOM goes on drawing.
  }
}
