// Routes live in the hash, so the page works under any path.

import { Store } from "../core/store.js";
import { closeDialogs } from "../ui/dialog.js";

export const HOME = "#/";
export const SETTINGS = "#/settings";

/** Where leaving the settings leads. */
export let beforeSettings = HOME;

/** @returns {{page: "home" | "session" | "settings", id: string}} */
function parse() {
  const [, first, second = ""] = location.hash.split("/");
  if (first === "settings") return { page: "settings", id: second };
  if (first !== "s" || !second) return { page: "home", id: "" };
  return { page: "session", id: new URLSearchParams(`id=${second}`).get("id") ?? "" };
}

export const route = new Store(parse());

addEventListener("hashchange", ({ oldURL }) => {
  if (route.value.page !== "settings") beforeSettings = new URL(oldURL).hash || HOME;
  closeDialogs();
  route.set(parse());
});

/** @param {string} sessionId */
export const sessionLink = (sessionId) => `#/s/${encodeURIComponent(sessionId)}`;

/** @param {string} link */
export const go = (link) => location.assign(link);
