import { strings } from "../core/i18n.js";

export const t = strings({
  back: ["All sessions", "全部会话"],
  sidebar: ["Sidebar", "侧边栏"],
  menu: ["Session menu", "会话菜单"],
  view: ["View", "视图"],
  acp: ["Chat", "聊天"],
  tui: ["Terminal", "终端"],
  code: ["Code", "代码"],
  jobs: ["Jobs", "任务"],
  jobsRunning: ["{count} running", "{count} 个运行中"],
  shells: ["Shells", "Shell"],
  closePanel: ["Close panel", "关闭面板"],
  panelWidth: ["Panel width", "面板宽度"],
  goneTitle: ["This session no longer exists", "此会话已不存在"],
  goneText: ["It was closed or removed, or the server was restarted.", "它已被关闭或移除，或服务器已重启。"],

  quickCommands: ["Quick commands", "快捷指令"],
  insertMessage: ["Insert message", "插入消息"],
  tempFolderPrompt: ["Insert temp folder prompt", "插入临时文件夹提示词"],
  editQuickCommands: ["Edit quick commands", "编辑快捷指令"],

  switchingTo_acp: ["Switching to chat", "正在切换到聊天"],
  switchingTo_tui: ["Switching to the terminal", "正在切换到终端"],
  starting_acp: ["Starting the chat", "正在启动聊天"],
  starting_tui: ["Starting the terminal", "正在启动终端"],
  rollingBack: ["The switch failed. Going back…", "切换失败，正在回到原来的一端…"],
  interrupt: ["Interrupt", "中断"],
  exit: ["Exit", "退出"],
  start: ["Start", "启动"],
  loadHistory: ["Load history", "加载历史"],
  connect: ["Connect terminal", "连接终端"],
  stillBusy: ["The agent has not stopped its turn yet.", "Agent 仍未结束当前回合。"],
  wait: ["Keep waiting", "继续等待"],
  force: ["Force switch", "强制切换"],
  cancel: ["Cancel", "取消"],

  closed: ["This session is closed.", "此会话已关闭。"],
  interrupted: ["This session was interrupted.", "此会话已中断。"],
  unsynced: ["Turns taken in the terminal show after you resume.", "在终端中进行的回合会在恢复后显示。"],
  putInDraft: ["Put in draft", "放入草稿"],
});

/** By the code of a `hybrid` notice. @type {Record<string, import("../core/i18n.js").Translations>} */
export const NOTICES = {
  conversation_changed: [
    "The agent moved to another conversation, and this session follows it.",
    "Agent 已切换到另一段对话，此会话随之更新。",
  ],
  conversation_kept: [
    "Another session is using that conversation, so the terminal is back in its own.",
    "那段对话正被另一个会话使用，终端已回到原来的对话。",
  ],
  dropped: ["Not kept in the terminal: {arguments}", "终端中未保留：{arguments}"],
  unsupported: ["No effect in chat: {arguments}", "聊天端不生效：{arguments}"],
  queue_returned: [
    "{count} queued {count|message was|messages were} not sent, and went back to the draft of the device that switched.",
    "{count} 条排队消息未发送，已退回发起切换的设备的草稿。",
  ],
};
