/**
 * A session's conversation as far as it is loaded: the items of `session/follow`, and older pages on request.
 *
 * @import { Entry, SessionEvent } from "./types.js"
 * @typedef {{ records: { event: SessionEvent }[], hasMore: boolean }} Page
 */
import { Entries, LiveAnswer } from "./entries.js";

/** After a longer absence than this many pages, the history starts again from the newest one. */
const MOST_PAGES_TO_CATCH_UP = 20;

export class History {
  loaded = false;
  /** The log's first event is not loaded yet. */
  hasOlder = false;
  #entries = new Entries();
  /** @type {LiveAnswer | null} */
  #live = null;
  #firstSeq = 0;
  #cursor = -1;
  /** @type {any[] | null} Items that wait while the events missed during a disconnection are fetched. */
  #heldBack = null;
  /** @type {Promise<void> | null} */
  #loadingOlder = null;
  #readPage;
  #onChange;

  /**
   * @param {(throughSeq: number) => Promise<Page>} readPage
   * @param {() => void} onChange
   */
  constructor(readPage, onChange) {
    this.#readPage = readPage;
    this.#onChange = onChange;
  }

  /** @returns {Entry[]} */
  entries() {
    return this.#entries.list.concat(this.#live?.entries() ?? []);
  }

  /** @param {any} item An item of `session/follow`. Each reconnection begins with a new snapshot. */
  receive(item) {
    if (item.type === "snapshot") void this.#resume(item);
    else if (this.#heldBack) this.#heldBack.push(item);
    else if (item.type === "event") this.#append(item.event);
    else if (item.type === "assistant-stream") this.#stream(item.frame);
    this.#onChange();
  }

  loadOlder() {
    this.#loadingOlder ??= this.#prependPage().finally(() => {
      this.#loadingOlder = null;
    });
    return this.#loadingOlder;
  }

  async #prependPage() {
    const entries = this.#entries;
    const page = await this.#readPage(this.#firstSeq - 1);
    if (entries !== this.#entries) return;
    const events = eventsOf(page);
    entries.prepend(events);
    this.#firstSeq = events[0]?.seq ?? 0;
    this.hasOlder = page.hasMore;
    this.#onChange();
  }

  /** @param {Page & { cursor: number, assistantStream?: any }} snapshot */
  async #resume(snapshot) {
    /** @type {any[]} */
    const heldBack = [];
    this.#heldBack = heldBack;
    let events = eventsOf(snapshot);
    const firstSeq = () => events[0]?.seq ?? 0;
    const leavesGap = () => firstSeq() > this.#cursor + 1;
    for (let pages = 0; this.loaded && leavesGap() && pages < MOST_PAGES_TO_CATCH_UP; pages++) {
      const page = await this.#readPage(firstSeq() - 1).catch(() => null);
      if (this.#heldBack !== heldBack) return;
      if (!page) break;
      events = eventsOf(page).concat(events);
    }
    // The cursor falls back when a server dies with events that a full disk did not take.
    if (!this.loaded || leavesGap() || snapshot.cursor < this.#cursor) this.#restartAt(firstSeq());
    for (const event of events) this.#append(event);
    const attempt = snapshot.assistantStream?.activeAttempt;
    this.#live = attempt ? new LiveAnswer(attempt) : null;
    this.#heldBack = null;
    for (const item of heldBack) this.receive(item);
    this.#onChange();
  }

  /** @param {number} seq */
  #restartAt(seq) {
    this.loaded = true;
    this.hasOlder = seq > 0;
    this.#entries = new Entries();
    this.#firstSeq = seq;
    this.#cursor = seq - 1;
  }

  /** @param {SessionEvent} event */
  #append(event) {
    if (event.seq <= this.#cursor) return;
    this.#cursor = event.seq;
    const live = this.#live;
    if (
      event.type === "assistant/message" &&
      live &&
      live.turn === event.data.turn &&
      live.step === event.data.step
    ) {
      this.#live = null;
      this.#entries.append(event, live.attemptId);
    } else {
      this.#entries.append(event);
    }
  }

  /** @param {any} frame */
  #stream(frame) {
    if (frame.type === "start") this.#live = new LiveAnswer(frame);
    else if (frame.type === "chunk") this.#live?.add(frame.chunk);
    else this.#live = null;
  }
}

/** @param {Page} page */
function eventsOf(page) {
  return page.records.map((record) => record.event);
}
