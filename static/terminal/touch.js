// Tells a tap, a drag and a long press apart. A tap is left to the browser, which makes it a click.

import { TouchScroll } from "./touch-scroll.js";
import { TouchSelection } from "./touch-select.js";

const LONG_PRESS_MS = 450;
const SLOP_PIXELS = 8;

/** Returns the function that stops what is under way. @param {import("./view.js").TerminalView} view */
export function enableTouch(view) {
  const { viewport } = view;
  const scroll = new TouchScroll(view);
  const selection = new TouchSelection(view);
  /** @type {PointerEvent | null} */
  let down = null;
  /** @type {TouchScroll | TouchSelection | null} */
  let gesture = null;
  let timer = 0;

  /** On a busy page the timer can run before events that happened earlier. @param {PointerEvent} event */
  function undoFalseLongPress(event) {
    if (gesture !== selection || event.timeStamp - Number(down?.timeStamp) >= LONG_PRESS_MS) return;
    gesture = null;
    view.term.clearSelection();
  }

  viewport.addEventListener("pointerdown", (event) => {
    if (event.pointerType !== "touch" || !event.isPrimary) return;
    [down, gesture] = [event, null];
    scroll.start(event);
    timer = setTimeout(() => {
      gesture = selection;
      selection.start(event);
    }, LONG_PRESS_MS);
  });
  viewport.addEventListener("pointermove", (event) => {
    if (event.pointerId !== down?.pointerId) return;
    if (Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > SLOP_PIXELS) {
      clearTimeout(timer);
      undoFalseLongPress(event);
      gesture ??= scroll;
    }
    gesture?.move(event);
  });
  /** @param {PointerEvent} event */
  const lifted = (event) => {
    if (event.pointerId !== down?.pointerId) return;
    clearTimeout(timer);
    undoFalseLongPress(event);
    if (gesture === scroll) scroll.release(event);
    down = null;
  };
  viewport.addEventListener("pointerup", lifted);
  viewport.addEventListener("pointercancel", lifted);
  // Left alone, Chromium runs a fling of its own that moves nothing, and swallows the next tap to stop it.
  viewport.addEventListener("touchmove", (event) => gesture && event.cancelable && event.preventDefault());
  // The click after a gesture would undo the selection, and Android opens its own menu on a long press.
  viewport.addEventListener("touchend", (event) => gesture && event.cancelable && event.preventDefault());
  /** @param {Event} event */
  const withholdMenu = (event) => {
    if (!down) return;
    event.preventDefault();
    event.stopPropagation();
  };
  viewport.addEventListener("contextmenu", withholdMenu, true);

  const stopGliding = () => scroll.stop();
  addEventListener("pointerdown", stopGliding, true);

  return () => {
    removeEventListener("pointerdown", stopGliding, true);
    clearTimeout(timer);
    stopGliding();
  };
}
