import { sessionLink } from "../app/router.js";
import { isRecoverable, needsAnswer, Status, sideIcon, titleOf } from "../app/status.js";
import { formatAgo } from "../core/i18n.js";
import { classes, html, useState } from "../core/preact.js";
import { projections, shortPath, useSession } from "../core/sessions.js";
import { useStore } from "../core/store.js";
import { preloadPaneOf } from "../session/panes.js";
import { Button, Icon, IconButton } from "../ui/controls.js";
import { showMenu } from "../ui/menu.js";
import { attempt } from "../ui/toast.js";
import { resume, sessionMenu } from "./actions.js";
import { t } from "./strings.js";

/** @param {{sessionId: string}} props */
export function ResumeButtons({ sessionId }) {
  const [busySide, setBusySide] = useState("");
  const button = (
    /** @type {"tui" | "acp"} */ side,
    /** @type {string} */ icon,
    /** @type {string} */ label,
  ) => {
    const pressed = async () => {
      setBusySide(side);
      await attempt(() => resume(sessionId, side));
      setBusySide("");
    };
    return html`<${Button} small icon=${icon} busy=${busySide === side} disabled=${busySide !== ""}
      onClick=${pressed}>${label}<//>`;
  };
  const hasTerminal = projections.value[sessionId].launch?.mode !== "chat";
  return html`<div class="resume-buttons">
    ${button("acp", "message-square", t("resumeChat"))}
    ${hasTerminal && button("tui", "terminal", t("resumeTerminal"))}
  </div>`;
}

/** Enough for three lines on a card, without loading a parser. @param {string} text */
const withoutMarkdown = (text) =>
  text.replace(/\[([^[\]]*)\]\([^()]*\)/g, "$1").replace(/^(#+|>) |\*\*|`/gm, "");

/** What the agent is asking, else what it said last. @param {Record<string, any>} values */
const latestOf = ({ requests, preview }) =>
  requests?.[0]?.tool?.title || requests?.[0]?.message || withoutMarkdown(preview ?? "");

/** @param {{sessionId: string, screen?: string, snippet?: unknown, showPath?: boolean}} props */
export function Card({ sessionId, screen, snippet, showPath }) {
  const row = useSession(sessionId);
  const values = useStore(projections, (all) => all[sessionId]);
  if (!row) return null;
  const title = titleOf(sessionId);
  const menuLabel = t("actionsFor", { name: title });
  const openMenu = (/** @type {any} */ event) =>
    showMenu(event.currentTarget, { label: title, items: sessionMenu(sessionId) });
  const showsScreen = !snippet && values.mainTerminal && !isRecoverable(values);
  const origin = [values.launch?.name, showPath && shortPath(row.cwd)].filter(Boolean).join(" · ");
  return html`<li class=${classes("card", needsAnswer(values) && "urgent")}>
    <div class="row">
      <${Icon} name=${sideIcon(values)} class="muted" />
      <a class="card-title truncate grow" href=${sessionLink(sessionId)}
        onPointerEnter=${() => preloadPaneOf(sessionId)}>${title}</a>
      <${IconButton} small icon="ellipsis" label=${menuLabel} aria-haspopup="menu" onClick=${openMenu} />
    </div>
    <p class=${classes("card-preview", showsScreen && "screen")}>${snippet ?? (showsScreen ? screen : latestOf(values))}</p>
    <div class="card-facts">
      <${Status} values=${values} />
      <span class="truncate grow">${origin}</span>
      <time datetime=${new Date(row.updatedAt).toISOString()}>${formatAgo(row.updatedAt)}</time>
    </div>
    ${isRecoverable(values) && html`<${ResumeButtons} sessionId=${sessionId} />`}
  </li>`;
}
