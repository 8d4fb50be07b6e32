// The panes and panels of a session, which load on demand.

import { html, useLayoutEffect, useMemo } from "../core/preact.js";
import { call, link } from "../core/server.js";
import { followLog, projections } from "../core/sessions.js";
import { fetchTogether, lazy } from "../ui/lazy.js";

/** What is on show gets the link to itself for this long. */
export const PRELOAD_AFTER_MS = 1500;

/** All that the newest message needs. A test keeps the list whole. */
const CHAT_FILES = `vendor/marked.js vendor/purify.js ui/code.js ui/code.css chat/pane.js chat/pane.css chat/context.js
  chat/file-target.js chat/markdown.js chat/markdown.css chat/strings.js chat/model/conversation.js chat/model/entries.js
  chat/model/history.js chat/model/outbox.js chat/model/rows.js chat/model/segments.js chat/timeline/parts.js
  chat/timeline/row.js chat/timeline/timeline.js chat/timeline/timeline.css chat/timeline/tools.js
  chat/timeline/viewport.js`;

const Chat = lazy(async () => {
  const styles = fetchTogether(CHAT_FILES);
  // The Markdown parser is slow to start, and does that while the other modules arrive.
  const [module] = await Promise.all([import("../chat/pane.js"), import("../vendor/marked.js"), styles]);
  return module.ChatPane;
});

/** The messages travel while the code that shows them does. @param {{sessionId: string}} props */
export function ChatPane({ sessionId }) {
  const feed = useMemo(() => followLog(sessionId), []);
  useLayoutEffect(() => feed.close, []);
  return html`<${Chat} sessionId=${sessionId} feed=${feed} />`;
}
ChatPane.preload = Chat.preload;

export const TerminalPane = lazy(() => import("../terminal/pane.js").then((module) => module.TerminalPane));
const CodePanel = lazy(() => import("../panels/code.js").then((module) => module.CodePanel));
const JobsPanel = lazy(() => import("../panels/jobs.js").then((module) => module.JobsPanel));
const ShellsPanel = (/** @type {object} */ props) => html`<${TerminalPane} shellsOnly ...${props} />`;

export const PANELS = {
  code: { icon: "code", Content: CodePanel },
  jobs: { icon: "activity", Content: JobsPanel },
  shells: { icon: "square-terminal", Content: ShellsPanel },
};

/** @param {Record<string, any> | undefined} hybrid @returns {"tui" | "acp" | null} */
export function sideShown(hybrid) {
  if (!hybrid) return "tui";
  if (hybrid.state !== "active") return "acp"; // The log is all that is left to show.
  return hybrid.side === "switching" ? hybrid.from : hybrid.side;
}

/** @param {Record<string, any>} values A session's projections. */
const paneFor = ({ hybrid }) => (sideShown(hybrid) === "acp" ? ChatPane : TerminalPane);

/** For a session that is about to be opened. @param {string} sessionId */
export function preloadPaneOf(sessionId) {
  // An import that fails cannot be tried again.
  if (link.value !== "online") return;
  paneFor(projections.value[sessionId]).preload();
}

/** For a page that starts at a session: one call tells its side well before the link and the list do. @param {string} sessionId */
export function preloadFirstPane(sessionId) {
  call("session/projections", { sessionId }).then(
    (found) => found && paneFor(found.values).preload(),
    () => {}, // The page finds out for itself, and says why.
  );
}
