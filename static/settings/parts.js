// What the sections of the settings share.

import { html } from "../core/preact.js";
import { call } from "../core/server.js";
import { settings } from "../core/sessions.js";
import { MenuButton } from "../ui/menu.js";
import { attempt, toast } from "../ui/toast.js";
import { t } from "./strings.js";

/** @typedef {import("../core/preact.js").Children} Children */

/** @param {Record<string, unknown>} values */
export async function saveSettings(values) {
  settings.set(await call("settings/update", { values }));
}

/** For a field that saves when it is left. @param {Record<string, unknown>} values */
export const saveAndTell = (values) =>
  attempt(async () => {
    await saveSettings(values);
    toast(t("saved"), { kind: "success" });
  });

/** @param {{title: string, intro?: string, action?: Children, children: Children}} props */
export function Section({ title, intro, action, children }) {
  return html`<section class="stack" aria-label=${title}>
    <div class="settings-heading">
      <div><h2>${title}</h2>${intro && html`<p class="hint">${intro}</p>`}</div>
      ${action}
    </div>
    ${children}
  </section>`;
}

/** @param {{icon?: Children, name: string, detail?: string, badges: Children, onEdit: () => unknown, items: import("../ui/menu.js").MenuItems}} props */
export function ListEntry({ icon, name, detail, badges, onEdit, items }) {
  return html`<li>
    <button type="button" class="settings-entry" onClick=${() => attempt(onEdit)}>
      ${icon}
      <span class="grow">
        <span class="row"><strong class="truncate">${name}</strong>${badges}</span>
        ${detail && html`<span class="truncate mono">${detail}</span>`}
      </span>
    </button>
    <${MenuButton} label=${t("actionsFor", { name })} items=${items} />
  </li>`;
}
