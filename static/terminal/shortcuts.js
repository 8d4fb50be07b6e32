// Keys that belong to the page and not to the program.

import { copyText } from "../ui/controls.js";
import { attempt } from "../ui/toast.js";

const isApple = /Mac|iP/.test(navigator.platform);
const isWindows = /Win/.test(navigator.platform);

/** @param {import("../vendor/xterm.js").Terminal} term @param {{find: () => void, leave: () => void}} page */
export function enableShortcuts(term, page) {
  const copy = () => {
    const text = term.getSelection();
    if (text) attempt(() => copyText(text));
    term.clearSelection(); // So that the next Ctrl+C interrupts.
  };
  /** @param {string} chord @returns {(() => void) | undefined} */
  function actionFor(chord) {
    if (chord === "ctrl+shift+c" || (chord === "ctrl+c" && !isApple && term.hasSelection())) return copy;
    if (chord === "ctrl+shift+f" || chord === "meta+f") return page.find;
    if (chord === "ctrl+shift+arrowup") return page.leave;
    // Agents take Alt+Enter as a new line, and a terminal has no code of its own for Shift+Enter.
    if (chord === "shift+enter") return () => term.input("\x1b\r");
  }
  term.attachCustomKeyEventHandler((event) => {
    if (event.type !== "keydown") return true;
    const { ctrlKey, altKey, metaKey, shiftKey, key } = event;
    const parts = [
      ctrlKey && "ctrl",
      altKey && "alt",
      metaKey && "meta",
      shiftKey && "shift",
      key.toLowerCase(),
    ];
    const chord = parts.filter(Boolean).join("+");
    if (chord === "ctrl+shift+v" || (chord === "ctrl+v" && isWindows)) return false; // The browser pastes.
    const action = actionFor(chord);
    if (!action) return true;
    event.preventDefault();
    action();
    return false;
  });
}
