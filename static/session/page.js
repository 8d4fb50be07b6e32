import { HOME } from "../app/router.js";
import { isRecoverable } from "../app/status.js";
import { isTouch, isWide } from "../core/device.js";
import { askedHere, panelOf } from "../core/panes.js";
import { classes, html, useEffect, useRef } from "../core/preact.js";
import { link, useCall } from "../core/server.js";
import { mergeProjections, useProjection, useSession } from "../core/sessions.js";
import { useStore } from "../core/store.js";
import { Empty } from "../ui/controls.js";
import { Header } from "./header.js";
import { Notices, ResumeBar } from "./notices.js";
import { ChatPane, PRELOAD_AFTER_MS, sideShown, TerminalPane } from "./panes.js";
import { SwitchProgress, useSwitchProgress } from "./progress.js";
import { SidePanel } from "./side-panel.js";
import { t } from "./strings.js";

/** The list and the baseline leave out some projections of a session that is new or not running. @param {string} sessionId */
function useAllProjections(sessionId) {
  const { value } = useCall("session/projections", { sessionId });
  useEffect(() => {
    if (value) mergeProjections({ [sessionId]: value });
  }, [value]);
}

/** Once this side has had time to load, the other one follows, so that a switch waits for no download. @param {boolean} isWanted */
function useBothPanesLoaded(isWanted) {
  useEffect(() => {
    if (!isWanted) return;
    const load = () =>
      Promise.allSettled([ChatPane.preload(), TerminalPane.preload(), import("./switching.js")]);
    const timer = setTimeout(load, PRELOAD_AFTER_MS);
    return () => clearTimeout(timer);
  }, [isWanted]);
}

/**
 * Whether the terminal appears because another device asked for it, and so should keep that device's size.
 * @param {string} sessionId @param {Record<string, any> | undefined} hybrid
 */
function useIsBystander(sessionId, hybrid) {
  const isBystander = useRef(false);
  if (hybrid?.side === "switching") isBystander.current &&= !askedHere.has(sessionId);
  else if (sideShown(hybrid) === "acp") isBystander.current = true;
  return isBystander.current;
}

/** @param {{sessionId: string, isHidden: boolean}} props */
function MainPane({ sessionId, isHidden }) {
  const hybrid = useProjection(sessionId, "hybrid");
  const { course, onFirstScreen } = useSwitchProgress(hybrid);
  const pane = useRef(/** @type {HTMLElement | null} */ (null));
  const hasSwitched = useRef(false);
  hasSwitched.current ||= course !== null;
  useEffect(() => {
    // While it was covered the pane could not take the focus. On touch, that would raise the keyboard.
    if (!course && hasSwitched.current && !isTouch.value) pane.current?.querySelector("textarea")?.focus();
  }, [!course]);
  const side = sideShown(hybrid);
  const isBystander = useIsBystander(sessionId, hybrid);
  return html`<div class="main-pane" inert=${isHidden}>
    ${hybrid && html`<${Notices} sessionId=${sessionId} hybrid=${hybrid} />`}
    <div ref=${pane} class=${classes("pane", !course && hasSwitched.current && "arrived")} inert=${course !== null}>
      ${side === "acp" && html`<${ChatPane} sessionId=${sessionId} />`}
      ${
        side === "tui" &&
        html`<${TerminalPane} sessionId=${sessionId} onFirstScreen=${onFirstScreen}
        isBystander=${isBystander} />`
      }
    </div>
    ${isRecoverable({ hybrid }) && html`<${ResumeBar} sessionId=${sessionId} hybrid=${hybrid} />`}
    ${course && html`<${SwitchProgress} sessionId=${sessionId} course=${course} phase=${hybrid.phase} />`}
  </div>`;
}

/** @param {{sessionId: string}} props */
export function SessionPage({ sessionId }) {
  const session = useSession(sessionId);
  const panel = useStore(panelOf(sessionId));
  const wide = useStore(isWide);
  const isOnline = useStore(link) === "online";
  const mode = useProjection(sessionId, "launch")?.mode;
  const isOnTerminalSide = useProjection(sessionId, "hybrid")?.side === "tui";
  useAllProjections(sessionId);
  useBothPanesLoaded(isOnline && mode === "hybrid");
  useEffect(() => {
    // The terminal side has the shells as its own tabs.
    if (isOnTerminalSide && panel?.name === "shells") panelOf(sessionId).set(null);
  }, [isOnTerminalSide]);
  if (!session) {
    return html`<${Empty} icon="circle-question-mark" title=${t("goneTitle")} text=${t("goneText")}>
      <a class="button" href=${HOME}>${t("back")}</a>
    <//>`;
  }
  return html`
    <${Header} sessionId=${sessionId} cwd=${session.cwd} />
    <div class="session-body">
      <${MainPane} sessionId=${sessionId} isHidden=${panel !== null && !wide} />
      ${panel && html`<${SidePanel} sessionId=${sessionId} panel=${panel} />`}
    </div>`;
}
