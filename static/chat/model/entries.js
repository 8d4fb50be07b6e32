/**
 * The fold from a run of session events to timeline entries. It grows at both ends.
 *
 * @import { Block, Entry, SessionEvent, Tool } from "./types.js"
 */

/** Reasons for a turn's end that need no word. */
const QUIET_ENDINGS = ["completed", "forked"];

export class Entries {
  /** @type {Entry[]} */
  list = [];
  /** @type {Map<string, number>} Where the newest tool call with each id, and each compaction, is listed. */
  #places = new Map();
  /** @type {Map<string, Tool>} The latest views of calls that began before this run. */
  #earlyCalls = new Map();
  /** @type {Map<string, string>} The call that each permission request is about. */
  #askedCalls = new Map();

  /**
   * @param {SessionEvent} event
   * @param {string} [key] The key that an answer had while it streamed, so that its elements stay.
   */
  append({ type, seq, data }, key = String(seq)) {
    const base = { key, seq };
    switch (type) {
      case "user/message":
        if (data.source.kind === "user") this.list.push({ ...base, kind: "user", message: data });
        break;
      case "assistant/message":
        this.list.push(...answerEntries(data.message.content, key, seq, false));
        break;
      case "tool/call":
        this.#places.set(`tool ${data.callId}`, this.list.length);
        this.list.push({ ...base, kind: "tool", callId: data.callId, tool: announcedTool(data.name) });
        break;
      case "webmux/tool":
        this.#updateTool(data.callId, data.tool);
        break;
      case "tool/result":
        if (data.meta) this.#updateTool(data.message.toolCallId, data.meta);
        break;
      case "approval/asked":
        this.#askedCalls.set(data.id, data.callId);
        break;
      case "approval/decided":
        this.#changeCall(this.#askedCalls.get(data.id) ?? "", { approval: data.outcome });
        break;
      case "todo/write":
        if (data.todos?.length) this.list.push({ ...base, kind: "plan", todos: data.todos });
        break;
      case "webmux/notice":
        this.list.push({ ...data, ...base, kind: "notice" });
        break;
      case "webmux/compaction":
        this.#updateCompaction({ ...data, ...base, kind: "compaction" });
        break;
      case "webmux/form":
        this.list.push({ ...data, ...base, kind: "form" });
        break;
      case "webmux/boundary":
        this.list.push({ ...base, kind: "boundary", boundary: data.kind });
        break;
      case "system/message":
        if (data.message.source.kind === "rewind")
          this.list.push({ ...base, kind: "boundary", boundary: "rewind" });
        break;
      case "turn/end":
        if (!QUIET_ENDINGS.includes(data.reason.kind))
          this.list.push({ ...base, kind: "ending", reason: data.reason });
        break;
    }
  }

  /** @param {SessionEvent[]} events Those right before the first one folded so far. */
  prepend(events) {
    const older = new Entries();
    for (const event of events) older.append(event);
    for (const [callId, tool] of this.#earlyCalls) older.#updateTool(callId, tool);
    // A compaction that both runs report is shown once, as the newer run has it.
    for (const [name, place] of older.#places) {
      const entry = older.list[place];
      if (entry?.kind === "compaction" && this.#places.has(name))
        older.list[place] = { ...entry, status: "moved" };
    }
    for (const [name, place] of this.#places) older.#places.set(name, place + older.list.length);
    this.list = older.list.concat(this.list);
    this.#places = older.#places;
    this.#earlyCalls = older.#earlyCalls;
  }

  /**
   * @param {string} callId
   * @param {Tool} tool
   */
  #updateTool(callId, tool) {
    if (!this.#changeCall(callId, { tool })) this.#earlyCalls.set(callId, tool);
  }

  /**
   * False if the call is not in this run.
   * @param {string} callId
   * @param {{ tool: Tool } | { approval: string }} change
   */
  #changeCall(callId, change) {
    const place = this.#places.get(`tool ${callId}`) ?? -1;
    const entry = this.list[place];
    if (entry?.kind !== "tool") return false;
    this.list[place] = { ...entry, ...change };
    return true;
  }

  /** @param {Entry & { kind: "compaction" }} update */
  #updateCompaction(update) {
    const name = `compaction ${update.id}`;
    const place = this.#places.get(name) ?? this.list.length;
    const { key, seq } = this.list[place] ?? update;
    this.#places.set(name, place);
    this.list[place] = { ...update, key, seq };
  }
}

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

/**
 * @param {Block[]} blocks
 * @param {string} key
 * @param {number} seq
 * @param {boolean} streaming
 * @returns {Entry[]}
 */
function answerEntries(blocks, key, seq, streaming) {
  const leadsToTool = blocks.some(({ type }) => type === "tool-call");
  return blocks.flatMap((block, index) => {
    const base = { key: `${key}.${index}`, seq };
    const live = streaming && index === blocks.length - 1;
    if (block.type === "tool-call") return [];
    if (block.text === undefined) return /** @type {Entry} */ ({ ...base, kind: "block", block });
    if (!block.text.trim()) return [];
    return {
      ...base,
      kind: block.type === "reasoning" ? "thought" : "text",
      text: block.text,
      live,
      leadsToTool,
    };
  });
}

/**
 * @param {string} name
 * @returns {Tool}
 */
function announcedTool(name) {
  return { title: name, kind: "other", status: "pending", locations: [], content: [] };
}
