import { showInCodePanel } from "../core/panes.js";
import { html, useCallback, useLayoutEffect, useMemo } from "../core/preact.js";
import { useProjection } from "../core/sessions.js";
import { loadStyle } from "../ui/lazy.js";
import { useFileTarget } from "./composer/attachments.js";
import { Composer } from "./composer/composer.js";
import { Queue } from "./composer/queue.js";
import { Announcer, StatusLine } from "./composer/status.js";
import { SessionId, useValue } from "./context.js";
import { OpenPath } from "./markdown.js";
import { Conversation } from "./model/conversation.js";
import { Request } from "./requests/request.js";
import { Timeline } from "./timeline/timeline.js";

await Promise.all(
  ["chat/timeline/timeline.css", "chat/composer/composer.css", "chat/requests/requests.css"].map(loadStyle),
);

/** @param {{ conversation: Conversation }} props */
function Dock({ conversation }) {
  const requests = useValue("requests") ?? [];
  const [request] = requests;
  return html`<div class="chat-dock">
    <${StatusLine} conversation=${conversation} />
    ${request ? html`<${Request} key=${request.id} request=${request} count=${requests.length} />` : html`<${Queue} conversation=${conversation} />`}
    <${Composer} hidden=${Boolean(request)} />
    <${Announcer} conversation=${conversation} />
  </div>`;
}

/** Read-only unless the session is active. Give it the session's id as its key. @param {{ sessionId: string }} props */
export function ChatPane({ sessionId }) {
  const conversation = useMemo(() => new Conversation(sessionId), []);
  useLayoutEffect(() => conversation.open(), []);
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
        ${isActive && html`<${Dock} conversation=${conversation} />`}
        ${files.cover}
      </div>
    <//>
  <//>`;
}
