// The code panel: a browser of files and changes, and a viewer with tabs. Where it is narrow, one shows at a time.

/**
 * @import { CodeTarget } from "../core/panes.js"
 * @import { GitStatus, Place, Tab } from "./state.js"
 */
import { classes, html, useEffect, useLayoutEffect, useMemo, useRef } from "../core/preact.js";
import { useCall } from "../core/server.js";
import { baseName } from "../core/sessions.js";
import { useStore } from "../core/store.js";
import { Empty, ErrorNotice, Icon, IconButton, Segmented, Spinner } from "../ui/controls.js";
import { loadStyle } from "../ui/lazy.js";
import { Changes, useGitStatus } from "./changes.js";
import { ChangeTab, DiffTab } from "./diff-tab.js";
import { FileTab } from "./file-tab.js";
import { foldersAbove, resolve } from "./paths.js";
import { iconOf, moveAmongRows } from "./rows.js";
import { stateOf } from "./state.js";
import { t } from "./strings.js";
import { Tree } from "./tree.js";

await loadStyle("panels/code.css");

/** A target stays with the panel after it was opened, and must not come back once its tab is closed. */
const openedTargets = new WeakSet();

/** @param {{place: Place, git: ReturnType<typeof useGitStatus>}} props */
function Browser({ place, git }) {
  const view = useStore(place.state.view);
  const statuses = useMemo(
    () => new Map(git.status?.changes.map((it) => [resolve(place.roots.worktree, it.path), it.status])),
    [git.status],
  );
  const changedFolders = useMemo(() => foldersAbove(statuses.keys()), [statuses]);
  const options = [
    { value: "worktree", label: t("files") },
    { value: "changes", label: statuses.size ? t("changesCount", { count: statuses.size }) : t("changes") },
    { value: "temp", label: t("temp") },
  ];
  return html`<div class="files-browser">
    <${Segmented} label=${t("browse")} value=${view} options=${options}
      onChange=${(/** @type {typeof view} */ chosen) => place.state.view.set(chosen)} />
    <div class="files-view" onKeyDown=${moveAmongRows}>
      ${
        view === "changes"
          ? html`<${Changes} place=${place} git=${git} />`
          : html`<${Tree} key=${view} place=${place} root=${view} ...${{ statuses, changedFolders }} />`
      }
    </div>
  </div>`;
}

/** @param {{state: Place["state"], tabs: Tab[], active?: Tab}} props */
function Tabs({ state, tabs, active }) {
  const strip = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    const current = /** @type {HTMLElement | null | undefined} */ (
      strip.current?.querySelector("[aria-current]")
    );
    current?.parentElement?.scrollIntoView({ block: "nearest", inline: "nearest" });
    // The row that opened this tab may just have been hidden, or the button that closed one be gone.
    const focused = /** @type {HTMLElement | null} */ (document.activeElement);
    if (!focused?.offsetParent) current?.focus({ preventScroll: true });
  }, [active?.id]);

  const item = (/** @type {Tab} */ tab) => {
    const name = baseName(tab.path);
    const isDiff = tab.change || tab.diff;
    const label = isDiff ? t("diffOf", { name }) : name;
    return html`<li key=${tab.id} class=${classes("viewer-tab", tab === active && "active")}>
      <button type="button" title=${tab.path} data-kind=${isDiff && t("diff")}
        aria-label=${label} aria-current=${tab === active || undefined}
        onClick=${() => state.open({ ...tab, line: undefined })}>
        <${Icon} name=${isDiff ? "file-diff" : iconOf(tab.path)} size=${14} /><span class="truncate">${name}</span>
      </button>
      <${IconButton} small icon="x" label=${t("closeTab", { name: label })} onClick=${() => state.close(tab.id)} />
    </li>`;
  };
  return html`<div class="viewer-tabs" hidden=${!tabs.length}>
    <${IconButton} class="viewer-browse" icon="folder-open" label=${t("browse")} aria-pressed=${!active}
      onClick=${() => state.activeId.set(null)} />
    <ul class="plain-list" ref=${strip} aria-label=${t("openFiles")}>${tabs.map(item)}</ul>
  </div>`;
}

/** @param {{place: Place, tab?: Tab, status?: GitStatus}} props */
function Viewer({ place, tab, status }) {
  if (!tab) return html`<${Empty} icon="code" title=${t("nothingOpen")} text=${t("nothingOpenText")} />`;
  if (tab.change) return html`<${ChangeTab} place=${place} tab=${tab} status=${status} />`;
  if (tab.diff) return html`<${DiffTab} key=${tab.usedAt} place=${place} tab=${tab} texts=${tab.diff} />`;
  return html`<${FileTab} place=${place} tab=${tab} />`;
}

/** @param {{sessionId: string, target?: CodeTarget}} props */
export function CodePanel({ sessionId, target }) {
  const state = stateOf(sessionId);
  const {
    value: roots,
    error,
    reload,
  } = useCall("workspaceFiles/roots", { workspaceFileScopeId: sessionId });
  const git = useGitStatus(sessionId);
  const tabs = useStore(state.tabs);
  const activeId = useStore(state.activeId);
  useEffect(() => {
    if (!target || !roots || openedTargets.has(target)) return;
    openedTargets.add(target);
    state.open({ ...target, path: resolve(roots.cwd, target.path) });
  }, [target, roots]);

  if (error) return html`<div class="files-list"><${ErrorNotice} error=${error} onRetry=${reload} /></div>`;
  if (!roots) return html`<div class="empty late"><${Spinner} /></div>`;
  const place = { sessionId, roots, state };
  const active = tabs.find((tab) => tab.id === activeId);
  return html`<div class="files-panel">
    <div class=${classes("files-layout", active && "viewing")}>
      <${Tabs} state=${state} tabs=${tabs} active=${active} />
      <${Browser} place=${place} git=${git} />
      <div class="viewer"><${Viewer} key=${active?.id} place=${place} tab=${active} status=${git.status} /></div>
    </div>
  </div>`;
}
