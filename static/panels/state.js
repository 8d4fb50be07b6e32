// What the code panel shows for each session. It lasts as long as the page, also while the panel is closed.

import { perKey, Store } from "../core/store.js";

const MAX_TABS = 20;
// Each open folder holds a stream, and a connection has 256 for everything.
const MAX_OPEN_FOLDERS = 64;

/**
 * @typedef {"staged" | "unstaged" | "untracked"} Area
 * @typedef {"added" | "modified" | "deleted" | "renamed" | "conflicted"} Status
 * @typedef {{path: string, area: Area, status: Status, oldPath?: string}} Change
 * @typedef {{branch: string | null, changes: Change[], truncated: boolean, live: boolean}} GitStatus
 * @typedef {{cwd: string, worktree: string, temp: string}} Roots
 * @typedef {{oldText: string | null, newText: string | null}} Texts
 * @typedef {{path: string, line?: number, change?: Change, diff?: Texts}} Opening `path` is absolute.
 * @typedef {Opening & {id: string, usedAt: number}} Tab
 * @typedef {{sessionId: string, roots: Roots, state: CodeState}} Place
 */

let uses = 0;

class CodeState {
  view = new Store(/** @type {"worktree" | "changes" | "temp"} */ ("worktree"));
  tabs = new Store(/** @type {Tab[]} */ ([]));
  /** Null shows the browser. */
  activeId = new Store(/** @type {string | null} */ (null));
  openFolders = new Store(/** @type {string[]} */ ([]));
  /** @type {Map<string, number>} */
  scrollTops = new Map();

  /** With too many tabs, the one that was used longest ago makes room. @param {Opening} opening */
  open(opening) {
    const id = `${opening.change?.area ?? (opening.diff ? "chat" : "file")}:${opening.path}`;
    const tab = { ...opening, id, usedAt: ++uses };
    const isKnown = this.tabs.value.some((other) => other.id === id);
    if (!isKnown && this.tabs.value.length >= MAX_TABS) this.close(this.#byUse()[0].id);
    this.tabs.update((tabs) => (isKnown ? tabs.map((it) => (it.id === id ? tab : it)) : [...tabs, tab]));
    this.activeId.set(id);
  }

  /** @param {string} id */
  close(id) {
    this.tabs.update((tabs) => tabs.filter((tab) => tab.id !== id));
    this.scrollTops.delete(id);
    if (this.activeId.value === id) this.activeId.set(this.#byUse().at(-1)?.id ?? null);
  }

  /** @param {string} path */
  toggleFolder(path) {
    this.openFolders.update((paths) =>
      paths.includes(path) ? paths.filter((it) => it !== path) : [...paths, path].slice(-MAX_OPEN_FOLDERS),
    );
  }

  #byUse() {
    return [...this.tabs.value].sort((one, other) => one.usedAt - other.usedAt);
  }
}

export const stateOf = perKey(() => new CodeState());
