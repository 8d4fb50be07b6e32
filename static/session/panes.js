// The panes and panels of a session, which load on demand.

import { html } from "../core/preact.js";
import { link } from "../core/server.js";
import { projections } from "../core/sessions.js";
import { lazy, loadStyle } from "../ui/lazy.js";

/** What is on show gets the link to itself for this long. */
export const PRELOAD_AFTER_MS = 1500;

/** Its modules would ask for these one after another, and only once all of them have arrived. */
const CHAT_STYLES = ["ui/code.css", "chat/markdown.css", "chat/pane.css", "chat/timeline/timeline.css"];

export const ChatPane = lazy(async () => {
  const [module] = await Promise.all([import("../chat/pane.js"), Promise.all(CHAT_STYLES.map(loadStyle))]);
  return module.ChatPane;
});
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

/** For a session that is about to be opened. @param {string} sessionId */
export function preloadPaneOf(sessionId) {
  // An import that fails cannot be tried again.
  if (link.value !== "online") return;
  (sideShown(projections.value[sessionId].hybrid) === "acp" ? ChatPane : TerminalPane).preload();
}
