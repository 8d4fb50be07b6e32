import { whenIdle } from "../core/device.js";
import { showInCodePanel } from "../core/panes.js";
import { html, useCallback, useLayoutEffect, useMemo, useState } from "../core/preact.js";
import { useProjection } from "../core/sessions.js";
import { useStore } from "../core/store.js";
import { fetchTogether, lazy } from "../ui/lazy.js";
import { SessionId } from "./context.js";
import { useFileTarget } from "./file-target.js";
import { OpenPath, warmUpParser } from "./markdown.js";
import { Conversation } from "./model/conversation.js";
import { Timeline } from "./timeline/timeline.js";

warmUpParser(whenIdle);

// The newest message comes first. The rest loads once that is drawn, or soon if the pane is only being preloaded.
const PRELOAD_DOCK_AFTER_MS = 1000;
const DOCK_FILES = `ui/uploads.js chat/actions.js chat/dock.js chat/composer/attachments.js chat/composer/commands.js
  chat/composer/composer.js chat/composer/composer.css chat/composer/options.js chat/composer/queue.js
  chat/composer/status.js chat/composer/usage.js chat/model/form.js chat/requests/form.js chat/requests/request.js
  chat/requests/requests.css ui/diff.js`;
let isDockLoaded = false;
const Dock = lazy(async () => {
  // What is left of the warm-up is done before anyone can type.
  const [, module] = await Promise.all([
    fetchTogether(DOCK_FILES),
    import("./dock.js"),
    warmUpParser(setTimeout),
  ]);
  isDockLoaded = true;
  return module.Dock;
});
setTimeout(Dock.preload, PRELOAD_DOCK_AFTER_MS);

/** An effect would not tell: after a slow render it runs before the frame. @param {boolean} isRendered */
function useIsPainted(isRendered) {
  const [isPainted, setPainted] = useState(false);
  useLayoutEffect(() => {
    if (isRendered) requestAnimationFrame(() => setTimeout(setPainted, 0, true));
  }, [isRendered]);
  return isPainted;
}

/**
 * Read-only unless the session is active. Give it the session's id as its key.
 * @param {{ sessionId: string, feed: import("./model/conversation.js").Feed }} props
 */
export function ChatPane({ sessionId, feed }) {
  const conversation = useMemo(() => new Conversation(sessionId, feed), []);
  useLayoutEffect(() => conversation.open(), []);
  const isDrawn = useIsPainted(useStore(conversation.view, (view) => view.loaded));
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
