/** @import { Block, Entry } from "./types.js" */
import { answerEntries } from "./entries.js";

/** The answer that is streaming and not yet in the log. */
export class LiveAnswer {
  /** @type {Block[]} */
  #blocks = [];

  /** @param {{ attemptId: string, turn: number, step: number, stream?: any[] }} attempt */
  constructor({ attemptId, turn, step, stream = [] }) {
    this.attemptId = attemptId;
    this.turn = turn;
    this.step = step;
    for (const record of stream) {
      if (record.type === "chunk") this.add(record.chunk);
      else if (record.texts)
        this.#extend(record.index, record.type.replace("-chunks", ""), record.texts.join(""));
    }
  }

  /** @param {{ type: string, index: number, text: string, block: Block }} chunk */
  add({ type, index, text, block }) {
    if (type === "text-delta" || type === "reasoning-delta")
      this.#extend(index, type.replace("-delta", ""), text);
    else if (type === "block-end") this.#blocks[index] = block;
  }

  /** @returns {Entry[]} */
  entries() {
    return answerEntries(this.#blocks, this.attemptId, Infinity, true);
  }

  /**
   * @param {number} index
   * @param {string} type
   * @param {string} text
   */
  #extend(index, type, text) {
    this.#blocks[index] = { type, text: (this.#blocks[index]?.text ?? "") + text };
  }
}
