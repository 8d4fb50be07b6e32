/** @import { Place, Tab } from "./state.js" */
import { html, useMemo } from "../core/preact.js";
import { indentOf, languageOf, useHighlight } from "../ui/code.js";
import { Selectable } from "./selection.js";
import { t } from "./strings.js";

const MAX_LINES = 20_000;
// The browser lays out only the blocks that are in view.
const BLOCK_LINES = 100;

/** @param {string} text */
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

/** @param {string} markup @param {number} index @param {string} line */
const numbered = (markup, index, line) =>
  `<div class="source-line" data-line="${index + 1}"><span class="source-number" aria-hidden="true">${index + 1}</span><code style="--indent:${indentOf(line)}">${markup}</code></div>`;

/** @param {{place: Place, tab: Tab, text: string, isWhole: boolean}} props */
export function Source({ place, tab, text, isWhole }) {
  const lines = useMemo(() => text.replace(/\r?\n$/, "").split(/\r?\n/, MAX_LINES + 1), [text]);
  const shown = useMemo(() => lines.slice(0, MAX_LINES).join("\n"), [lines]);
  const highlighted = useHighlight(shown, languageOf(tab.path));
  const blocks = useMemo(() => {
    const rows = (highlighted ?? escaped(shown).split("\n")).map((markup, index) =>
      numbered(markup, index, lines[index] ?? ""),
    );
    return Array.from({ length: Math.ceil(rows.length / BLOCK_LINES) }, (_, block) => {
      const part = rows.slice(block * BLOCK_LINES, (block + 1) * BLOCK_LINES);
      const style = { "--lines": String(part.length) };
      return html`<div class="source-block" style=${style} dangerouslySetInnerHTML=${{ __html: part.join("") }} />`;
    });
  }, [shown, highlighted]);
  const count = Math.min(lines.length, MAX_LINES);
  return html`<${Selectable} place=${place} tab=${tab} version=${blocks}>
    <div class="source" style=${{ "--digits": String(Math.max(2, String(count).length)) }}>${blocks}</div>
    ${(!isWhole || lines.length > MAX_LINES) && html`<p class="files-remark">${t("cut", { count })}</p>`}
  <//>`;
}
