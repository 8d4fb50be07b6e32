/** @import { Change, GitStatus, Place } from "./state.js" */
import { html, useEffect, useState } from "../core/preact.js";
import { follow } from "../core/server.js";
import { useStore } from "../core/store.js";
import { Button, Empty, ErrorNotice, Icon, Notice, Spinner } from "../ui/controls.js";
import { resolve } from "./paths.js";
import { FileRow, Rows } from "./rows.js";
import { t } from "./strings.js";

const AREAS = /** @type {const} */ (["staged", "unstaged", "untracked"]);

/** @param {string} sessionId @returns {{status?: GitStatus, error?: any, reload: () => void}} */
export function useGitStatus(sessionId) {
  const [outcome, setOutcome] = useState({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    const onItem = (/** @type {GitStatus} */ status) => setOutcome({ status });
    return follow("git/follow", { sessionId }, { onItem, onError: (error) => setOutcome({ error }) }).cancel;
  }, [sessionId, round]);
  return { ...outcome, reload: () => setRound(round + 1) };
}

/** @param {{place: Place, git: ReturnType<typeof useGitStatus>}} props */
export function Changes({ place, git: { status, error, reload } }) {
  const activeId = useStore(place.state.activeId);
  const refresh = html`<${Button} small onClick=${reload}>${t("refresh")}<//>`;
  if (error?.code === "git/not-a-repository") {
    return html`<${Empty} icon="git-branch" title=${t("noRepository")}>${refresh}<//>`;
  }
  if (error) return html`<div class="files-list"><${ErrorNotice} error=${error} onRetry=${reload} /></div>`;
  if (!status) return html`<div class="empty late"><${Spinner} /></div>`;

  const row = (/** @type {Change} */ change) => {
    const path = resolve(place.roots.worktree, change.path);
    return html`<${FileRow} key=${change.path} path=${change.path} status=${change.status}
      isCurrent=${activeId === `${change.area}:${path}`} onClick=${() => place.state.open({ path, change })} />`;
  };
  const group = (/** @type {Change["area"]} */ area) => {
    const changes = status.changes.filter((change) => change.area === area);
    if (!changes.length) return null;
    return html`<div key=${area}>
      <h3 class="files-heading">${t(area)} <span>${changes.length}</span></h3>
      <${Rows} label=${t(area)} items=${changes} row=${row} />
    </div>`;
  };
  return html`
    <p class="files-branch row">
      <${Icon} name="git-branch" size=${15} /><span class="truncate">${status.branch ?? t("detached")}</span>
    </p>
    <div class="files-list">
      ${!status.live && html`<${Notice} actions=${refresh}>${t("notLive")}<//>`}
      ${AREAS.map(group)}
      ${status.truncated && html`<p class="files-remark">${t("firstOnly", { count: status.changes.length })}</p>`}
      ${!status.changes.length && html`<${Empty} icon="circle-check" title=${t("clean")} text=${t("cleanText")} />`}
    </div>`;
}
