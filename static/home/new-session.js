import { SETTINGS } from "../app/router.js";
import { strings } from "../core/i18n.js";
import { html, useEffect, useRef, useState } from "../core/preact.js";
import { call, randomId, serverInfo, useCall, WireError } from "../core/server.js";
import { settings, shortPath } from "../core/sessions.js";
import { storedOnDevice, useStore } from "../core/store.js";
import { ConnectorNotice } from "../session/connector.js";
import { ConversationList, negotiate } from "../session/switching.js";
import { ConfigIcon } from "../settings/config-icon.js";
import { joinCommand, splitCommand, unwrap, useLaunchConfigs } from "../settings/launch-command.js";
import { Button, ErrorNotice, Field, Icon, IconButton, Notice, Segmented, Spinner } from "../ui/controls.js";
import { confirm, Dialog, showDialog } from "../ui/dialog.js";
import { openSession } from "./actions.js";
import { absolutePath, DirectoryPicker } from "./directory-picker.js";

const t = strings({
  title: ["New session", "新建会话"],
  start: ["Start", "启动"],
  config: ["Launch config", "启动配置"],
  manage: ["Manage", "管理"],
  notInstalled: ["Not installed", "未安装"],
  oneOff: ["One-off", "临时命令"],
  oneOffHint: ["Any command", "任意命令"],
  command: ["Command", "命令"],
  side: ["Start side", "起始端"],
  inTerminal: ["Start in terminal", "从终端开始"],
  inChat: ["Start in chat", "从聊天开始"],
  existing: ["Open an existing conversation", "打开已有对话"],
  continuing: ["Continues “{title}”", "继续“{title}”"],
  startNew: ["Start a new conversation instead", "改为开始新对话"],
  noConversations: ["The agent has no conversation in this directory.", "此目录下没有该 Agent 的对话。"],
  name: ["Title (optional)", "标题（可选）"],
  createTitle: ["Create this directory?", "创建此目录？"],
  createText: ["{path} does not exist yet.", "{path} 尚不存在。"],
  create: ["Create", "创建"],
});

const ONE_OFF = "";
const lastChoice = storedOnDevice(
  "new-session",
  /** @type {{configId?: string, directory?: string, side: "tui" | "acp"}} */ ({ side: "tui" }),
);

/** @typedef {import("../settings/launch-command.js").Config} Config */

/** @param {{configs: Config[], chosenId: string, takesFocus: boolean, onChoose: (id: string) => void}} props */
function ConfigChoice({ configs, chosenId, takesFocus, onChoose }) {
  const tiles = useRef(/** @type {HTMLElement | null} */ (null));
  // So that Enter starts the preselected one.
  useEffect(() => {
    if (takesFocus)
      [...(tiles.current?.querySelectorAll("input") ?? [])].find(({ checked }) => checked)?.focus();
  }, []);
  /** @type {(id: string, icon: unknown, name: string, hint: string) => unknown} */
  const tile = (id, icon, name, hint) => html`<label class="tile" key=${id}>
    <input type="radio" name="config" checked=${id === chosenId} onChange=${() => onChoose(id)} />
    ${icon}
    <span class="grow"><strong class="truncate">${name}</strong><small class="truncate">${hint}</small></span>
  </label>`;
  const hintOf = (/** @type {Config} */ { cmd, hybridSupport }) =>
    hybridSupport.installed === false ? t("notInstalled") : joinCommand(unwrap(cmd).argv);
  return html`<div>
    <div class="field-label"><span class="grow">${t("config")}</span><a href=${SETTINGS}>${t("manage")}</a></div>
    <div ref=${tiles} class="tiles" role="radiogroup" aria-label=${t("config")}>
      ${configs.map((config) => tile(config.id, html`<${ConfigIcon} ...${config} />`, config.name, hintOf(config)))}
      ${tile(ONE_OFF, html`<${Icon} name="play" size=${18} />`, t("oneOff"), t("oneOffHint"))}
    </div>
  </div>`;
}

/**
 * Listing starts the agent, so it waits to be asked for.
 * @param {{agentPreset: string, cwd: string, chosen: any, onChoose: (conversation: any) => void}} props
 */
function ExistingConversation({ agentPreset, cwd, chosen, onChoose }) {
  const [isAsked, setAsked] = useState(false);
  const { value, error, loading, reload } = useCall(
    "hybrid/conversations",
    isAsked ? { agentPreset, cwd } : null,
  );
  if (chosen) {
    const clear = html`<${IconButton} small icon="x" label=${t("startNew")} onClick=${() => onChoose(null)} />`;
    return html`<${Notice} actions=${clear}>${t("continuing", { title: chosen.title || chosen.agentSessionId })}<//>`;
  }
  if (!isAsked) return html`<${Button} icon="history" onClick=${() => setAsked(true)}>${t("existing")}<//>`;
  if (error) return html`<${ErrorNotice} error=${error} onRetry=${reload} />`;
  if (loading) return html`<div class="row muted"><${Spinner} />${t("existing")}</div>`;
  if (!value.items.length) return html`<${Notice}>${t("noConversations")}<//>`;
  return html`<div role="group" aria-label=${t("existing")}>
    <span class="field-label">${t("existing")}</span>
    <${ConversationList} conversations=${value.items} onChoose=${onChoose} />
  </div>`;
}

/** The arguments that put a session in `path`, or null if the user does not want it made. @param {string} path */
async function placeIn(path) {
  try {
    return { workspaceId: (await call("workspace/create", { path })).workspace.workspaceId };
  } catch (error) {
    if (!(error instanceof WireError) || error.code === "client/offline") throw error;
    // Sessions do without a workspace, but a typing slip should not make a directory unasked.
    if (error.code !== "workspace/invalid-path") return { cwd: path };
    const question = { title: t("createTitle"), text: t("createText", { path }), action: t("create") };
    return (await confirm(question)) ? { cwd: path } : null;
  }
}

/** @param {Config[]} configs @param {(string | undefined)[]} wishes */
function preselect(configs, wishes) {
  const wished = wishes.map((id) => configs.find((config) => config.id === id)).find(Boolean);
  const usable = configs.filter(({ hybridSupport }) => hybridSupport.installed !== false);
  return (wished ?? usable.find(({ mode }) => mode !== "terminal") ?? usable[0])?.id ?? ONE_OFF;
}

/** @param {{directory?: string, onClose: () => void}} props */
function NewSessionDialog({ directory, onClose }) {
  const { value, error, reload } = useLaunchConfigs();
  const { defaultPreset } = useStore(settings);
  const [form, setForm] = useState({
    configId: /** @type {string | undefined} */ (undefined),
    directory: shortPath(directory ?? lastChoice.value.directory ?? serverInfo.value.cwd),
    side: lastChoice.value.side,
    conversation: /** @type {any} */ (null),
    command: "",
    title: "",
    isEdited: false,
    // Pressing Start again after a lost answer must not start a second session.
    sessionId: randomId().slice(0, 10),
  });
  const change = (/** @type {Partial<typeof form>} */ changes) =>
    setForm((before) => ({ ...before, ...changes, isEdited: true, sessionId: randomId().slice(0, 10) }));
  /** @type {Config[]} */
  const configs = value?.items ?? [];
  const configId = form.configId ?? preselect(configs, [defaultPreset, lastChoice.value.configId]);
  const config = configs.find(({ id }) => id === configId);
  const cwd = absolutePath(form.directory).replace(/(.)\/+$/, "$1");

  const start = async () => {
    if (form.conversation?.sessionId) return openSession(form.conversation.sessionId).then(onClose);
    const what = config ? { agentPreset: config.id } : { cmd: splitCommand(form.command) };
    const place = await placeIn(cwd);
    if (!place) return;
    const created = await negotiate("session/create", {
      ...what,
      ...place,
      sessionId: form.sessionId,
      startSide: config?.mode === "hybrid" ? form.side : undefined,
      title: form.title.trim() || undefined,
      agentSessionId: form.conversation?.agentSessionId,
    });
    if (!created) return;
    lastChoice.set({ configId, directory: cwd, side: form.side });
    await openSession(created.sessionId);
    onClose();
  };
  const sides = [
    { value: "tui", label: t("inTerminal"), icon: "terminal" },
    { value: "acp", label: t("inChat"), icon: "message-square" },
  ];
  const typing = (/** @type {"command" | "title"} */ name) => ({
    value: form[name],
    onInput: (/** @type {any} */ event) => change({ [name]: event.target.value }),
  });

  return html`<${Dialog} wide title=${t("title")} submit=${t("start")} canSubmit=${Boolean(value)}
    onSubmit=${start} onClose=${onClose}>
    <${ErrorNotice} error=${error ?? value?.problem} onRetry=${reload} />
    ${
      value
        ? html`<${ConfigChoice} configs=${configs} chosenId=${configId} takesFocus=${!form.isEdited}
            onChoose=${(/** @type {string} */ id) => change({ configId: id, conversation: null })} />`
        : !error && html`<div class="empty"><${Spinner} /></div>`
    }
    ${
      value &&
      !config &&
      html`<${Field} label=${t("command")}>
        <input class="input mono" required placeholder="htop" autocapitalize="off" autocorrect=${false}
          spellcheck=${false} ...${typing("command")} />
      <//>`
    }
    <${DirectoryPicker} value=${form.directory}
      onChange=${(/** @type {string} */ path) => change({ directory: path, conversation: null })} />
    ${
      config?.mode === "hybrid" &&
      html`<${Segmented} class="sides" label=${t("side")} value=${form.side} options=${sides}
          onChange=${(/** @type {"tui" | "acp"} */ side) => change({ side })} />
        ${form.side === "acp" && html`<${ConnectorNotice} connector=${config.hybridSupport.connector} />`}`
    }
    ${
      config &&
      config.mode !== "terminal" &&
      html`<${ExistingConversation} key="${config.id} ${cwd}" agentPreset=${config.id} cwd=${cwd}
        chosen=${form.conversation} onChoose=${(/** @type {any} */ conversation) => change({ conversation })} />`
    }
    <${Field} label=${t("name")}><input class="input" ...${typing("title")} /><//>
  <//>`;
}

/** @param {string} [directory] */
export const showNewSessionDialog = (directory) =>
  showDialog((close) => html`<${NewSessionDialog} directory=${directory} onClose=${() => close()} />`);
