// Starting, switching and resuming, with the questions that the server may ask on the way.

import { go, sessionLink } from "../app/router.js";
import { formatAgo, strings } from "../core/i18n.js";
import { addToDraft, askedHere, terminalSize } from "../core/panes.js";
import { html } from "../core/preact.js";
import { call, WireError } from "../core/server.js";
import { projections } from "../core/sessions.js";
import { confirm, Dialog, showDialog } from "../ui/dialog.js";
import { loadStyle } from "../ui/lazy.js";
import { showInstallHint } from "./connector.js";

await loadStyle("app/forms.css");

const t = strings({
  turnTitle: ["Switch to the terminal?", "切换到终端？"],
  turnText: [
    "The running turn is cancelled. Queued messages go back to your draft.",
    "正在运行的回合会被取消，排队中的消息将退回草稿。",
  ],
  switch: ["Switch", "切换"],
  continue: ["Continue", "继续"],
  confirmTitle: ["Before you continue", "继续之前请确认"],
  jobsEnd: ["These background jobs will be ended:", "以下后台任务将被结束："],
  flagsLost: ["The chat cannot enforce these restrictions:", "聊天端无法执行以下限制："],
  ambiguousTitle: ["Which conversation is this?", "这是哪一段对话？"],
  ambiguousText: [
    "Several conversations in this directory have changed since the terminal started.",
    "终端启动后，此目录下有多段对话发生过更新。",
  ],
  missingTitle: ["The conversation no longer exists", "原对话已不存在"],
  missingText: ["You can open another one from the same directory.", "可以选择同一目录下的其他对话。"],
  noOthers: ["The agent has no other conversation in this directory.", "此目录下没有其他对话。"],
  untitled: ["Untitled", "未命名"],
  configTitle: ["The launch config was deleted", "启动配置已被删除"],
  configText: [
    "The original command will run without the environment variables that the config held.",
    "将使用原命令，但不再带有配置中保存的环境变量。",
  ],
});

/** @typedef {{agentSessionId: string, title?: string, updatedAt?: number, sessionId?: string}} Conversation */

/** @param {{conversations: Conversation[], onChoose: (conversation: Conversation) => void}} props */
export function ConversationList({ conversations, onChoose }) {
  return html`<ul class="choice-list plain-list">
    ${conversations.map(
      (conversation) => html`<li key=${conversation.agentSessionId}>
        <button type="button" class="menu-item" onClick=${() => onChoose(conversation)}>
          <span class="truncate grow">${conversation.title || t("untitled")}</span>
          <span class="hint">${conversation.updatedAt ? formatAgo(conversation.updatedAt) : ""}</span>
        </button>
      </li>`,
    )}
  </ul>`;
}

/** @param {string} title @param {string} text @param {Conversation[]} conversations */
async function chooseConversation(title, text, conversations) {
  /** @type {Conversation | undefined} */
  const chosen = await showDialog(
    (close) => html`<${Dialog} title=${title} onClose=${() => close()}>
      <p>${conversations.length ? text : t("noOthers")}</p>
      <${ConversationList} conversations=${conversations} onChoose=${close} />
    <//>`,
  );
  return chosen && { agentSessionId: chosen.agentSessionId };
}

/** @param {string} introduction @param {string[]} [items] */
const listing = (introduction, items = []) =>
  items.length > 0 &&
  html`<p>${introduction}</p><ul>${items.map((item) => html`<li><code>${item}</code></li>`)}</ul>`;

/** By error code. Each gives the arguments to repeat the call with, or nothing to give up. @type {Record<string, (details: any) => Promise<any>>} */
const QUESTIONS = {
  "hybrid/session-ambiguous": ({ candidates }) =>
    chooseConversation(t("ambiguousTitle"), t("ambiguousText"), candidates),
  "hybrid/session-missing": ({ candidates }) =>
    chooseConversation(t("missingTitle"), t("missingText"), candidates),
  "hybrid/connector-missing": showInstallHint,
  "hybrid/config-missing": async () => {
    const isAgreed = await confirm({ title: t("configTitle"), text: t("configText"), action: t("continue") });
    return isAgreed && { confirmWithoutEnv: true };
  },
  "hybrid/confirmation-required": async (details) => {
    const text = [listing(t("jobsEnd"), details.jobs), listing(t("flagsLost"), details.flags)];
    const isAgreed = await confirm({ title: t("confirmTitle"), text, action: t("continue"), danger: true });
    return isAgreed && { confirm: details.confirm };
  },
};

/** Resolves to null if the user backs out. @param {string} endpoint @param {{sessionId: string, [name: string]: unknown}} args @returns {Promise<any>} */
export async function negotiate(endpoint, args) {
  askedHere.add(args.sessionId);
  try {
    const calling = call(endpoint, { ...terminalSize.value, ...args }, { patient: true });
    return await calling.finally(() => askedHere.delete(args.sessionId));
  } catch (error) {
    if (!(error instanceof WireError && error.code in QUESTIONS)) throw error;
    const answer = await QUESTIONS[error.code](error.details);
    return answer ? negotiate(endpoint, { ...args, ...answer }) : null;
  }
}

/** @param {string} sessionId @param {"tui" | "acp"} to */
export async function switchSide(sessionId, to) {
  const { status, requests } = projections.value[sessionId];
  const endsTurn = to === "tui" && (status === "running" || requests?.length > 0);
  if (endsTurn && !(await confirm({ title: t("turnTitle"), text: t("turnText"), action: t("switch") })))
    return;
  try {
    const result = await negotiate("hybrid/switch", { sessionId, to });
    addToDraft(sessionId, result?.draft ?? "");
  } catch (error) {
    if (!(error instanceof WireError)) throw error;
    addToDraft(sessionId, error.details.draft ?? "");
    // The projection carries the reason for a failed switch, to every device.
    const codeShown = projections.value[sessionId].hybrid.error?.code;
    if (error.code !== "hybrid/switch-failed" && error.code !== codeShown) throw error;
  }
}

/** @param {string} sessionId @param {"tui" | "acp"} side */
export async function resumeSession(sessionId, side) {
  const startedFrom = location.hash;
  const result = await negotiate("hybrid/resume", { sessionId, side });
  if (!result) return;
  addToDraft(sessionId, result.draft ?? "");
  if (location.hash === startedFrom) go(sessionLink(sessionId));
}
