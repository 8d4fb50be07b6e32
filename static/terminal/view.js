// One terminal on the page: xterm.js, joined to its attachment and to this device.

import { isTouch, keyboardHeight } from "../core/device.js";
import { Store, storedOnDevice } from "../core/store.js";
import { attempt, toast } from "../ui/toast.js";
import { Terminal } from "../vendor/xterm.js";
import { FitAddon } from "../vendor/xterm-fit.js";
import { Unicode11Addon } from "../vendor/xterm-unicode11.js";
import { Attachment } from "./attachment.js";
import { asPasted, letProgramsCopy } from "./clipboard.js";
import { guard } from "./guards.js";
import { takeOverTextInput } from "./ime.js";
import { Modifiers } from "./keys.js";
import { enableLinks } from "./links.js";
import { enableShortcuts } from "./shortcuts.js";
import { SoftKeyboard } from "./soft-keyboard.js";
import { t } from "./strings.js";
import { THEME } from "./theme.js";
import { enableTouch } from "./touch.js";
import { preferWebgl } from "./webgl.js";

/**
 * @typedef {import("./attachment.js").Size} Size
 * @typedef {object} Page What a view needs of its pane.
 * @property {() => void} find
 * @property {() => void} leave
 * @property {(files: FileList) => void} upload
 * @property {(size: Size) => void} fitted
 * @property {() => void} drewText Called once.
 * @property {() => boolean} isBystander Another device has just started this terminal.
 */

export const fontSize = storedOnDevice("terminal-font-size", isTouch.value ? 12 : 14);
export const screenReaderMode = storedOnDevice("terminal-screen-reader", false);

// xterm.js keeps the cursor hidden across a reset.
const RESET = "\x1bc\x1b[?25h";
const POINTER_OR_FOCUS = /^\x1b\[[<MIO]/;
const LONGEST_TYPED_PASTE = 2048;
// Agents take an Enter that comes in the same read as text for a part of that text.
const ENTER_DELAY_MS = 60;
const RESIZE_DELAY_MS = 60;

export class TerminalView {
  modifiers = new Modifiers();
  /** What this device has room for. */
  size = new Store(/** @type {Size | undefined} */ (undefined));
  hasSelection = new Store(false);
  isScrolledBack = new Store(false);
  #fitAddon = new FitAddon();
  #disposed = new AbortController();
  #hasDrawnText = false;
  #followsCursor = true;
  #resizeTimer = 0;

  /** @param {HTMLElement} viewport @param {string} sessionId @param {string} terminalId @param {Page} page */
  constructor(viewport, sessionId, terminalId, page) {
    this.viewport = viewport;
    this.page = page;
    this.term = this.#openEmulator();
    this.screen = /** @type {HTMLElement} */ (viewport.querySelector(".xterm-screen"));
    this.keyboard = new SoftKeyboard(/** @type {HTMLTextAreaElement} */ (this.term.textarea));
    this.settleText = takeOverTextInput(this.term, () => this.modifiers.areHeld);
    this.attachment = new Attachment(sessionId, terminalId, {
      show: (frame, drawn) => this.#show(frame, drawn),
      wantedSize: () => this.size.value,
      wantsControl: () => !page.isBystander(),
      keysLost: () => toast(t("keysLost"), { kind: "error" }),
    });
    this.#listen();
    this.#fit();
    preferWebgl(this.term, this.#disposed.signal, () => this.#fit());
  }

  dispose() {
    this.#disposed.abort();
    clearTimeout(this.#resizeTimer);
    this.attachment.close();
    this.keyboard.dispose();
    this.term.dispose();
  }

  cellSize() {
    return {
      width: this.screen.offsetWidth / this.term.cols,
      height: this.screen.offsetHeight / this.term.rows,
    };
  }

  /** A soft key. @param {string} data */
  press(data) {
    this.settleText();
    this.term.input(data);
  }

  /** @param {string} text */
  paste(text) {
    if (text.length > LONGEST_TYPED_PASTE) return void attempt(() => this.submit(text));
    const [opening, closing] = this.#brackets();
    if (asPasted(text)) this.press(opening + asPasted(text) + closing);
  }

  /** Resolves once the program's terminal has it all, to false after Ctrl-C. @param {string} text */
  async submit(text, { enter = false } = {}) {
    const [opening, closing] = this.#brackets();
    this.settleText();
    this.term.scrollToBottom();
    if (text && !(await this.attachment.submit(opening + asPasted(text), closing))) return false;
    if (!enter) return true;
    await new Promise((resolve) => setTimeout(resolve, ENTER_DELAY_MS));
    return this.attachment.submit("\r");
  }

  #brackets() {
    return this.term.modes.bracketedPasteMode ? ["\x1b[200~", "\x1b[201~"] : ["", ""];
  }

  #openEmulator() {
    const term = new Terminal({
      allowProposedApi: true,
      fontFamily: getComputedStyle(this.viewport).getPropertyValue("--font-mono"),
      fontSize: fontSize.value,
      macOptionClickForcesSelection: true,
      minimumContrastRatio: 4.5,
      overviewRuler: { width: isTouch.value ? 4 : 10 }, // Also the scroll bar's width.
      screenReaderMode: screenReaderMode.value,
      theme: THEME,
    });
    term.loadAddon(new Unicode11Addon()); // The server's screen model has the same character widths.
    term.unicode.activeVersion = "11";
    term.loadAddon(this.#fitAddon);
    term.open(this.viewport);
    term.textarea?.setAttribute("aria-label", t("input"));
    guard(term);
    enableLinks(term);
    enableShortcuts(term, this.page);
    return term;
  }

  #listen() {
    const { term, viewport, attachment } = this;
    letProgramsCopy(term, () => attachment.hasControl);
    term.onData((data) => this.#entered(data));
    // The oldest mouse encoding. Beyond column 95 it is not text, which is all that the wire carries.
    term.onBinary((data) => /^[\0-\x7f]*$/.test(data) && attachment.report(data));
    // In a full-screen program the wheel sends arrow keys, which would take control.
    term.attachCustomWheelEventHandler(() => attachment.hasControl);
    term.onSelectionChange(() => this.hasSelection.set(term.hasSelection()));
    term.onRender(() => this.isScrolledBack.set(term.buffer.active.viewportY < term.buffer.active.baseY));
    term.onCursorMove(() => this.#followsCursor && this.#revealCursor());
    viewport.addEventListener("paste", (event) => this.#pasted(event), true);
    const pointed = () => {
      this.#followsCursor = false;
      if (!attachment.hasControl && attachment.fits) attachment.takeControl();
    };
    for (const type of ["pointerdown", "wheel"]) {
      viewport.addEventListener(type, pointed, { capture: true, passive: true });
    }

    const observer = new ResizeObserver(() => this.#fit());
    observer.observe(viewport, { box: "border-box" });
    const restyle = () => {
      term.options = { fontSize: fontSize.value, screenReaderMode: screenReaderMode.value };
      this.#fit();
    };
    const stops = [fontSize.subscribe(restyle), screenReaderMode.subscribe(restyle), enableTouch(this)];
    for (const stop of [...stops, () => observer.disconnect()])
      this.#disposed.signal.addEventListener("abort", stop);
  }

  /** @param {string} data */
  #entered(data) {
    if (POINTER_OR_FOCUS.test(data)) return this.attachment.report(data);
    this.#followsCursor = true;
    this.attachment.type(this.modifiers.apply(data));
  }

  /** @param {ClipboardEvent} event */
  #pasted(event) {
    event.preventDefault();
    event.stopPropagation();
    const text = event.clipboardData?.getData("text/plain");
    if (text) this.paste(text);
    else if (event.clipboardData?.files.length) this.page.upload(event.clipboardData.files);
  }

  /** @param {any} frame @param {() => void} drawn */
  #show({ info, screen, scrollback, data = "" }, drawn) {
    const { term } = this;
    let linesFromEnd = 0;
    if (info) {
      // In line with the output: what came before was drawn for the old size.
      term.write("", () => {
        if (this.#disposed.signal.aborted) return;
        if (scrollback !== undefined) term.options.scrollback = scrollback;
        if (screen !== undefined) linesFromEnd = term.buffer.active.baseY - term.buffer.active.viewportY;
        term.resize(info.cols, info.rows);
      });
    }
    term.write(screen === undefined ? data : RESET + screen, () => {
      if (this.#disposed.signal.aborted) return;
      if (linesFromEnd) term.scrollLines(-linesFromEnd);
      if (!this.#hasDrawnText) this.#lookForText();
      drawn();
    });
  }

  #lookForText() {
    const buffer = this.term.buffer.active;
    for (let row = buffer.baseY; row < buffer.length && !this.#hasDrawnText; row++) {
      this.#hasDrawnText = Boolean(buffer.getLine(row)?.translateToString().trim());
    }
    // xterm.js paints what it has parsed in the next frame.
    if (this.#hasDrawnText) requestAnimationFrame(() => this.page.drewText());
  }

  #fit() {
    const room = this.viewport.offsetHeight ? this.#fitAddon.proposeDimensions() : undefined;
    if (!room) return;
    const before = this.size.value;
    // The on-screen keyboard only covers rows. A resize would make the program redraw each time.
    const rows = before && keyboardHeight.value ? before.rows : room.rows;
    const size = { cols: Math.min(room.cols, 500), rows: Math.min(rows, 200) };
    this.#followsCursor = true;
    this.#revealCursor();
    if (size.cols === before?.cols && size.rows === before.rows) return;
    this.size.set(size);
    this.page.fitted(size);
    clearTimeout(this.#resizeTimer);
    this.#resizeTimer = setTimeout(() => this.attachment.resized(), RESIZE_DELAY_MS);
  }

  /** Pans to the cursor's row when the grid is taller than the pane. */
  #revealCursor() {
    const { viewport, term } = this;
    if (!keyboardHeight.value && term.rows <= (this.size.value?.rows ?? 0)) return;
    const { height } = this.cellSize();
    const top = term.buffer.active.cursorY * height;
    // Agents keep a status line or two below their input.
    const lowest = top + 5 * height - viewport.clientHeight;
    viewport.scrollTop = Math.min(Math.max(viewport.scrollTop, lowest), top);
  }
}
