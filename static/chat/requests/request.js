/**
 * A question of the agent's, in the composer's place.
 *
 * @import { Tool } from "../model/types.js"
 * @typedef {{ id: string, kind: "permission", tool: Tool, options: { optionId: string, name: string, kind: string }[] }} Permission
 * @typedef {{ id: string, kind: "form", message: string, schema: any, supported: boolean }} Form
 * @typedef {{ answer: (answer: object) => void, disabled: boolean }} Answering
 */
import { html, useEffect, useId, useLayoutEffect, useRef, useState } from "../../core/preact.js";
import { Button, Icon } from "../../ui/controls.js";
import { useAction } from "../actions.js";
import { Options } from "../composer/options.js";
import { t } from "../strings.js";
import { iconOf, ToolDetails, useShortener } from "../timeline/tools.js";
import { FormBody } from "./form.js";

/** A tap meant for what was here a moment ago must not answer a question that nobody has read. */
const UNANSWERABLE_MS = 400;

/** @param {{ request: Permission } & Answering} props */
function PermissionBody({ request: { tool, options }, answer, disabled }) {
  const title = useShortener()(tool.title);
  const usual = options.find(({ kind }) => kind === "allow_once");
  const isCommand =
    tool.kind === "execute" && (!tool.rawInput?.command || tool.rawInput.command === tool.title);
  return html`<div class="chat-request-body" tabindex="0">
      ${!isCommand && html`<p class="chat-request-title"><${Icon} name=${iconOf(tool)} />${title}</p>`}
      <${ToolDetails} tool=${tool} />
    </div>
    <div class="chat-request-actions choices">
      ${options.map(
        (option) => html`<${Button} kind=${option === usual ? "primary" : undefined} disabled=${disabled}
          onClick=${() => answer({ optionId: option.optionId })}>${option.name}<//>`,
      )}
    </div>`;
}

/** Give it the request's id as its key. @param {{ request: Permission | Form, count: number }} props */
export function Request({ request, count }) {
  const act = useAction();
  const titleId = useId();
  const card = useRef(/** @type {HTMLElement | null} */ (null));
  const [disabled, setDisabled] = useState(true);
  useEffect(() => {
    const timer = setTimeout(() => setDisabled(false), UNANSWERABLE_MS);
    return () => clearTimeout(timer);
  }, []);
  useLayoutEffect(() => {
    // The card and not a button, so that someone in mid-sentence approves nothing with a space.
    const focused = document.activeElement;
    if (focused === document.body || focused?.closest(".chat-composer"))
      card.current?.focus({ preventScroll: true });
  }, []);
  const answer = async (/** @type {object} */ reply) => {
    setDisabled(true);
    if (!(await act("chat/answer", { requestId: request.id, ...reply }))) setDisabled(false);
  };
  const isForm = request.kind === "form";
  return html`<section class="chat-request" ref=${card} tabindex="-1" aria-labelledby=${titleId}>
    <div class="row chat-request-header">
      <h2 id=${titleId} class="grow">${t(isForm ? "question" : "permissionNeeded")}</h2>
      ${count > 1 && html`<span class="badge">${t("moreRequests", { count: count - 1 })}</span>`}
      ${!isForm && html`<${Options} permissionsOnly />`}
    </div>
    <${isForm ? FormBody : PermissionBody} request=${request} answer=${answer} disabled=${disabled} />
  </section>`;
}
