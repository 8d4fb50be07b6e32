// Shows pushes, and keeps the scripts and styles of the server's build, so that opening the app need not
// ask about each of them. The page itself and the API never pass through here.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

/** @type {Record<string, [english: string, chinese: string]>} */
const MESSAGES = {
  permission: ["Needs approval", "等待授权"],
  question: ["Needs an answer", "需要回答"],
  error: ["Turn failed", "出错停止"],
  done: ["Done", "本轮完成"],
  notify: ["Notification", "有通知"],
  bell: ["Bell", "响铃"],
  test: ["Notifications work on this device", "此设备可以收到通知"],
};

const CACHE_PREFIX = `webmux ${worker.registration.scope} `;
const KEPT = ["script", "style", "worker"];

/** @type {Promise<string | null> | null} */
let buildQuestion = null;
/** The cache of the build that the server had when a page last loaded. @type {Promise<string | null> | undefined} */
let cacheName;

/** Null for a server that runs from a checkout: it has no build.txt, as its files may change at any time. */
function askForBuild() {
  buildQuestion ??= fetch("build.txt", { cache: "no-cache" })
    .then((response) => response.text())
    .then((text) => (/^\w+\s*$/.test(text) ? CACHE_PREFIX + text.trim() : null))
    .catch(() => null)
    .finally(() => {
      buildQuestion = null;
    });
  return buildQuestion;
}

/** @param {FetchEvent} event */
async function fromCache(event) {
  cacheName ??= askForBuild();
  const name = await cacheName;
  if (!name) return fetch(event.request);
  const kept = await caches.match(event.request, { cacheName: name, ignoreVary: true }).catch(() => null);
  if (kept) return kept;
  const response = await fetch(event.request);
  // Not the page that a proxy or a missing file answers with.
  if (response.ok && /javascript|css/.test(response.headers.get("content-type") ?? "")) {
    event.waitUntil(keep(name, event.request, response.clone()));
  }
  return response;
}

/** @param {string} name @param {Request} request @param {Response} response */
async function keep(name, request, response) {
  if ((await askForBuild()) !== name) return; // The server was updated under an open page.
  await (await caches.open(name)).put(request, response);
  for (const other of await caches.keys()) {
    if (other.startsWith(CACHE_PREFIX) && other !== name) await caches.delete(other);
  }
}

worker.addEventListener("install", () => worker.skipWaiting());

worker.addEventListener("fetch", (event) => {
  if (event.request.mode === "navigate") cacheName = askForBuild();
  else if (KEPT.includes(event.request.destination)) event.respondWith(fromCache(event));
});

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
