// The main terminal and the extra shells.

import { terminalSize } from "../core/panes.js";
import { classes, html } from "../core/preact.js";
import { call, randomId } from "../core/server.js";
import { common, Icon, IconButton } from "../ui/controls.js";
import { askForText, confirm } from "../ui/dialog.js";
import { attempt } from "../ui/toast.js";
import { t } from "./strings.js";

/** @typedef {{id: string, title: string, state: string, isMain?: boolean}} Tab */

/** Resolves to the new shell's id. @param {string} sessionId @returns {Promise<string>} */
export async function openShell(sessionId) {
  const args = { agentId: sessionId, id: `shell-${randomId()}`, cols: 80, rows: 24, ...terminalSize.value };
  return (await call("terminal/create", args)).id;
}

/** @param {string} sessionId @param {Tab} tab */
export function renameShell(sessionId, { id, title }) {
  const save = (/** @type {string} */ text) =>
    call("terminal/rename", { agentId: sessionId, id, title: text });
  return askForText({ title: t("rename"), label: t("name"), value: title, save });
}

/** @param {string} sessionId @param {Tab} tab */
async function closeShell(sessionId, { id, title, state }) {
  const question = {
    title: t("closeTab", { name: title }),
    text: t("closeText"),
    action: common("close"),
    danger: true,
  };
  if (state !== "running" || (await confirm(question)))
    await call("terminal/close", { agentId: sessionId, id });
}

/** Numbers the shells that share a title. @param {Tab} tab @param {Tab[]} tabs */
function nameOf(tab, tabs) {
  if (tab.isMain) return t("main");
  const position = tabs.filter(({ title, isMain }) => !isMain && title === tab.title).indexOf(tab);
  return position ? `${tab.title} ${position + 1}` : tab.title;
}

/** @param {{sessionId: string, tabs: Tab[], active?: Tab, onChoose: (id: string) => void, onNew: () => void}} props */
export function Tabs({ sessionId, tabs, active, onChoose, onNew }) {
  const reveal = (/** @type {Element | null} */ element) =>
    element?.scrollIntoView({ block: "nearest", inline: "nearest" });
  const entry = (/** @type {Tab} */ tab) => {
    const isActive = tab.id === active?.id;
    const title = nameOf(tab, tabs);
    return html`<div key=${tab.id} ref=${isActive ? reveal : undefined}
      class=${classes("terminal-tab", isActive && "active", tab.state !== "running" && "ended")}>
      <button type="button" aria-current=${isActive} onClick=${() => onChoose(tab.id)}>
        ${tab.isMain && html`<${Icon} name="terminal" size=${14} />`}
        <span class="truncate">${title}</span>
      </button>
      ${
        isActive &&
        !tab.isMain &&
        html`<${IconButton} small icon="x" label=${t("closeTab", { name: title })}
          onClick=${() => attempt(() => closeShell(sessionId, { ...tab, title }))} />`
      }
    </div>`;
  };
  return html`<div class="terminal-tabs" role="group" aria-label=${t("tabs")}>${tabs.map(entry)}</div>
    <${IconButton} small icon="plus" label=${t("newShell")} onClick=${onNew} />`;
}
