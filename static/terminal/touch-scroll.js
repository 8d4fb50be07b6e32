// Scrolling with a finger, which xterm.js lacks.

/** @typedef {import("./view.js").TerminalView} View */

const FRICTION_PER_MS = 0.997;
const SLOWEST_GLIDE = 0.08; // pixels per millisecond
const RESTING_MS = 80;

export class TouchScroll {
  #pixels = 0;
  #speed = 0;
  #movedAt = 0;
  #frame = 0;
  #point = { clientX: 0, clientY: 0 };

  /** @param {View} view */
  constructor(view) {
    this.view = view;
  }

  /** @param {PointerEvent} event */
  start(event) {
    this.#pixels = this.#speed = 0;
    this.#remember(event);
  }

  /** @param {PointerEvent} event */
  move(event) {
    const distance = this.#point.clientY - event.clientY;
    this.view.viewport.scrollLeft += this.#point.clientX - event.clientX;
    this.#speed = (this.#speed + distance / Math.max(event.timeStamp - this.#movedAt, 4)) / 2;
    this.#remember(event);
    this.#scroll(distance);
  }

  /** @param {PointerEvent} event */
  release(event) {
    let before = performance.now();
    const glide = () => {
      const now = performance.now();
      this.#scroll(this.#speed * (now - before));
      this.#speed *= FRICTION_PER_MS ** (now - before);
      before = now;
      if (Math.abs(this.#speed) > SLOWEST_GLIDE) this.#frame = requestAnimationFrame(glide);
    };
    if (event.timeStamp - this.#movedAt < RESTING_MS) glide();
  }

  stop() {
    cancelAnimationFrame(this.#frame);
  }

  /** @param {PointerEvent} event */
  #remember({ clientX, clientY, timeStamp }) {
    this.#point = { clientX, clientY };
    this.#movedAt = timeStamp;
  }

  /** The history lies above the grid, and the grid may be taller than the pane. @param {number} distance */
  #scroll(distance) {
    const { term, viewport } = this.view;
    const { viewportY, baseY, type } = term.buffer.active;
    const room = viewport.scrollHeight - viewport.clientHeight - viewport.scrollTop;
    if (distance < 0 ? viewport.scrollTop > 0 : viewportY === baseY && room > 1) {
      viewport.scrollTop += distance;
      return;
    }
    const { height } = this.view.cellSize();
    this.#pixels += distance;
    const lines = Math.trunc(this.#pixels / height);
    this.#pixels -= lines * height;
    if (type === "normal" && term.modes.mouseTrackingMode === "none") return term.scrollLines(lines);
    // A full-screen program scrolls itself. xterm.js tells it of a wheel in the way that it has asked for.
    const wheel = { ...this.#point, deltaY: Math.sign(lines), deltaMode: WheelEvent.DOM_DELTA_LINE };
    for (let step = 0; step < Math.abs(lines); step++)
      term.element?.dispatchEvent(new WheelEvent("wheel", wheel));
  }
}
