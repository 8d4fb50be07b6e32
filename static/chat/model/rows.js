/**
 * Lays entries out as the timeline's rows: an answer takes a row per piece, and a run of reads and searches one
 * for all. A row stays the same object while what it shows does, so that it is not rendered again.
 *
 * @import { Piece, Progress } from "./segments.js"
 * @import { Entry, EntryOf, Todo } from "./types.js"
 * @typedef {{ key: string, kind: "piece", piece: Piece, definitions: string, first: boolean, live?: boolean,
 *   answer?: string }} PieceRow The last row of a finished answer has all of it as `answer`.
 * @typedef {{ key: string, kind: "explored", calls: EntryOf<"tool">[] }} ExploredRow
 * @typedef {{ key: string, kind: "progress", todos: Todo[] }} ProgressRow A plan whose steps were shown before.
 * @typedef {Entry | PieceRow | ExploredRow | ProgressRow} Row
 */
import { linkDefinitions, piecesOf, splitMarkdown } from "./segments.js";

const EXPLORING_KINDS = ["read", "search"];
/** A longer run is split, as an opened group shows all its calls. */
const LARGEST_GROUP = 100;

/** @param {Todo[]} one @param {Todo[]} other @param {(keyof Todo)[]} fields */
const isSamePlan = (one, other, fields) =>
  one.length === other.length &&
  one.every((step, index) => fields.every((field) => step[field] === other[index][field]));

export class Rows {
  /** @type {Map<string, { entry: EntryOf<"text">, progress: Progress, rows: PieceRow[] }>} */
  #texts = new Map();
  /** @type {Map<string, ExploredRow>} */
  #groups = new Map();

  /**
   * @param {Entry[]} entries
   * @param {[number, number][]} replaced Ranges of seqs that a rewind took out of the conversation.
   * @returns {Row[]}
   */
  layOut(entries, replaced) {
    /** @type {Row[]} */
    const rows = [];
    /** @type {EntryOf<"tool">[]} */
    let run = [];
    /** @type {Todo[]} */
    let plan = [];
    const endRun = () => {
      if (run.length) rows.push(...this.#grouped(run));
      run = [];
    };
    for (const entry of entries) {
      if (replaced.some(([start, end]) => start <= entry.seq && entry.seq <= end)) continue;
      if (entry.kind === "compaction" && entry.status === "moved") continue;
      // Agents repeat an unchanged plan at each prompt.
      if (entry.kind === "plan" && isSamePlan(entry.todos, plan, ["content", "status"])) continue;
      if (entry.kind === "tool" && EXPLORING_KINDS.includes(entry.tool.kind)) {
        if (run.length === LARGEST_GROUP) endRun();
        run.push(entry);
        continue;
      }
      endRun();
      if (entry.kind === "text") rows.push(...this.#segmented(entry));
      else if (entry.kind === "plan" && isSamePlan(entry.todos, plan, ["content"]))
        rows.push({ ...entry, kind: "progress" });
      else rows.push(entry);
      if (entry.kind === "plan") plan = entry.todos;
    }
    endRun();
    return rows;
  }

  /**
   * @param {EntryOf<"tool">[]} calls
   * @returns {Row[]}
   */
  #grouped(calls) {
    const key = calls[0]?.key;
    if (key === undefined || calls.length === 1) return calls;
    const known = this.#groups.get(key);
    if (known?.calls.length === calls.length && known.calls.every((call, index) => call === calls[index]))
      return [known];
    /** @type {ExploredRow} */
    const row = { key, kind: "explored", calls };
    this.#groups.set(key, row);
    return [row];
  }

  /** @param {EntryOf<"text">} entry */
  #segmented(entry) {
    const known = this.#texts.get(entry.key);
    if (known?.entry === entry) return known.rows;
    const grew = known?.entry.live && entry.text.length >= known.entry.text.length;
    const { segments, progress } = splitMarkdown(entry.text, grew ? known.progress : undefined);
    const definitions = entry.live ? "" : linkDefinitions(entry.text);
    const rows = segments.flatMap(piecesOf).map((piece, index, { length }) => {
      const last = index === length - 1;
      const before = known?.rows[index];
      if (before?.piece === piece && !last && !before.live && before.definitions === definitions)
        return before;
      /** @type {PieceRow} */
      const row = { key: `${entry.key}/${index}`, kind: "piece", piece, definitions, first: index === 0 };
      if (!last) return row;
      if (entry.live) return { ...row, live: true };
      return entry.leadsToTool ? row : { ...row, answer: entry.text };
    });
    this.#texts.set(entry.key, { entry, progress, rows });
    return rows;
  }
}
