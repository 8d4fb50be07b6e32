import { isComposing } from "../core/device.js";
import { html, useEffect, useLayoutEffect, useMemo, useRef, useState } from "../core/preact.js";
import { common, IconButton } from "../ui/controls.js";
import { SearchAddon } from "../vendor/xterm-search.js";
import { t } from "./strings.js";
import { MATCH_COLOURS } from "./theme.js";

const MOST_MATCHES = 1000;

/** It floats over the grid, so opening it resizes nothing. @param {{view: import("./view.js").TerminalView, onClose: () => void}} props */
export function SearchBar({ view, onClose }) {
  const input = useRef(/** @type {HTMLInputElement | null} */ (null));
  const addon = useMemo(() => new SearchAddon({ highlightLimit: MOST_MATCHES }), [view]);
  const [text, setText] = useState("");
  const [{ resultIndex, resultCount }, setResults] = useState({ resultIndex: -1, resultCount: 0 });
  useLayoutEffect(() => {
    view.term.loadAddon(addon);
    addon.onDidChangeResults(setResults);
    input.current?.focus();
    return () => addon.dispose();
  }, [addon]);

  // As in less and vim, a capital letter makes case matter.
  const options = { decorations: MATCH_COLOURS, caseSensitive: text !== text.toLowerCase() };
  const previous = () => addon.findPrevious(text, options);
  const next = () => addon.findNext(text, options);
  useEffect(() => void addon.findPrevious(text, { ...options, incremental: true }), [addon, text]);

  /** @param {KeyboardEvent} event */
  const keyDown = (event) => {
    if (isComposing(event)) return;
    if (event.key === "Escape") onClose();
    // The newest output is at the bottom, so Enter goes up.
    if (event.key === "Enter" && event.target === input.current) (event.shiftKey ? next : previous)();
  };
  const total = `${resultCount}${resultCount >= MOST_MATCHES ? "+" : ""}`;
  const count = resultIndex < 0 ? total : `${resultIndex + 1}/${total}`;
  return html`<div class="terminal-search" role="search" onKeyDown=${keyDown}>
    <input class="input" ref=${input} aria-label=${t("find")} placeholder=${t("find")} value=${text}
      autocapitalize="off" autocomplete="off" spellcheck=${false} enterkeyhint="search"
      onInput=${(/** @type {any} */ event) => setText(event.target.value)} />
    <span class="muted" role="status">${text && (resultCount ? count : t("noMatch"))}</span>
    <${IconButton} small icon="chevron-up" label=${t("previous")} onClick=${previous} />
    <${IconButton} small icon="chevron-down" label=${t("next")} onClick=${next} />
    <${IconButton} small icon="x" label=${common("close")} onClick=${onClose} />
  </div>`;
}
