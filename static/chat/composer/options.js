/**
 * The session's options: how permission requests are answered, and whatever the agent offers.
 *
 * @typedef {{ value: string, name: string, description?: string }} Choice
 * @typedef {object} Option
 * @property {string} id
 * @property {string} name
 * @property {string} icon
 * @property {string} [description]
 * @property {string | boolean} value
 * @property {Choice[] | null} choices Null for a switch.
 * @property {(value: string | boolean) => Promise<unknown>} set
 */
import { isNarrow } from "../../core/device.js";
import { html, useState } from "../../core/preact.js";
import { useStore } from "../../core/store.js";
import { Field, Icon, IconButton, Toggle } from "../../ui/controls.js";
import { Dialog } from "../../ui/dialog.js";
import { showMenu } from "../../ui/menu.js";
import { useAction } from "../actions.js";
import { useValue } from "../context.js";
import { describeOption, t } from "../strings.js";

/** @type {Record<string, string>} By ACP's category. */
const ICONS = { mode: "gauge", model: "cpu", thought_level: "brain" };

/**
 * @param {any[]} options ACP's, which may come in groups.
 * @returns {Choice[]}
 */
function choicesOf(options) {
  return options
    .flatMap((option) => option.options ?? option)
    .map(({ value, name, description }) => {
      // The value is `provider/model` and the name only the model, which several providers may have.
      const label =
        value.endsWith(`/${name}`) || (value.includes("/") && value === description) ? value : name;
      return { value, name: label, description: description === label ? undefined : description };
    });
}

/** @param {boolean} isOn */
const switchIcon = (isOn) => (isOn ? "circle-check" : "circle");

/** @returns {Option[]} */
function useOptions() {
  const act = useAction();
  const mode = useValue("permissions")?.currentValue ?? "ask";
  /** @type {any[]} */
  const offered = useValue("options") ?? [];
  return [
    {
      id: "webmux/permissions",
      name: t("permissions"),
      icon: mode === "auto" ? "shield-check" : "shield",
      value: mode,
      choices: [
        { value: "ask", name: t("ask"), description: t("askHint") },
        { value: "auto", name: t("auto"), description: t("autoHint") },
      ],
      set: (value) => act("chat/setPermissions", { mode: value }),
    },
    ...offered
      .filter(({ type }) => type === "select" || type === "boolean")
      .map(({ id, name, description, category, type, currentValue, options }) => ({
        id,
        name: describeOption(String(name)),
        description,
        icon: type === "boolean" ? switchIcon(currentValue) : (ICONS[category] ?? "sliders-horizontal"),
        value: currentValue,
        choices: type === "select" ? choicesOf(options) : null,
        set: (/** @type {unknown} */ value) => act("chat/setOption", { configId: id, value }),
      })),
  ];
}

/** @param {Option} option */
const chosenOf = ({ choices, value }) => choices?.find((choice) => choice.value === value);

/** @param {{ option: Option }} props */
function OptionButton({ option }) {
  const { name, icon, value, choices, set } = option;
  const current = choices ? (chosenOf(option)?.name ?? value) : t(value ? "on" : "off");
  const label = t("optionValue", { name, value: current });
  if (!choices) {
    return html`<button type="button" class="chat-option" aria-label=${label} title=${label} aria-pressed=${value}
      onClick=${() => set(!value)}><${Icon} name=${icon} size=${15} /><span class="truncate">${name}</span></button>`;
  }
  const items = choices.map((choice) => ({
    label: choice.name,
    hint: choice.description,
    checked: choice.value === value,
    onSelect: () => set(choice.value),
  }));
  return html`<button type="button" class="chat-option" aria-label=${label} title=${label} aria-haspopup="menu"
    onClick=${(/** @type {any} */ event) => showMenu(event.currentTarget, { label: name, items, titled: true })}>
    <${Icon} name=${icon} size=${15} /><span class="truncate">${current}</span>
  </button>`;
}

/** @param {{ option: Option }} props */
function OptionField({ option }) {
  // Shown until the agent has answered; if it refuses, the control goes back.
  const [wanted, setWanted] = useState(/** @type {Option["value"] | null} */ (null));
  const { name, description, choices } = option;
  const value = wanted ?? option.value;
  const change = async (/** @type {Option["value"]} */ next) => {
    setWanted(next);
    await option.set(next);
    setWanted(null);
  };
  if (!choices)
    return html`<${Toggle} label=${name} hint=${description} checked=${value} onChange=${change} />`;
  const chosen = chosenOf({ ...option, value });
  return html`<${Field} label=${name} hint=${chosen?.description}>
    <select class="input" value=${value} onChange=${(/** @type {any} */ event) => change(event.target.value)}>
      ${!chosen && html`<option value=${value}>${value}</option>`}
      ${choices.map((choice) => html`<option value=${choice.value}>${choice.name}</option>`)}
    </select>
  <//>`;
}

/** @param {{ options: Option[] }} props */
function OptionsSheet({ options }) {
  const [isOpen, setOpen] = useState(false);
  return html`<div class="chat-options">
    <${IconButton} icon="sliders-horizontal" label=${t("options")} aria-haspopup="dialog" onClick=${() => setOpen(true)} />
    ${
      isOpen &&
      html`<${Dialog} title=${t("options")} onClose=${() => setOpen(false)}>
        ${options.map((option) => html`<${OptionField} key=${option.id} option=${option} />`)}
      <//>`
    }
  </div>`;
}

/** @param {{ permissionsOnly?: boolean }} props */
export function Options({ permissionsOnly }) {
  const options = useOptions();
  if (useStore(isNarrow)) return html`<${OptionsSheet} options=${options} />`;
  return html`<div class="chat-options" role="group" aria-label=${t("options")}>
    ${options.slice(0, permissionsOnly ? 1 : undefined).map((option) => html`<${OptionButton} key=${option.id} option=${option} />`)}
  </div>`;
}
