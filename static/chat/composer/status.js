/**
 * @import { Conversation } from "../model/conversation.js"
 * @import { Todo } from "../model/types.js"
 */
import { html, useEffect, useRef, useState } from "../../core/preact.js";
import { useStore } from "../../core/store.js";
import { Button, Icon } from "../../ui/controls.js";
import { Popover } from "../../ui/menu.js";
import { useAction } from "../actions.js";
import { useRunning, useValue } from "../context.js";
import { t } from "../strings.js";
import { PlanSteps, planProgress } from "../timeline/parts.js";

const ANNOUNCED_CHARACTERS = 400;

/** The plan, for as long as some of it is left to do. */
function CurrentPlan() {
  /** @type {Todo[]} */
  const todos = useValue("todos") ?? [];
  const [anchor, setAnchor] = useState(/** @type {Element | null} */ (null));
  if (!anchor && todos.every(({ status }) => status === "completed")) return null;
  return html`<${Button} small kind="quiet" icon="list-todo" aria-haspopup="dialog"
      onClick=${(/** @type {any} */ event) => setAnchor(event.currentTarget)}>${planProgress(todos)}<//>
    ${
      anchor &&
      html`<${Popover} anchor=${anchor} label=${t("plan")} onClose=${() => setAnchor(null)}>
        <div class="chat-popover"><h2 tabindex="-1">${planProgress(todos)}</h2><${PlanSteps} todos=${todos} /></div>
      <//>`
    }`;
}

/** @param {{ conversation: Conversation }} props */
function Activity({ conversation }) {
  const isRunning = useRunning();
  const isAsking = useValue("requests")?.length > 0;
  const isDormant = useValue("hybrid")?.dormant;
  const hasMessage = useStore(conversation.view, ({ rows }) => rows.at(-1)?.kind === "waiting");
  if (isAsking)
    return html`<${Icon} name="circle-question-mark" size=${14} /><span class="truncate">${t("needsAnswer")}</span>`;
  if (isRunning) return html`<span class="spinner" /><span class="truncate">${t("working")}</span>`;
  if (isDormant && hasMessage)
    return html`<span class="spinner" /><span class="truncate">${t("waking")}</span>`;
  return isDormant && html`<${Icon} name="moon" size=${14} /><span class="truncate">${t("asleep")}</span>`;
}

/** Always as high, so that nothing moves when a turn starts or ends. @param {{ conversation: Conversation }} props */
export function StatusLine({ conversation }) {
  const act = useAction();
  const isRunning = useRunning();
  return html`<div class="chat-status">
    <div class="row grow" role="status"><${Activity} conversation=${conversation} /></div>
    <${CurrentPlan} />
    ${isRunning && html`<${Button} small kind="quiet" icon="square" onClick=${() => act("session/cancel")}>${t("stop")}<//>`}
  </div>`;
}

/** Tells a screen reader how a turn ended. @param {{ conversation: Conversation }} props */
export function Announcer({ conversation }) {
  const isRunning = useRunning();
  const hasRun = useRef(false);
  const [text, setText] = useState("");
  useEffect(() => {
    const last = conversation.view.value.rows.at(-1);
    const answer =
      last?.kind === "piece" ? last.answer : last?.kind === "ending" && last.reason.error?.message;
    setText(
      hasRun.current && !isRunning ? `${t("turnOver")} ${(answer || "").slice(0, ANNOUNCED_CHARACTERS)}` : "",
    );
    hasRun.current = isRunning;
  }, [isRunning]);
  return html`<div class="sr-only" aria-live="polite">${text}</div>`;
}
