// How a session's state reads, wherever it is shown.

import { strings } from "../core/i18n.js";
import { html } from "../core/preact.js";
import { baseName, projections, rows } from "../core/sessions.js";

/** @typedef {import("../core/sessions.js").Projections} Projections */

export const stateLabel = strings({
  permission: ["Needs approval", "等待授权"],
  question: ["Needs an answer", "需要回答"],
  error: ["Turn failed", "出错停止"],
  done: ["Done", "本轮完成"],
  notify: ["Notification", "有通知"],
  bell: ["Bell", "响铃"],
  running: ["Working", "运行中"],
  waiting: ["Waiting", "等待输入"],
  idle: ["Idle", "空闲"],
  exited: ["Exited", "已退出"],
  asleep: ["Asleep", "休眠中"],
  switching: ["Switching", "切换中"],
  starting: ["Starting", "启动中"],
  closed: ["Closed", "已关闭"],
  interrupted: ["Interrupted", "已中断"],
});

/** @type {Record<string, string>} */
const TONES = {
  ...{ permission: "warning", question: "warning", waiting: "warning", interrupted: "warning" },
  ...{ running: "accent", switching: "accent", starting: "accent", notify: "accent" },
  ...{ error: "error", done: "success" },
};

/** @param {Projections} values */
export const isRecoverable = ({ hybrid }) => Boolean(hybrid) && hybrid.state !== "active";

/** @param {Projections} values @returns {Parameters<typeof stateLabel>[0]} */
export function stateOf({ hybrid, attention, status }) {
  if (isRecoverable({ hybrid })) return hybrid.state;
  if (hybrid?.side === "switching") return hybrid.from ? "switching" : "starting";
  return attention?.kind ?? (hybrid?.dormant ? "asleep" : (status ?? "idle"));
}

/** @param {Projections} values */
export const needsAnswer = (values) => ["permission", "question"].includes(stateOf(values));

/** @param {Projections} values */
export const sideIcon = ({ hybrid }) => (hybrid?.side === "acp" ? "message-square" : "terminal");

/** @param {string} sessionId @returns {string} */
export function titleOf(sessionId) {
  return projections.value[sessionId]?.title || baseName(rows.value?.[sessionId]?.cwd ?? sessionId);
}

/** @param {{values: Projections}} props */
export function Status({ values }) {
  const state = stateOf(values);
  return html`<span class="status ${TONES[state] ?? ""}" data-state=${state}>${stateLabel(state)}</span>`;
}
