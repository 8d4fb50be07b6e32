import { isComposing, isTouch } from "../../core/device.js";
import { attachmentsOf, draftOf, useInsertTarget } from "../../core/panes.js";
import { html, memo, useLayoutEffect, useRef } from "../../core/preact.js";
import { useStore } from "../../core/store.js";
import { Button, IconButton } from "../../ui/controls.js";
import { chooseAndUpload, useUploading } from "../../ui/uploads.js";
import { useRunning, useSessionId, useValue } from "../context.js";
import { outboxOf } from "../model/outbox.js";
import { t } from "../strings.js";
import { Attachments } from "./attachments.js";
import { useCommandMenu } from "./commands.js";
import { Options } from "./options.js";
import { UsageRing } from "./usage.js";

// Typing changes none of these.
const [StillAttachments, StillOptions, StillRing] = [Attachments, Options, UsageRing].map(memo);

/** A tap on a button would take the focus from the text field, and the keyboard with it. @param {Event} event */
const keepFocus = (event) => event.preventDefault();

/** Hidden, not unmounted, while a request has its place: the caret and the undo history stay. @param {{ hidden: boolean }} props */
export function Composer({ hidden }) {
  const sessionId = useSessionId();
  const [draftStore, fileStore] = [draftOf(sessionId), attachmentsOf(sessionId)];
  const draft = useStore(draftStore);
  const files = useStore(fileStore);
  const isUploading = useUploading(sessionId);
  const isRunning = useRunning();
  const isPaused = useValue("queue")?.paused;
  const agentSteers = useValue("capabilities")?.steering;
  const field = useRef(/** @type {HTMLTextAreaElement} */ (/** @type {unknown} */ (null)));
  const canSend = !isUploading && (draft.trim() !== "" || files.length > 0);
  const canSteer = canSend && isRunning && agentSteers && files.length === 0;

  /** @type {(text: string, start?: number, end?: number) => void} */
  const replace = (text, start = field.current.selectionStart, end = field.current.selectionEnd) => {
    field.current.setRangeText(text, start, end, "end");
    draftStore.set(field.current.value);
    field.current.focus();
  };
  useInsertTarget(sessionId, (text) => replace(text));
  const commands = useCommandMenu(draft, (text) => replace(text, 0, draft.length));

  useLayoutEffect(() => {
    // Not on a phone, where the keyboard would cover the conversation.
    const isFocusFree = !document.activeElement?.closest("dialog, input, textarea, [role=log]");
    if (!hidden && !isTouch.value && isFocusFree) field.current.focus();
  }, [hidden]);

  /** @param {"queue" | "steer"} mode */
  const send = (mode) => {
    if (!canSend) return;
    outboxOf(sessionId).add({ text: draft.replace(/^\s*\n/, "").trimEnd(), files, mode });
    draftStore.set("");
    fileStore.set([]);
  };

  /** @param {KeyboardEvent} event */
  const keyPressed = (event) => {
    if (isComposing(event)) return;
    if (commands.takesKey(event)) return event.preventDefault();
    const isForced = event.ctrlKey || event.metaKey;
    // A phone's keyboard has no Shift+Enter, so there Enter is the line break.
    if (event.key !== "Enter" || event.shiftKey || event.altKey || (isTouch.value && !isForced)) return;
    event.preventDefault();
    send(isForced && canSteer ? "steer" : "queue");
  };

  const willQueue = isRunning || isPaused;
  return html`<div class="chat-composer" hidden=${hidden}>
    ${commands.menu}
    <${StillAttachments} />
    <div class="chat-field" data-text=${draft}>
      <textarea ref=${field} rows="1" value=${draft} aria-label=${t("message")} aria-autocomplete="list"
        placeholder=${t(willQueue ? "queuePlaceholder" : "placeholder")} ...${commands.attributes}
        onInput=${() => draftStore.set(field.current.value)} onKeyDown=${keyPressed} />
    </div>
    <div class="chat-toolbar">
      <${IconButton} icon="paperclip" label=${t("attach")} onClick=${() => chooseAndUpload(sessionId)} />
      <${StillOptions} />
      ${
        canSteer &&
        html`<${Button} small icon="corner-down-left" title=${t("steerHint")} aria-keyshortcuts="Control+Enter Meta+Enter"
          onMouseDown=${keepFocus} onClick=${() => send("steer")}>${t("steer")}<//>`
      }
      <${StillRing} />
      <${IconButton} class="chat-send" icon="arrow-up" label=${t("send")} disabled=${!canSend}
        onMouseDown=${keepFocus} onClick=${() => send("queue")} />
    </div>
  </div>`;
}
