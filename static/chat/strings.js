/** @import { Translations } from "../core/i18n.js" */
import { addErrorStrings, describeCause, language, strings, translate } from "../core/i18n.js";

export const t = strings({
  conversation: ["Conversation", "对话"],
  emptyTitle: ["Start a conversation", "开始对话"],
  emptyHint: ["{agent} works in {cwd}", "{agent} 的工作目录是 {cwd}"],
  noMessages: ["No messages to show", "没有可显示的消息"],
  loadingOlder: ["Loading older messages", "正在加载更早的消息"],
  jumpToLatest: ["Jump to the latest message", "跳到最新消息"],
  you: ["You", "你"],
  agent: ["Agent", "Agent"],
  copyAnswer: ["Copy the answer", "复制回答"],
  showAll: ["Show all", "显示全部"],
  showLess: ["Show less", "收起"],
  image: ["Image", "图片"],
  enlarge: ["Enlarge {name}", "放大 {name}"],
  unknownContent: ["Content that cannot be shown ({name})", "无法显示的内容（{name}）"],
  thinking: ["Thinking", "思考中"],
  thought: ["Thought", "思考过程"],
  compacting: ["Compacting the context", "正在压缩上下文"],
  compacted: ["Context compacted", "上下文已压缩"],
  compactionFailed: ["The context was not compacted", "上下文未能压缩"],
  turnFailed: ["The turn ended with an error", "本轮出错停止"],
  turnOver: ["The turn is over.", "本轮结束。"],
  loginNeeded: ["The agent needs you to log in", "Agent 需要登录"],
  loginNeededElsewhere: [
    "Log in to the agent in a shell, then send again",
    "请先在 Shell 中登录 Agent，再重新发送",
  ],
  logInInTerminal: ["Switch to the terminal to log in", "切到终端登录"],

  explored: ["Explored {count} items", "已浏览 {count} 项"],
  running: ["Running", "进行中"],
  failed: ["Failed", "失败"],
  unfinished: ["Unfinished", "未完成"],
  failures: ["{count} failed", "{count} 项失败"],
  exitCode: ["Exit {code}", "退出码 {code}"],
  allowed: ["Allowed", "已允许"],
  denied: ["Denied", "已拒绝"],
  output: ["Output", "输出"],
  noDetails: ["No details", "没有更多信息"],
  open: ["Open", "查看"],
  openInPanel: ["Open {name} in the code panel", "在代码面板查看 {name}"],

  plan: ["Plan", "计划"],
  planProgress: ["Plan {done}/{count}", "计划 {done}/{count}"],
  pending: ["To do", "待办"],
  in_progress: ["In progress", "进行中"],
  completed: ["Done", "已完成"],

  working: ["Working", "运行中"],
  needsAnswer: ["Your turn", "等待你的答复"],
  waking: ["Waking the agent", "正在唤醒 Agent"],
  asleep: ["Asleep. A message wakes the agent.", "休眠中，发送消息即可唤醒。"],
  stop: ["Stop", "停止"],

  message: ["Message", "消息"],
  placeholder: ["Message, or / for commands", "输入消息，或输入 / 打开命令"],
  queuePlaceholder: ["Add a message to the queue", "输入消息，加入队列"],
  send: ["Send", "发送"],
  steer: ["Steer", "插话"],
  steerHint: ["Add this to the running turn (Ctrl or ⌘ + Enter)", "把文字注入当前回合（Ctrl 或 ⌘ + Enter）"],
  commands: ["Commands", "命令"],
  attach: ["Attach files", "添加附件"],
  attachments: ["Attachments", "附件"],
  removeAttachment: ["Remove {name}", "移除 {name}"],
  dropFiles: ["Drop files to attach them", "松开以添加附件"],
  sending: ["Sending", "正在发送"],
  notSentYet: ["Waiting for the connection", "等待连接"],
  sendsWhenOnline: ["Goes out when the connection is back", "连接恢复后自动发送"],
  staleMessage: [
    "A message from your last visit may not have been sent. It is back in the draft.",
    "上次有一条消息可能没有发出，已退回草稿。",
  ],

  queue: ["Queue", "队列"],
  queued: ["{count} queued", "{count} 条排队中"],
  paused: ["Queue paused", "队列已暂停"],
  steering: ["Steering", "插话中"],
  queuedActions: ["Queued message", "排队的消息"],
  editQueued: ["Edit the queued message", "编辑排队的消息"],
  messageText: ["Text", "内容"],
  moveUp: ["Move up", "上移"],
  sendNow: ["Send now", "立即发送"],
  sendNowTitle: ["Send this message now?", "立即发送这条消息？"],
  sendNowText: ["The running turn is stopped first.", "正在运行的回合会先被停止。"],
  stopAndSend: ["Stop and send", "停止并发送"],
  resume: ["Resume", "继续"],
  clear: ["Clear", "清空"],
  clearQueueTitle: ["Clear the queue?", "清空队列？"],
  clearQueueText: [
    "{count} unsent {count|message is|messages are} deleted.",
    "{count} 条未发送的消息将被删除。",
  ],

  options: ["Session options", "会话选项"],
  optionValue: ["{name}: {value}", "{name}：{value}"],
  on: ["On", "开"],
  off: ["Off", "关"],
  permissions: ["Permissions", "权限"],
  ask: ["Ask each time", "每次询问"],
  askHint: ["You answer each permission request.", "逐个显示权限请求。"],
  auto: ["Approve automatically", "自动批准"],
  autoHint: [
    "Tools run without asking. Plans and forms still wait for you.",
    "工具调用直接允许，计划与表单仍需作答。",
  ],

  usage: ["Token usage", "Token 使用情况"],
  contextUsed: ["Token usage: {percent}% of the context", "Token 使用情况：上下文已用 {percent}%"],
  noUsage: ["The agent has not reported any yet.", "Agent 尚未报告用量。"],
  used: ["Used", "已用"],
  contextWindow: ["Context window", "上下文窗口"],
  remaining: ["Remaining", "剩余"],
  cost: ["Cost of this session", "本会话费用"],

  permissionNeeded: ["Permission needed", "等待授权"],
  question: ["The agent has a question", "需要回答"],
  moreRequests: ["{count} more", "还有 {count} 个"],
  formAccepted: ["Answered", "已回答"],
  formDeclined: ["Declined to answer", "已拒绝回答"],
  formCancelled: ["Question cancelled", "提问已取消"],
  submit: ["Submit", "提交"],
  decline: ["Decline", "拒绝回答"],
  chooseAtLeast: ["Choose at least {count}.", "请至少选择 {count} 项。"],
  chooseAtMost: ["Choose at most {count}.", "最多选择 {count} 项。"],
  unsupportedForm: [
    "This form has a kind of field that the chat cannot show, so it can only be declined or cancelled.",
    "此表单含有聊天视图无法显示的字段，只能拒绝或取消。",
  ],
});

/**
 * Wording for a code that the server sends. A newer server may send others.
 * @param {Record<string, Translations>} table
 * @param {Translations} otherwise
 */
const byCode = (table, otherwise) => (/** @type {string} */ code) => translate(table[code] ?? otherwise);

export const describeEnding = byCode(
  {
    aborted: ["Stopped", "已停止"],
    interrupted: ["Interrupted: the agent's process ended", "已中断：Agent 进程已退出"],
    "max-tokens": ["Stopped at the agent's limit", "已达到 Agent 的上限"],
    blocked: ["The agent refused to go on", "Agent 拒绝继续"],
  },
  ["The turn ended early", "本轮提前结束"],
);

export const describeBoundary = byCode(
  {
    rewind: ["The conversation was rewound", "对话已回退"],
  },
  ["New conversation", "新对话"],
);

export const describePause = byCode(
  {
    cancelled: ["after a stop", "（回合被停止）"],
    error: ["after an error", "（回合出错）"],
    restart: ["after a restart", "（服务已重启）"],
  },
  ["after an unfinished turn", "（回合未完成）"],
);

/** @type {Map<string, string>} */
const USUAL_OPTIONS = new Map([
  ["mode", "模式"],
  ["session mode", "模式"],
  ["model", "模型"],
  ["effort", "推理强度"],
  ["reasoning effort", "推理强度"],
  ["thinking", "思考"],
  ["fast mode", "快速模式"],
]);

/** Agents name their options in English. An unusual name stays as it is. @param {string} name */
export const describeOption = (name) =>
  language === "en" ? name : (USUAL_OPTIONS.get(name.toLowerCase()) ?? name);

/** @type {Record<string, Translations>} */
const NOTICES = {
  "attachment-by-path": [
    "{name} was sent as a path, because the agent would not take its content.",
    "Agent 不接受 {name} 的内容，已改为发送服务器路径。",
  ],
  "option-skipped": ["{text}", "Agent 不提供 {configId} 的取值 {value}，已跳过。"],
  "queue-returned": [
    "{count} queued {count|message|messages} went back to the draft of the device that switched to the terminal.",
    "{count} 条排队消息已退回发起切换的设备的草稿。",
  ],
  "steering-failed": ["{text}", "插话未被接受，这条消息已排到队首。"],
  "steering-unconfirmed": ["{text}", "Agent 可能没有收到这条插话。"],
  "line-invalid": ["{text}", "Agent 输出了一行无法解析的内容，已跳过。"],
  "line-too-long": ["{text}", "Agent 输出了一行过长的内容，已跳过。"],
  new_conversation: ["{text}", "此 Agent 无法重新打开对话，已开始新对话。"],
};

/** The agent's own notices stay in its words. @param {{ code: string, text: string, params?: Record<string, unknown> }} notice */
export const describeNotice = ({ code, text, params }) =>
  NOTICES[code] ? translate(NOTICES[code], { ...params, text }) : describeCause(text);

addErrorStrings({
  "chat/answered": ["That request was already answered or withdrawn.", "该请求已被答复或撤回。"],
  "chat/command-blocked": ["{message}", "聊天视图不能执行这条命令，请切到终端使用。"],
  "session/attachment-invalid:TOO_MANY": [
    "A message may have at most 8 attachments.",
    "一条消息最多带 8 个附件。",
  ],
  "session/attachment-invalid:TOO_LARGE": [
    "An attachment may be at most 10 MB, and those of one message 20 MB together.",
    "单个附件不能超过 10 MB，一条消息的附件合计不能超过 20 MB。",
  ],
  "session/attachment-invalid:ATTACHMENT_UNAVAILABLE": [
    "An attachment is no longer on the server. Remove it and attach the file again.",
    "有附件已不在服务器上，请移除后重新添加。",
  ],
  "session/agent-busy": ["{message}.", "Agent 尚未就绪，请稍后重试。"],
  "session/agent-busy:switching": ["{message}.", "正在切换，请稍后重试。"],
  "session/agent-busy:closed": ["{message}.", "会话已关闭，请先恢复。"],
  "session/agent-busy:wrong_side": ["{message}.", "会话当前在终端中，请先切到聊天。"],
  "session/queue-item-not-found": ["That message has already left the queue.", "这条消息已不在队列中。"],
  "session/steer-unavailable": ["There is no running turn to steer.", "当前没有可插话的回合。"],
});
