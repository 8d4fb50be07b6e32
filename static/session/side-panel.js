// The frame of the code, jobs and shell panels.

import { panelOf } from "../core/panes.js";
import { html, useLayoutEffect, useRef } from "../core/preact.js";
import { storedOnDevice, useStore } from "../core/store.js";
import { IconButton } from "../ui/controls.js";
import { PANELS } from "./panes.js";
import { t } from "./strings.js";

const [NARROWEST, WIDEST, KEY_STEP] = [25, 70, 5];
const percent = storedOnDevice("panel-width", 45);

/** @param {number} wanted */
const resize = (wanted) => percent.set(Math.round(Math.max(NARROWEST, Math.min(WIDEST, wanted)) * 10) / 10);

function Divider() {
  const dragged = (/** @type {any} */ { currentTarget, pointerId, clientX }) => {
    if (!currentTarget.hasPointerCapture(pointerId)) return;
    const { right, width } = currentTarget.closest(".session-body").getBoundingClientRect();
    resize((100 * (right - clientX)) / width);
  };
  const grabbed = (/** @type {any} */ event) => {
    event.preventDefault();
    event.currentTarget.setPointerCapture(event.pointerId);
  };
  const keyPressed = (/** @type {KeyboardEvent} */ { key }) =>
    resize(percent.value + ({ ArrowLeft: KEY_STEP, ArrowRight: -KEY_STEP }[key] ?? 0));
  return html`<div class="panel-divider" role="separator" tabindex="0" aria-orientation="vertical"
    aria-label=${t("panelWidth")} aria-valuemin=${NARROWEST} aria-valuemax=${WIDEST} aria-valuenow=${useStore(percent)}
    onPointerDown=${grabbed} onPointerMove=${dragged} onKeyDown=${keyPressed} />`;
}

/** A panel that closes with the focus in it gives that back to what opened it. */
function useFocusReturn() {
  const panel = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    const [element, opener] = [panel.current, /** @type {HTMLElement | null} */ (document.activeElement)];
    return () => {
      if (!element?.contains(document.activeElement)) return;
      // Until the render is over, the opener may be in a pane that is inert.
      queueMicrotask(
        () => document.activeElement === document.body && opener?.focus({ preventScroll: true }),
      );
    };
  }, []);
  return panel;
}

/** @param {{sessionId: string, panel: import("../core/panes.js").Panel}} props */
export function SidePanel({ sessionId, panel: { name, target } }) {
  return html`<aside class="side-panel" ref=${useFocusReturn()} aria-label=${t(name)}
    style=${{ "--width": `${useStore(percent)}%` }}>
    <${Divider} />
    <div class="side-panel-header">
      <h2>${t(name)}</h2>
      <${IconButton} small icon="x" label=${t("closePanel")} onClick=${() => panelOf(sessionId).set(null)} />
    </div>
    <div class="pane"><${PANELS[name].Content} key=${name} sessionId=${sessionId} target=${target} /></div>
  </aside>`;
}
