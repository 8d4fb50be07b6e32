// What the panes of a session page share with each other and with the page.

import { isWide } from "./device.js";
import { useEffect, useRef } from "./preact.js";
import { perKey, Store, storedOnDevice } from "./store.js";

/** The unsent text of a session. Both sides show the same draft. */
export const draftOf = perKey((sessionId) => storedOnDevice(`draft:${sessionId}`, ""));

/** @param {string} sessionId @param {string} text */
export function addToDraft(sessionId, text) {
  draftOf(sessionId).update((draft) => [draft, text].filter(Boolean).join("\n\n"));
}

/** Finished uploads that wait to go with the next chat message. */
export const attachmentsOf = perKey(() => new Store(/** @type {import("../ui/uploads.js").Upload[]} */ ([])));

/** The size that this device's terminal last had, so that a new one starts right. */
export const terminalSize = storedOnDevice(
  "terminal-size",
  /** @type {{cols?: number, rows?: number}} */ ({}),
);

/** @typedef {(text: string, options: {enter: boolean}) => unknown} Insert */

/** @type {Map<string, {current: Insert}>} */
const insertTargets = new Map();

/** The main pane says how it takes quick commands and paths. @param {string} sessionId @param {Insert | null} insert */
export function useInsertTarget(sessionId, insert) {
  const target = useRef(/** @type {Insert} */ (insert));
  if (insert) target.current = insert;
  useEffect(() => {
    if (!insert) return;
    insertTargets.set(sessionId, target);
    return () => insertTargets.get(sessionId) === target && insertTargets.delete(sessionId);
  }, [sessionId, !insert]);
}

/** @param {string} sessionId @param {string} text */
export async function insertText(sessionId, text, { enter = false } = {}) {
  uncoverPane(sessionId);
  const target = insertTargets.get(sessionId);
  if (target) await target.current(text, { enter });
  else addToDraft(sessionId, text);
}

/**
 * @typedef {{path: string, line?: number, diff?: {oldText: string | null, newText: string}}} CodeTarget
 * @typedef {{name: "code" | "jobs" | "shells", target?: CodeTarget}} Panel
 */

export const panelOf = perKey(() => new Store(/** @type {Panel | null} */ (null)));

/** @param {string} sessionId */
export function uncoverPane(sessionId) {
  if (!isWide.value) panelOf(sessionId).set(null);
}

/** @param {string} sessionId @param {CodeTarget} target */
export const showInCodePanel = (sessionId, target) => panelOf(sessionId).set({ name: "code", target });

/** The sessions that this page is starting, switching or resuming. @type {Set<string>} */
export const askedHere = new Set();

/** Switches as the Chat | Terminal control does. @param {string} sessionId @param {"tui" | "acp"} to */
export async function requestSwitch(sessionId, to) {
  uncoverPane(sessionId);
  const { switchSide } = await import("../session/switching.js");
  await switchSide(sessionId, to);
}
