/**
 * Cuts Markdown into segments that render on their own. A growing answer then costs only its last segment
 * per frame, and a huge one only the segments on screen. More text never changes a settled segment.
 *
 * @typedef {{ kind: "prose", source: string }
 *   | { kind: "code", language: string, source: string, closed: boolean }} Segment
 * @typedef {Segment & { whole?: string, continued?: boolean, continues?: boolean }} Piece
 * @typedef {{ settled: Segment[], offset: number, tableHead: string }} Progress
 */

/** From this size on, a segment ends where the next block or list item begins. */
const COMFORTABLE_SIZE = 800;
/** Past either of these, it ends with its line. */
const LARGEST_SIZE = 6000;
const MOST_LINES = 22;
/** A longer line is cut at a space, and its segment ends there. */
const LONGEST_LINE = 2500;

const CODE_LINES_PER_PIECE = 80;

const FENCE = /^(\s*)(`{3,}(?=[^`]*$)|~{3,})\s*(\S*)/;
const LIST_ITEM = /^(?:[-*+]|\d{1,9}[.)]) /;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[\s|:-]+$/;

/** @type {Progress} */
export const NO_PROGRESS = { settled: [], offset: 0, tableHead: "" };

/**
 * @param {string} text
 * @param {Progress} from What an earlier call returned for a prefix of `text`.
 * @returns {{ segments: Segment[], progress: Progress }}
 */
export function splitMarkdown(text, from = NO_PROGRESS) {
  const settled = [...from.settled];
  let { offset, tableHead } = from;
  while (offset < text.length) {
    const next = readCode(text, offset) ?? readProse(text, offset, tableHead);
    const found = next.segment.kind === "code" || next.segment.source.trim() ? [next.segment] : [];
    if (next.end === null)
      return { segments: [...settled, ...found], progress: { settled, offset, tableHead } };
    settled.push(...found);
    offset = next.end;
    tableHead = next.tableHead ?? "";
  }
  return { segments: settled, progress: { settled, offset, tableHead } };
}

/** @type {WeakMap<Segment, Piece[]>} */
const knownPieces = new WeakMap();

/**
 * Long code is drawn in pieces that join up. The first has the `whole` of it, for copying.
 * @param {Segment} segment
 * @returns {Piece[]}
 */
export function piecesOf(segment) {
  if (segment.kind === "prose") return [segment];
  let pieces = knownPieces.get(segment);
  if (!pieces) {
    pieces = [];
    const lines = segment.source.split("\n");
    for (let start = 0; start < lines.length; start += CODE_LINES_PER_PIECE) {
      const continues = start + CODE_LINES_PER_PIECE < lines.length;
      const source = lines.slice(start, start + CODE_LINES_PER_PIECE).join("\n");
      const place = start ? { continued: true } : { whole: segment.source };
      pieces.push({ ...segment, ...place, source, continues, closed: segment.closed || continues });
    }
    knownPieces.set(segment, pieces);
  }
  return pieces;
}

/** Lines such as `[1]: https://…`, which a link in any segment may need. @param {string} text */
export const linkDefinitions = (text) =>
  (text.match(/^\[[^\]\n]{1,100}\]: +https?:\/\/\S{1,2000}/gm) ?? []).slice(0, 200).join("\n");

/** @typedef {{ segment: Segment, end: number | null, tableHead?: string }} Reading `end` is null until it is certain. */

/**
 * @param {string} text
 * @param {number} start
 */
function lineAt(text, start) {
  const rest = text.slice(start, start + LONGEST_LINE);
  const newline = rest.indexOf("\n");
  if (newline >= 0) return { line: rest.slice(0, newline), end: start + newline + 1, whole: true };
  if (rest.length < LONGEST_LINE) return { line: rest, end: text.length, whole: false };
  const line = rest.slice(0, rest.lastIndexOf(" ") + 1 || LONGEST_LINE).replace(/[\ud800-\udbff]$/, "");
  return { line, end: start + line.length, whole: true };
}

/** @param {string} fence */
function closingFence(fence, indentation = " {0,3}") {
  return new RegExp(`^${indentation}${fence}${fence[0]}*[ \\t\\r]*$`, "m");
}

/**
 * @param {string} text
 * @param {number} start
 * @returns {Reading | null}
 */
function readCode(text, start) {
  const opening = lineAt(text, start);
  const [, indentation, fence, language = ""] = FENCE.exec(opening.line) ?? [];
  if (!fence || indentation) return null;
  const body = text.slice(opening.end);
  const closing = closingFence(fence).exec(body);
  const source = (closing ? body.slice(0, closing.index) : body).replace(/\r?\n$/, "");
  const end = closing ? opening.end + closing.index + closing[0].length + 1 : Infinity;
  return {
    segment: { kind: "code", language, source, closed: Boolean(closing) },
    end: end <= text.length ? end : null,
  };
}

/**
 * @param {string} text
 * @param {number} start
 * @param {string} inheritedHead The head of the table that the segment before this one was cut in.
 * @returns {Reading}
 */
function readProse(text, start, inheritedHead) {
  /** @type {(end: number) => Segment} */
  const upTo = (end) => ({ kind: "prose", source: inheritedHead + text.slice(start, end) });
  /** @type {RegExp | null} */
  let nestedCodeEnd = null;
  let tableHead = inheritedHead;
  let previous = "";
  for (let position = start, lines = 0; position < text.length; lines++) {
    const { line, end, whole } = lineAt(text, position);
    if (!whole) break;
    const [, indentation, fence] = FENCE.exec(line) ?? [];
    const size = position - start;
    if (!line.trim()) tableHead = "";
    if (nestedCodeEnd) {
      if (nestedCodeEnd.test(line)) nestedCodeEnd = null;
    } else if (fence && !indentation) {
      return { segment: upTo(position), end: position };
    } else if (size >= COMFORTABLE_SIZE && beginsBlock(line, previous)) {
      return { segment: upTo(position), end: position };
    } else if (TABLE_RULE.test(line) && previous.includes("|")) {
      tableHead = `${previous}\n${line}\n`;
    } else if (size >= LARGEST_SIZE || (lines >= MOST_LINES && (tableHead || beginsBlock(line, previous)))) {
      return { segment: upTo(position), end: position, tableHead };
    } else if (fence) {
      nestedCodeEnd = closingFence(fence, "\\s*");
    }
    if (!nestedCodeEnd && text[end - 1] !== "\n") return { segment: upTo(end), end };
    previous = line;
    position = end;
  }
  return { segment: upTo(text.length), end: null };
}

/**
 * @param {string} line
 * @param {string} previous
 */
function beginsBlock(line, previous) {
  // Not at a numbered item: its number may be a lazy "1." that only the whole list puts right.
  if (/^1[.)] /.test(line)) return false;
  return LIST_ITEM.test(line) || (!previous.trim() && /^\S/.test(line));
}
