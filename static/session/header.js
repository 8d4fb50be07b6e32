import { HOME } from "../app/router.js";
import { isRecoverable, Status, stateOf, titleOf } from "../app/status.js";
import { isNarrow, isWide } from "../core/device.js";
import { describeError } from "../core/i18n.js";
import { panelOf, requestSwitch, uncoverPane } from "../core/panes.js";
import { html, useState } from "../core/preact.js";
import { useStream } from "../core/server.js";
import { projections, shortPath } from "../core/sessions.js";
import { useStore } from "../core/store.js";
import { sessionMenu } from "../home/actions.js";
import { sidebarOpen } from "../home/sidebar.js";
import { Icon, IconButton } from "../ui/controls.js";
import { showMenu } from "../ui/menu.js";
import { attempt, toast } from "../ui/toast.js";
import { showInstallHint } from "./connector.js";
import { PANELS } from "./panes.js";
import { QuickMenuButton } from "./quick-menu.js";
import { t } from "./strings.js";

/** Why the other side cannot be chosen, if so. @param {Record<string, any>} hybrid */
const obstacle = ({ canSwitch, reason }) =>
  canSwitch ? "" : describeError({ code: "hybrid/not-eligible", message: reason, details: { reason } });

/** @param {{sessionId: string, hybrid: Record<string, any>}} props */
function SideControl({ sessionId, hybrid: { side, to, canSwitch, reason, connector } }) {
  const [askedFor, setAskedFor] = useState("");
  const shown = side === "switching" ? to : side;
  const why = obstacle({ canSwitch, reason });
  const choose = async (/** @type {"tui" | "acp"} */ target) => {
    if (target === shown || askedFor) return uncoverPane(sessionId);
    if (reason === "connector_missing") return showInstallHint(connector);
    if (!canSwitch) return toast(why); // A finger cannot hover.
    setAskedFor(target);
    await requestSwitch(sessionId, target).finally(() => setAskedFor(""));
  };
  const button = (/** @type {"tui" | "acp"} */ target, /** @type {string} */ icon) => {
    const isBlocked = !canSwitch && target !== shown;
    const isAwaited = askedFor === target && target !== shown;
    return html`<button type="button" aria-pressed=${target === shown} aria-disabled=${isBlocked}
      aria-label=${t(target)} title=${isBlocked ? why : t(target)} onClick=${() => attempt(() => choose(target))}>
      ${isAwaited ? html`<span class="spinner" />` : html`<${Icon} name=${icon} />`}
      <span class="not-narrow">${t(target)}</span>
    </button>`;
  };
  return html`<div class="segmented side-control" role="group" aria-label=${t("view")}>
      ${button("acp", "message-square")}${button("tui", "terminal")}
    </div>`;
}

/** @param {{status: string, progress?: string}} job */
const isRunning = ({ status, progress }) => status === "running" && progress !== "awaiting-approval";

/** @param {string | null} sessionId */
function useRunningJobCount(sessionId) {
  const [count, setCount] = useState(0);
  useStream("job/list", sessionId ? { sessionId } : null, {
    onItem: ({ jobs }) => setCount(jobs.filter(isRunning).length),
  });
  return count;
}

/** @param {{sessionId: string, cwd: string}} props */
export function Header({ sessionId, cwd }) {
  const values = useStore(projections, (all) => all[sessionId]);
  const openPanel = useStore(panelOf(sessionId), (panel) => panel?.name);
  const [narrow, wide, hasSidebar] = [useStore(isNarrow), useStore(isWide), useStore(sidebarOpen)];
  const { hybrid, launch } = values;
  const isActive = !isRecoverable(values);
  const isHybrid = isActive && hybrid && launch?.mode === "hybrid";
  const jobCount = useRunningJobCount(hybrid ? sessionId : null);

  const isChat = isActive && hybrid && (hybrid.side === "switching" ? hybrid.from : hybrid.side) === "acp";
  /** @type {(keyof PANELS)[]} */
  const names = isChat ? ["shells", "jobs", "code"] : jobCount ? ["jobs", "code"] : ["code"];
  const panels = names.map((name) => ({
    name,
    icon: PANELS[name].icon,
    label: t(name),
    hint: name === "jobs" && jobCount ? t("jobsRunning", { count: jobCount }) : undefined,
    onSelect: () => panelOf(sessionId).set(openPanel === name ? null : { name }),
  }));
  const openMenu = (/** @type {any} */ event) => {
    const items = [
      ...(narrow ? [...panels, /** @type {const} */ ("separator")] : []),
      ...sessionMenu(sessionId),
    ];
    showMenu(event.currentTarget, { label: titleOf(sessionId), items });
  };

  return html`<header class="top-bar">
    ${
      wide &&
      html`<${IconButton} icon="panel-left" label=${t("sidebar")} aria-expanded=${hasSidebar}
        onClick=${() => sidebarOpen.set(!hasSidebar)} />`
    }
    ${
      !(wide && hasSidebar) &&
      html`<a class="icon-button" href=${HOME} aria-label=${t("back")} title=${t("back")}>
        <${Icon} name="arrow-left" size=${18} />
      </a>`
    }
    <div class="session-heading">
      <h1 class="truncate">${titleOf(sessionId)}</h1>
      <p key=${stateOf(values)}>
        <${Status} values=${values} />
        <span class="truncate" title=${cwd}>${launch?.name}<span class="not-narrow"> · ${shortPath(cwd)}</span></span>
      </p>
    </div>
    ${isHybrid && hybrid.side !== "switching" && html`<span class="side-reason hint truncate">${obstacle(hybrid)}</span>`}
    ${
      !narrow &&
      panels.map(
        ({ name, icon, label, hint, onSelect }) => html`<${IconButton} key=${name} icon=${icon} label=${label}
          title=${hint ?? label} aria-pressed=${openPanel === name} onClick=${onSelect}>
          ${hint && html`<span class="count" data-count=${jobCount} aria-hidden="true" />`}
        <//>`,
      )
    }
    ${isActive && html`<${QuickMenuButton} sessionId=${sessionId} disabled=${hybrid?.side === "switching"} />`}
    ${isHybrid && html`<${SideControl} sessionId=${sessionId} hybrid=${hybrid} />`}
    <${IconButton} icon="ellipsis" label=${t("menu")} aria-haspopup="menu" onClick=${openMenu} />
  </header>`;
}
