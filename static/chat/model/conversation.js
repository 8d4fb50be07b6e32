/**
 * What the pane shows of a session, worked out at most once per frame. Events, projections and the outbox change
 * one after another as a message moves from the queue to the timeline; a frame sees it in one place only.
 *
 * @import { Row } from "./rows.js"
 * @import { Block, Entry, Message } from "./types.js"
 * @typedef {{ key: string, kind: "waiting", content: Block[], stage: "sending" | "queued" | "steering" }} Waiting
 *   A message that the agent has not been given yet. In the queue, `key` is its id there.
 * @typedef {ReturnType<typeof import("../../core/sessions.js").followLog>} Feed
 * @typedef {{ rows: (Row | Waiting)[], loaded: boolean, hasOlder: boolean, queue: Waiting[], error: unknown }} View
 */
import { call } from "../../core/server.js";
import { projections } from "../../core/sessions.js";
import { Store } from "../../core/store.js";
import { History } from "./history.js";
import { outboxOf } from "./outbox.js";
import { Rows } from "./rows.js";

const PAGE_MESSAGES = 100;

export class Conversation {
  view = new Store(
    /** @type {View} */ ({ rows: [], loaded: false, hasOlder: false, queue: [], error: null }),
  );
  #rows = new Rows();
  #frame = 0;
  #timer = 0;
  /** @type {unknown} */
  #error = null;
  #history;

  /** @param {string} sessionId @param {Feed} feed */
  constructor(sessionId, feed) {
    this.sessionId = sessionId;
    const { address } = feed;
    this.#history = new History(
      (throughSeq) =>
        call("session/page", { address, throughSeq, maxMessages: PAGE_MESSAGES }, { retry: true }),
      () => this.#changed(),
    );
    feed.read(({ item, error }) => {
      if (error) return this.#failed(error);
      this.#error = null;
      this.#history.receive(item);
      // The first messages wait for no frame.
      if (this.#history.loaded && !this.view.value.loaded) this.#show();
    });
  }

  /** Follows the outbox and the projections too, until the returned function is called. */
  open() {
    let values = projections.value[this.sessionId];
    const subscriptions = [
      outboxOf(this.sessionId).messages.subscribe(() => this.#changed()),
      projections.subscribe((all) => {
        if (all[this.sessionId] !== values) this.#changed();
        values = all[this.sessionId];
      }),
    ];
    return () => {
      for (const stop of subscriptions) stop();
      this.#cancelShow();
    };
  }

  loadOlder() {
    // An empty list is near its top too, so the newest page must be on show first.
    if (this.view.value.loaded && this.#history.hasOlder && !this.#error)
      this.#history.loadOlder().catch((error) => this.#failed(error));
  }

  retry() {
    this.#error = null;
    this.#changed();
  }

  /** @param {unknown} error */
  #failed(error) {
    this.#error = error;
    this.#changed();
  }

  #changed() {
    // After the frame, not in it: rendering and painting are then two tasks, with keys handled between.
    this.#frame ||= requestAnimationFrame(() => {
      this.#timer = setTimeout(() => this.#show());
    });
  }

  #cancelShow() {
    cancelAnimationFrame(this.#frame);
    clearTimeout(this.#timer);
    this.#frame = 0;
  }

  #show() {
    this.#cancelShow();
    this.view.set(this.#workOutView());
  }

  /** @returns {View} */
  #workOutView() {
    const values = projections.value[this.sessionId] ?? {};
    const entries = this.#history.entries();
    /** @type {View["rows"]} */
    const rows = this.#rows.layOut(entries, values.replaced ?? []);
    const queue = this.#waiting(values.inbox, entries);
    const isNextTurn = !isRunning(values) && !values.queue?.paused && values.hybrid?.state === "active";
    if (isNextTurn) rows.push(...queue.splice(0, 1));
    const { loaded, hasOlder } = this.#history;
    const known = this.view.value.queue;
    const isSameQueue = JSON.stringify(queue) === JSON.stringify(known);
    return { rows, loaded, hasOlder, queue: isSameQueue ? known : queue, error: this.#error };
  }

  /**
   * @param {Record<string, Message[]> | undefined} inbox
   * @param {Entry[]} entries
   * @returns {Waiting[]}
   */
  #waiting(inbox, entries) {
    const { "next-step": steering = [], "next-turn": queued = [] } = inbox ?? {};
    /** @type {(stage: Waiting["stage"]) => (message: { id: string, content: Block[] }) => Waiting} */
    const waiting =
      (stage) =>
      ({ id, content }) => ({ key: id, kind: "waiting", content, stage });
    /** @param {string} requestId */
    const hasArrived = (requestId) =>
      [...steering, ...queued].some(({ source }) => source.rpcId === requestId) ||
      entries.some((entry) => entry.kind === "user" && entry.message.source.rpcId === requestId);
    const sending = outboxOf(this.sessionId)
      .messages.value.filter(({ requestId }) => !hasArrived(requestId))
      .map(({ requestId, text, files }) => ({
        id: requestId,
        content: [
          { type: "text", text },
          ...files.map(({ name }) => ({ type: "file", attachment: { name } })),
        ],
      }));
    return [
      ...steering.map(waiting("steering")),
      ...queued.map(waiting("queued")),
      ...sending.map(waiting("sending")),
    ];
  }
}

/** @param {Record<string, any> | undefined} values A session's projections. */
export const isRunning = (values) => Number.isInteger(values?.turnBoundary?.openTurnStartSeq);

/** @param {Block[]} content */
export const textOf = (content) =>
  content.flatMap((block) => (block.type === "text" && block.text ? [block.text] : [])).join("\n");
