// What the server has: sessions with their projections, workspaces and settings, kept current.

import { call, follow, serverInfo } from "./server.js";
import { Store, useStore } from "./store.js";

/**
 * @typedef {{sessionId: string, cwd: string, updatedAt: number, parentSessionId?: string}} Row
 * @typedef {Record<string, any>} Projections
 * @typedef {{workspaceId: string, path: string, title: string, sessionIds: string[]}} Workspace
 */

const FIRST_PAGE_MESSAGES = 30;
const REOPEN_MS = 2000;

/** By session id; null until the first list has come. */
export const rows = new Store(/** @type {Record<string, Row> | null} */ (null));
/** By session id. */
export const projections = new Store(/** @type {Record<string, Projections>} */ ({}));
export const workspaces = new Store({
  items: /** @type {Workspace[]} */ ([]),
  archivedSessionIds: /** @type {string[]} */ ([]),
  pinnedSessionIds: /** @type {string[]} */ ([]),
});
export const settings = new Store(/** @type {Record<string, any>} */ ({}));

/** @param {string} sessionId */
export const useSession = (sessionId) => useStore(rows, (all) => all?.[sessionId]);

/** Undefined until it is known. @param {string} sessionId @param {string} key @returns {any} */
export const useProjection = (sessionId, key) => useStore(projections, (all) => all[sessionId]?.[key]);

/** With `~` for the server's home. @param {string} path */
export function shortPath(path) {
  const { home } = serverInfo.value;
  return home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}

/** @param {string} path */
export const baseName = (path) => path.split("/").findLast(Boolean) ?? path;

/** Lists, baselines and changes travel apart and may overtake each other; the highest seq wins. @type {Map<string, number>} */
const seqs = new Map();

/** @param {Record<string, {asOfSeq: number, values: Projections}>} bySession */
export function mergeProjections(bySession) {
  const all = { ...projections.value };
  for (const [sessionId, { asOfSeq, values }] of Object.entries(bySession)) {
    all[sessionId] = { ...all[sessionId] };
    for (const [key, value] of Object.entries(values)) {
      if (asOfSeq < (seqs.get(`${sessionId} ${key}`) ?? -1)) continue;
      seqs.set(`${sessionId} ${key}`, asOfSeq);
      if (JSON.stringify(value) !== JSON.stringify(all[sessionId][key])) all[sessionId][key] = value;
    }
  }
  projections.set(all);
}

/** Sessions added (true) or removed (false) since the list was asked for. @type {Map<string, boolean>} */
const sinceListing = new Map();

/** @param {Record<string, Row>} kept @param {any[]} added */
function setRows(kept, added) {
  mergeProjections(Object.fromEntries(added.map((row) => [row.sessionId, row.projections])));
  rows.set({ ...kept, ...Object.fromEntries(added.map((row) => [row.sessionId, row])) });
}

export async function refreshSessions() {
  sinceListing.clear();
  /** @type {{items: Row[]}} */
  const { items } = await call("session/list", {}, { retry: true });
  const added = Object.entries(rows.value ?? {}).filter(([sessionId]) => sinceListing.get(sessionId));
  setRows(
    Object.fromEntries(added),
    items.filter((row) => sinceListing.get(row.sessionId) !== false),
  );
}

/** @param {any} frame */
function hostEvent({ type, event, args }) {
  if (type === "ready") refreshSessions().catch(() => {}); // Only a refused token fails it, which the page shows.
  const all = rows.value ?? {};
  if (event === "api-session/added") {
    sinceListing.set(args[0].sessionId, true);
    setRows(all, args);
  } else if (event === "api-session/removed") {
    sinceListing.set(args[0], false);
    const { [args[0]]: _removed, ...others } = all;
    rows.set(others);
    for (const key of Object.keys(projections.value[args[0]] ?? {})) seqs.delete(`${args[0]} ${key}`);
  } else if (event === "api-session/activity" && all[args[0]]) {
    rows.set({ ...all, [args[0]]: { ...all[args[0]], updatedAt: args[1] } });
  }
}

/** @param {any} frame */
function projectionChanged({ type, value, sessionId, key, seq }) {
  mergeProjections(
    type === "baseline" ? value.projections : { [sessionId]: { asOfSeq: seq, values: { [key]: value } } },
  );
}

/** @param {any} frame */
function workspaceChanged({ type, value, workspace, workspaceId, workspaceIds, ...sessionLists }) {
  if (type === "baseline") return workspaces.set(value);
  const byId = new Map(workspaces.value.items.map((item) => [item.workspaceId, item]));
  if (type === "upsert") byId.set(workspace.workspaceId, workspace);
  if (type === "remove") byId.delete(workspaceId);
  /** @type {string[]} */
  const order = workspaceIds ?? [...byId.keys()];
  workspaces.set({ ...workspaces.value, ...sessionLists, items: order.flatMap((id) => byId.get(id) ?? []) });
}

export function followServer() {
  /** These must never stay closed; the server ends one whose reader fell too far behind. */
  const keepFollowing = (/** @type {string} */ endpoint, /** @type {(frame: any) => void} */ onItem) => {
    const onError = () => setTimeout(stream.reopen, REOPEN_MS);
    const stream = follow(endpoint, {}, { onItem, onError, onDisconnect: () => seqs.clear() });
  };
  keepFollowing("$events", hostEvent);
  keepFollowing("session/control", projectionChanged);
  keepFollowing("workspace/follow", workspaceChanged);
  keepFollowing("settings/follow", (values) => settings.set(values));
}

/**
 * Follows a session's log from its newest messages on. What comes before there is a reader is kept for it.
 * @param {string} sessionId
 */
export function followLog(sessionId) {
  /** @typedef {{item?: any, error?: unknown}} News */
  /** @type {News[]} */
  const unread = [];
  /** @type {(news: News) => void} */
  let tell = (news) => void unread.push(news);
  let timer = 0;
  const address = { kind: "session", sessionId };
  const args = { address, assistantStream: true, maxMessages: FIRST_PAGE_MESSAGES };
  const stream = follow("session/follow", args, {
    onItem(item) {
      if (item.type === "snapshot") mergeProjections({ [sessionId]: item.projections });
      tell({ item });
    },
    onError(error) {
      tell({ error });
      timer = setTimeout(stream.reopen, REOPEN_MS);
    },
  });
  return {
    address,
    /** @param {(news: News) => void} reader */
    read(reader) {
      tell = reader;
      for (const news of unread.splice(0)) reader(news);
    },
    close() {
      stream.cancel();
      clearTimeout(timer);
    },
  };
}
