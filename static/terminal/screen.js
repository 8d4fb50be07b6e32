// A terminal's grid, with what floats over it.

import { isTouch } from "../core/device.js";
import { describeError } from "../core/i18n.js";
import { classes, html, useLayoutEffect, useRef, useState } from "../core/preact.js";
import { useStore } from "../core/store.js";
import { Button, common, copyText, IconButton, Spinner } from "../ui/controls.js";
import { attempt } from "../ui/toast.js";
import { t } from "./strings.js";
import { TerminalView } from "./view.js";

const ROWS_UNDER_CHIP = 5;

/** The terminal keeps the focus, and a phone its keyboard. @param {Event} event */
export const keepFocus = (event) => event.preventDefault();

/**
 * @param {{sessionId: string, terminalId: string, hidden: boolean, page: import("./view.js").Page,
 *   onView: (view: TerminalView | undefined) => void}} props Only `hidden` may change.
 */
export function Screen({ sessionId, terminalId, hidden, page, onView }) {
  const viewport = useRef(/** @type {HTMLElement | null} */ (null));
  const [view, setView] = useState(/** @type {TerminalView | undefined} */ (undefined));
  useLayoutEffect(() => {
    const created = new TerminalView(
      /** @type {HTMLElement} */ (viewport.current),
      sessionId,
      terminalId,
      page,
    );
    setView(created);
    onView(created);
    return () => {
      onView(undefined);
      created.dispose();
    };
  }, []);
  return html`<div class="terminal-screen" hidden=${hidden}>
    <div class="terminal-viewport" ref=${viewport} />
    ${view && html`<${Overlays} view=${view} />`}
  </div>`;
}

/** @param {{view: TerminalView}} props */
function Overlays({ view }) {
  const isScrolledBack = useStore(view.isScrolledBack);
  return html`<div class="terminal-overlays" onMouseDown=${keepFocus}>
    <div role="status"><${Chip} view=${view} /></div>
    ${
      isScrolledBack &&
      html`<${IconButton} class="terminal-to-end" icon="arrow-down" label=${t("toBottom")}
        onClick=${() => view.term.scrollToBottom()} />`
    }
  </div>`;
}

/** @param {string} label @param {() => unknown} action */
const button = (label, action) => html`<${Button} small onClick=${() => attempt(action)}>${label}<//>`;

/** Something passing, so it may cover text. @param {{view: TerminalView}} props */
function Chip({ view }) {
  const { attachment, term } = view;
  const error = useStore(attachment.error);
  const progress = useStore(attachment.progress);
  const hasSelection = useStore(view.hasSelection);
  const copy = async () => {
    await copyText(term.getSelection());
    term.clearSelection();
  };

  if (error) {
    return html`<div class="terminal-chip">
      <span>${describeError(error)}</span>${button(common("retry"), () => attachment.reopen())}
    </div>`;
  }
  if (progress !== null) {
    return html`<div class="terminal-chip">
      <${Spinner} /><span>${t("pasting", { percent: Math.floor(100 * progress) })}</span>
      ${button(common("cancel"), () => attachment.type("\x03"))}
    </div>`;
  }
  if (!hasSelection || !isTouch.value) return null;
  const row = (term.getSelectionPosition()?.start.y ?? 0) - term.buffer.active.viewportY;
  return html`<div class=${classes("terminal-chip for-selection", row < ROWS_UNDER_CHIP && "low")}>
    ${button(common("copy"), copy)}
    ${button(t("selectAll"), () => term.selectAll())}
    ${button(common("cancel"), () => term.clearSelection())}
  </div>`;
}

/** For the toolbar: that the program has ended, or that another device sizes it. @param {{view: TerminalView}} props */
export function Standing({ view }) {
  const { attachment } = view;
  const info = useStore(attachment.info);
  useStore(view.size);
  if (info && info.state !== "running") {
    return html`<span class="badge" role="status">${t("exited", { code: info.exitCode ?? "?" })}</span>`;
  }
  if (!info || attachment.hasControl || attachment.fits) return null;
  return html`<div class="terminal-watching row" onMouseDown=${keepFocus}>
    <span class="muted">${t("watching")}</span>
    ${button(t("takeControl"), () => attachment.takeControl())}
  </div>`;
}
