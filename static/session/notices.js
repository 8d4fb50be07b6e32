// What the supervisor has to say about a session, above its pane.

import { describeError, translate } from "../core/i18n.js";
import { addToDraft, draftOf } from "../core/panes.js";
import { html, useEffect } from "../core/preact.js";
import { storedOnDevice, useStore } from "../core/store.js";
import { ResumeButtons } from "../home/card.js";
import { Button, CopyButton, Notice } from "../ui/controls.js";
import { NOTICES, t } from "./strings.js";

const REMEMBERED = 200;
const dismissed = storedOnDevice("dismissed", /** @type {string[]} */ ([]));

/** @param {{connector: Record<string, any>}} props */
export function InstallHint({ connector: { installCommand, docsUrl } }) {
  return html`<div class="install-hint">
    <p>${t("installHow")}${" "}<a href=${docsUrl} target="_blank" rel="noreferrer">${t("instructions")}</a></p>
    <div class="command"><code>${installCommand}</code><${CopyButton} text=${installCommand} /></div>
  </div>`;
}

/** @param {{sessionId: string, hybrid: Record<string, any>}} props */
export function Notices({ sessionId, hybrid }) {
  const hidden = useStore(dismissed);
  const { error, connector, notices, state, side } = hybrid;
  // An error has no id. Each switch clears it, so the next one shows again.
  useEffect(() => {
    const name = `${sessionId} error`;
    if (!error && hidden.includes(name)) dismissed.set(hidden.filter((other) => other !== name));
  }, [!error]);
  /** @type {(key: string, props: object, children: unknown) => unknown} */
  const notice = (key, props, children) => {
    const name = `${sessionId} ${key}`;
    const dismiss = () => dismissed.set([...hidden, name].slice(-REMEMBERED));
    return (
      !hidden.includes(name) && html`<${Notice} key=${key} onDismiss=${dismiss} ...${props}>${children}<//>`
    );
  };
  const told = (/** @type {any} */ { id, code, text, params }) => {
    if (code === "old_version" && side !== "acp") return null;
    const words = { ...params, text, arguments: params.arguments?.join(" ") };
    const restore = () =>
      draftOf(sessionId).value.includes(params.draft) || addToDraft(sessionId, params.draft);
    const actions = params.draft && html`<${Button} small onClick=${restore}>${t("putInDraft")}<//>`;
    return notice(id, { actions }, code in NOTICES ? translate(NOTICES[code], words) : text);
  };
  if (state !== "active") return null;
  return html`<div class="session-notices">
    ${error && notice("error", { kind: "error" }, describeError(error))}
    ${
      connector &&
      hybrid.reason === "connector_missing" &&
      notice(
        "connector",
        { kind: "warning" },
        html`<strong>${describeError({ code: "hybrid/connector-missing", details: connector })}</strong>
          <${InstallHint} connector=${connector} />`,
      )
    }
    ${notices.map(told)}
  </div>`;
}

/** @param {{sessionId: string, hybrid: Record<string, any>}} props */
export function ResumeBar({ sessionId, hybrid: { state, error } }) {
  return html`<div class="resume-bar" role="status">
    <div>
      <strong>${t(state === "closed" ? "closed" : "interrupted")}</strong>
      ${error && html`<p class="hint" tabindex="0">${describeError(error)}</p>`}
    </div>
    <${ResumeButtons} sessionId=${sessionId} />
  </div>`;
}
