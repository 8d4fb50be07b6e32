// The other sessions, one click away, beside a session on a wide screen.

import { HOME, SETTINGS, sessionLink } from "../app/router.js";
import { Status, sideIcon, titleOf } from "../app/status.js";
import { html } from "../core/preact.js";
import { projections } from "../core/sessions.js";
import { storedOnDevice, useStore } from "../core/store.js";
import { Icon, IconButton } from "../ui/controls.js";
import { attempt } from "../ui/toast.js";
import { newSession } from "./actions.js";
import { useGroups } from "./groups.js";
import { t } from "./strings.js";

export const sidebarOpen = storedOnDevice("sidebar", true);

/** @param {{sessionId: string, isCurrent: boolean}} props */
function Entry({ sessionId, isCurrent }) {
  const values = useStore(projections, (all) => all[sessionId]);
  return html`<li>
    <a class="sidebar-link" href=${sessionLink(sessionId)} aria-current=${isCurrent ? "page" : undefined}>
      <${Icon} name=${sideIcon(values)} class="muted" />
      <span class="truncate grow">${titleOf(sessionId)}</span>
      <${Status} values=${values} />
    </a>
  </li>`;
}

/** @param {{currentId: string}} props */
export function Sidebar({ currentId }) {
  const { open } = useGroups();
  return html`<nav class="sidebar" aria-label=${t("sessions")}>
    <div class="sidebar-top">
      <a class="brand grow" href=${HOME}><img src="icons/icon.svg" width="24" height="24" alt="" />webmux</a>
      <${IconButton} icon="plus" label=${t("newSession")} onClick=${() => attempt(newSession)} />
    </div>
    <div class="sidebar-groups">
      ${open.map(
        ({ key, title, sessionIds }) => html`<div key=${key}>
          <h2 class="truncate">${title}</h2>
          <ul class="plain-list">
            ${sessionIds.map((id) => html`<${Entry} key=${id} sessionId=${id} isCurrent=${id === currentId} />`)}
          </ul>
        </div>`,
      )}
    </div>
    <div class="sidebar-bottom">
      <a class="sidebar-link" href=${HOME}><${Icon} name="house" class="muted" />${t("allSessions")}</a>
      <a class="sidebar-link" href=${SETTINGS}><${Icon} name="settings" class="muted" />${t("settings")}</a>
    </div>
  </nav>`;
}
