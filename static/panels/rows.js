// The parts that the tree, the search results and the list of changes share.

import { classes, html, useState } from "../core/preact.js";
import { baseName } from "../core/sessions.js";
import { Icon } from "../ui/controls.js";
import { folderOf } from "./paths.js";
import { t } from "./strings.js";

const ROWS_AT_ONCE = 300;
const LETTERS = { added: "A", modified: "M", deleted: "D", renamed: "R", conflicted: "!" };

export const IMAGE = /\.(png|jpe?g|gif|webp|avif|bmp|ico|svg)$/i;
export const MARKDOWN = /\.(md|markdown)$/i;

/** @param {string} path */
export const iconOf = (path) => (IMAGE.test(path) ? "image" : MARKDOWN.test(path) ? "file-text" : "file");

/** @param {{path: string, status?: import("./state.js").Status, isCurrent?: boolean, onClick: () => void}} props */
export function FileRow({ path, status, isCurrent, onClick }) {
  return html`<li><button type="button" class="files-row" title=${path} aria-current=${isCurrent || undefined}
    onClick=${onClick}>
    <${Icon} name=${iconOf(path)} size=${15} />
    <span class="grow truncate">
      <span class=${classes(status === "deleted" && "files-deleted")}>${baseName(path)}</span>
      ${folderOf(path) && html`${" "}<span class="files-folder">${folderOf(path)}</span>`}
    </span>
    ${status && html`<span class="files-status ${status}" role="img" aria-label=${t(status)}>${LETTERS[status]}</span>`}
  </button></li>`;
}

/** A list that grows on request. @template T @param {{items: T[], row: (item: T) => unknown, label?: string}} props */
export function Rows({ items, row, label }) {
  const [count, setCount] = useState(ROWS_AT_ONCE);
  const more = html`<li><button type="button" class="files-row muted" onClick=${() => setCount(count + ROWS_AT_ONCE)}>
    ${t("showMore", { count: items.length - count })}
  </button></li>`;
  return html`<ul class="plain-list" aria-label=${label}>
    ${items.slice(0, count).map(row)}${items.length > count && more}
  </ul>`;
}

/** Up and down go through the rows; left and right close and open a folder. @param {KeyboardEvent} event */
export function moveAmongRows(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  const opens = { ArrowLeft: "true", ArrowRight: "false" }[event.key];
  if (opens && target.getAttribute("aria-expanded") === opens) target.click();
  if (!step || event.isComposing) return;
  const list = /** @type {HTMLElement} */ (event.currentTarget);
  const stops = /** @type {HTMLElement[]} */ ([...list.querySelectorAll("input, .files-row")]);
  event.preventDefault();
  stops[stops.indexOf(target) + step]?.focus();
}
