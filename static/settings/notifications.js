import { canNotify, pushEndpoint, subscribeToPush, unsubscribeFromPush } from "../app/push.js";
import { stateLabel } from "../app/status.js";
import { html, useState } from "../core/preact.js";
import { call, useCall } from "../core/server.js";
import { settings } from "../core/sessions.js";
import { useStore } from "../core/store.js";
import { Button, CopyButton, ErrorNotice, Notice, Toggle } from "../ui/controls.js";
import { attempt, toast } from "../ui/toast.js";
import { Section, saveSettings } from "./parts.js";
import { t } from "./strings.js";

const KINDS = /** @type {const} */ (["permission", "question", "done", "error", "notify", "bell"]);
const INSTALL_COMMAND = "pip install py-vapid http-ece";

/** Why this browser can get no push, if so. @param {string} permission */
function browserObstacle(permission) {
  if (!isSecureContext) return t("insecure");
  if (!canNotify || !("PushManager" in window)) return t("unsupported");
  return permission === "denied" && t("denied");
}

function ThisDevice() {
  const { value: status, error } = useCall("push/status", {});
  const endpoint = useStore(pushEndpoint);
  const [permission, setPermission] = useState(canNotify ? Notification.permission : "denied");
  const [wanted, setWanted] = useState(/** @type {boolean | null} */ (null));
  const askPermission = async () => {
    const answer = await Notification.requestPermission();
    setPermission(answer);
    return answer === "granted";
  };
  const toggle = async (/** @type {boolean} */ isOn) => {
    setWanted(isOn);
    await attempt(async () => {
      if (!isOn) await unsubscribeFromPush();
      else if (await askPermission()) await subscribeToPush(status.publicKey);
    });
    setWanted(null);
  };
  const test = async () => {
    await call("push/test", { endpoint });
    toast(t("testSent"), { kind: "success" });
  };
  const obstacle = browserObstacle(permission);
  return html`
    <${Toggle} label=${t("push")} hint=${t("pushHint")} checked=${wanted ?? endpoint !== null}
      disabled=${!status?.available || Boolean(obstacle) || wanted !== null} onChange=${toggle} />
    <${ErrorNotice} error=${error ?? (status?.reason === "storage" && status.message)} />
    ${
      status?.reason === "extra-missing" &&
      html`<${Notice}><div class="install-hint">
        <p>${t("extraMissing")}</p>
        <div class="command"><code>${INSTALL_COMMAND}</code><${CopyButton} text=${INSTALL_COMMAND} /></div>
      </div><//>`
    }
    ${obstacle && html`<${Notice} kind="warning">${obstacle}<//>`}
    ${endpoint && html`<div><${Button} small onClick=${() => attempt(test)}>${t("sendTest")}<//></div>`}
    ${permission === "default" && html`<div><${Button} small onClick=${askPermission}>${t("allowSystem")}<//></div>`}`;
}

export function Notifications() {
  const { pushKinds = [], pushShowTitle } = useStore(settings);
  /** Shown at once, and taken back if the server refuses. */
  const save = async (/** @type {Record<string, unknown>} */ values) => {
    const before = settings.value;
    settings.set({ ...before, ...values });
    await saveSettings(values).catch((error) => {
      settings.set(before);
      throw error;
    });
  };
  const kindToggle = (/** @type {(typeof KINDS)[number]} */ kind) => {
    const change = (/** @type {boolean} */ isOn) =>
      save({ pushKinds: KINDS.filter((other) => (other === kind ? isOn : pushKinds.includes(other))) });
    return html`<${Toggle} label=${stateLabel(kind)} checked=${pushKinds.includes(kind)}
      onChange=${(/** @type {boolean} */ isOn) => attempt(() => change(isOn))} />`;
  };
  return html`
    <${Section} title=${t("notifications")} intro=${t("notificationsIntro")}><${ThisDevice} /><//>
    <${Section} title=${t("notifyAbout")}>
      ${KINDS.map(kindToggle)}
    <//>
    <${Section} title=${t("privacy")}>
      <${Toggle} label=${t("showTitle")} hint=${t("showTitleHint")} checked=${pushShowTitle}
        onChange=${(/** @type {boolean} */ isOn) => attempt(() => save({ pushShowTitle: isOn }))} />
    <//>`;
}
