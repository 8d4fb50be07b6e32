// What the supervisor has to say about a session, above its pane.

import { isNarrow } from "../core/device.js";
import { describeCause, describeError, translate } from "../core/i18n.js";
import { addToDraft, draftOf } from "../core/panes.js";
import { html, useEffect } from "../core/preact.js";
import { storedOnDevice, useStore } from "../core/store.js";
import { ResumeButtons } from "../home/card.js";
import { Button, Notice } from "../ui/controls.js";
import { ConnectorNotice } from "./connector.js";
import { NOTICES, t } from "./strings.js";

const REMEMBERED = 200;
const dismissed = storedOnDevice("dismissed", /** @type {string[]} */ ([]));

/** @param {string} name */
const dismiss = (name) => dismissed.update((names) => [...names, name].slice(-REMEMBERED));

/** @param {{sessionId: string, hybrid: Record<string, any>}} props */
export function Notices({ sessionId, hybrid }) {
  const hidden = useStore(dismissed);
  const narrow = useStore(isNarrow);
  const { error, connector, notices, state, side } = hybrid;
  // An error has no id. Each switch clears it, so the next one shows again.
  useEffect(() => {
    const name = `${sessionId} error`;
    if (!error && hidden.includes(name)) dismissed.set(hidden.filter((other) => other !== name));
  }, [!error]);
  /** @type {(key: string, props: object, children: unknown) => unknown} */
  const notice = (key, props, children) => {
    const name = `${sessionId} ${key}`;

    return (
      !hidden.includes(name) &&
      html`<${Notice} key=${key} onDismiss=${() => dismiss(name)} ...${props}>${children}<//>`
    );
  };
  const told = (/** @type {any} */ { id, code, text, params }) => {
    if (code === "old_version" && side !== "acp") return null;
    const words = { ...params, text, arguments: params.arguments?.join(" ") };
    const restore = () =>
      draftOf(sessionId).value.includes(params.draft) || addToDraft(sessionId, params.draft);
    const actions = params.draft && html`<${Button} small onClick=${restore}>${t("putInDraft")}<//>`;
    return notice(id, { actions }, code in NOTICES ? translate(NOTICES[code], words) : describeCause(text));
  };
  if (state !== "active") return null;
  return html`<div class="session-notices">
    ${error && notice("error", { kind: "error" }, describeError(error))}
    ${
      hybrid.reason === "connector_missing" &&
      !hidden.includes(connector.executable) &&
      html`<${ConnectorNotice} connector=${connector} brief=${narrow} onDismiss=${() => dismiss(connector.executable)} />`
    }
    ${notices.map(told)}
  </div>`;
}

/** @param {{sessionId: string, hybrid: Record<string, any>}} props */
export function ResumeBar({ sessionId, hybrid: { state, error, unsynced } }) {
  return html`<div class="resume-bar" role="status">
    <div>
      <strong>${t(state === "closed" ? "closed" : "interrupted")}</strong>
      ${unsynced && html`<p class="hint">${t("unsynced")}</p>`}
      ${error && html`<p class="hint" tabindex="0">${describeError(error)}</p>`}
    </div>
    <${ResumeButtons} sessionId=${sessionId} />
  </div>`;
}
