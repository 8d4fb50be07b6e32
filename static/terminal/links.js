import { html } from "../core/preact.js";
import { confirm } from "../ui/dialog.js";
import { WebLinksAddon } from "../vendor/xterm-web-links.js";
import { t } from "./strings.js";

/** @typedef {import("../vendor/xterm.js").Terminal} Terminal */

const URL_CHARACTERS = /^[\w\-.~:/?#[\]@!$&'()*+,;=%]+/;
const MOST_ROWS = 60;

/** @param {string} url */
const open = (url) => void window.open(url, "_blank", "noopener,noreferrer");

/**
 * Full-screen programs break a long address into rows themselves, so the terminal sees no wrapping.
 * An address that runs to the right edge therefore goes on in the next row.
 * @param {Terminal} term @param {number} y A row of the buffer, from 0.
 * @returns {import("../vendor/xterm.js").ILink | undefined}
 */
function brokenLinkAt(term, y) {
  const row = (/** @type {number} */ at) =>
    term.buffer.active.getLine(at)?.translateToString(true).trimEnd() ?? "";
  const isFull = (/** @type {number} */ at) => row(at).length >= term.cols - 2;
  for (let first = y; first >= Math.max(0, y - MOST_ROWS) && (first === y || isFull(first)); first--) {
    const start = /https?:\/\/\S+$/.exec(row(first));
    if (!start || !isFull(first) || term.buffer.active.getLine(first + 1)?.isWrapped) continue;
    let [text, last, endX] = [start[0], first, row(first).length];
    while (isFull(last) && endX === row(last).length && last < first + MOST_ROWS) {
      const next = row(last + 1);
      const indent = next.length - next.trimStart().length;
      const piece = URL_CHARACTERS.exec(next.trimStart())?.[0];
      if (!piece || indent > start.index || /^https?:/.test(piece)) break;
      [text, last, endX] = [text + piece, last + 1, indent + piece.length];
    }
    if (last === first || last < y) continue;
    const range = { start: { x: start.index + 1, y: first + 1 }, end: { x: endX, y: last + 1 } };
    return { text, range, activate: () => open(text) };
  }
}

/** @param {Terminal} term */
export function enableLinks(term) {
  term.registerLinkProvider({
    provideLinks(y, callback) {
      const link = brokenLinkAt(term, y - 1);
      callback(link && [link]);
    },
  });
  term.loadAddon(new WebLinksAddon((_event, url) => open(url)));
  // A hyperlink's text can say anything, so its real address shows first. xterm.js passes only http and https.
  term.options.linkHandler = {
    async activate(_event, url) {
      const text = html`<p class="terminal-url mono">${url}</p>`;
      if (await confirm({ title: t("openLink"), text, action: t("open") })) open(url);
    },
  };
}
