/**
 * @import { Children } from "../../core/preact.js"
 * @import { View, Waiting } from "../model/conversation.js"
 * @import { PieceRow } from "../model/rows.js"
 * @import { Block, EntryOf } from "../model/types.js"
 */
import { requestSwitch } from "../../core/panes.js";
import { classes, html, memo, useState } from "../../core/preact.js";
import { link } from "../../core/server.js";
import { useStore } from "../../core/store.js";
import { Button, CopyButton, Icon, Spinner } from "../../ui/controls.js";
import { useSessionId, useValue } from "../context.js";
import { Markdown, MarkdownPiece } from "../markdown.js";
import { textOf } from "../model/conversation.js";
import { describeBoundary, describeEnding, describeNotice, t } from "../strings.js";
import { Fold, OtherBlock, PlanSteps, planProgress } from "./parts.js";
import { Explored, ToolCall } from "./tools.js";

const LONG_MESSAGE = /^(?:.{1200}|(?:[^\n]*\n){16})/s;
const FORM_OUTCOMES = /** @type {const} */ ({
  accept: "formAccepted",
  decline: "formDeclined",
  cancel: "formCancelled",
});
/** @type {Record<string, string>} */
const NOTE_ICONS = { warning: "triangle-alert", error: "circle-alert" };

/** @param {{ content: Block[] }} props */
function UserMessage({ content }) {
  const [showsAll, setShowsAll] = useState(false);
  const text = textOf(content);
  const beginning = LONG_MESSAGE.exec(text)?.[0];
  const others = content.filter(({ type }) => type !== "text");
  return html`<h2 class="sr-only">${t("you")}</h2>
    ${others.length > 0 && html`<div class="chat-chips">${others.map((block) => html`<${OtherBlock} block=${block} />`)}</div>`}
    ${text && html`<p class="chat-bubble">${beginning && !showsAll ? `${beginning.trimEnd()}…` : text}</p>`}
    ${
      beginning &&
      html`<${Button} small kind="quiet" aria-expanded=${showsAll} onClick=${() => setShowsAll(!showsAll)}>
        ${t(showsAll ? "showLess" : "showAll")}<//>`
    }`;
}

/** @param {{ row: Waiting }} props */
function WaitingMessage({ row }) {
  const isStuck = useStore(link) !== "online" && row.stage === "sending";
  return html`<${UserMessage} content=${row.content} />${isStuck && html`<p class="hint">${t("sendsWhenOnline")}</p>`}`;
}

/** @param {{ row: PieceRow }} props */
function AnswerPiece({ row: { piece, definitions, first, live, answer } }) {
  return html`${first && html`<h2 class="sr-only">${t("agent")}</h2>`}
    <div class="markdown"><${MarkdownPiece} piece=${piece} definitions=${definitions} live=${live} /></div>
    ${answer && html`<div class="chat-answer-actions"><${CopyButton} text=${answer} label=${t("copyAnswer")} /></div>`}`;
}

/** @param {{ severity: string, children: Children }} props */
function Note({ severity, children }) {
  // Not a live region like `Notice`: it would be read out whenever scrolling brings it back.
  return html`<div class=${classes("notice", severity in NOTE_ICONS && severity)}>
    <${Icon} name=${NOTE_ICONS[severity] ?? "info"} />${children}
  </div>`;
}

/** @param {{ message: string }} props */
function LoginNeeded({ message }) {
  const sessionId = useSessionId();
  const hasTerminal = useValue("launch")?.mode === "hybrid";
  const isActive = useValue("hybrid")?.state === "active";
  return html`<${Note} severity="error">
    <div class="notice-text">
      <strong>${t(hasTerminal ? "loginNeeded" : "loginNeededElsewhere")}</strong>
      <p>${message}</p>
      ${
        hasTerminal &&
        isActive &&
        html`<${Button} small icon="square-terminal" onClick=${() => requestSwitch(sessionId, "tui")}>
          ${t("logInInTerminal")}<//>`
      }
    </div>
  <//>`;
}

/** @param {{ reason: EntryOf<"ending">["reason"] }} props */
function Ending({ reason: { kind, error } }) {
  if (!error) return html`<p class="chat-divider">${describeEnding(kind)}</p>`;
  if (error.code === "auth_required") return html`<${LoginNeeded} message=${error.message} />`;
  return html`<${Note} severity="error">
    <div class="notice-text"><strong>${t("turnFailed")}</strong><p>${error.message}</p></div>
  <//>`;
}

/** @param {{ row: EntryOf<"compaction"> }} props */
function Compaction({ row: { status, summary } }) {
  const labels = /** @type {const} */ ({
    completed: "compacted",
    failed: "compactionFailed",
    cancelled: "compactionFailed",
  });
  const label = t(labels[/** @type {keyof labels} */ (status)] ?? "compacting");
  if (!summary) return html`<p class="chat-divider">${label}</p>`;
  return html`<${Fold} icon="history" label=${label} inside=${() => html`<${Markdown} text=${summary} />`} />`;
}

/**
 * @param {View["rows"][number]} row
 * @returns {Children}
 */
function contentOf(row) {
  switch (row.kind) {
    case "user":
      return html`<${UserMessage} content=${row.message.content} />`;
    case "waiting":
      return html`<${WaitingMessage} row=${row} />`;
    case "piece":
      return html`<${AnswerPiece} row=${row} />`;
    case "thought":
      return html`<${Fold} icon="brain" label=${t(row.live ? "thinking" : "thought")}
        aside=${row.live && html`<${Spinner} label=${t("running")} />`}
        inside=${() => html`<${Markdown} text=${row.text} live=${row.live} />`} />`;
    case "block":
      return html`<${OtherBlock} block=${row.block} />`;
    case "tool":
      return html`<${ToolCall} call=${row} />`;
    case "explored":
      return html`<${Explored} calls=${row.calls} />`;
    case "plan":
      return html`<div class="chat-plan-card">
        <p class="row muted"><${Icon} name="list-todo" size=${15} />${planProgress(row.todos)}</p>
        <${PlanSteps} todos=${row.todos} />
      </div>`;
    case "progress": {
      const current = row.todos.find(({ status }) => status === "in_progress");
      return html`<${Fold} icon="list-todo" label=${[planProgress(row.todos), current?.content].filter(Boolean).join(" · ")}
        inside=${() => html`<${PlanSteps} todos=${row.todos} />`} />`;
    }
    case "notice":
      return html`<${Note} severity=${row.severity}><div class="notice-text">${describeNotice(row)}</div><//>`;
    case "compaction":
      return html`<${Compaction} row=${row} />`;
    case "form":
      return html`<${Fold} icon="circle-question-mark" label=${t(FORM_OUTCOMES[row.action])}
        inside=${() => html`<p>${row.message}</p>`} />`;
    case "boundary":
      return html`<p class="chat-divider">${describeBoundary(row.boundary)}</p>`;
    case "ending":
      return html`<${Ending} reason=${row.reason} />`;
  }
}

export const TimelineRow = memo((/** @type {{ row: View["rows"][number] }} */ { row }) => {
  return html`<div class="chat-row" data-kind=${row.kind}>${contentOf(row)}</div>`;
});
