// Choosing lines, in a file or a diff, and handing them to the message or the terminal.

/** @import { Place, Tab } from "./state.js" */
import { insertText } from "../core/panes.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../core/preact.js";
import { baseName } from "../core/sessions.js";
import { Button, IconButton } from "../ui/controls.js";
import { attempt } from "../ui/toast.js";
import { reference, relative } from "./paths.js";
import { t } from "./strings.js";

/** @typedef {[anchor: number, head: number]} Span */

/** @param {Place} place @param {string} path @param {Span | null} [lines] */
export const insertReference = ({ sessionId, roots }, path, lines) =>
  attempt(() => insertText(sessionId, `${reference(relative(path, roots.cwd), lines)} `));

/** @param {Node | null | undefined} node */
function lineOf(node) {
  const element = node instanceof Element ? node : node?.parentElement;
  return Number(element?.closest("[data-line]")?.getAttribute("data-line")) || null;
}

/** The lines that the browser's own selection touches in `box`. @param {Element} box @returns {Span | null} */
function highlightedLines(box) {
  const selection = getSelection();
  if (!selection?.rangeCount || selection.isCollapsed || !box.contains(selection.anchorNode)) return null;
  const { startContainer, endContainer, endOffset } = selection.getRangeAt(0);
  const [first, last] = [lineOf(startContainer), lineOf(endContainer)];
  // A selection of whole lines ends at the start of the next.
  return first && last ? [first, Math.max(first, endOffset ? last : last - 1)] : null;
}

/**
 * Scrolls its children, whose `data-line` elements can be selected. `version` changes whenever those do.
 * @param {{place: Place, tab: Tab, version?: unknown, children: unknown}} props
 */
export function Selectable({ place, tab, version, children }) {
  const box = useRef(/** @type {HTMLElement} */ (/** @type {unknown} */ (null)));
  const [span, setSpan] = useState(/** @type {Span | null} */ (null));
  const lines = span && /** @type {Span} */ ([Math.min(...span), Math.max(...span)]);
  const elementOf = (/** @type {number} */ line) => box.current.querySelector(`[data-line="${line}"]`);

  useLayoutEffect(() => {
    const wanted = tab.line && elementOf(tab.line);
    if (wanted) {
      setSpan([Number(tab.line), Number(tab.line)]);
      wanted.scrollIntoView({ block: "center" });
    } else box.current.scrollTop = place.state.scrollTops.get(tab.id) ?? 0;
  }, [tab]);

  useLayoutEffect(() => {
    if (!lines) return;
    const chosen = [...box.current.querySelectorAll("[data-line]")].filter((element) => {
      const line = Number(element.getAttribute("data-line"));
      return line >= lines[0] && line <= lines[1];
    });
    for (const element of chosen) element.setAttribute("data-selected", "");
    return () => {
      for (const element of chosen) element.removeAttribute("data-selected");
    };
  }, [String(lines), version]);

  useEffect(() => {
    const adopt = () => setSpan((current) => highlightedLines(box.current) ?? current);
    document.addEventListener("selectionchange", adopt);
    return () => document.removeEventListener("selectionchange", adopt);
  }, []);

  // A first number starts a range and a second one ends it, which needs no Shift key.
  const onClick = (/** @type {MouseEvent} */ event) => {
    const line = lineOf(/** @type {Element} */ (event.target).closest(".source-number, .diff-number"));
    if (!line) return;
    const isSingle = span && span[0] === span[1];
    if (isSingle && span[0] === line) setSpan(null);
    else setSpan([span && (isSingle || event.shiftKey) ? span[0] : line, line]);
  };

  const onKeyDown = (/** @type {KeyboardEvent} */ event) => {
    if (event.target !== box.current) return;
    if (lines && event.key === "Enter") {
      event.preventDefault(); // Inserting focuses the terminal, which would get the rest of this key press.
      insert();
    }
    if (event.key === "Escape") setSpan(null);
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step || !(span || event.shiftKey)) return;
    event.preventDefault();
    const all = [...box.current.querySelectorAll("[data-line]")];
    const { top } = box.current.getBoundingClientRect();
    const next = span
      ? (step > 0 ? all : all.reverse()).find((it) => (Number(lineOf(it)) - span[1]) * step > 0)
      : all.find((it) => it.getBoundingClientRect().top >= top);
    const line = lineOf(next);
    if (line) setSpan([span && event.shiftKey ? span[0] : line, line]);
    next?.scrollIntoView({ block: "nearest" });
  };

  const insert = () => {
    insertReference(place, tab.path, lines);
    setSpan(null);
  };
  const onScroll = () => place.state.scrollTops.set(tab.id, box.current.scrollTop);
  const name = baseName(tab.path);
  return html`
    <div class="viewer-body" ref=${box} tabindex="0" role="group" aria-label=${t("linesOf", { name })}
      ...${{ onClick, onKeyDown, onScroll }}>${children}</div>
    ${
      lines &&
      html`<div class="viewer-selection row">
        <span class="grow truncate mono" role="status">${reference(name, lines)}</span>
        <${Button} kind="primary" small icon="corner-down-left" onClick=${insert}>${t("insertLines")}<//>
        <${IconButton} small icon="x" label=${t("clearSelection")} onClick=${() => setSpan(null)} />
      </div>`
    }`;
}
