/** @import { Conversation, Waiting } from "../model/conversation.js" */
import { isNarrow } from "../../core/device.js";
import { html } from "../../core/preact.js";
import { call, link } from "../../core/server.js";
import { useStore } from "../../core/store.js";
import { Button, common, Field, Icon, IconButton, Spinner } from "../../ui/controls.js";
import { confirm, Dialog, showDialog } from "../../ui/dialog.js";
import { MenuButton } from "../../ui/menu.js";
import { useAction } from "../actions.js";
import { useRunning, useSessionId, useValue } from "../context.js";
import { textOf } from "../model/conversation.js";
import { describePause, t } from "../strings.js";

/** Stays open with the new text if the message has gone meanwhile. @param {string} sessionId @param {Waiting} item */
function edit(sessionId, item) {
  let text = textOf(item.content);
  return showDialog((close) => {
    const save = async () => {
      const action = { kind: "edit", content: [{ type: "text", text }] };
      await call("session/updateQueue", { sessionId, itemId: item.key, action });
      close();
    };
    const changed = (/** @type {any} */ event) => {
      text = event.target.value;
    };
    return html`<${Dialog} title=${t("editQueued")} submit=${common("save")} onSubmit=${save} onClose=${() => close()}>
      <${Field} label=${t("messageText")}>
        <textarea class="input" rows="5" autofocus required defaultValue=${text} onInput=${changed} />
      <//>
    <//>`;
  });
}

/** @param {{ item: Waiting, isFirst: boolean }} props */
function ItemActions({ item, isFirst }) {
  const sessionId = useSessionId();
  const act = useAction();
  const isRunning = useRunning();
  const canSteer =
    useValue("capabilities")?.steering && isRunning && item.content.every(({ type }) => type === "text");
  const update = (/** @type {string} */ kind) =>
    act("session/updateQueue", { itemId: item.key, action: { kind } });
  const sendNow = async () => {
    const question = { title: t("sendNowTitle"), text: t("sendNowText"), action: t("stopAndSend") };
    if (!isRunning || (await confirm(question))) await update("send-now");
  };
  const actions = [
    ...(canSteer ? [{ label: t("steer"), icon: "corner-down-left", onSelect: () => update("steer") }] : []),
    { label: t("sendNow"), icon: "send", onSelect: sendNow },
    { label: t("moveUp"), icon: "arrow-up", disabled: isFirst, onSelect: () => update("up") },
    { label: common("edit"), icon: "pencil", onSelect: () => edit(sessionId, item) },
    { label: common("delete"), icon: "trash-2", danger: true, onSelect: () => update("remove") },
  ];
  if (useStore(isNarrow)) return html`<${MenuButton} small label=${t("queuedActions")} items=${actions} />`;
  return actions.map(
    ({ label, icon, disabled, onSelect }) =>
      html`<${IconButton} key=${icon} small icon=${icon} label=${label} disabled=${disabled} onClick=${onSelect} />`,
  );
}

/** @param {{ item: Waiting, isFirst: boolean }} props */
function Item({ item, isFirst }) {
  const isOnline = useStore(link) === "online";
  const names = item.content.flatMap(({ attachment }) => (attachment ? [attachment.name ?? t("image")] : []));
  const ends = {
    queued: html`<${ItemActions} item=${item} isFirst=${isFirst} />`,
    steering: html`<span class="badge accent">${t("steering")}</span>`,
    sending: isOnline
      ? html`<${Spinner} label=${t("sending")} />`
      : html`<span class="badge">${t("notSentYet")}</span>`,
  };
  return html`<li class="row">
    ${names.length > 0 && html`<${Icon} name="paperclip" size=${14} class="muted" />`}
    <span class="grow truncate">${textOf(item.content).slice(0, 300) || names.join(", ")}</span>
    <span class="chat-queue-end">${ends[item.stage]}</span>
  </li>`;
}

/** @param {{ conversation: Conversation }} props */
export function Queue({ conversation }) {
  const items = useStore(conversation.view, (view) => view.queue);
  const { paused, reason } = useValue("queue") ?? {};
  const act = useAction();
  if (!items.length) return null;
  const first = items.find(({ stage }) => stage === "queued");
  const clear = async () => {
    const text = t("clearQueueText", { count: items.length });
    if (await confirm({ title: t("clearQueueTitle"), text, action: t("clear"), danger: true }))
      await act("chat/clearQueue");
  };
  return html`<section class="chat-queue" aria-label=${t("queue")}>
    <div class="row chat-queue-header">
      ${paused && html`<${Icon} name="pause" size=${14} />`}
      <span class="grow">${paused ? t("paused") : t("queued", { count: items.length })}
        ${paused && html`<span class="not-narrow"> ${describePause(reason)}</span>`}</span>
      ${
        paused &&
        html`<${Button} small kind="quiet" onClick=${clear}>${t("clear")}<//>
          <${Button} small icon="play" onClick=${() => act("chat/resumeQueue")}>${t("resume")}<//>`
      }
    </div>
    <ol class="plain-list">${items.map((item) => html`<${Item} key=${item.key} item=${item} isFirst=${item === first} />`)}</ol>
  </section>`;
}
