import { SETTINGS } from "../app/router.js";
import { isVisible } from "../core/device.js";
import { describeCause } from "../core/i18n.js";
import { html, useEffect, useState } from "../core/preact.js";
import { serverInfo, useCall } from "../core/server.js";
import { projections, rows, shortPath } from "../core/sessions.js";
import { useStore } from "../core/store.js";
import { preloadPaneOf } from "../session/panes.js";
import { Button, Empty, Icon, IconButton, Notice } from "../ui/controls.js";
import { lazy } from "../ui/lazy.js";
import { MenuButton } from "../ui/menu.js";
import { attempt } from "../ui/toast.js";
import { newSession, workspaceMenu } from "./actions.js";
import { Card } from "./card.js";
import { useGroups } from "./groups.js";
import { t } from "./strings.js";

/** @typedef {import("./groups.js").Group} Group */

const Results = lazy(() => import("./search.js").then((module) => module.Results));

const BUSY_REFRESH_MS = 2000;
const CLOCK_REFRESH_MS = 60_000;

/** The last lines of the main terminals. They are asked for often only while one of them is printing. */
function useScreens() {
  const statuses = useStore(projections, (all) =>
    Object.keys(rows.value ?? {})
      .map((sessionId) => all[sessionId].mainTerminal && all[sessionId].status)
      .join(),
  );
  const isShown = useStore(isVisible);
  const { value, reload } = useCall("terminal/previews", isShown ? {} : null);
  useEffect(() => {
    if (!isShown) return;
    reload();
    const timer = setInterval(reload, statuses.includes("running") ? BUSY_REFRESH_MS : CLOCK_REFRESH_MS);
    return () => clearInterval(timer);
  }, [statuses, isShown]);
  return /** @type {Record<string, string>} */ (value ?? {});
}

/** @param {{group: Group, screens: Record<string, string>}} props */
function Cards({ group, screens }) {
  return html`<ul class="cards plain-list">
    ${group.sessionIds.map(
      (id) => html`<${Card} key=${id} sessionId=${id} screen=${screens[id]} showPath=${!group.path} />`,
    )}
  </ul>`;
}

/** @param {{group: Group, above?: Group, screens: Record<string, string>}} props */
function OpenGroup({ group, above, screens }) {
  const name = group.title;
  return html`<section class="group" aria-label=${name}>
    <div class="group-header">
      <${Icon} name=${group.path ? "folder" : group.key === "pinned" ? "pin" : "bell"} class="muted" />
      <h2 class="truncate">${name}</h2>
      <span class="group-path truncate grow">${group.path && shortPath(group.path)}</span>
      ${
        group.path &&
        html`<${IconButton} small icon="plus" label=${t("newSessionIn", { name })}
          onClick=${() => attempt(() => newSession(group.path))} />`
      }
      ${
        group.workspaceId &&
        html`<${MenuButton} small label=${t("actionsFor", { name })} items=${workspaceMenu(group, above?.workspaceId)} />`
      }
    </div>
    ${group.sessionIds.length > 0 && html`<${Cards} group=${group} screens=${screens} />`}
  </section>`;
}

/** @param {{group: Group, screens: Record<string, string>}} props */
function FoldedGroup({ group, screens }) {
  const [isOpen, setOpen] = useState(false);
  return html`<section class="group" aria-label=${group.title}>
    <h2>
      <button type="button" class="group-header" aria-expanded=${isOpen} onClick=${() => setOpen(!isOpen)}>
        <${Icon} name=${isOpen ? "chevron-down" : "chevron-right"} class="muted" />
        ${group.title}<span class="badge">${group.sessionIds.length}</span>
      </button>
    </h2>
    ${isOpen && html`<${Cards} group=${group} screens=${screens} />`}
  </section>`;
}

function Groups() {
  const { open, unused, folded } = useGroups();
  const screens = useScreens();
  const likeliest = open[0]?.sessionIds[0];
  useEffect(() => {
    // The list is drawn by now, and a person takes a moment to choose.
    if (likeliest) preloadPaneOf(likeliest);
  }, [likeliest]);
  const listed = (/** @type {Group[]} */ groups) =>
    groups.map(
      (group, index) =>
        html`<${OpenGroup} key=${group.key} group=${group} above=${groups[index - 1]} screens=${screens} />`,
    );
  const nothingRuns = html`<${Empty} icon="square-terminal" title=${t(folded.length ? "idleTitle" : "emptyTitle")}
    text=${t("emptyText")}>
    <${Button} kind="primary" onClick=${() => attempt(newSession)}>${t("startSession")}<//>
  <//>`;
  return html`
    ${open.length ? listed(open) : nothingRuns}
    ${listed(unused)}
    ${folded.map((group) => html`<${FoldedGroup} key=${group.key} group=${group} screens=${screens} />`)}`;
}

export function Home() {
  const [query, setQuery] = useState("");
  const { problems } = useStore(serverInfo);
  return html`
    <header class="home-bar">
      <h1 class="brand"><img src="icons/icon.svg" width="26" height="26" alt="" />webmux</h1>
      <label class="search-field">
        <${Icon} name="search" />
        <input class="input" type="search" maxlength="500" placeholder=${t("search")} aria-label=${t("search")}
          value=${query} onFocus=${Results.preload} onInput=${(/** @type {any} */ event) => setQuery(event.target.value)} />
      </label>
      <div class="row">
        <a class="icon-button" href=${SETTINGS} aria-label=${t("settings")} title=${t("settings")}>
          <${Icon} name="settings" size=${18} />
        </a>
        <${Button} kind="primary" icon="plus" onClick=${() => attempt(newSession)}>${t("newSession")}<//>
      </div>
    </header>
    <div class="home">
      ${problems.map((text) => html`<${Notice} kind="error">${t("problem", { text: describeCause(text) })}<//>`)}
      ${query.trim() ? html`<${Results} query=${query.trim()} />` : html`<${Groups} />`}
    </div>`;
}
