// What this screen is like: its width, pointer, theme and on-screen keyboard.

import { Store, storedOnDevice } from "./store.js";

/** @param {string} query */
export function mediaStore(query) {
  const media = matchMedia(query);
  const store = new Store(media.matches);
  media.addEventListener("change", () => store.set(media.matches));
  return store;
}

export const isNarrow = mediaStore("(max-width: 639px)");
export const isWide = mediaStore("(min-width: 1024px)");
export const isTouch = mediaStore("(pointer: coarse)");

export const isVisible = new Store(!document.hidden);
document.addEventListener("visibilitychange", () => isVisible.set(!document.hidden));

const root = document.documentElement;
const prefersDark = mediaStore("(prefers-color-scheme: dark)");
export const themeChoice = storedOnDevice("theme", /** @type {"auto" | "light" | "dark"} */ ("auto"));
/** The tokens have their new values by the time a listener is called. */
export const theme = new Store(/** @type {"light" | "dark"} */ ("light"));

function applyTheme() {
  const automatic = prefersDark.value ? "dark" : "light";
  const name = themeChoice.value === "auto" ? automatic : themeChoice.value;
  root.dataset.theme = name;
  const background = getComputedStyle(root).getPropertyValue("--bg");
  document.querySelector("meta[name=theme-color]")?.setAttribute("content", background);
  theme.set(name);
}
prefersDark.subscribe(applyTheme);
themeChoice.subscribe(applyTheme);
applyTheme();

/** In pixels, 0 while it is hidden. The page shrinks by as much, so that nothing lies behind it. */
export const keyboardHeight = new Store(0);

function followKeyboard() {
  if (!visualViewport || Math.abs(visualViewport.scale - 1) > 0.01) return; // Pinch zoom shrinks it too.
  const covered = Math.max(0, Math.round(root.clientHeight - visualViewport.height));
  keyboardHeight.set(covered);
  root.style.setProperty("--keyboard-height", `${covered}px`);
  // Safari pans the page to the focused field instead of resizing it.
  root.style.setProperty("--viewport-top", `${covered ? visualViewport.offsetTop : 0}px`);
  root.toggleAttribute("data-keyboard", covered > 0);
}
visualViewport?.addEventListener("resize", followKeyboard);
visualViewport?.addEventListener("scroll", followKeyboard);

/**
 * Whether a key belongs to an input method. Safari ends the composition before the Enter that confirms it,
 * and then only `keyCode` tells.
 * @param {KeyboardEvent} event
 */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

/** Within half a second at most. Safari has no idle callbacks. @param {() => void} work */
export function whenIdle(work) {
  if (typeof requestIdleCallback === "function") requestIdleCallback(work, { timeout: 500 });
  else setTimeout(work, 50);
}
