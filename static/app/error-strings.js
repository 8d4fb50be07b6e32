// The server's message names the cause, so it is kept where a code alone says too little.

import { addCauseStrings, addErrorStrings } from "../core/i18n.js";

/** @param {string} chinese @returns {import("../core/i18n.js").Translations} */
const withCause = (chinese) => ["{message}", `${chinese}：{message}`];

/** @type {import("../core/i18n.js").Translations} */
const NO_MESSAGE_YET = ["Send a first message to enable chat.", "发出首条消息后才能切到聊天。"];

addErrorStrings({
  "client/http": ["The server refused the request: {message}", "服务器拒绝了请求：{message}"],
  "gateway/bad-request": withCause("请求无效"),
  "gateway/internal": withCause("服务器内部错误"),
  "gateway/limit-reached": withCause("已达到上限"),
  "storage/unavailable": withCause("无法读写存储文件"),
  "settings/rejected": withCause("设置未保存"),
  "push/failed": withCause("推送失败"),
  "push/unavailable": withCause("推送不可用"),
  "agent/start-failed": withCause("Agent 启动失败"),
  "agent/not-found": withCause("Agent 启动失败"),
  "agent/mode-refused": withCause("Agent 不接受所选的模式"),
  "agent/error": ["The agent reported an error: {message}", "Agent 报告了错误：{message}"],
  "agent/auth-required": [
    "The agent needs you to log in. Do that in the terminal. ({message})",
    "Agent 需要登录，请在终端中登录。（{message}）",
  ],
  "agent/cannot-reopen": ["{message}.", "此 Agent 无法重新打开之前的对话。"],
  "upload/timed-out": withCause("上传超时"),
  "workspace-file/not-found": ["{path} does not exist.", "{path} 不存在。"],
  "workspace-file/not-directory": ["{path} is not a directory.", "{path} 不是目录。"],
  "workspace-file/unreadable": withCause("无法读取"),
  "terminal/start-failed": withCause("终端启动失败"),
  "agent-preset/invalid": withCause("启动配置无效"),
  "agent-preset/invalid:name_taken": ["Another launch config has that name.", "已有同名的启动配置。"],
  "agent-preset/not-found": ["That launch config no longer exists.", "该启动配置已不存在。"],
  "session/title-invalid": ["The title must not be blank.", "标题不能为空。"],
  "session/fork-unavailable": withCause("无法创建分支"),
  "session/workspace-attach-failed": withCause("会话已启动，但未能加入工作区"),
  "workspace/invalid-path": withCause("目录无效"),
  "workspace/name-conflict": ["Another workspace has that name.", "已有同名的工作区。"],
  "workspace/not-found": ["That workspace no longer exists.", "该工作区已不存在。"],
  "hybrid/switching": ["A switch is under way.", "正在切换，请稍候。"],
  "hybrid/wrong-side": ["The session has changed in the meantime.", "会话状态已经改变。"],
  "hybrid/switch-failed": ["{message}", "切换失败。{cause}"],
  "hybrid/server-restarted": ["The server was restarted.", "服务器已重启。"],
  "hybrid/taken-over": [
    "Another session's terminal has opened this conversation, and it goes on there.",
    "另一个会话的终端打开了这段对话，对话在那里继续。",
  ],
  "session/agent-busy:occupied": [
    "Another session has this conversation open.",
    "这段对话正被另一个会话占用。",
  ],
  "hybrid/directory-missing": ["The directory {cwd} no longer exists.", "目录 {cwd} 已不存在。"],
  "hybrid/occupied-external": [
    "Another agent client is using this conversation.",
    "这段对话正被另一个 Agent 客户端使用。",
  ],
  "hybrid/not-eligible:unknown_agent": ["No supported agent was recognised.", "未识别出受支持的 Agent。"],
  "hybrid/not-eligible:connector_missing": ["The chat connector is not installed.", "未安装聊天连接器。"],
  "hybrid/not-eligible:not_root": [
    "The agent is not this terminal's own process; it was started from a shell.",
    "Agent 不是此终端的根进程（它是从 Shell 中启动的）。",
  ],
  "hybrid/not-eligible:no_session_id": NO_MESSAGE_YET,
  "hybrid/not-eligible:not_listed": NO_MESSAGE_YET,
  "hybrid/not-eligible:occupied": [
    "Another session has this conversation open.",
    "这段对话正被另一个会话占用。",
  ],
  "hybrid/not-eligible:checking": ["Checking the conversation…", "正在核对对话…"],
  "hybrid/not-eligible:switching": ["A switch is under way.", "正在切换，请稍候。"],
  "hybrid/not-eligible:inactive": ["Resume the session first.", "请先恢复会话。"],
});

// The server's commonest sentences, exactly as it words them. Any other, such as an agent's output, stays as it is.
addCauseStrings([
  ["The command {command} was not found", "找不到命令 {command}。"],
  ['The command "{command}" was not found, or is not executable', "找不到命令 {command}，或它不可执行。"],
  ["The directory {path} does not exist", "目录 {path} 不存在。"],
  ['"{path}" is not a directory', "{path} 不是目录。"],
  ["Cannot use the directory {path}: {cause}", "无法使用目录 {path}：{cause}"],
  ["Cannot start {command}: {cause}", "无法启动 {command}：{cause}"],
  ["The agent exited with status {status}", "Agent 已退出，退出码 {status}。"],
  ["{agent} exited with status {status}", "{agent} 已退出，退出码 {status}。"],
  ["The agent was killed by signal {signal}", "Agent 被信号 {signal} 终止。"],
  ["The agent closed its output", "Agent 关闭了输出。"],
  ["The agent ended {count} times in five minutes.", "Agent 在五分钟内退出了 {count} 次。"],
  ["The agent did not answer {method} in {seconds} s", "Agent 在 {seconds} 秒内没有回应 {method}。"],
  [
    "{release} is older than {verified}, the version that webmux was verified with.",
    "{release} 低于 webmux 已验证的版本 {verified}。",
  ],
  ["The session has no finished turn", "此会话还没有已完成的回合。"],
  ["This agent cannot fork a conversation", "此 Agent 不支持分支。"],
  ["The limit of {limit} sessions is reached", "最多 {limit} 个会话。"],
  ["The limit of {limit} queued messages is reached", "最多 {limit} 条排队消息。"],
  ["The limit of {limit} launch configs is reached", "最多 {limit} 条启动配置。"],
  ["The push did not reach {service}: {cause}", "无法连接 {service}：{cause}"],
  ["{service} refused the push with status {status}", "{service} 拒绝了推送，状态码 {status}。"],
  ["{file} cannot be used: {cause}", "无法使用 {file}：{cause}"],
  ["it is not valid JSON ({detail})", "不是有效的 JSON（{detail}）。"],
  ['Cannot read "{path}": {cause}', "{path}：{cause}"],
  ["Cannot write {file}: {cause}", "无法写入 {file}：{cause}"],
  ["Cannot store the upload: {cause}", "无法保存上传的文件：{cause}"],
  ["The system refused: {cause}", "系统拒绝了操作：{cause}"],
  ["Permission denied", "权限不足。"],
  ["No such file or directory", "文件或目录不存在。"],
  ["No space left on device", "磁盘空间不足。"],
  ["Read-only file system", "文件系统为只读。"],
]);
