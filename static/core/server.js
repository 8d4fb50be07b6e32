// This page's link to its server.

import { Mux } from "../wire/mux.js";
import { Rpc, WireError } from "../wire/rpc.js";
import { useEffect, useRef, useState } from "./preact.js";
import { Store, storedOnDevice, useStore } from "./store.js";

export { WireError };

export const baseUrl = new URL("..", import.meta.url);
export const token = storedOnDevice("token", "");
export const link = new Store(
  /** @type {"connecting" | "online" | "offline" | "signed-out"} */ ("connecting"),
);
export const serverInfo = new Store({
  version: "",
  home: "",
  cwd: "",
  shell: "",
  problems: /** @type {string[]} */ ([]),
});

export const rpc = new Rpc(baseUrl, () => token.value, signedOut);
const mux = new Mux(muxUrl, linkChanged);
let callsInFlight = new AbortController();

function muxUrl() {
  const url = rpc.url("remote.mux", token.value ? { token: token.value } : {});
  url.protocol = url.protocol.replace("http", "ws");
  return url;
}

function signedOut() {
  mux.stop();
  link.set("signed-out");
}

/** @param {import("../wire/mux.js").LinkEvent} event */
function linkChanged(event) {
  if (event === "silent") {
    callsInFlight.abort();
    callsInFlight = new AbortController();
  }
  if (event === "opened") link.set("online");
  else if (event !== "refused") link.set("offline");
  // A refused WebSocket does not say why, so a call finds out whether the token is to blame.
  if (event === "opened" || event === "refused") refreshServerInfo();
}

async function refreshServerInfo() {
  try {
    serverInfo.set(await call("server/info"));
  } catch {
    // The link's state, set below, is what the page shows.
  }
  if (!mux.isOpen && link.value !== "signed-out") link.set("offline");
}

/** Connects at once, or tests the link. */
export function checkLink() {
  if (link.value !== "signed-out") mux.check();
}

/** From `?token=`, or from `#token=`, which no proxy gets to log. @param {string} address */
export function tokenIn(address) {
  const found = /[?&#]token=([^&#]+)/.exec(address);
  return found && new URLSearchParams(`token=${found[1]}`).get("token");
}

/** Keeps it out of the history, of bookmarks and of shared screens. */
export function takeTokenFromAddress() {
  const given = tokenIn(location.href);
  if (!given) return;
  token.set(given);
  history.replaceState(null, "", location.pathname + (tokenIn(location.hash) ? "" : location.hash));
}

export function startLink() {
  addEventListener("hashchange", takeTokenFromAddress);
  token.subscribe((value) => {
    if (!value) return location.reload(); // Signed out, here or in another tab: nothing may stay on show.
    if (link.value === "signed-out") link.set("connecting");
  });
  link.subscribe((state) => state === "connecting" && checkLink());
  for (const waking of ["online", "offline", "pageshow", "focus"]) addEventListener(waking, checkLink);
  document.addEventListener("visibilitychange", () => document.hidden || checkLink());
  checkLink();
}

/** @returns {Promise<void>} */
export function whenOnline() {
  return new Promise((resolve) => {
    if (link.value === "online") return resolve();
    const stop = link.subscribe((state) => state === "online" && resolve(stop()));
  });
}

/**
 * Throws a WireError. `retry` repeats the call until it is answered, so it is only for calls that are safe
 * to repeat. A `patient` call keeps waiting when the link falls silent.
 * @param {string} endpoint @param {object} [args] @param {{retry?: boolean, patient?: boolean}} [options]
 * @returns {Promise<any>}
 */
export async function call(endpoint, args = {}, { retry = false, patient = false } = {}) {
  for (;;) {
    try {
      return await rpc.call(endpoint, args, patient ? undefined : callsInFlight.signal);
    } catch (error) {
      if (!retry || !(error instanceof WireError) || error.code !== "client/offline") throw error;
      await new Promise((resolve) => setTimeout(resolve, 1000));
      await whenOnline();
    }
  }
}

export const follow = mux.follow.bind(mux);

/** `crypto.randomUUID` is missing on pages served over plain HTTP. */
export const randomId = () =>
  Array.from(crypto.getRandomValues(new Uint32Array(4)), (word) => word.toString(36)).join("");

/**
 * Follows a stream while the component is mounted. Null `args` follow nothing.
 * @param {string} endpoint @param {object | null} args @param {import("../wire/mux.js").Handlers} handlers
 */
export function useStream(endpoint, args, handlers) {
  const latest = useRef(handlers);
  latest.current = handlers;
  useEffect(() => {
    if (!args) return;
    return follow(endpoint, args, {
      onItem: (value) => latest.current.onItem(value),
      onEnd: () => latest.current.onEnd?.(),
      onError: (error) => latest.current.onError?.(error),
      onDisconnect: () => latest.current.onDisconnect?.(),
    }).cancel;
  }, [endpoint, JSON.stringify(args)]);
}

/**
 * Calls when the arguments change, after a reconnect and on `reload`. Null `args` call nothing.
 * `value` stays while the next one loads.
 * @param {string} endpoint @param {object | null} args
 * @returns {{value: any, error: WireError | null, loading: boolean, reload: () => void}}
 */
export function useCall(endpoint, args) {
  const [round, setRound] = useState(0);
  const [answer, setAnswer] = useState({ question: "", value: /** @type {any} */ (undefined), error: null });
  const isOnline = useStore(link, (state) => state === "online");
  const question = JSON.stringify([endpoint, args, round]);
  useEffect(() => {
    if (!args || !isOnline) return;
    let isWanted = true;
    call(endpoint, args).then(
      (value) => isWanted && setAnswer({ question, value, error: null }),
      (error) => isWanted && setAnswer({ question, value: undefined, error }),
    );
    return () => {
      isWanted = false;
    };
  }, [question, isOnline]);
  const loading = Boolean(args) && answer.question !== question;
  return {
    value: args ? answer.value : undefined,
    error: loading || !args ? null : answer.error,
    loading,
    reload: () => setRound((count) => count + 1),
  };
}
