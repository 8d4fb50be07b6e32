// Many streams over one WebSocket, which reconnects by itself and opens them again.

import { WireError } from "./rpc.js";

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 8000;
const QUIET_MS = 3000;
const CONNECT_MS = 10_000;
const ANSWER_MS = 4000;
const ANSWER_ON_WAKING_MS = 1000;
const GRACE_MS = 200;
const LONGEST_ANSWER_MS = 48_000;
const PROBE_ID = "probe";
const NEWLINE = 10;

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** A binary message is a terminal's output, after a line that says whose. @param {string | ArrayBuffer} message */
function parseFrame(message) {
  if (typeof message === "string") return JSON.parse(message);
  const bytes = new Uint8Array(message);
  const end = bytes.indexOf(NEWLINE);
  const [streamId, sequence] = JSON.parse(decoder.decode(bytes.subarray(0, end)));
  const data = decoder.decode(bytes.subarray(end + 1));
  return { type: "item", streamId, value: { type: "output", sequence, data } };
}

/**
 * @typedef {object} Handlers
 * @property {(value: any) => void} onItem After a reconnect, items start again with the opening snapshot.
 * @property {() => void} [onEnd] The server ended the stream. Only `reopen` opens it again.
 * @property {(error: WireError) => void} [onError] The server failed the stream. The same holds.
 * @property {() => void} [onDisconnect]
 *
 * @typedef {object} Stream
 * @property {(value: unknown) => boolean} send False when the item could not go out. It is not kept.
 * @property {() => void} reopen
 * @property {() => void} cancel
 *
 * @typedef {{endpoint: string, args: object | (() => object), handlers: Handlers}} Subscription
 * @typedef {"opened" | "closed" | "refused" | "silent"} LinkEvent
 */

export class Mux {
  /** @type {WebSocket | null} */
  #socket = null;
  /** @type {Map<string, Subscription>} */
  #streams = new Map();
  #nextId = 1;
  #retryMs = FIRST_RETRY_MS;
  #answerMs = ANSWER_MS;
  #isProbing = false;
  #lastHeard = 0;
  /** Only one thing is awaited at a time: a retry, a quiet spell or an answer. */
  #timer = 0;

  /** @param {() => URL} url @param {(event: LinkEvent) => void} onLink */
  constructor(url, onLink) {
    this.url = url;
    this.onLink = onLink;
  }

  get isOpen() {
    return this.#socket?.readyState === WebSocket.OPEN;
  }

  /** Connects now if the link is down, and otherwise makes it prove that it is alive. */
  check() {
    // So long a silence means that the page slept, and the server has most likely hung up.
    const hasSlept = Date.now() - this.#lastHeard > QUIET_MS + this.#answerMs;
    if (!this.#socket) this.#connect();
    else if (this.isOpen) this.#probe(hasSlept ? ANSWER_ON_WAKING_MS : this.#answerMs);
  }

  stop() {
    clearTimeout(this.#timer);
    const socket = this.#socket;
    if (!socket) return;
    this.#socket = socket.onopen = socket.onmessage = socket.onclose = null;
    this.#isProbing = false;
    socket.close();
    for (const { handlers } of [...this.#streams.values()]) handlers.onDisconnect?.();
  }

  /**
   * @param {string} endpoint
   * @param {Subscription["args"]} args A function is asked anew at each opening.
   * @param {Handlers} handlers
   * @returns {Stream}
   */
  follow(endpoint, args, handlers) {
    let streamId = "";
    const cancel = () => {
      if (this.#streams.delete(streamId)) this.#send({ type: "cancel", streamId });
    };
    const reopen = () => {
      cancel();
      streamId = String(this.#nextId++);
      const subscription = { endpoint, args, handlers };
      this.#streams.set(streamId, subscription);
      if (this.isOpen) this.#open(streamId, subscription);
    };
    reopen();
    return {
      send: (value) => this.#streams.has(streamId) && this.#send({ type: "item", streamId, value }),
      reopen,
      cancel,
    };
  }

  /** @param {string} streamId @param {Omit<Subscription, "handlers">} subscription */
  #open(streamId, { endpoint, args }) {
    const payload = { args: typeof args === "function" ? args() : args };
    this.#send({ type: "open", streamId, endpoint, payload });
  }

  /** @param {object} frame */
  #send(frame) {
    if (this.isOpen) this.#socket?.send(JSON.stringify(frame));
    return this.isOpen;
  }

  #connect() {
    const socket = new WebSocket(this.url());
    this.#socket = socket;
    socket.binaryType = "arraybuffer";
    socket.onclose = () => this.#lost("refused");
    socket.onopen = () => {
      socket.onclose = () => this.#lost("closed");
      this.#lastHeard = Date.now();
      for (const [streamId, subscription] of this.#streams) this.#open(streamId, subscription);
      this.#watch();
      this.onLink("opened");
    };
    socket.onmessage = ({ data }) => this.#received(parseFrame(data));
    this.#expectAnswer(Math.max(CONNECT_MS, this.#answerMs));
  }

  /** @param {{type: string, streamId: string, value?: unknown, error?: any}} frame */
  #received({ type, streamId, value, error }) {
    this.#lastHeard = Date.now();
    this.#retryMs = FIRST_RETRY_MS;
    if (streamId === PROBE_ID && type === "end") {
      this.#isProbing = false;
      this.#answerMs = ANSWER_MS;
      this.#watch();
    }
    const handlers = this.#streams.get(streamId)?.handlers;
    if (type === "item") return handlers?.onItem(value);
    this.#streams.delete(streamId);
    if (type === "error") handlers?.onError?.(new WireError(error));
    else handlers?.onEnd?.();
  }

  // A page cannot see the server's pings, so after a quiet spell it asks for a sign of life.
  #watch() {
    const quietMs = Date.now() - this.#lastHeard;
    if (quietMs >= QUIET_MS) this.#probe(this.#answerMs);
    else this.#after(QUIET_MS - quietMs, () => this.#watch());
  }

  /** @param {number} milliseconds */
  #probe(milliseconds) {
    if (!this.#isProbing) this.#open(PROBE_ID, { endpoint: "server/ping", args: {} });
    this.#isProbing = true;
    this.#expectAnswer(milliseconds);
  }

  /** @param {number} milliseconds */
  #expectAnswer(milliseconds) {
    const asked = Date.now();
    const judge = () => {
      if (this.#lastHeard > asked) return this.#watch();
      // The link may only be slow, with a large frame on its way, so the next one gets more time.
      this.#answerMs = Math.min(this.#answerMs * 2, LONGEST_ANSWER_MS);
      this.#lost("silent");
    };
    // In two steps: on a page that was busy, the answer may be queued behind the timer.
    this.#after(milliseconds, () => this.#after(GRACE_MS, judge));
  }

  /** @param {LinkEvent} how */
  #lost(how) {
    this.stop();
    this.#after(this.#retryMs, () => this.#connect());
    this.#retryMs = Math.min(this.#retryMs * 2, LONGEST_RETRY_MS);
    this.onLink(how);
  }

  /** @param {number} milliseconds @param {() => void} action */
  #after(milliseconds, action) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, milliseconds);
  }
}
