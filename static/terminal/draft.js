// A text box for composing at leisure, with the device's own editing, dictation and input methods.

import { isComposing, isTouch } from "../core/device.js";
import { draftOf } from "../core/panes.js";
import { html, useState } from "../core/preact.js";
import { useStore } from "../core/store.js";
import { Button, IconButton } from "../ui/controls.js";
import { attempt } from "../ui/toast.js";
import { keepFocus } from "./screen.js";
import { t } from "./strings.js";

/** @param {string} sessionId @param {HTMLTextAreaElement} field @param {string} text */
export function insertIntoDraft(sessionId, field, text) {
  field.setRangeText(text, field.selectionStart, field.selectionEnd, "end");
  draftOf(sessionId).set(field.value);
  if (!isTouch.value) field.focus();
}

/** @param {{sessionId: string, view?: import("./view.js").TerminalView, fieldRef: {current: HTMLTextAreaElement | null}}} props */
export function DraftBox({ sessionId, view, fieldRef }) {
  const draft = draftOf(sessionId);
  const text = useStore(draft);
  const [isSending, setSending] = useState(false);

  /** @param {boolean} enter */
  const send = async (enter) => {
    if (!view || isSending) return;
    const sent = draft.value;
    setSending(true);
    if (await attempt(() => view.submit(sent, { enter }))) {
      draft.update((now) => (now.startsWith(sent) ? now.slice(sent.length) : now));
    }
    setSending(false);
  };
  /** @param {KeyboardEvent} event */
  const keyDown = (event) => {
    if (isComposing(event)) return;
    if (event.key === "Escape") view?.term.focus();
    if (event.key !== "Enter" || event.shiftKey || (isTouch.value && !event.ctrlKey && !event.metaKey))
      return;
    event.preventDefault();
    send(true);
  };
  return html`<div class="terminal-draft">
    <textarea class="input" ref=${fieldRef} rows="3" aria-label=${t("draftText")} placeholder=${t("draftHint")}
      autocapitalize="off" value=${text} onKeyDown=${keyDown}
      onInput=${(/** @type {any} */ event) => draft.set(event.target.value)} />
    <${IconButton} icon="text-cursor-input" label=${t("insert")} disabled=${!text || !view || isSending}
      onMouseDown=${keepFocus} onClick=${() => send(false)} />
    <${Button} kind="primary" busy=${isSending} disabled=${!text || !view}
      onMouseDown=${keepFocus} onClick=${() => send(true)}>${t("send")}<//>
  </div>`;
}
