// The progress of a switch, shown over the pane until the new side is worth looking at.

import { classes, html, useEffect, useLayoutEffect, useState } from "../core/preact.js";
import { call } from "../core/server.js";
import { Button, Icon } from "../ui/controls.js";
import { attempt } from "../ui/toast.js";
import { t } from "./strings.js";

const SHORTEST_MS = 400;
const FIRST_SCREEN_MS = 10_000;

/** @type {Record<string, number>} */
const STEP_OF_PHASE = {
  interrupting: 0,
  awaiting_choice: 0,
  cancelling: 0,
  stopping: 1,
  starting: 2,
  loading: 3,
};
const LAST_STEP = 3;

/**
 * @typedef {{from: "tui" | "acp" | null, to: "tui" | "acp"}} Course
 * @param {Record<string, any> | undefined} hybrid
 * @returns {{course: Course | null, onFirstScreen: () => void}} `course` is set while the progress is to show.
 */
export function useSwitchProgress(hybrid) {
  const [course, setCourse] = useState(/** @type {Course | null} */ (null));
  const [isTooEarly, setTooEarly] = useState(false);
  const [isBlank, setBlank] = useState(false);
  const isSwitching = hybrid?.side === "switching";
  useLayoutEffect(() => {
    if (!isSwitching) return;
    setCourse({ from: hybrid.from, to: hybrid.to });
    setTooEarly(true);
    setBlank(hybrid.to === "tui");
  }, [isSwitching]);
  useLayoutEffect(() => {
    if (!course) return;
    const timer = setTimeout(setTooEarly, SHORTEST_MS, false);
    return () => clearTimeout(timer);
  }, [course]);
  const awaitsScreen = isBlank && hybrid?.side === "tui" && hybrid.state === "active";
  useEffect(() => {
    if (!awaitsScreen) return;
    const timer = setTimeout(setBlank, FIRST_SCREEN_MS, false);
    return () => clearTimeout(timer);
  }, [awaitsScreen]);
  const lingering = isTooEarly || awaitsScreen ? course : null;
  return {
    course: isSwitching ? { from: hybrid.from, to: hybrid.to } : lingering,
    onFirstScreen: () => setBlank(false),
  };
}

/** @param {{sessionId: string}} props */
function Choice({ sessionId }) {
  const choose = (/** @type {string} */ choice) => () =>
    attempt(() => call("hybrid/choose", { sessionId, choice }));
  return html`<div class="switch-choice" role="alert">
    <p>${t("stillBusy")}</p>
    <${Button} kind="primary" onClick=${choose("wait")}>${t("wait")}<//>
    <${Button} onClick=${choose("force")}>${t("force")}<//>
    <${Button} kind="quiet" onClick=${choose("cancel")}>${t("cancel")}<//>
  </div>`;
}

/** @param {{sessionId: string, course: Course, phase: string | null}} props */
export function SwitchProgress({ sessionId, course: { from, to }, phase }) {
  const current = STEP_OF_PHASE[phase ?? ""] ?? LAST_STEP;
  const steps = [t("interrupt"), t("exit"), t("start"), t(to === "acp" ? "loadHistory" : "connect")];
  const step = (/** @type {string} */ label, /** @type {number} */ index) =>
    html`<li class=${classes(index < current && "finished")} aria-current=${index === current ? "step" : undefined}>
      ${index === current ? html`<span class="spinner" />` : html`<${Icon} name=${index < current ? "check" : "circle"} size=${14} />`}
      ${label}
    </li>`;
  const isRollingBack = phase === "rolling_back";
  return html`<div class=${classes("switch-cover", from && current === 0 && "see-through")}>
    <div class="switch-card">
      <h2 role="status">${isRollingBack ? t("rollingBack") : t(`${from ? "switchingTo" : "starting"}_${to}`)}</h2>
      ${!isRollingBack && html`<ol class="plain-list">${steps.map(step).slice(from ? 0 : 2)}</ol>`}
      ${phase === "awaiting_choice" && html`<${Choice} sessionId=${sessionId} />`}
    </div>
  </div>`;
}
