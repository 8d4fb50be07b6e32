// On a touch screen, only the key bar's button raises the keyboard; a tap on the terminal does not.

import { isTouch, keyboardHeight } from "../core/device.js";
import { Store } from "../core/store.js";

export class SoftKeyboard {
  isRaised = new Store(false);

  /** @param {HTMLTextAreaElement} textarea */
  constructor(textarea) {
    this.textarea = textarea;
    textarea.autocomplete = "off";
    textarea.addEventListener("blur", () => this.#allow(false));
    // Android hides its keyboard and leaves the focus where it was.
    this.dispose = keyboardHeight.subscribe((height) => height || this.#allow(false));
    this.#allow(false);
  }

  toggle() {
    const raise = !this.isRaised.value;
    this.textarea.blur(); // A new input mode counts from the next focus.
    this.#allow(raise);
    if (raise) this.textarea.focus({ preventScroll: true });
  }

  /** @param {boolean} raised */
  #allow(raised) {
    this.textarea.inputMode = raised || !isTouch.value ? "text" : "none";
    this.isRaised.set(raised);
  }
}
