import { titleOf } from "../app/status.js";
import { html, useEffect, useState } from "../core/preact.js";
import { useCall } from "../core/server.js";
import { projections, rows } from "../core/sessions.js";
import { useStore } from "../core/store.js";
import { Empty, ErrorNotice, Notice } from "../ui/controls.js";
import { Card } from "./card.js";
import { t } from "./strings.js";

const TYPING_PAUSE_MS = 200;
const LEAD_CHARACTERS = 50;

/** Starts near the match, since a card has room for three lines. @param {string} snippet @param {string} query */
function marked(snippet, query) {
  const start = snippet.toLowerCase().indexOf(query.toLowerCase());
  if (start < 0) return snippet;
  const end = start + query.length;
  const before = [...snippet.slice(0, start).replace(/\s+/g, " ")];
  const lead = before.length > LEAD_CHARACTERS ? ["…", ...before.slice(-LEAD_CHARACTERS)] : before;
  return html`${lead.join("")}<mark>${snippet.slice(start, end)}</mark>${snippet.slice(end)}`;
}

/** Titles, directories and launch configs match at once; the server searches the messages. @param {{query: string}} props */
export function Results({ query }) {
  const [asked, setAsked] = useState(query);
  useEffect(() => {
    const timer = setTimeout(setAsked, TYPING_PAUSE_MS, query);
    return () => clearTimeout(timer);
  }, [query]);
  const { value, error, loading, reload } = useCall("session/search", { query: asked });
  const sessions = Object.values(useStore(rows) ?? {});
  const isSettled = !loading && asked === query;

  /** @type {Map<string, unknown>} */
  const snippets = new Map();
  for (const { sessionId, cwd } of sessions) {
    const facts = [titleOf(sessionId), cwd, projections.value[sessionId].launch?.name].join("\n");
    if (facts.toLowerCase().includes(query.toLowerCase())) snippets.set(sessionId, undefined);
  }
  for (const { sessionId, snippet } of value?.items ?? []) snippets.set(sessionId, marked(snippet, asked));

  return html`<section class="group stack" aria-label=${t("results")} aria-busy=${!isSettled}>
    <${ErrorNotice} error=${error} onRetry=${reload} />
    <ul class="cards plain-list">
      ${[...snippets].map(([id, snippet]) => html`<${Card} key=${id} sessionId=${id} snippet=${snippet} showPath />`)}
    </ul>
    ${isSettled && !snippets.size && html`<${Empty} icon="search" title=${t("noResults", { query })} />`}
    ${value?.hasMore && html`<${Notice}>${t("moreResults")}<//>`}
    ${value?.unsyncedSessionIds && html`<${Notice}>${t("unsynced")}<//>`}
  </section>`;
}
