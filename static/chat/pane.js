import { showInCodePanel } from "../core/panes.js";
import { html, useCallback, useLayoutEffect, useMemo } from "../core/preact.js";
import { useProjection } from "../core/sessions.js";
import { useStore } from "../core/store.js";
import { lazy, loadStyle } from "../ui/lazy.js";
import { SessionId } from "./context.js";
import { useFileTarget } from "./file-target.js";
import { OpenPath } from "./markdown.js";
import { Conversation } from "./model/conversation.js";
import { Timeline } from "./timeline/timeline.js";
// Named here so that they are fetched with the rest, and not a round trip or three later.
import "../ui/diff.js";
import "../vendor/marked.js";
import "../vendor/purify.js";
import "./model/entries.js";
import "./model/live-answer.js";
import "./timeline/row.js";
import "./timeline/tools.js";

await Promise.all(["chat/pane.css", "chat/timeline/timeline.css"].map(loadStyle));

// The newest message comes first. The rest loads once that is drawn, or soon if the pane is only being preloaded.
const PRELOAD_DOCK_AFTER_MS = 1000;
let isDockLoaded = false;
const Dock = lazy(async () => {
  const module = await import("./dock.js");
  isDockLoaded = true;
  return module.Dock;
});
setTimeout(Dock.preload, PRELOAD_DOCK_AFTER_MS);

/** Read-only unless the session is active. Give it the session's id as its key. @param {{ sessionId: string }} props */
export function ChatPane({ sessionId }) {
  const conversation = useMemo(() => new Conversation(sessionId), []);
  useLayoutEffect(() => conversation.open(), []);
  const isDrawn = useStore(conversation.view, (view) => view.loaded);
  const isActive = useProjection(sessionId, "hybrid")?.state === "active";
  const files = useFileTarget(sessionId);
  const openPath = useCallback(
    (/** @type {{ path: string }} */ target) => showInCodePanel(sessionId, target),
    [],
  );
  return html`<${SessionId.Provider} value=${sessionId}>
    <${OpenPath.Provider} value=${openPath}>
      <div class="chat" ...${isActive ? files.handlers : {}}>
        <${Timeline} conversation=${conversation} />
        ${isActive && html`<div class="chat-dock">${(isDrawn || isDockLoaded) && html`<${Dock} conversation=${conversation} />`}</div>`}
        ${files.cover}
      </div>
    <//>
  <//>`;
}
