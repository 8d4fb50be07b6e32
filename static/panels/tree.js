/** @import { Place, Status } from "./state.js" */
import { isComposing } from "../core/device.js";
import { describeError } from "../core/i18n.js";
import { html, useEffect, useState } from "../core/preact.js";
import { call, useCall } from "../core/server.js";
import { useStore } from "../core/store.js";
import { ErrorNotice, Icon } from "../ui/controls.js";
import { useLive } from "./live.js";
import { resolve } from "./paths.js";
import { FileRow, Rows } from "./rows.js";
import { t } from "./strings.js";

const MAX_ENTRIES = 10_000;
const TYPING_MS = 120;

/** @typedef {{place: Place, root: "worktree" | "temp", statuses: Map<string, Status>, changedFolders: Set<string>}} TreeProps */

const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** @param {{workspaceFileScopeId: string, root: string, path: string}} where */
async function list(where) {
  /** @type {{entries: {name: string, type: string}[], truncated: boolean}} */
  const { entries, truncated } = await call("workspaceFiles/list", { ...where, limit: MAX_ENTRIES });
  const shown = entries.filter(({ name }) => name !== ".git" && !name.startsWith(".upload-"));
  shown.sort(
    (a, b) => Number(b.type === "directory") - Number(a.type === "directory") || byName(a.name, b.name),
  );
  return { entries: shown, truncated };
}

/** @param {TreeProps & {path: string, depth: number}} props */
function Folder(props) {
  const { place, root, statuses, path, depth } = props;
  const where = { workspaceFileScopeId: place.sessionId, root, path };
  const { value, error } = useLive(where, () => list(where));
  const openFolders = useStore(place.state.openFolders);
  const activeId = useStore(place.state.activeId);

  const row = (/** @type {{name: string, type: string}} */ { name, type }) => {
    const child = resolve(path, name);
    if (type !== "directory") {
      return html`<${FileRow} key=${name} path=${name} status=${statuses.get(child)}
        isCurrent=${activeId === `file:${child}`} onClick=${() => place.state.open({ path: child })} />`;
    }
    const isOpen = openFolders.includes(child);
    return html`<li key=${name}>
      <button type="button" class="files-row" aria-expanded=${isOpen} onClick=${() => place.state.toggleFolder(child)}>
        <${Icon} name=${isOpen ? "chevron-down" : "chevron-right"} size=${15} />
        <span class="grow truncate">${name}</span>
        ${!isOpen && props.changedFolders.has(child) && html`<span class="files-dot" role="img" aria-label=${t("modified")} />`}
      </button>
      ${isOpen && html`<${Folder} ...${props} path=${child} depth=${depth + 1} />`}
    </li>`;
  };
  const remark = error
    ? describeError(error)
    : value &&
      (value.truncated ? t("firstOnly", { count: MAX_ENTRIES }) : !value.entries.length && t("emptyFolder"));
  return html`<div style=${{ "--depth": String(depth) }}>
    ${value && html`<${Rows} items=${value.entries} row=${row} />`}
    ${remark && html`<p class="files-remark">${remark}</p>`}
  </div>`;
}

/** The files of a root, or those that match what is typed. @param {TreeProps} props */
export function Tree(props) {
  const { place, root, statuses } = props;
  const [typed, setTyped] = useState("");
  const [query, setQuery] = useState("");
  useEffect(() => {
    const timer = setTimeout(() => setQuery(typed.trim()), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const found = useCall(
    "workspaceFiles/search",
    query ? { workspaceFileScopeId: place.sessionId, root, query } : null,
  );
  const absolute = (/** @type {string} */ path) => resolve(place.roots[root], path);
  const open = (/** @type {string} */ path) => place.state.open({ path: absolute(path) });
  // Enter may come before the matches do, so it waits for them. Typing on takes it back.
  const [enteredText, setEnteredText] = useState("");
  useEffect(() => {
    if (!enteredText) return;
    const stands = enteredText === typed.trim();
    if (stands && (found.loading || query !== enteredText)) return;
    setEnteredText("");
    if (stands && found.value?.paths.length) open(found.value.paths[0]);
  });
  const onKeyDown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key === "Enter" && !isComposing(event)) setEnteredText(typed.trim());
  };
  const row = (/** @type {string} */ path) =>
    html`<${FileRow} key=${path} path=${path} status=${statuses.get(absolute(path))} onClick=${() => open(path)} />`;
  const remark =
    found.value && (found.value.paths.length ? found.value.truncated && t("moreMatches") : t("noMatch"));

  return html`
    <div class="files-search">
      <${Icon} name="search" size=${15} />
      <input class="input" type="search" aria-label=${t("search")} placeholder=${t("search")} value=${typed}
        maxlength="200" autocapitalize="off" autocomplete="off" spellcheck=${false} onKeyDown=${onKeyDown}
        onInput=${(/** @type {any} */ event) => setTyped(event.target.value)} />
    </div>
    <div class="files-list">
      <${ErrorNotice} error=${found.error} onRetry=${found.reload} />
      ${found.value && html`<${Rows} items=${found.value.paths} row=${row} />`}
      ${remark && html`<p class="files-remark" role="status">${remark}</p>`}
      <div hidden=${Boolean(found.value)}>
        <${Folder} ...${props} path=${place.roots[root]} depth=${0} />
        ${root === "temp" && html`<p class="files-remark">${t("tempHint")}</p>`}
      </div>
    </div>`;
}
