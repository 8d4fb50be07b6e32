// Text input. xterm.js reads an input method's text on timers, and loses or doubles it when keys come fast.
// Here all text reaches its textarea first, and what has changed there is sent, at once.

import { isComposing } from "../core/device.js";

const DELETE = "\x7f";

/** The keys that turn `before` into `after`. @param {string} before @param {string} after */
function keysBetween(before, after) {
  const [old, now] = [[...before], [...after]];
  let same = 0;
  while (same < old.length && old[same] === now[same]) same++;
  return DELETE.repeat(old.length - same) + now.slice(same).join("").replaceAll("\n", "\r");
}

/**
 * Returns the function that sends unfinished text and forgets it, for when another key comes between.
 * @param {import("../vendor/xterm.js").Terminal} term
 * @param {() => boolean} isUrgent Android composes even Latin words, and the letter after Ctrl cannot wait.
 */
export function takeOverTextInput(term, isUrgent) {
  const root = /** @type {HTMLElement} */ (term.element);
  const textarea = /** @type {HTMLTextAreaElement} */ (term.textarea);
  const preview = /** @type {HTMLElement} */ (root.querySelector(".composition-view"));
  let sent = "";
  let composing = false;
  // For the context menu, xterm.js puts the selection into the textarea.
  let holdsSelection = false;

  function flush() {
    const keys = keysBetween(sent, textarea.value);
    sent = textarea.value;
    preview.classList.remove("active");
    if (keys) term.input(keys);
  }

  function settle() {
    if (composing) flush();
    composing = holdsSelection = false;
    sent = textarea.value = "";
  }

  function begin() {
    if (holdsSelection) settle();
    if (!composing) sent = textarea.value;
  }

  /** @param {string} text */
  function showUnfinished(text) {
    const { left, top, height } = textarea.style;
    const font = `${term.options.fontSize}px/${height || "normal"} ${term.options.fontFamily}`;
    Object.assign(preview.style, { left, top, font });
    preview.textContent = text;
    preview.classList.add("active");
  }

  /** Runs in place of xterm.js's own listener. @param {string} type @param {(event: any) => void} listener */
  function intercept(type, listener) {
    const instead = (/** @type {Event} */ event) => {
      event.stopPropagation();
      listener(event);
    };
    root.addEventListener(type, instead, true);
  }

  intercept("keypress", () => {});
  intercept("beforeinput", begin);
  intercept("compositionstart", () => {
    begin();
    composing = true;
  });
  intercept("compositionupdate", (event) => showUnfinished(event.data));
  intercept("compositionend", () => {
    if (composing) flush();
    composing = false;
  });
  intercept("input", (event) => {
    if (event.inputType?.startsWith("history")) settle();
    else if (!composing) flush();
    else if (isUrgent()) settle();
  });

  /** @param {KeyboardEvent} event */
  function keepTextKeys(event) {
    const isPlain = [...event.key].length === 1 && !event.ctrlKey && !event.altKey && !event.metaKey;
    if (isPlain && event.repeat && !isComposing(event)) {
      event.preventDefault(); // For a held letter macOS offers accents, and types nothing.
      term.input(event.key);
    }
    if (isPlain || isComposing(event) || ["Dead", "AltGraph"].includes(event.key)) event.stopPropagation();
    else if (composing && !["Shift", "Control", "Alt", "Meta", "CapsLock"].includes(event.key)) settle();
  }
  root.addEventListener("keydown", keepTextKeys, true);
  root.addEventListener("blur", settle, true);
  root.addEventListener("contextmenu", () => {
    holdsSelection = true;
  });
  term.onKey(({ domEvent }) => {
    domEvent.preventDefault(); // In screen reader mode it would edit the textarea too.
    settle();
  });
  return settle;
}
