/**
 * Messages that the server has not acknowledged yet. Each keeps its `requestId` until it is answered, also over
 * a reload, and the server takes an id once: so a message is neither lost nor sent twice.
 *
 * @import { Upload } from "../../ui/uploads.js"
 * @typedef {{ requestId: string, text: string, files: Upload[], mode: "queue" | "steer", time: number }} Outgoing
 */
import { attachmentsOf, draftOf } from "../../core/panes.js";
import { call, randomId } from "../../core/server.js";
import { perKey, Store, storedOnDevice } from "../../core/store.js";
import { toast, toastError } from "../../ui/toast.js";
import { t } from "../strings.js";

/** A message from an earlier visit that is older than this would come as a surprise, so it becomes a draft. */
const STALE_AFTER_MS = 30 * 60_000;

/** @type {Outgoing[]} */
const NONE = [];

class Outbox {
  /** How many messages were written on this page. */
  addedCount = new Store(0);
  #isSending = false;

  /** @param {string} sessionId */
  constructor(sessionId) {
    this.sessionId = sessionId;
    this.messages = storedOnDevice(`outbox:${sessionId}`, NONE);
    for (const message of this.messages.value.toReversed()) {
      if (Date.now() - message.time < STALE_AFTER_MS) continue;
      this.#handBack(message);
      this.#forget(message);
      toast(t("staleMessage"), { kind: "warning" });
    }
    void this.#sendAll();
  }

  /** @param {Pick<Outgoing, "text" | "files" | "mode">} message */
  add(message) {
    this.messages.update((all) => [...all, { ...message, requestId: randomId(), time: Date.now() }]);
    this.addedCount.update((count) => count + 1);
    void this.#sendAll();
  }

  /** One at a time, so that they arrive in order. */
  async #sendAll() {
    if (this.#isSending) return;
    this.#isSending = true;
    while (this.messages.value.length) {
      const [message] = this.messages.value;
      try {
        await this.#send(message);
      } catch (error) {
        this.#handBack(message);
        toastError(error);
      }
      this.#forget(message);
    }
    this.#isSending = false;
  }

  /** @param {Outgoing} message */
  #send({ requestId, text, files, mode }) {
    const parts = files.map(({ receiptId }) => ({ type: "file", receiptId }));
    const content = text ? [{ type: "text", text }, ...parts] : parts;
    return call(
      "session/prompt",
      { sessionId: this.sessionId, requestId, mode, content, hold: true },
      { retry: true },
    );
  }

  /** @param {Outgoing} message */
  #handBack({ text, files }) {
    draftOf(this.sessionId).update((draft) => [text, draft].filter(Boolean).join("\n\n"));
    attachmentsOf(this.sessionId).update((all) => [...files, ...all]);
  }

  /** @param {Outgoing} message */
  #forget({ requestId }) {
    const others = this.messages.value.filter((other) => other.requestId !== requestId);
    this.messages.set(others.length ? others : NONE);
  }
}

export const outboxOf = perKey((sessionId) => new Outbox(sessionId));
