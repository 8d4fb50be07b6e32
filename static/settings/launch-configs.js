import { html } from "../core/preact.js";
import { call } from "../core/server.js";
import { settings } from "../core/sessions.js";
import { useStore } from "../core/store.js";
import { Button, common, ErrorNotice, Field } from "../ui/controls.js";
import { confirm } from "../ui/dialog.js";
import { editConfig } from "./config-editor.js";
import { ConfigIcon } from "./config-icon.js";
import { joinCommand, unwrap, useLaunchConfigs } from "./launch-command.js";
import { ListEntry, Section, saveAndTell, saveSettings } from "./parts.js";
import { t } from "./strings.js";

/** @param {{config: import("./launch-command.js").Config, onChanged: () => void}} props */
function Entry({ config: { id, name, cmd, mode, icon, hybridSupport }, onChanged }) {
  const isDefault = useStore(settings).defaultPreset === id;
  const edit = async (changes = {}) => {
    await editConfig({ ...(await call("launchConfigs/get", { id })), ...changes });
    onChanged();
  };
  const remove = async () => {
    const question = {
      title: t("deleteTitle", { name }),
      text: t("deleteConfigText"),
      action: common("delete"),
    };
    if (!(await confirm({ ...question, danger: true }))) return;
    await call("launchConfigs/delete", { id });
    onChanged();
  };
  const lacksConnector = mode === "hybrid" && hybridSupport.connector?.installed === false;
  const lack = hybridSupport.installed === false ? t("notInstalled") : lacksConnector && t("noConnector");
  const badges = html`
    ${isDefault && html`<span class="badge">${t("default")}</span>`}
    ${mode !== "terminal" && html`<span class="badge accent">${t(mode === "chat" ? "chatOnly" : "hybrid")}</span>`}
    ${lack && html`<span class="badge warning">${lack}</span>`}`;
  const items = [
    { icon: "pencil", label: common("edit"), onSelect: edit },
    {
      icon: "copy",
      label: t("duplicate"),
      onSelect: () => edit({ id: undefined, name: t("copyName", { name }) }),
    },
    {
      icon: "check",
      label: t(isDefault ? "clearDefault" : "makeDefault"),
      onSelect: () => saveSettings({ defaultPreset: isDefault ? null : id }),
    },
    "separator",
    { icon: "trash-2", label: common("delete"), danger: true, onSelect: remove },
  ];
  return html`<${ListEntry} name=${name} detail=${joinCommand(unwrap(cmd).argv)} badges=${badges}
    icon=${html`<${ConfigIcon} icon=${icon} mode=${mode} />`} onEdit=${edit} items=${items} />`;
}

export function LaunchConfigs() {
  const { value, error, reload } = useLaunchConfigs();
  const minutes = useStore(settings).chatIdleSleepMinutes;
  const add = html`<${Button} icon="plus" onClick=${() => editConfig().then(reload)}>${t("addConfig")}<//>`;
  const sleepChanged = (/** @type {any} */ { target }) =>
    target.reportValidity() && saveAndTell({ chatIdleSleepMinutes: target.valueAsNumber });
  return html`<${Section} title=${t("launch")} intro=${t("launchIntro")} action=${add}>
    <${ErrorNotice} error=${error ?? value?.problem} onRetry=${reload} />
    <ul class="settings-list plain-list">
      ${value?.items.map((/** @type {any} */ config) => html`<${Entry} key=${config.id} config=${config} onChanged=${reload} />`)}
    </ul>
    <${Field} label=${t("sleep")} hint=${t("sleepHint")}>
      <input key=${minutes} class="input short" type="number" required min="0" max="10080" step="any"
        defaultValue=${minutes} onChange=${sleepChanged} />
    <//>
  <//>`;
}
