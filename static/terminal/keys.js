// The soft key bar's modifiers, and the bytes that its keys send.

import { Store } from "../core/store.js";

/** @type {Record<string, string>} */
const CURSOR_KEYS = { up: "A", down: "B", right: "C", left: "D", Home: "H", End: "F" };
/** @type {Record<string, number>} */
const PAGE_KEYS = { PgUp: 5, PgDn: 6 };
/** @type {Record<string, string>} */
const CONTROL_CODES = { " ": "\0", "/": "\x1f", "-": "\x1f", "?": "\x7f", "\x7f": "\b" };

export class Modifiers {
  /** Each applies to the next key, and a locked Shift to all. */
  held = new Store({ Ctrl: false, Alt: false, Shift: false, isShiftLocked: false });

  get areHeld() {
    return this.held.value.Ctrl || this.held.value.Alt;
  }

  /** @param {"Ctrl" | "Alt" | "Shift"} name */
  toggle(name) {
    this.held.update((held) => ({
      ...held,
      [name]: !held[name],
      isShiftLocked: held.isShiftLocked && name !== "Shift",
    }));
  }

  lockShift() {
    this.held.update((held) => ({ ...held, Shift: true, isShiftLocked: true }));
  }

  /** @param {string} text What any keyboard has sent. */
  apply(text) {
    const { Ctrl, Alt, Shift } = this.#use();
    if (text.length !== 1) return text;
    let key = text;
    if (Shift) key = { "\t": "\x1b[Z", "\r": "\x1b\r" }[key] ?? key.toUpperCase();
    if (Ctrl && /^[@-_a-z]$/.test(key)) key = String.fromCharCode(key.charCodeAt(0) & 31);
    else if (Ctrl) key = CONTROL_CODES[key] ?? key;
    return Alt ? `\x1b${key}` : key;
  }

  /** @param {string} name An arrow, Home, End, PgUp or PgDn. @param {boolean} applicationMode */
  navigate(name, applicationMode) {
    const { Ctrl, Alt, Shift } = this.#use();
    const code = 1 + Number(Shift) + 2 * Number(Alt) + 4 * Number(Ctrl);
    if (name in PAGE_KEYS) return `\x1b[${PAGE_KEYS[name]}${code > 1 ? `;${code}` : ""}~`;
    if (code > 1) return `\x1b[1;${code}${CURSOR_KEYS[name]}`;
    return `\x1b${applicationMode ? "O" : "["}${CURSOR_KEYS[name]}`;
  }

  #use() {
    const held = this.held.value;
    if (held.Ctrl || held.Alt || held.Shift !== held.isShiftLocked) {
      this.held.set({ ...held, Ctrl: false, Alt: false, Shift: held.isShiftLocked });
    }
    return held;
  }
}
