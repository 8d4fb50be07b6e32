/**
 * @import { Field as FormField, Value } from "../model/form.js"
 * @import { Answering, Form } from "./request.js"
 * @typedef {{ field: FormField, value: Value, onChange: (value: Value) => void }} FieldProps
 */
import { isComposing } from "../../core/device.js";
import { html, useId, useLayoutEffect, useState } from "../../core/preact.js";
import { perKey, storedOnDevice } from "../../core/store.js";
import { Button, common, Field, Notice, Toggle } from "../../ui/controls.js";
import { useSessionId } from "../context.js";
import { answerOf, fieldsOf, initialValues } from "../model/form.js";
import { t } from "../strings.js";

/** @type {Record<string, string>} */
const INPUT_TYPES = { email: "email", uri: "url", date: "date" };

/** What has been filled in of a session's open form. */
const formDraftOf = perKey((sessionId) =>
  storedOnDevice(
    `form:${sessionId}`,
    /** @type {{ id: string, values: Record<string, Value> } | null} */ (null),
  ),
);

/** @param {string} sessionId @param {{ id: string }[]} requests Those that are still open. */
export function forgetClosedForm(sessionId, requests) {
  formDraftOf(sessionId).update((draft) => (requests.some(({ id }) => id === draft?.id) ? draft : null));
}

/** @param {FormField} field @param {number} count How many choices are ticked. */
function choiceProblem({ required, schema: { minItems = 0, maxItems = Infinity } }, count) {
  const least = Math.max(minItems, required ? 1 : 0);
  if (count < least && (required || count > 0)) return t("chooseAtLeast", { count: least });
  return count > maxItems ? t("chooseAtMost", { count: maxItems }) : "";
}

/** @param {FieldProps} props */
function Choices({ field, value, onChange }) {
  const name = useId();
  const isMany = field.kind === "many";
  const chosen = /** @type {string[]} */ ([value ?? []].flat());
  const toggle = (/** @type {string} */ choice) => {
    if (isMany)
      onChange(chosen.includes(choice) ? chosen.filter((other) => other !== choice) : [...chosen, choice]);
    else onChange(choice === value && !field.required ? undefined : choice);
  };
  const validate = (/** @type {HTMLInputElement | null} */ input) => {
    input?.setCustomValidity(choiceProblem(field, chosen.length));
  };
  return html`<fieldset class="chat-choices">
    <legend class="field-label">${field.label}</legend>
    ${field.schema.description && html`<p class="hint">${field.schema.description}</p>`}
    ${field.choices.map(
      (choice) => html`<label>
        <input type=${isMany ? "checkbox" : "radio"} name=${name} checked=${chosen.includes(choice.value)}
          ref=${validate} onClick=${() => toggle(choice.value)} />
        <span>${choice.label} <span class="hint">${choice.description}</span></span>
      </label>`,
    )}
  </fieldset>`;
}

/** @param {FieldProps} props */
function Question({ field, value, onChange }) {
  const { kind, label, required, schema } = field;
  // The field keeps its own text, since a half-typed number or date has no value yet.
  const [firstValue] = useState(value);
  if (kind === "one" || kind === "many")
    return html`<${Choices} field=${field} value=${value} onChange=${onChange} />`;
  if (kind === "switch") {
    return html`<${Toggle} label=${label} hint=${schema.description} checked=${value} onChange=${onChange} />`;
  }
  const limits =
    kind === "number"
      ? {
          type: "number",
          min: schema.minimum,
          max: schema.maximum,
          step: schema.type === "integer" ? 1 : "any",
        }
      : {
          type: INPUT_TYPES[schema.format] ?? "text",
          minlength: schema.minLength,
          maxlength: schema.maxLength,
        };
  return html`<${Field} label=${label} hint=${schema.description}>
    <input class="input" autocomplete="off" required=${required} defaultValue=${firstValue} ...${limits}
      onInput=${(/** @type {any} */ event) => onChange(event.target.value)} />
  <//>`;
}

/** @param {{ request: Form } & Answering} props */
export function FormBody({ request: { id, message, schema, supported }, answer, disabled }) {
  const fields = supported ? fieldsOf(schema) : [];
  const draft = formDraftOf(useSessionId());
  // Read once, so that a tab submits what it shows, whatever is typed in another.
  const [values, setValues] = useState(() =>
    draft.value?.id === id ? draft.value.values : initialValues(fields),
  );
  useLayoutEffect(() => draft.set({ id, values }), [values]);
  const submitted = (/** @type {Event} */ event) => {
    event.preventDefault();
    answer({ action: "accept", content: answerOf(fields, values) });
  };
  const keyPressed = (/** @type {KeyboardEvent} */ event) => {
    if (event.key === "Enter" && isComposing(event)) event.preventDefault();
  };
  return html`<form onSubmit=${submitted} onKeyDown=${keyPressed}>
    <div class="chat-request-body" tabindex="0">
      <p class="chat-request-message">${message}</p>
      ${!supported && html`<${Notice} kind="warning">${t("unsupportedForm")}<//>`}
      ${fields.map(
        (field) => html`<${Question} field=${field} value=${values[field.name]}
          onChange=${(/** @type {Value} */ value) => setValues((all) => ({ ...all, [field.name]: value }))} />`,
      )}
    </div>
    <div class="chat-request-actions">
      <${Button} kind="quiet" disabled=${disabled} onClick=${() => answer({ action: "cancel" })}>${common("cancel")}<//>
      <${Button} disabled=${disabled} onClick=${() => answer({ action: "decline" })}>${t("decline")}<//>
      ${supported && html`<${Button} type="submit" kind="primary" disabled=${disabled}>${t("submit")}<//>`}
    </div>
  </form>`;
}
