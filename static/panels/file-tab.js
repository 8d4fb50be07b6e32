/** @import { Place, Tab } from "./state.js" */
import { formatBytes } from "../core/i18n.js";
import { html, useEffect, useMemo, useState } from "../core/preact.js";
import { call } from "../core/server.js";
import { baseName } from "../core/sessions.js";
import { Empty, ErrorNotice, IconButton, Spinner } from "../ui/controls.js";
import { lazy } from "../ui/lazy.js";
import { attempt } from "../ui/toast.js";
import { useLive } from "./live.js";
import { folderOf, resolve } from "./paths.js";
import { IMAGE, MARKDOWN } from "./rows.js";
import { Source } from "./source.js";
import { t } from "./strings.js";
import { Toolbar } from "./toolbar.js";

const MAX_TEXT_BYTES = 2 << 20;
const MAX_IMAGE_BYTES = 20 << 20;
const MAX_PREVIEW_BYTES = 512 << 10;
const SVG = /\.svg$/i;

/** @typedef {{data: Uint8Array<ArrayBuffer>, bytes: number, eof: boolean, text: string | null}} Content */

/** @param {string} sessionId @param {string} path @param {{length: number}} [range] */
const readBytes = (sessionId, path, range) =>
  call("workspaceFiles/readBytes", {
    workspaceFileScopeId: sessionId,
    path,
    options: { range, followLink: true },
  });

/** @param {string} sessionId @param {string} path @returns {Promise<Content>} */
async function load(sessionId, path) {
  let file = await readBytes(sessionId, path, { length: MAX_TEXT_BYTES });
  if (IMAGE.test(path) && !SVG.test(path)) {
    if (!file.eof && file.bytes <= MAX_IMAGE_BYTES) file = await readBytes(sessionId, path);
    return { ...file, text: null };
  }
  return {
    ...file,
    text: file.data.includes(0) ? null : new TextDecoder().decode(file.data, { stream: !file.eof }),
  };
}

/** @param {string} sessionId @param {string} path */
async function download(sessionId, path) {
  const { data } = await readBytes(sessionId, path);
  const href = URL.createObjectURL(new Blob([data], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: baseName(path) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const MarkdownPreview = lazy(async () => {
  const { Markdown, OpenPath } = await import("../chat/markdown.js");
  return (/** @type {{place: Place, path: string, text: string}} */ { place, path, text }) => {
    const open = (/** @type {{path: string}} */ link) =>
      place.state.open({ ...link, path: resolve(folderOf(path), link.path) });
    return html`<div class="viewer-body viewer-prose" tabindex="0" role="group" aria-label=${t("preview")}>
      <${OpenPath.Provider} value=${open}><${Markdown} text=${text} /><//>
    </div>`;
  };
});

/** @param {{bytes: number}} props */
const NoPreview = ({ bytes }) =>
  html`<${Empty} icon="file" title=${t("noPreview")} text=${formatBytes(bytes)} />`;

/** @param {{path: string, content: Content}} props */
function Picture({ path, content: { data, text, bytes } }) {
  const [size, setSize] = useState("");
  const [broken, setBroken] = useState("");
  // An SVG may hold script. Opened on its own, a blob address would have this page's origin; a data address has none.
  const source = useMemo(
    () =>
      text === null
        ? URL.createObjectURL(new Blob([data], { type: "application/octet-stream" }))
        : `data:image/svg+xml,${encodeURIComponent(text)}`,
    [data],
  );
  useEffect(() => () => URL.revokeObjectURL(source), [source]);
  if (broken === source) return html`<${NoPreview} bytes=${bytes} />`;
  const onLoad = (/** @type {any} */ { target }) =>
    setSize(`${target.naturalWidth} × ${target.naturalHeight} · `);
  return html`<figure class="viewer-picture">
    <img src=${source} alt=${baseName(path)} onLoad=${onLoad} onError=${() => setBroken(source)} />
    <figcaption class="hint">${size}${formatBytes(bytes)}</figcaption>
  </figure>`;
}

/** @param {{place: Place, tab: Tab}} props */
export function FileTab({ place, tab }) {
  const { path } = tab;
  const { value: content, error } = useLive({ workspaceFileScopeId: place.sessionId, path }, () =>
    load(place.sessionId, path),
  );
  const [wantsPreview, setWantsPreview] = useState(!tab.line);
  useEffect(() => void (tab.line && setWantsPreview(false)), [tab]);
  const hasPreview =
    content?.text && content.bytes <= MAX_PREVIEW_BYTES && (MARKDOWN.test(path) || SVG.test(path));

  function body() {
    if (error?.code === "workspace-file/not-found") return html`<${Empty} icon="file" title=${t("gone")} />`;
    if (error) return html`<div class="files-list"><${ErrorNotice} error=${error} /></div>`;
    if (!content) return html`<div class="empty late"><${Spinner} /></div>`;
    const { text, bytes, eof } = content;
    if (text === "") return html`<${Empty} icon="file" title=${t("emptyFile")} />`;
    if (text !== null && !(hasPreview && wantsPreview)) {
      return html`<${Source} place=${place} tab=${tab} text=${text} isWhole=${eof} />`;
    }
    if (IMAGE.test(path) && eof) return html`<${Picture} path=${path} content=${content} />`;
    if (text === null) return html`<${NoPreview} bytes=${bytes} />`;
    return html`<${MarkdownPreview} place=${place} path=${path} text=${text} />`;
  }

  return html`
    <${Toolbar} place=${place} path=${path}>
      ${
        hasPreview &&
        html`<${IconButton} small icon="eye" label=${t("preview")} aria-pressed=${wantsPreview}
          onClick=${() => setWantsPreview(!wantsPreview)} />`
      }
      <${IconButton} small icon="download" label=${t("download")} disabled=${!content}
        onClick=${() => attempt(() => download(place.sessionId, path))} />
    <//>
    ${body()}`;
}
