/** @import { Conversation } from "./model/conversation.js" */
import { html, useEffect } from "../core/preact.js";
import { Composer } from "./composer/composer.js";
import { Queue } from "./composer/queue.js";
import { Announcer, StatusLine } from "./composer/status.js";
import { useValue } from "./context.js";
import { forgetClosedForm } from "./requests/form.js";
import { Request } from "./requests/request.js";

/** All that is below the timeline. @param {{ conversation: Conversation }} props */
export function Dock({ conversation }) {
  const requests = useValue("requests");
  const request = requests?.[0];
  useEffect(() => {
    if (requests) forgetClosedForm(conversation.sessionId, requests);
  }, [requests]);
  return html`<${StatusLine} conversation=${conversation} />
    ${request && html`<${Request} key=${request.id} request=${request} count=${requests.length} />`}
    ${!request && html`<${Queue} conversation=${conversation} />`}
    <${Composer} hidden=${Boolean(request)} />
    <${Announcer} conversation=${conversation} />`;
}
