import { html, useState } from "../core/preact.js";
import { settings } from "../core/sessions.js";
import { useStore } from "../core/store.js";
import { Button, common, Field, Toggle } from "../ui/controls.js";
import { Dialog, showDialog } from "../ui/dialog.js";
import { toast } from "../ui/toast.js";
import { ListEntry, Section, saveAndTell, saveSettings } from "./parts.js";
import { t } from "./strings.js";

/** @typedef {{name?: string, body: string, enter: boolean}} Command */

/**
 * Works on the newest list, as another device may have changed it meanwhile.
 * @param {Command | undefined} command
 * @param {(commands: Command[], index: number) => Command[]} change A command that is not there is past the end.
 */
function changeCommands(command, change) {
  /** @type {Command[]} */
  const commands = settings.value.quickCommands;
  const index = commands.findIndex((other) => JSON.stringify(other) === JSON.stringify(command));
  return saveSettings({ quickCommands: change(commands, index < 0 ? commands.length : index) });
}

/** @param {{command?: Command, onClose: () => void}} props */
function CommandEditor({ command, onClose }) {
  const [form, setForm] = useState(command ?? { name: "", body: "", enter: true });
  const save = () =>
    changeCommands(command, (commands, index) => commands.toSpliced(index, 1, form)).then(onClose);
  return html`<${Dialog} title=${t(command ? "editCommand" : "newCommand")} submit=${common("save")}
    onSubmit=${save} onClose=${onClose}>
    <${Field} label=${t("body")}>
      <textarea class="input mono" rows="4" required maxlength="4096" autofocus autocapitalize="off" value=${form.body}
        onInput=${(/** @type {any} */ event) => setForm({ ...form, body: event.target.value })} />
    <//>
    <${Field} label=${t("optionalName")}>
      <input class="input" maxlength="40" value=${form.name}
        onInput=${(/** @type {any} */ event) => setForm({ ...form, name: event.target.value })} />
    <//>
    <${Toggle} label=${t("pressEnter")} checked=${form.enter}
      onChange=${(/** @type {boolean} */ enter) => setForm({ ...form, enter })} />
  <//>`;
}

/** @param {Command} [command] */
const editCommand = (command) =>
  showDialog((close) => html`<${CommandEditor} command=${command} onClose=${() => close()} />`);

/** @param {{command: Command, position: number, isLast: boolean}} props */
function Entry({ command, position, isLast }) {
  const name = command.name || command.body.slice(0, 80);
  const move = (/** @type {number} */ step) => () =>
    changeCommands(command, (commands, index) =>
      commands.toSpliced(index, 1).toSpliced(index + step, 0, command),
    );
  const remove = async () => {
    await changeCommands(command, (commands, index) => commands.toSpliced(index, 1));
    const run = () => changeCommands(undefined, (commands) => commands.toSpliced(position, 0, command));
    toast(t("deleted", { name }), { action: { label: t("undo"), run } });
  };
  const items = [
    { icon: "pencil", label: common("edit"), onSelect: () => editCommand(command) },
    { icon: "arrow-up", label: t("moveUp"), disabled: position === 0, onSelect: move(-1) },
    { icon: "arrow-down", label: t("moveDown"), disabled: isLast, onSelect: move(1) },
    "separator",
    { icon: "trash-2", label: common("delete"), danger: true, onSelect: remove },
  ];
  return html`<${ListEntry} name=${name} detail=${command.name && command.body} items=${items}
    badges=${command.enter && html`<span class="badge">${t("enter")}</span>`} onEdit=${() => editCommand(command)} />`;
}

export function QuickCommands() {
  const { quickCommands = [], tempFolderPrompt } = useStore(settings);
  const add = html`<${Button} icon="plus" onClick=${() => editCommand()}>${t("addCommand")}<//>`;
  const entry = (/** @type {Command} */ command, /** @type {number} */ position) =>
    html`<${Entry} command=${command} position=${position} isLast=${position === quickCommands.length - 1} />`;
  return html`<${Section} title=${t("commands")} intro=${t("commandsIntro")} action=${add}>
    <ul class="settings-list plain-list">${quickCommands.map(entry)}</ul>
    <${Field} label=${t("folderPrompt")} hint=${t("folderPromptHint", { dir: "{dir}" })}>
      <textarea key=${tempFolderPrompt} class="input" rows="6" defaultValue=${tempFolderPrompt}
        onChange=${(/** @type {any} */ event) => saveAndTell({ tempFolderPrompt: event.target.value || null })} />
    <//>
    <div><${Button} small onClick=${() => saveAndTell({ tempFolderPrompt: null })}>${t("restoreDefault")}<//></div>
  <//>`;
}
