import { classes, html, useLayoutEffect } from "../core/preact.js";
import { Icon, IconButton } from "./controls.js";
import { showDialog, useModal } from "./dialog.js";
import { attempt } from "./toast.js";

/**
 * @typedef {import("../core/preact.js").Children} Children
 * @typedef {{label: string, onSelect: () => unknown, icon?: string, hint?: string, checked?: boolean,
 *   danger?: boolean, disabled?: boolean}} MenuItem
 * @typedef {(MenuItem | "separator" | false | null | undefined)[]} MenuItems
 */

const MARGIN = 8;

/** Below the anchor or above it, wherever there is more room. @param {HTMLElement} popup @param {Element} anchor */
function place(popup, anchor) {
  const { top, bottom, left, right } = anchor.getBoundingClientRect();
  const roomBelow = innerHeight - bottom - 2 * MARGIN;
  const roomAbove = top - 2 * MARGIN;
  const isBelow = popup.offsetHeight <= roomBelow || roomBelow >= roomAbove;
  const start = left > innerWidth / 2 ? right - popup.offsetWidth : left;
  popup.style.setProperty("--room", `${isBelow ? roomBelow : roomAbove}px`);
  popup.style.setProperty("--top", `${isBelow ? bottom + 4 : top - 4 - popup.offsetHeight}px`);
  popup.style.setProperty(
    "--left",
    `${Math.max(MARGIN, Math.min(start, innerWidth - popup.offsetWidth - MARGIN))}px`,
  );
}

/**
 * Floats beside its anchor; on narrow screens it is a bottom sheet.
 * @param {{anchor: Element, label: string, onClose: () => void, children: Children}} props
 */
export function Popover({ anchor, label, onClose, children }) {
  const modal = useModal(onClose);
  useLayoutEffect(() => {
    if (modal.ref.current) place(modal.ref.current, anchor);
  });
  return html`<dialog class="popover" aria-label=${label} ...${modal}>
    <div class="popover-body">${children}</div>
  </dialog>`;
}

/** @param {KeyboardEvent} event */
function moveFocus(event) {
  const menu = /** @type {HTMLElement} */ (event.currentTarget);
  const items = [...menu.querySelectorAll("button")].filter((item) => !item.disabled);
  const now = items.indexOf(/** @type {HTMLButtonElement} */ (document.activeElement));
  const next = { ArrowDown: (now + 1) % items.length, ArrowUp: now - 1, Home: 0, End: -1 }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  items.at(next)?.focus();
}

/**
 * What the chosen item throws is shown as a toast.
 * @param {Element} anchor @param {{label: string, items: MenuItems, titled?: boolean}} menu
 */
export async function showMenu(anchor, { label, items, titled }) {
  /** @type {MenuItem | undefined} */
  const chosen = await showDialog((close) => {
    const entry = (/** @type {MenuItem} */ item) => html`<button type="button"
      class=${classes("menu-item", item.danger && "danger")} disabled=${item.disabled} autofocus=${item.checked}
      role=${item.checked === undefined ? "menuitem" : "menuitemradio"} aria-checked=${item.checked}
      onClick=${() => close(item)}>
      ${item.icon && html`<${Icon} name=${item.icon} />`}
      <span class="menu-text">${item.label}${item.hint && html`<small>${item.hint}</small>`}</span>
      ${item.checked && html`<${Icon} name="check" />`}
    </button>`;
    return html`<${Popover} anchor=${anchor} label=${label} onClose=${() => close()}>
      <h2 class=${classes("menu-title", !titled && "narrow-only")}>${label}</h2>
      <div role="menu" aria-label=${label} onKeyDown=${moveFocus}>
        ${items.map((item) => item && (item === "separator" ? html`<hr />` : entry(item)))}
      </div>
    <//>`;
  });
  if (chosen) await attempt(chosen.onSelect);
}

/**
 * @param {{label: string, items: MenuItems, icon?: string, heading?: string}} props Others go to the button.
 */
export function MenuButton({ label, items, icon = "ellipsis", heading, ...attributes }) {
  const open = (/** @type {any} */ event) =>
    showMenu(event.currentTarget, { label: heading ?? label, items, titled: Boolean(heading) });
  return html`<${IconButton} icon=${icon} label=${label} aria-haspopup="menu" onClick=${open} ...${attributes} />`;
}
