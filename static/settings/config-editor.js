import { translate } from "../core/i18n.js";
import { classes, html, useEffect, useState } from "../core/preact.js";
import { call, serverInfo, useCall } from "../core/server.js";
import { ConnectorNotice } from "../session/connector.js";
import { Button, common, Field, IconButton, Segmented, Toggle } from "../ui/controls.js";
import { Dialog, showDialog } from "../ui/dialog.js";
import { joinCommand, splitCommand, unwrap, wrap } from "./launch-command.js";
import { ICONS, t, VERDICTS } from "./strings.js";

/**
 * @typedef {import("./launch-command.js").HybridSupport} HybridSupport
 * @typedef {Partial<import("./launch-command.js").Config> & {env?: Record<string, string>}} Draft
 * @typedef {[name: string, value: string]} Variable
 */

const TYPING_PAUSE_MS = 300;
const VERBATIM = { autocapitalize: "off", autocomplete: "off", autocorrect: false, spellcheck: false };
const SHELLS = [
  { value: "bash", label: "Bash" },
  { value: "zsh", label: "Zsh" },
];

const usersShell = () => (serverInfo.value.shell.endsWith("zsh") ? "zsh" : "bash");

/** Pressing the chosen one again goes back to the mode's icon. @param {{value: string, onChange: (icon: string) => void}} props */
function IconChoice({ value, onChange }) {
  return html`<div role="group" aria-label=${t("icon")}>
    <span class="field-label">${t("icon")}</span>
    <div class="icon-choice">
      ${Object.entries(ICONS).map(
        ([
          icon,
          label,
        ]) => html`<${IconButton} icon=${icon} label=${translate(label)} aria-pressed=${icon === value}
          onClick=${() => onChange(icon === value ? "" : icon)} />`,
      )}
    </div>
  </div>`;
}

/** @param {{variables: Variable[], onChange: (variables: Variable[]) => void}} props */
function Environment({ variables, onChange }) {
  const [isRevealed, setRevealed] = useState(false);
  const row = (/** @type {Variable} */ [name, value], /** @type {number} */ index) => {
    const set = (/** @type {Variable} */ variable) => onChange(variables.with(index, variable));
    // Not a password field, which browsers would offer to fill and to save.
    return html`<div class="row">
      <input class="input mono" aria-label=${t("variableName")} placeholder=${t("variableName")} ...${VERBATIM}
        value=${name} onInput=${(/** @type {any} */ event) => set([event.target.value, value])} />
      <input class=${classes("input mono", !isRevealed && "masked")} aria-label=${t("variableValue")} ...${VERBATIM}
        value=${value} onInput=${(/** @type {any} */ event) => set([name, event.target.value])} />
      <${IconButton} icon="x" label=${t("removeVariable")} onClick=${() => onChange(variables.toSpliced(index, 1))} />
    </div>`;
  };
  return html`<div class="variables" role="group" aria-label=${t("environment")}>
    <div class="row">
      <span class="grow">${t("environment")}</span>
      ${
        variables.length > 0 &&
        html`<${IconButton} small icon="eye" label=${t("showValues")} aria-pressed=${isRevealed}
          onClick=${() => setRevealed(!isRevealed)} />`
      }
      <${Button} small icon="plus" onClick=${() => onChange([...variables, ["", ""]])}>${t("addVariable")}<//>
    </div>
    ${variables.map(row)}
  </div>`;
}

/** @param {Variable[]} variables */
function toEnvironment(variables) {
  const filled = variables
    .filter(([name, value]) => name || value)
    .map(([name, value]) => [name.trim(), value]);
  const repeated = filled.find(([name], index) => filled.findIndex(([other]) => other === name) < index);
  if (repeated) throw new Error(t("repeatedVariable", { name: repeated[0] }));
  return Object.fromEntries(filled);
}

/** The server's verdict on what has been typed, once the typing pauses. @param {() => {cmd: string[], env: object}} parse @param {unknown[]} inputs */
function useHybridSupport(parse, inputs) {
  const [asked, setAsked] = useState(/** @type {object | null} */ (null));
  useEffect(() => {
    const ask = () => {
      try {
        setAsked(parse());
      } catch {
        setAsked(null); // Half typed. Saving says what is wrong.
      }
    };
    const timer = setTimeout(ask, asked ? TYPING_PAUSE_MS : 0);
    return () => clearTimeout(timer);
  }, inputs);
  return /** @type {HybridSupport | undefined} */ (useCall("launchConfigs/check", asked).value);
}

/** @param {HybridSupport} [support] */
function describeVerdict(support) {
  if (!support) return t("hybridWaits");
  if (support.supported) return t("hybridWorks", { agent: support.agentTitle });
  const agents = support.supportedAgents.map(({ executable }) => executable).join(", ");
  const known = VERDICTS[support.reason ?? ""];
  return known ? translate(known, { agents, argument: support.argument }) : support.message;
}

/** @param {{config: Draft, onClose: () => void}} props */
function ConfigEditor({ config, onClose }) {
  const { shell, argv } = unwrap(config.cmd ?? []);
  const [form, setForm] = useState({
    name: config.name ?? "",
    icon: config.icon ?? "",
    command: joinCommand(argv),
    shell,
    mode: config.mode ?? "terminal",
    autoApprove: config.autoApprove ?? false,
    variables: Object.entries(config.env ?? {}),
  });
  const change = (/** @type {Partial<typeof form>} */ changes) =>
    setForm((before) => ({ ...before, ...changes }));
  const parse = () => ({
    cmd: wrap(form.shell, splitCommand(form.command)),
    env: toEnvironment(form.variables),
  });
  const support = useHybridSupport(parse, [form.command, form.shell, form.variables]);
  const { mode } = form;
  const save = async () => {
    const autoApprove = form.autoApprove && mode !== "terminal";
    await call("launchConfigs/save", {
      id: config.id,
      name: form.name.trim(),
      icon: form.icon,
      mode,
      autoApprove,
      ...parse(),
    });
    onClose();
  };
  const modeToggle = (/** @type {"hybrid" | "chat"} */ name) => ({
    checked: mode === name,
    onChange: (/** @type {boolean} */ isOn) => change({ mode: isOn ? name : "terminal" }),
  });

  return html`<${Dialog} wide title=${t(config.id ? "editConfig" : "newConfig")} submit=${common("save")}
    onSubmit=${save} onClose=${onClose}>
    <${Field} label=${t("name")}>
      <input class="input" required maxlength="64" autofocus=${!config.id} value=${form.name}
        onInput=${(/** @type {any} */ event) => change({ name: event.target.value })} />
    <//>
    <${Field} label=${t("command")} hint=${t("commandHint")}>
      <textarea class="input mono" rows="2" required ...${VERBATIM} value=${form.command}
        onInput=${(/** @type {any} */ event) => change({ command: event.target.value })} />
    <//>
    <${Toggle} label=${t("loadStartupFiles")} hint=${t("loadStartupFilesHint")} checked=${form.shell !== null}
      onChange=${(/** @type {boolean} */ isOn) => change({ shell: isOn ? usersShell() : null })} />
    ${
      form.shell &&
      html`<div><${Segmented} label=${t("shell")} value=${form.shell} options=${SHELLS}
        onChange=${(/** @type {string} */ chosen) => change({ shell: chosen })} /></div>`
    }
    <${Toggle} label=${t("hybridMode")} hint=${describeVerdict(support)}
      disabled=${mode !== "hybrid" && !support?.supported} ...${modeToggle("hybrid")} />
    ${mode === "hybrid" && html`<${ConnectorNotice} connector=${support?.connector} />`}
    ${mode !== "hybrid" && html`<${Toggle} label=${t("chatMode")} hint=${t("chatModeHint")} ...${modeToggle("chat")} />`}
    ${
      mode !== "terminal" &&
      html`<${Toggle} label=${t("autoApprove")} hint=${t("autoApproveHint")} checked=${form.autoApprove}
        onChange=${(/** @type {boolean} */ autoApprove) => change({ autoApprove })} />`
    }
    <${IconChoice} value=${form.icon} onChange=${(/** @type {string} */ icon) => change({ icon })} />
    <${Environment} variables=${form.variables} onChange=${(/** @type {Variable[]} */ variables) => change({ variables })} />
  <//>`;
}

/** Resolves when the editor closes. @param {Draft} [config] */
export const editConfig = (config = {}) =>
  showDialog((close) => html`<${ConfigEditor} config=${config} onClose=${() => close()} />`);
