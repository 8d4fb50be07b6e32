/** @import { Conversation, View } from "../model/conversation.js" */
import { html, useLayoutEffect, useMemo, useReducer, useRef } from "../../core/preact.js";
import { shortPath, useSession } from "../../core/sessions.js";
import { useStore } from "../../core/store.js";
import { Empty, ErrorNotice, IconButton, Spinner } from "../../ui/controls.js";
import { useSessionId, useValue } from "../context.js";
import { outboxOf } from "../model/outbox.js";
import { t } from "../strings.js";
import { TimelineRow } from "./row.js";
import { Viewport } from "./viewport.js";

const LINE_WEIGHT = 150;
const CELL_WEIGHT = 10;

/** @param {View["rows"][number]} row */
function weigh(row) {
  if (row.kind !== "piece") return LINE_WEIGHT;
  const { kind, source } = row.piece;
  if (kind === "code") return LINE_WEIGHT + source.length / 3;
  return LINE_WEIGHT + source.length + CELL_WEIGHT * (source.split("|").length - 1);
}

function NoMessages() {
  const cwd = shortPath(useSession(useSessionId())?.cwd ?? "");
  const launch = useValue("launch");
  if (useValue("hybrid")?.state !== "active")
    return html`<${Empty} icon="message-square" title=${t("noMessages")} />`;
  const text = t("emptyHint", { agent: launch?.agentTitle ?? launch?.name, cwd });
  return html`<${Empty} icon="message-square" title=${t("emptyTitle")} text=${text} />`;
}

/** @param {{ conversation: Conversation }} props */
export function Timeline({ conversation }) {
  const { rows, loaded, hasOlder, error } = useStore(conversation.view);
  const [, renderAgain] = useReducer((/** @type {number} */ count) => count + 1, 0);
  const viewport = useMemo(
    () =>
      new Viewport(
        weigh,
        () => renderAgain(undefined),
        () => conversation.loadOlder(),
      ),
    [],
  );
  const scroller = useRef(/** @type {any} */ (null));
  const list = useRef(/** @type {any} */ (null));
  useLayoutEffect(() => viewport.attach(scroller.current, list.current), []);
  useLayoutEffect(() => viewport.settle());
  useLayoutEffect(
    () => outboxOf(conversation.sessionId).addedCount.subscribe(() => viewport.jumpToEnd()),
    [],
  );

  const shown = viewport.select(rows);
  const clicked = (/** @type {any} */ event) => event.target.closest("[aria-expanded]") && viewport.stay();
  const jump = () => {
    viewport.jumpToEnd();
    scroller.current.focus({ preventScroll: true });
  };
  // A log is read out as it changes, which paging and streaming would make unbearable; see `Announcer`.
  return html`<div class="chat-timeline">
    <div class="chat-scroller" ref=${scroller} role="log" aria-live="off" aria-label=${t("conversation")} tabindex="0"
      onScroll=${() => viewport.moved()} onClick=${clicked}>
      <div class="chat-older">
        ${hasOlder && viewport.showsFirstRow && !error && html`<${Spinner} label=${t("loadingOlder")} />`}
      </div>
      <div class="chat-rows" ref=${list}>${shown.map((row) => html`<${TimelineRow} key=${row.key} row=${row} />`)}</div>
    </div>
    ${!loaded && !error && html`<div class="empty late"><${Spinner} /></div>`}
    ${loaded && !hasOlder && rows.length === 0 && html`<${NoMessages} />`}
    <${ErrorNotice} error=${error} onRetry=${() => conversation.retry()} />
    ${!viewport.following && html`<${IconButton} class="chat-jump" icon="arrow-down" label=${t("jumpToLatest")} onClick=${jump} />`}
  </div>`;
}
