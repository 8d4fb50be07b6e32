// Tells the user about sessions that want them: in the tab's title and icon, on the app's icon, and in toasts.

import { isVisible } from "../core/device.js";
import { strings } from "../core/i18n.js";
import { follow, link } from "../core/server.js";
import { projections, rows, settings } from "../core/sessions.js";
import { storedOnDevice } from "../core/store.js";
import { toast } from "../ui/toast.js";
import {
  pushEndpoint,
  registerWorker,
  renewPush,
  showSystemNotification,
  withdrawNotifications,
} from "./push.js";
import { go, route, sessionLink } from "./router.js";
import { isRecoverable, needsAnswer, stateLabel, titleOf } from "./status.js";

const t = strings({
  alert: ["{title}: {state}", "{title}：{state}"],
  open: ["Open", "打开"],
  settings: ["Settings", "设置"],
});

/** Automatic approval answers a request in less than this, and nobody should be called for it. */
const SETTLE_MS = 500;

/** By session: the `since` of the attention that this device has looked at. */
const seen = storedOnDevice("seen", /** @type {Record<string, number>} */ ({}));
/** The same for what has been announced; null until the first list, which announces nothing. @type {Map<string, number> | null} */
let announced = null;
/** @type {Map<string, () => void>} */
const toastDismissers = new Map();

const lookedAt = () => (isVisible.value && route.value.page === "session" ? route.value.id : null);

/** @returns {Map<string, {kind: Parameters<typeof stateLabel>[0], since: number}>} */
function attentions() {
  const sessionIds = Object.keys(rows.value ?? {}).filter((sessionId) => {
    const values = projections.value[sessionId];
    return values.attention && !isRecoverable(values);
  });
  return new Map(sessionIds.map((sessionId) => [sessionId, projections.value[sessionId].attention]));
}

/** @param {string} sessionId @param {number} since */
function announce(sessionId, since) {
  const attention = attentions().get(sessionId);
  if (attention?.since !== since || seen.value[sessionId] === since) return;
  if (!settings.value.pushKinds?.includes(attention.kind)) return;
  const [title, state] = [titleOf(sessionId), stateLabel(attention.kind)];
  if (!isVisible.value) {
    showSystemNotification(sessionId, settings.value.pushShowTitle ? title : "webmux", state);
  } else if (route.value.page !== "home") {
    const action = { label: t("open"), run: () => go(sessionLink(sessionId)) };
    toastDismissers.set(sessionId, toast(t("alert", { title, state }), { action }));
  }
}

/** @param {number} count */
function showBadges(count) {
  const { page, id } = route.value;
  const name = page === "session" ? titleOf(id) : page === "settings" && t("settings");
  const title = `${count ? `(${count}) ` : ""}${name ? `${name} · ` : ""}webmux`;
  if (document.title === title) return;
  document.title = title;
  const icon = /** @type {Element} */ (document.querySelector("link[rel=icon]"));
  const href = count ? "icons/icon-alert.svg" : "icons/icon.svg";
  if (icon.getAttribute("href") !== href) icon.setAttribute("href", href);
  navigator.setAppBadge?.(count).catch(() => {}); // Refused unless the app is installed and may notify.
}

function review() {
  if (!rows.value) return;
  const current = attentions();
  const inView = lookedAt();
  const sinceInView = inView && current.get(inView)?.since;
  if (inView && sinceInView && seen.value[inView] !== sinceInView) {
    const stillRaised = Object.entries(seen.value).filter(([sessionId]) => current.has(sessionId));
    seen.set({ ...Object.fromEntries(stillRaised), [inView]: sinceInView });
  }
  for (const [sessionId, { since }] of current) {
    if (announced && announced.get(sessionId) !== since) setTimeout(announce, SETTLE_MS, sessionId, since);
  }
  for (const sessionId of announced?.keys() ?? []) {
    if (!current.has(sessionId)) withdraw(sessionId);
  }
  announced = new Map([...current].map(([sessionId, { since }]) => [sessionId, since]));
  const waiting = [...current].filter(
    ([sessionId, { since }]) => needsAnswer(projections.value[sessionId]) || seen.value[sessionId] !== since,
  );
  showBadges(waiting.length);
}

/** @param {string} sessionId */
function withdraw(sessionId) {
  toastDismissers.get(sessionId)?.();
  toastDismissers.delete(sessionId);
  withdrawNotifications(sessionId);
}

/** @type {import("../wire/mux.js").Stream | undefined} */
let looking;

/** While a session is in view, the server sends this device no push for it. */
function tellWhatIsInView() {
  looking?.cancel();
  const [sessionId, endpoint] = [lookedAt(), pushEndpoint.value];
  if (!sessionId) return;
  withdraw(sessionId);
  if (endpoint) looking = follow("push/looking", { sessionId, endpoint }, { onItem: () => {} });
}

export function startAlerts() {
  for (const store of [rows, projections, route, isVisible, seen]) store.subscribe(review);
  for (const store of [route, isVisible, pushEndpoint]) store.subscribe(tellWhatIsInView);
  const stop = link.subscribe((state) => {
    if (state !== "online") return;
    stop();
    // Settings show why, should either fail.
    registerWorker()
      .then(renewPush)
      .catch(() => {});
  });
}
