// A terminal's grid, with what floats over it.

import { isTouch } from "../core/device.js";
import { describeError } from "../core/i18n.js";
import { html, useLayoutEffect, useRef, useState } from "../core/preact.js";
import { useStore } from "../core/store.js";
import { Button, common, copyText, IconButton, Spinner } from "../ui/controls.js";
import { attempt } from "../ui/toast.js";
import { t } from "./strings.js";
import { TerminalView } from "./view.js";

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

/** The one thing most worth saying about this terminal. @param {{view: TerminalView}} props */
function Chip({ view }) {
  const { attachment, term } = view;
  const [info, error, progress] = [
    useStore(attachment.info),
    useStore(attachment.error),
    useStore(attachment.progress),
  ];
  const [size, hasSelection, touch] = [useStore(view.size), useStore(view.hasSelection), useStore(isTouch)];
  /** @param {string} label @param {() => unknown} action */
  const button = (label, action) => html`<${Button} small onClick=${() => attempt(action)}>${label}<//>`;
  /** @param {...unknown} parts */
  const chip = (...parts) => html`<div class="terminal-chip">${parts}</div>`;
  const text = (/** @type {string} */ words) => html`<span>${words}</span>`;
  const copy = async () => {
    await copyText(term.getSelection());
    term.clearSelection();
  };

  if (touch && hasSelection) {
    return chip(
      button(common("copy"), copy),
      button(t("selectAll"), () => term.selectAll()),
      button(common("cancel"), () => term.clearSelection()),
    );
  }
  if (error)
    return chip(
      text(describeError(error)),
      button(common("retry"), () => attachment.reopen()),
    );
  if (!info) return null;
  if (info.state !== "running") return chip(text(t("exited", { code: info.exitCode ?? "?" })));
  if (progress !== null) {
    const words = text(t("pasting", { percent: Math.floor(100 * progress) }));
    return chip(
      html`<${Spinner} />`,
      words,
      button(common("cancel"), () => attachment.type("\x03")),
    );
  }
  const fits = info.cols === size?.cols && info.rows === size.rows;
  if (attachment.hasControl || fits) return null;
  return html`<div class="late">${chip(
    text(t("watching")),
    button(t("takeControl"), () => attachment.takeControl()),
  )}</div>`;
}
