// The keys that a phone's keyboard lacks.

import { classes, html, useEffect, useRef } from "../core/preact.js";
import { useStore } from "../core/store.js";
import { QuickMenuButton } from "../session/quick-menu.js";
import { Icon } from "../ui/controls.js";
import { keepFocus } from "./screen.js";
import { t } from "./strings.js";

const HOLD_MS = 500;
const REPEAT_MS = 70;

/**
 * A key acts when the finger lifts, so that scrolling the bar presses nothing.
 * @param {{label: string, icon?: string, text?: string, onPress: () => void, onHold?: () => void, repeats?: boolean,
 *   class?: string}} props Others go to the button.
 */
function Key({ label, icon, text, onPress, onHold, repeats, class: extra, ...attributes }) {
  const hold = useRef({ timer: 0, hasActed: false }).current;
  const release = () => clearTimeout(hold.timer);
  useEffect(() => release, []);
  const held = () => {
    hold.hasActed = true;
    (onHold ?? onPress)();
    if (repeats) hold.timer = setTimeout(held, REPEAT_MS);
  };
  const down = () => {
    release();
    hold.hasActed = false;
    if (onHold || repeats) hold.timer = setTimeout(held, HOLD_MS);
  };
  const click = () => {
    if (!hold.hasActed) onPress();
    hold.hasActed = false;
  };
  return html`<button type="button" class=${classes("terminal-key", extra)} aria-label=${label} ...${attributes}
    onPointerDown=${down} onPointerUp=${release} onPointerCancel=${release} onPointerLeave=${release}
    onContextMenu=${keepFocus} onClick=${click}>${icon ? html`<${Icon} name=${icon} size=${18} />` : (text ?? label)}</button>`;
}

/** @param {{sessionId: string, view: import("./view.js").TerminalView, hasQuickMenu: boolean, onPaste: () => void, onText: (text: string) => void}} props */
export function KeyBar({ sessionId, view, hasQuickMenu, onPaste, onText }) {
  const { modifiers, keyboard } = view;
  const held = useStore(modifiers.held);
  const isRaised = useStore(keyboard.isRaised);
  const navigate = (/** @type {string} */ name) => () =>
    view.press(modifiers.navigate(name, view.term.modes.applicationCursorKeysMode));
  const modifier = (/** @type {"Ctrl" | "Alt" | "Shift"} */ name) => ({
    label: name,
    "aria-pressed": held[name],
    onPress: () => modifiers.toggle(name),
  });
  return html`<div class="terminal-keys" role="group" aria-label=${t("keys")} onMouseDown=${keepFocus}>
    <div class="terminal-key-row">
      <${Key} label=${t("keyboard")} icon="keyboard" aria-pressed=${isRaised} onPress=${() => keyboard.toggle()} />
      <${Key} label=${t("paste")} icon="clipboard-paste" onPress=${onPaste} />
      ${[..."/@#!"].map((sign) => html`<${Key} label=${sign} onPress=${() => onText(sign)} />`)}
      <${Key} label="Esc" onPress=${() => view.press("\x1b")} />
      <${Key} label="Tab" onPress=${() => view.press("\t")} />
      <${Key} ...${modifier("Ctrl")} />
      <${Key} ...${modifier("Alt")} />
      <${Key} ...${modifier("Shift")} class=${held.isShiftLocked && "locked"} onHold=${() => modifiers.lockShift()} />
      ${
        /** @type {const} */ (["left", "up", "down", "right"]).map(
          (name) => html`<${Key} label=${t(name)} icon="arrow-${name}" repeats onPress=${navigate(name)} />`,
        )
      }
      ${["Home", "End", "PgUp", "PgDn"].map((name) => html`<${Key} label=${name} onPress=${navigate(name)} />`)}
      ${[..."CDZLR"].map(
        (letter) => html`<${Key} label="Ctrl+${letter}" text="^${letter}"
          onPress=${() => view.press(String.fromCharCode(letter.charCodeAt(0) & 31))} />`,
      )}
    </div>
    ${hasQuickMenu && html`<${QuickMenuButton} sessionId=${sessionId} />`}
  </div>`;
}
