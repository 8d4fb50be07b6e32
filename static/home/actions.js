// What the menus of sessions and workspaces do.

import { go, HOME, route, sessionLink } from "../app/router.js";
import { isRecoverable, titleOf } from "../app/status.js";
import { draftOf } from "../core/panes.js";
import { call, rpc, WireError } from "../core/server.js";
import { projections, refreshSessions, rows, workspaces } from "../core/sessions.js";
import { askForText, confirm } from "../ui/dialog.js";
import { toast } from "../ui/toast.js";
import { t } from "./strings.js";

/** @typedef {import("../ui/menu.js").MenuItems} MenuItems */

/** @param {string} [directory] */
export async function newSession(directory) {
  const { showNewSessionDialog } = await import("./new-session.js");
  await showNewSessionDialog(directory);
}

/** The answer to a call can overtake the news of the session that it made. @param {string} sessionId */
export async function openSession(sessionId) {
  if (!rows.value?.[sessionId]) await refreshSessions();
  go(sessionLink(sessionId));
}

/** @param {string} sessionId @param {"tui" | "acp"} side */
export async function resume(sessionId, side) {
  const { resumeSession } = await import("../session/switching.js");
  await resumeSession(sessionId, side);
}

/** @param {string} sessionId */
function leavePageOf(sessionId) {
  if (route.value.id === sessionId) go(HOME);
}

/** @param {string} sessionId */
async function close(sessionId) {
  const { hybrid, status } = projections.value[sessionId];
  const title = t("closeTitle", { name: titleOf(sessionId) });
  const question = {
    title,
    text: t(hybrid ? "closeHybrid" : "closeTerminal"),
    action: t("close"),
    danger: true,
  };
  if (status !== "exited" && !(await confirm(question))) return;
  leavePageOf(sessionId);
  await call("session/close", { sessionId });
  if (!hybrid) draftOf(sessionId).set("");
}

/** @param {string} sessionId */
async function remove(sessionId) {
  const title = t("removeTitle", { name: titleOf(sessionId) });
  if (!(await confirm({ title, text: t("removeText"), action: t("remove"), danger: true }))) return;
  leavePageOf(sessionId);
  await call("hybrid/remove", { sessionId });
  draftOf(sessionId).set("");
}

/** @param {string} sessionId */
async function archive(sessionId) {
  try {
    await call("workspace/archiveSession", { sessionId });
  } catch (error) {
    if (!(error instanceof WireError) || error.code !== "workspace/session-active") throw error;
    const text = t("archiveBusy", { name: titleOf(sessionId) });
    if (!(await confirm({ title: t("archiveBusyTitle"), text, action: t("archive"), danger: true }))) return;
    await call("workspace/archiveSession", { sessionId, stopActivity: true });
  }
  leavePageOf(sessionId);
}

/** @param {string} sessionId */
async function fork(sessionId) {
  const dismiss = toast(t("forking"));
  const child = await call("session/fork", { sessionId }, { patient: true }).finally(dismiss);
  await openSession(child.sessionId);
}

/** Not a link, which would leave the token in the browser's list of downloads. @param {string} sessionId */
async function download(sessionId) {
  const zip = await rpc.fetch(rpc.url("session.export", { sessionId }), {}, (response) => response.blob());
  const href = URL.createObjectURL(zip);
  Object.assign(document.createElement("a"), { href, download: `${titleOf(sessionId)}.zip` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  if (projections.value[sessionId].hybrid?.unsynced) toast(t("exportUnsynced"), { kind: "warning" });
}

/** @param {string} sessionId @returns {MenuItems} */
export function sessionMenu(sessionId) {
  const values = projections.value[sessionId];
  const isPinned = workspaces.value.pinnedSessionIds.includes(sessionId);
  const isArchived = workspaces.value.archivedSessionIds.includes(sessionId);
  const canFork =
    values.hybrid?.side === "acp" && !isRecoverable(values) && values.capabilities?.fork !== false;
  const calling = (/** @type {string} */ endpoint) => () => call(endpoint, { sessionId });
  const rename = () =>
    askForText({
      title: t("rename"),
      label: t("title"),
      value: titleOf(sessionId),
      save: (title) => call("session/rename", { sessionId, title }),
    });
  return [
    { icon: "pencil", label: t("rename"), onSelect: rename },
    isPinned && { icon: "pin-off", label: t("unpin"), onSelect: calling("workspace/unpinSession") },
    !(isPinned || isArchived || isRecoverable(values)) && {
      icon: "pin",
      label: t("pin"),
      onSelect: calling("workspace/pinSession"),
    },
    canFork && { icon: "git-fork", label: t("fork"), onSelect: () => fork(sessionId) },
    values.hybrid && { icon: "download", label: t("export"), onSelect: () => download(sessionId) },
    isArchived
      ? { icon: "archive-restore", label: t("unarchive"), onSelect: calling("workspace/unarchiveSession") }
      : { icon: "archive", label: t("archive"), onSelect: () => archive(sessionId) },
    "separator",
    isRecoverable(values)
      ? { icon: "trash-2", label: t("remove"), danger: true, onSelect: () => remove(sessionId) }
      : { icon: "power", label: t("close"), danger: true, onSelect: () => close(sessionId) },
  ];
}

/** @param {import("./groups.js").Group} group @param {string} [beforeWorkspaceId] The one shown above it. @returns {MenuItems} */
export function workspaceMenu({ workspaceId, title }, beforeWorkspaceId) {
  const rename = () =>
    askForText({
      title: t("rename"),
      label: t("name"),
      value: title,
      save: (name) => call("workspace/rename", { workspaceId, title: name }),
    });
  const moveUp = () => call("workspace/insertBefore", { workspaceId, beforeWorkspaceId });
  const forget = () => call("workspace/delete", { workspaceId });
  return [
    { icon: "pencil", label: t("rename"), onSelect: rename },
    { icon: "arrow-up", label: t("moveUp"), disabled: !beforeWorkspaceId, onSelect: moveUp },
    { icon: "x", label: t("forgetWorkspace"), hint: t("forgetWorkspaceHint"), onSelect: forget },
  ];
}
