// Shows pushes. It caches nothing, so the page always matches its server.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

/** @type {Record<string, [english: string, chinese: string]>} */
const MESSAGES = {
  permission: ["Needs approval", "等待授权"],
  question: ["Needs an answer", "需要回答"],
  error: ["Stopped with an error", "出错停止"],
  done: ["Done", "本轮完成"],
  notify: ["Notification", "有通知"],
  bell: ["Bell", "响铃"],
  test: ["Notifications work on this device", "此设备可以收到通知"],
};

worker.addEventListener("install", () => worker.skipWaiting());

worker.addEventListener("push", (event) => {
  const { sessionId, kind, title, language = navigator.language } = event.data?.json() ?? {};
  const options = {
    body: (MESSAGES[kind] ?? MESSAGES.notify)[language.startsWith("zh") ? 1 : 0],
    icon: "icons/icon-192.png",
    tag: sessionId || kind,
    renotify: Boolean(sessionId),
    data: { link: sessionId ? `#/s/${encodeURIComponent(sessionId)}` : "#/" },
  };
  event.waitUntil(worker.registration.showNotification(title || "webmux", options));
});

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data.link));
});

/** In a window that is already open, if there is one. @param {string} link */
async function show(link) {
  const { scope } = worker.registration;
  const windows = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  const ours = windows.filter(({ url }) => new URL(".", url).href === scope);
  const chosen = ours.find(({ url }) => url.endsWith(link)) ?? ours[0];
  if (!chosen) return worker.clients.openWindow(scope + link);
  chosen.postMessage({ link });
  return chosen.focus();
}
