// This page's attachment to one terminal: frames in, acks and input out. No DOM.

import { call, follow, randomId, WireError } from "../core/server.js";
import { Store } from "../core/store.js";

/**
 * @typedef {{cols: number, rows: number}} Size
 * @typedef {Size & {state: string, exitCode: number | null, controllerId?: string}} Info
 * @typedef {object} Display
 * @property {(frame: any, drawn: () => void) => void} show
 * @property {() => Size | undefined} wantedSize
 * @property {(info: Info) => boolean} wantsControl Asked once, if nobody has control.
 * @property {() => void} keysLost
 */

// In UTF-16 units, each at most three of the 65,536 bytes that one write may have.
const PIECE_LENGTH = 16_384;
const KEPT_WRITES = 2000;
// Older keys were meant for a screen that may be long gone.
const RESEND_MS = 30_000;
const CONTROL_MS = 10_000;

/** @param {string} reason */
const refused = (reason) =>
  new WireError({ code: "terminal/control-unavailable", message: reason, details: { reason } });

export class Attachment {
  id = randomId();
  info = new Store(/** @type {Info | null} */ (null));
  error = new Store(/** @type {WireError | null} */ (null));
  /** From 0 to 1 during a paste of several pieces. */
  progress = new Store(/** @type {number | null} */ (null));
  #isLive = false;
  /** Recent keys, for the server to take once if a dead link swallowed them. @type {{serial: number, data: string, time: number}[]} */
  #writes = [];
  #serial = 0;
  #drawnSequence = -1;
  /** Submissions, and the keys typed behind them. @type {Promise<unknown> | null} */
  #queue = null;
  #interruptions = 0;

  /** @param {string} sessionId @param {string} terminalId @param {Display} display */
  constructor(sessionId, terminalId, display) {
    this.address = { agentId: sessionId, id: terminalId, attachmentId: this.id };
    this.display = display;
    const lost = () => {
      this.#isLive = false;
    };
    this.stream = follow(
      "terminal/follow",
      { ...this.address, ansi: true, binary: true, observe: true },
      {
        onItem: (frame) => this.#received(frame),
        onDisconnect: lost,
        onEnd: lost,
        onError: (error) => {
          lost();
          this.error.set(error);
        },
      },
    );
  }

  get hasControl() {
    return this.info.value?.controllerId === this.id;
  }

  /** Whether taking control would leave the size as it is. */
  get fits() {
    const [info, size] = [this.info.value, this.display.wantedSize()];
    return info?.cols === size?.cols && info?.rows === size?.rows;
  }

  reopen() {
    this.error.set(null);
    this.stream.reopen();
  }

  close() {
    this.stream.cancel();
    this.#interruptions++;
  }

  takeControl() {
    this.stream.send({ type: "control" });
    this.#sendSize();
  }

  resized() {
    if (this.hasControl) this.#sendSize();
  }

  /** What a terminal sends unasked, such as pointer and focus reports. It takes no control. @param {string} data */
  report(data) {
    if (!this.#queue) this.stream.send({ type: "write", data });
  }

  /** @param {string} data */
  type(data) {
    if (data === "\x03") this.#interruptions++;
    if (this.#queue && data !== "\x03") this.#enqueue(() => this.#write(data));
    else this.#write(data);
  }

  /**
   * Resolves once the PTY has all of it, to false if Ctrl-C stopped it. It is never tried twice.
   * @param {string} data @param {string} [closing] Follows the data, even a part of it.
   * @returns {Promise<boolean>}
   */
  submit(data, closing = "") {
    const interruptions = this.#interruptions;
    return this.#enqueue(async () => {
      await this.#controlled();
      try {
        for (let start = 0; start < data.length && interruptions === this.#interruptions; ) {
          const isInPair = (data.codePointAt(start + PIECE_LENGTH - 1) ?? 0) > 0xffff;
          const end = start + PIECE_LENGTH + Number(isInPair);
          if (data.length > PIECE_LENGTH) this.progress.set(start / data.length);
          const piece = data.slice(start, end) + (end >= data.length ? closing : "");
          await call("terminal/write", { ...this.address, data: piece });
          if (end >= data.length) return true;
          start = end;
        }
        if (closing && this.progress.value !== null) this.#write(closing);
      } catch (error) {
        if (interruptions === this.#interruptions) throw error;
      } finally {
        this.progress.set(null);
      }
      return false;
    });
  }

  /** @template T @param {() => T | Promise<T>} step @returns {Promise<T>} */
  #enqueue(step) {
    const result = (this.#queue ?? Promise.resolve()).then(step);
    const settled = () => {
      if (this.#queue === tail) this.#queue = null;
    };
    const tail = result.then(settled, settled);
    this.#queue = tail;
    return result;
  }

  /** A write over HTTP could overtake the request for control. @returns {Promise<void>} */
  #controlled() {
    return new Promise((resolve, reject) => {
      if (this.info.value && this.info.value.state !== "running") return reject(refused("not-running"));
      if (this.hasControl) return resolve();
      const timer = setTimeout(() => {
        stop();
        reject(refused("read-only"));
      }, CONTROL_MS);
      const stop = this.info.subscribe(() => {
        if (!this.hasControl) return this.takeControl();
        clearTimeout(timer);
        resolve(stop());
      });
      this.takeControl();
    });
  }

  /** @param {string} data */
  #write(data) {
    const serial = ++this.#serial;
    this.#writes.push({ serial, data, time: Date.now() });
    if (this.#writes.length > KEPT_WRITES) this.#writes.shift();
    if (!this.#isLive) return;
    if (!this.hasControl) this.takeControl();
    this.stream.send({ type: "write", data, serial });
  }

  #sendSize() {
    const size = this.display.wantedSize();
    if (size) this.stream.send({ type: "resize", ...size });
  }

  /** @param {any} frame */
  #received(frame) {
    if (!this.#isLive) this.#attached(frame);
    if (frame.info) this.info.set(frame.info);
    this.display.show(frame, () => this.#acknowledge(frame.sequence));
  }

  /** @param {{info: Info, inputSerial?: number}} snapshot */
  #attached({ info, inputSerial = 0 }) {
    this.#isLive = true;
    const isFree = !info.controllerId || info.controllerId === this.id;
    const isFirst = !this.info.value;
    let missed = this.#writes.filter(({ serial }) => serial > inputSerial);
    if (missed.length) {
      const isWhole = missed[0].serial === inputSerial + 1 || !inputSerial;
      if (!isWhole || Date.now() - missed[0].time > RESEND_MS) {
        missed = [];
        this.#serial = inputSerial;
        this.display.keysLost();
      }
    }
    this.#writes = missed;
    const wantsControl = isFirst ? this.display.wantsControl(info) : this.hasControl;
    if (missed.length || (isFree && wantsControl)) this.takeControl();
    for (const { data, serial } of missed) this.stream.send({ type: "write", data, serial });
  }

  /** One ack covers all that was drawn in one go. @param {number | undefined} sequence */
  #acknowledge(sequence) {
    if (sequence === undefined) return;
    if (this.#drawnSequence < 0) {
      queueMicrotask(() => {
        this.stream.send({ type: "ack", sequence: this.#drawnSequence });
        this.#drawnSequence = -1;
      });
    }
    this.#drawnSequence = sequence;
  }
}
