// The order in which sessions are listed.

import { isRecoverable, needsAnswer } from "../app/status.js";
import { baseName, projections, rows, workspaces } from "../core/sessions.js";
import { useStore } from "../core/store.js";
import { t } from "./strings.js";

/**
 * @typedef {object} Group
 * @property {string} key
 * @property {string} title
 * @property {string[]} sessionIds
 * @property {string} [path] Of a workspace, or of sessions that belong to none.
 * @property {string} [workspaceId]
 */

/** @param {import("../core/sessions.js").Projections} values */
const placeOf = (values) => (isRecoverable(values) ? "recoverable" : needsAnswer(values) && "waiting");

/** Each session is in one group. Only workspaces may be empty. */
export function useGroups() {
  const sessions = Object.values(useStore(rows) ?? {}).sort((a, b) => b.updatedAt - a.updatedAt);
  const { items, pinnedSessionIds, archivedSessionIds } = useStore(workspaces);
  // Not the whole store, which changes with every message of every session.
  useStore(projections, (all) => sessions.map(({ sessionId }) => placeOf(all[sessionId])).join());

  /** @type {(key: "waiting" | "pinned" | "archived" | "recoverable") => Group} */
  const special = (key) => ({ key, title: t(key), sessionIds: [] });
  const [waiting, pinned] = [special("waiting"), special("pinned")];
  const [archived, recoverable] = [special("archived"), special("recoverable")];
  /** @type {Group[]} */
  const directories = items.map((workspace) => ({ ...workspace, key: workspace.path, sessionIds: [] }));

  const directoryOf = (/** @type {import("../core/sessions.js").Row} */ { sessionId, cwd }) => {
    const path = items.find(({ sessionIds }) => sessionIds.includes(sessionId))?.path ?? cwd;
    if (!directories.some((group) => group.path === path)) {
      directories.push({ key: path, path, title: baseName(path), sessionIds: [] });
    }
    return /** @type {Group} */ (directories.find((group) => group.path === path));
  };
  const groupOf = (/** @type {import("../core/sessions.js").Row} */ row) => {
    const place = placeOf(projections.value[row.sessionId]);
    if (place === "waiting") return waiting;
    if (archivedSessionIds.includes(row.sessionId)) return archived;
    if (place === "recoverable") return recoverable;
    return pinnedSessionIds.includes(row.sessionId) ? pinned : directoryOf(row);
  };
  for (const row of sessions) groupOf(row).sessionIds.push(row.sessionId);
  pinned.sessionIds.sort((a, b) => pinnedSessionIds.indexOf(a) - pinnedSessionIds.indexOf(b));

  const filled = (/** @type {Group} */ group) => group.sessionIds.length > 0;
  return {
    open: [waiting, pinned, ...directories].filter(filled),
    unused: directories.filter((group) => !filled(group)),
    folded: [archived, recoverable].filter(filled),
  };
}
