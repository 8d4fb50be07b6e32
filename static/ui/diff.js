import { strings } from "../core/i18n.js";
import { classes, html, useMemo, useState } from "../core/preact.js";
import { indentOf, languageOf, useHighlight, useWorker } from "./code.js";
import { Spinner } from "./controls.js";

const t = strings({
  unchanged: ["Show {count} unchanged {count|line|lines}", "显示 {count} 行未改动的内容"],
  more: ["Show more ({count} left)", "显示更多（还有 {count} 行）"],
  counts: ["{added} added, {removed} removed", "新增 {added} 行，删除 {removed} 行"],
});

const CONTEXT_LINES = 3;
const ROWS_AT_ONCE = 500;
const SIGNS = { added: "+", removed: "−", same: " " };

/**
 * @typedef {{kind: "added" | "removed" | "same", text: string, oldLine?: number, newLine?: number}} Line
 * @typedef {{start: number, count: number}} Fold
 * @typedef {{oldText: string | null, newText: string | null}} Texts
 */

/** Null while it is being worked out. @param {Texts["oldText"]} oldText @param {Texts["newText"]} newText @returns {Line[] | null} */
export const useDiff = (oldText, newText) => useWorker("diff", oldText ?? "", newText ?? "");

/** @param {Texts} props */
export function DiffCounts({ oldText, newText }) {
  const lines = useDiff(oldText, newText);
  if (!lines) return null;
  const [added, removed] = ["added", "removed"].map(
    (kind) => lines.filter((line) => line.kind === kind).length,
  );
  return html`<span class="diff-counts" role="img" aria-label=${t("counts", { added, removed })}>
    <span class="added">+${added}</span>${" "}<span class="removed">−${removed}</span>
  </span>`;
}

/** @param {Line[]} lines @param {number[]} unfolded @returns {(Line | Fold)[]} */
function fold(lines, unfolded) {
  /** @type {(Line | Fold)[]} */
  const shown = [];
  for (let index = 0; index < lines.length; ) {
    let end = index;
    while (lines[end]?.kind === "same") end++;
    const start = index === 0 ? 0 : index + CONTEXT_LINES;
    const count = (end === lines.length ? end : end - CONTEXT_LINES) - start;
    if (count > 1 && !unfolded.includes(start)) {
      shown.push(...lines.slice(index, start), { start, count });
      index = start + count;
    }
    while (index <= end && index < lines.length) shown.push(lines[index++]);
  }
  return shown;
}

/** Sets each added line beside the removed line that it replaces. @param {(Line | Fold)[]} entries */
function pairUp(entries) {
  /** @type {((Line | undefined)[] | Fold)[]} */
  const rows = [];
  let unpaired = 0;
  for (const entry of entries) {
    if ("count" in entry || entry.kind === "same") {
      unpaired = rows.push("count" in entry ? entry : [entry, entry]);
    } else if (entry.kind === "removed") {
      rows.push([entry, undefined]);
    } else {
      const [removed] = /** @type {Line[]} */ (rows[unpaired] ?? []);
      rows[unpaired++] = [removed, entry];
    }
  }
  return rows;
}

/** @param {Texts & {path?: string, split?: boolean}} props */
export function DiffView({ oldText, newText, path = "", split = false }) {
  const lines = useDiff(oldText, newText);
  const oldMarkup = useHighlight(oldText ?? "", languageOf(path));
  const newMarkup = useHighlight(newText ?? "", languageOf(path));
  const [unfolded, setUnfolded] = useState(/** @type {number[]} */ ([]));
  const [limit, setLimit] = useState(ROWS_AT_ONCE);
  const rows = useMemo(() => {
    const entries = fold(lines ?? [], unfolded);
    return split ? pairUp(entries) : entries.map((entry) => ("count" in entry ? entry : [entry]));
  }, [lines, unfolded, split]);
  if (!lines) return html`<div class="diff-wait"><${Spinner} /></div>`;

  const cell = (/** @type {Line | undefined} */ line, /** @type {number} */ column) => {
    if (!line) return html`<div class="diff-line absent" />`;
    const markup = line.newLine ? newMarkup?.[line.newLine - 1] : oldMarkup?.[(line.oldLine ?? 0) - 1];
    const numbers = split ? [column ? line.newLine : line.oldLine] : [line.oldLine, line.newLine];
    const style = split ? undefined : { "--indent": indentOf(line.text) };
    return html`<div class="diff-line ${line.kind}" data-line=${line.newLine} style=${style}>
      ${numbers.map((number) => html`<span class="diff-number">${number}</span>`)}
      <span class="diff-sign">${SIGNS[line.kind]}</span>
      ${markup ? html`<code key="marked" dangerouslySetInnerHTML=${{ __html: markup }} />` : html`<code>${line.text}</code>`}
    </div>`;
  };
  const button = (/** @type {string} */ label, /** @type {() => void} */ onClick) =>
    html`<button type="button" class="diff-fold" onClick=${onClick}>${label}</button>`;
  return html`<div class=${classes("diff", split && "split")}>
    ${rows
      .slice(0, limit)
      .map((row) =>
        "count" in row
          ? button(t("unchanged", row), () => setUnfolded([...unfolded, row.start]))
          : row.map(cell),
      )}
    ${rows.length > limit && button(t("more", { count: rows.length - limit }), () => setLimit(limit + ROWS_AT_ONCE))}
  </div>`;
}
