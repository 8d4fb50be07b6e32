// This device's service worker and its Web Push subscription.

import { language } from "../core/i18n.js";
import { call } from "../core/server.js";
import { Store } from "../core/store.js";
import { go, sessionLink } from "./router.js";

/** The address at which the server reaches this device, while it is subscribed. */
export const pushEndpoint = new Store(/** @type {string | null} */ (null));

/** @type {ServiceWorkerRegistration | undefined} */
let registration;

export const canNotify = "serviceWorker" in navigator && "Notification" in window;

export async function registerWorker() {
  if (registration || !("serviceWorker" in navigator)) return registration;
  await navigator.serviceWorker.register("service-worker.js");
  registration = await navigator.serviceWorker.ready;
  navigator.serviceWorker.onmessage = ({ data }) => go(data.link);
  return registration;
}

/** @param {string} publicKey */
export async function subscribeToPush(publicKey) {
  const manager = /** @type {ServiceWorkerRegistration} */ (await registerWorker()).pushManager;
  const existing = await manager.getSubscription();
  const existingKey = existing?.options.applicationServerKey;
  if (existingKey && toBase64Url(existingKey) !== publicKey) await existing.unsubscribe();
  const subscription = await manager.subscribe({ userVisibleOnly: true, applicationServerKey: publicKey });
  const { endpoint, keys } = subscription.toJSON();
  await call("push/subscribe", { endpoint, keys, language, origin: location.origin });
  pushEndpoint.set(subscription.endpoint);
}

export async function unsubscribeFromPush() {
  const subscription = await registration?.pushManager?.getSubscription();
  await subscription?.unsubscribe();
  pushEndpoint.set(null);
  if (subscription) await call("push/unsubscribe", { endpoint: subscription.endpoint });
}

/** Browsers renew subscriptions, languages change and servers get new keys, so each visit tells the server anew. */
export async function renewPush() {
  if (!(await registration?.pushManager?.getSubscription())) return;
  const { available, publicKey } = await call("push/status");
  if (available) await subscribeToPush(publicKey);
}

/** For a hidden page of a device that gets no push. @param {string} sessionId @param {string} title @param {string} body */
export function showSystemNotification(sessionId, title, body) {
  if (!canNotify || Notification.permission !== "granted" || pushEndpoint.value) return;
  const data = { link: sessionLink(sessionId) };
  registration?.showNotification(title, { body, tag: sessionId, icon: "icons/icon-192.png", data });
}

/** @param {string} sessionId */
export async function withdrawNotifications(sessionId) {
  const shown = (await registration?.getNotifications?.({ tag: sessionId })) ?? [];
  for (const notification of shown) notification.close();
}

/** @param {ArrayBuffer} bytes */
function toBase64Url(bytes) {
  const base64 = btoa(String.fromCharCode(...new Uint8Array(bytes)));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}
