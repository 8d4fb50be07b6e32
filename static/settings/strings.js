import { strings } from "../core/i18n.js";

export const t = strings({
  settings: ["Settings", "设置"],
  back: ["Back", "返回"],
  launch: ["Launch configs", "启动配置"],
  commands: ["Quick commands", "快捷指令"],
  notifications: ["Notifications", "通知"],
  device: ["Devices", "设备"],
  saved: ["Saved", "已保存"],
  actionsFor: ["Actions for {name}", "{name} 的操作"],

  launchIntro: [
    "What a new session can run. All your devices share them.",
    "新建会话时可运行的命令，在所有设备间共享。",
  ],
  addConfig: ["Add config", "添加配置"],
  newConfig: ["New launch config", "新建启动配置"],
  editConfig: ["Edit launch config", "编辑启动配置"],
  duplicate: ["Duplicate", "复制一份"],
  copyName: ["{name} copy", "{name} 副本"],
  makeDefault: ["Use as default", "设为默认"],
  clearDefault: ["Stop using as default", "取消默认"],
  default: ["Default", "默认"],
  hybrid: ["Hybrid", "混合"],
  chatOnly: ["Chat only", "仅聊天"],
  notInstalled: ["Not installed", "未安装"],
  noConnector: ["No connector", "缺少连接器"],
  deleteTitle: ["Delete “{name}”?", "删除“{name}”？"],
  deleteConfigText: ["Running sessions go on.", "正在运行的会话不受影响。"],
  sleep: ["Idle chats sleep after (minutes)", "聊天端空闲多久后休眠（分钟）"],
  sleepHint: [
    "The agent's process ends to save memory, and starts again when you open the session or send a message. 0 means never.",
    "休眠会结束 Agent 进程以节省资源，打开会话或发送消息时自动唤醒。0 表示不休眠。",
  ],

  name: ["Name", "名称"],
  icon: ["Icon (optional)", "图标（可选）"],
  command: ["Command", "命令"],
  commandHint: [
    "Quotes work as in a shell. Nothing is expanded.",
    "引号的用法与 Shell 相同，但不做任何展开。",
  ],
  loadStartupFiles: ["Load shell startup files", "加载 Shell 启动文件"],
  loadStartupFilesHint: [
    "Gives the command the PATH and variables of your interactive shell.",
    "沿用交互式 Shell 的 PATH 与环境变量。",
  ],
  shell: ["Shell", "Shell"],
  hybridMode: ["Hybrid mode (chat ↔ terminal)", "混合模式（聊天 ↔ 终端）"],
  hybridWorks: [
    "{agent} can move one conversation between the two.",
    "{agent} 的同一段对话可在两种界面之间切换。",
  ],
  hybridWaits: ["Needs the command of a supported agent.", "需要填写受支持的 Agent 命令。"],
  chatMode: ["This command speaks ACP", "此命令使用 ACP 协议"],
  chatModeHint: ["It runs as a chat, with no terminal side.", "仅以聊天方式运行，没有终端界面。"],
  autoApprove: ["Approve tool calls in chat automatically", "聊天端自动批准工具调用"],
  autoApproveHint: [
    "The agent may then edit files and run commands without asking.",
    "Agent 无需询问即可修改文件、运行命令。",
  ],
  environment: ["Environment variables", "环境变量"],
  addVariable: ["Add variable", "添加变量"],
  variableName: ["Variable name", "变量名"],
  variableValue: ["Value", "值"],
  showValues: ["Show values", "显示值"],
  removeVariable: ["Remove variable", "移除变量"],
  repeatedVariable: ["{name} is set twice.", "{name} 重复设置。"],

  commandsIntro: [
    "Text that you send often, in the quick menu of every session. In chat it is only inserted.",
    "常用文本，显示在每个会话的快捷指令菜单中。在聊天视图中只插入，不发送。",
  ],
  addCommand: ["Add command", "添加指令"],
  newCommand: ["New quick command", "新建快捷指令"],
  editCommand: ["Edit quick command", "编辑快捷指令"],
  optionalName: ["Name (optional)", "名称（可选）"],
  body: ["Text", "正文"],
  pressEnter: ["Press Enter after it in the terminal", "在终端中发送后按回车"],
  enter: ["Enter", "回车"],
  moveUp: ["Move up", "上移"],
  moveDown: ["Move down", "下移"],
  deleted: ["Deleted “{name}”", "已删除“{name}”"],
  undo: ["Undo", "撤销"],
  folderPrompt: ["Temp folder prompt", "临时文件夹提示词"],
  folderPromptHint: ["{dir} stands for the session's temp folder.", "{dir} 代表会话的临时文件夹。"],
  restoreDefault: ["Restore default", "恢复默认"],

  notificationsIntro: [
    "Hear when a session needs you. A device stays silent about the session that it is showing.",
    "会话需要你处理时发出提醒。正在查看该会话的设备不会收到提醒。",
  ],
  push: ["Push notifications on this device", "在此设备上接收推送"],
  pushHint: ["They arrive also while webmux is closed.", "即使没有打开 webmux 也能收到。"],
  sendTest: ["Send a test", "发送测试通知"],
  testSent: ["The push service has accepted it.", "推送服务已接收。"],
  extraMissing: [
    "Push needs the server's push extra. Install it where webmux runs, then restart webmux. Until then, you are notified only while this page is open.",
    "推送需要服务器安装 push 扩展。请在运行 webmux 的环境中安装并重启 webmux。在此之前，只有页面打开时才会提醒。",
  ],
  insecure: [
    "Browsers allow notifications only over HTTPS or on localhost. You are still notified inside this page.",
    "浏览器只在 HTTPS 或 localhost 下允许通知。页面内的提醒不受影响。",
  ],
  unsupported: [
    "This browser offers no push. On an iPhone or iPad, add webmux to the Home Screen and open it from there.",
    "此浏览器不支持推送。在 iPhone 或 iPad 上，请先将 webmux 添加到主屏幕，再从主屏幕打开。",
  ],
  denied: [
    "Notifications are blocked. Allow them in the browser's site settings.",
    "通知已被禁止，请在浏览器的网站设置中允许。",
  ],
  allowSystem: ["Allow system notifications", "允许系统通知"],
  notifyAbout: ["Notify all devices about", "提醒类型（所有设备）"],
  privacy: ["Privacy", "隐私"],
  showTitle: ["Show the session's title", "显示会话标题"],
  showTitleHint: ["Turn this off to keep titles off lock screens.", "关闭后锁屏上不会出现标题。"],

  thisDevice: ["This device", "此设备"],
  theme: ["Theme", "主题"],
  language: ["Language", "语言"],
  automatic: ["Automatic", "自动"],
  light: ["Light", "浅色"],
  dark: ["Dark", "深色"],
  signOut: ["Sign out", "退出登录"],
  phone: ["Open on a phone", "在手机上打开"],
  phoneIntro: [
    "The code signs a phone in. Whoever sees it gets a shell on this server.",
    "扫码即可在手机上登录。看到二维码的人都能获得此服务器的 Shell。",
  ],
  address: ["Address of this server", "此服务器的地址"],
  badAddress: [
    "Enter an address that starts with https:// or http://.",
    "请输入以 https:// 或 http:// 开头的地址。",
  ],
  loopback: [
    "A phone cannot reach this address. Enter the server's name on your network or VPN, or that of its proxy.",
    "手机无法访问此地址。请填写服务器在局域网或 VPN 中的地址，或其反向代理的地址。",
  ],
  showCode: ["Show QR code", "显示二维码"],
  hideCode: ["Hide QR code", "隐藏二维码"],
  code: ["QR code", "二维码"],
  copyLink: ["Copy sign-in link", "复制登录链接"],
});

/** The icons that a launch config can be given. @type {Record<string, import("../core/i18n.js").Translations>} */
export const ICONS = {
  terminal: ["Prompt", "提示符"],
  bot: ["Robot", "机器人"],
  brain: ["Brain", "大脑"],
  zap: ["Lightning", "闪电"],
  code: ["Code", "代码"],
  "git-branch": ["Branch", "分支"],
  wrench: ["Wrench", "扳手"],
  activity: ["Pulse", "脉搏"],
  globe: ["Globe", "地球"],
  shield: ["Shield", "盾牌"],
};

/** Why a command cannot be hybrid, by the server's reason. @type {Record<string, import("../core/i18n.js").Translations>} */
export const VERDICTS = {
  unknown_agent: ["Only for these commands: {agents}.", "仅支持以下命令：{agents}。"],
  unsupported_form: [
    "The agent must be run directly, not through env or another wrapper.",
    "必须直接执行 Agent，不支持 env 前缀或其他 Shell 包装。",
  ],
  session_store: [
    "{argument} would give the two sides different conversations.",
    "{argument} 会让两端看到不同的对话记录。",
  ],
  directory_arg: [
    "{argument} sets the directory. Choose that when you start a session.",
    "{argument} 指定了工作目录，请在新建会话时选择目录。",
  ],
  non_interactive: ["{argument} does not start the interactive interface.", "{argument} 不会启动交互界面。"],
  session_arg: ["{argument} opens an existing conversation.", "{argument} 会打开已有对话。"],
};
