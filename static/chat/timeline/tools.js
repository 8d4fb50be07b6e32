/** @import { Diff, EntryOf, Tool } from "../model/types.js" */
import { stateLabel } from "../../app/status.js";
import { showInCodePanel } from "../../core/panes.js";
import { html, memo, useState } from "../../core/preact.js";
import { useSession } from "../../core/sessions.js";
import { CodeBlock } from "../../ui/code.js";
import { Button, CopyButton, Icon, Spinner } from "../../ui/controls.js";
import { lazy } from "../../ui/lazy.js";
import { useRunning, useSessionId, useValue } from "../context.js";
import { Markdown } from "../markdown.js";
import { t } from "../strings.js";
import { Fold, OtherBlock } from "./parts.js";

// Neither has anything to show before a worker has answered, so the timeline does not wait for them.
const DiffCounts = lazy(() => import("../../ui/diff.js").then((module) => module.DiffCounts), null);
const DiffView = lazy(() => import("../../ui/diff.js").then((module) => module.DiffView));

/** @type {Record<string, string>} */
const ICONS = {
  read: "file-text",
  search: "search",
  edit: "square-pen",
  delete: "trash-2",
  move: "arrow-right",
  execute: "terminal",
  think: "brain",
  fetch: "globe",
  switch_mode: "list-checks",
};
const FENCE_LINES = /^`{3,}.*$/gm;
const SHOWN_OUTPUT = 20_000;
// Colours and cursor movements, which some commands print although nothing draws them.
const ESCAPE_SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))/g;

/** @param {Tool} tool */
export const iconOf = (tool) => ICONS[tool.kind] ?? "wrench";

/** @param {Tool} tool */
const diffsOf = (tool) => /** @type {Diff[]} */ (tool.content.filter(({ type }) => type === "diff"));

/** @param {Tool} tool */
const isUnderWay = (tool) => ["pending", "in_progress"].includes(tool.status);

/** Paths in the session's directory are shown from there. */
export function useShortener() {
  const cwd = useSession(useSessionId())?.cwd;
  return (/** @type {string} */ text) => (cwd && cwd !== "/" ? text.replaceAll(`${cwd}/`, "") : text);
}

/** @param {{ calls: EntryOf<"tool">[] }} props */
function Progress({ calls }) {
  /** @type {{ callId?: string }[]} */
  const requests = useValue("requests") ?? [];
  const isRunning = useRunning();
  if (calls.some((call) => requests.some(({ callId }) => callId === call.callId)))
    return html`<span class="badge warning">${stateLabel("permission")}</span>`;
  return isRunning && html`<${Spinner} label=${t("running")} />`;
}

/** @param {{ call: EntryOf<"tool"> }} props */
function Outcome({ call }) {
  const { tool, approval } = call;
  if (approval === "rejected") return html`<span class="badge">${t("denied")}</span>`;
  const failure = tool.exitCode
    ? t("exitCode", { code: tool.exitCode })
    : tool.status === "failed" && t("failed");
  return html`${approval === "allowed-once" && html`<span class="badge">${t("allowed")}</span>`}
    ${failure && html`<span class="badge error">${failure}</span>`}
    ${tool.status === "unfinished" && html`<span class="badge">${t("unfinished")}</span>`}
    ${isUnderWay(tool) && html`<${Progress} calls=${[call]} />`}`;
}

export const ToolCall = memo((/** @type {{ call: EntryOf<"tool"> }} */ { call }) => {
  const { tool } = call;
  const title = useShortener()(tool.title);
  const diffs = diffsOf(tool);
  const joined = (/** @type {"oldText" | "newText"} */ side) =>
    diffs.map((diff) => diff[side]?.replace(/(?<=[^\n])$/, "\n") ?? "").join("");
  const counts =
    diffs.length > 0 && html`<${DiffCounts} oldText=${joined("oldText")} newText=${joined("newText")} />`;
  return html`<${Fold} icon=${iconOf(tool)} label=${tool.kind === "execute" ? html`<code>${title}</code>` : title}
    aside=${html`${counts}<${Outcome} call=${call} />`} inside=${() => html`<${ToolDetails} tool=${tool} />`} />`;
});

/** @param {{ calls: EntryOf<"tool">[] }} props */
export function Explored({ calls }) {
  const failures = calls.filter(({ tool }) => tool.status === "failed").length;
  const aside = html`${failures > 0 && html`<span class="badge error">${t("failures", { count: failures })}</span>`}
    ${calls.some(({ tool }) => isUnderWay(tool)) && html`<${Progress} calls=${calls} />`}`;
  const list = () =>
    html`<div>${calls.map((call) => html`<${ToolCall} key=${call.key} call=${call} />`)}</div>`;
  return html`<${Fold} icon="search" label=${t("explored", { count: calls.length })} aside=${aside} inside=${list} />`;
}

/** @param {{ diff: Diff }} props */
function FileDiff({ diff: { path, oldText, newText } }) {
  const sessionId = useSessionId();
  const name = useShortener()(path);
  return html`<div class="chat-diff">
    <div class="chat-diff-header">
      <span class="truncate mono" title=${path}>${name}</span>
      <span class="grow"><${DiffCounts} oldText=${oldText} newText=${newText} /></span>
      <${Button} small kind="quiet" icon="code" aria-label=${t("openInPanel", { name })}
        onClick=${() => showInCodePanel(sessionId, { path, diff: { oldText, newText } })}>${t("open")}<//>
    </div>
    <${DiffView} oldText=${oldText} newText=${newText} path=${path} />
  </div>`;
}

/** @param {{ text: string }} props */
function Output({ text }) {
  const [showsAll, setShowsAll] = useState(false);
  const plain = text.replace(ESCAPE_SEQUENCE, "").trimEnd();
  const isCut = !showsAll && plain.length > SHOWN_OUTPUT;
  return html`<div class="code-block chat-output">
    <div class="code-header">
      <span class="grow">${t("output")}</span>
      ${isCut && html`<${Button} small kind="quiet" onClick=${() => setShowsAll(true)}>${t("showAll")}<//>`}
      <${CopyButton} text=${plain} />
    </div>
    <pre tabindex="0"><code>${isCut ? `…${plain.slice(-SHOWN_OUTPUT)}` : plain}</code></pre>
  </div>`;
}

/** What the tool was given, in the form that reads best. @param {{ tool: Tool }} props */
function Input({ tool }) {
  const input = tool.rawInput ?? {};
  const command = Array.isArray(input.command) ? input.command.join(" ") : input.command;
  if (typeof command === "string") return html`<${CodeBlock} code=${command} language="bash" />`;
  if (tool.kind === "execute") return html`<${CodeBlock} code=${tool.title} language="bash" />`;
  if (typeof input.plan === "string")
    return tool.content.length === 0 && html`<${Markdown} text=${input.plan} />`;
  if (diffsOf(tool).length || tool.kind === "read" || Object.keys(input).length === 0) return null;
  return html`<${CodeBlock} code=${JSON.stringify(input, null, 2).slice(0, SHOWN_OUTPUT)} language="json" />`;
}

/** @param {{ tool: Tool }} props */
export function ToolDetails({ tool }) {
  const sessionId = useSessionId();
  const shorten = useShortener();
  const diffs = diffsOf(tool);
  const locations = tool.locations.filter(
    ({ path }) => tool.kind !== "execute" && !diffs.some((diff) => diff.path === path),
  );
  const content = tool.content.map((block) => {
    if ("newText" in block) return html`<${FileDiff} diff=${block} />`;
    if (block.text === undefined) return html`<${OtherBlock} block=${block} />`;
    if (block.text.replace(FENCE_LINES, "").trim() === tool.output?.trim()) return null;
    // A file or a listing that no fence protects is not Markdown.
    const isVerbatim = ["read", "search"].includes(tool.kind) && !block.text.startsWith("```");
    return isVerbatim ? html`<${Output} text=${block.text} />` : html`<${Markdown} text=${block.text} />`;
  });
  return html`<div class="chat-details" data-empty=${t("noDetails")}>
    <${Input} tool=${tool} />
    ${locations.map(
      (
        place,
      ) => html`<button type="button" class="chat-location" onClick=${() => showInCodePanel(sessionId, place)}>
        <${Icon} name="file" size=${14} />
        <span class="truncate">${shorten(place.path)}${place.line ? `:${place.line}` : ""}</span>
      </button>`,
    )}
    ${content}
    ${tool.output ? html`<${Output} text=${tool.output} />` : null}
  </div>`;
}
