// Sequences that xterm.js must not act on as it would.

/** @typedef {import("../vendor/xterm.js").Terminal} Terminal */

// More than the largest screen has cells. xterm.js would loop or allocate for minutes.
const LARGEST_COUNT = 100_000;

/** The server answers queries and cuts them out; this stops the odd spellings that it lets through. @param {Terminal} term */
function answerNoQueries({ parser }) {
  for (const prefix of ["", "?"]) {
    parser.registerCsiHandler({ prefix, final: "n" }, () => true);
    parser.registerCsiHandler({ prefix, intermediates: "$", final: "p" }, () => true);
  }
  for (const prefix of ["", ">"]) parser.registerCsiHandler({ prefix, final: "c" }, () => true);
  parser.registerDcsHandler({ intermediates: "$", final: "q" }, () => true);
  for (const colour of [4, 10, 11, 12]) parser.registerOscHandler(colour, (data) => data.includes("?"));
}

/** In 6.0.0, erasing up to the buffer's very last cell throws, and output stops for good. @param {Terminal} term */
function surviveErasingFromTheCorner(term) {
  for (const prefix of ["", "?"]) {
    term.parser.registerCsiHandler({ prefix, final: "J" }, (parameters) => {
      const { cursorX, cursorY } = term.buffer.active;
      if (parameters[0] !== 1 || cursorX < term.cols - 1 || cursorY < term.rows - 1) return false;
      // From there it erases the whole screen, which no public method does in the middle of a write.
      return /** @type {any} */ (term)._core._inputHandler.eraseInDisplay({ params: [2] }, prefix === "?");
    });
  }
}

/** @param {Terminal} term */
export function guard(term) {
  answerNoQueries(term);
  surviveErasingFromTheCorner(term);
  for (const final of "bLMSTIZ") {
    term.parser.registerCsiHandler({ final }, ([count]) => Number(count) > LARGEST_COUNT);
  }
}
