// Selecting with a finger: a long press takes a word, and dragging on extends it.

export class TouchSelection {
  /** The first word, as offsets of cells from the start of the buffer. */
  #anchor = { start: 0, end: 0 };

  /** @param {import("./view.js").TerminalView} view */
  constructor(view) {
    this.view = view;
  }

  /** @param {PointerEvent} event */
  start(event) {
    let start = this.#offsetAt(event);
    let end = start + 1;
    while (this.#joinsWord(start)) start--;
    while (this.#joinsWord(end)) end++;
    this.#anchor = { start, end };
    this.move(event);
    this.view.hasSelection.set(true); // xterm.js announces no selection that equals a cleared one.
  }

  /** @param {PointerEvent} event */
  move(event) {
    const { term, viewport } = this.view;
    const { top, bottom } = viewport.getBoundingClientRect();
    if (event.clientY < top || event.clientY > bottom) term.scrollLines(event.clientY < top ? -1 : 1);
    const offset = this.#offsetAt(event);
    const start = Math.min(offset, this.#anchor.start);
    term.select(
      start % term.cols,
      Math.floor(start / term.cols),
      Math.max(offset + 1, this.#anchor.end) - start,
    );
  }

  /** @param {PointerEvent} event */
  #offsetAt({ clientX, clientY }) {
    const { term, screen } = this.view;
    const { left, top } = screen.getBoundingClientRect();
    const { width, height } = this.view.cellSize();
    const column = Math.min(Math.max(Math.floor((clientX - left) / width), 0), term.cols - 1);
    const row = Math.min(Math.max(Math.floor((clientY - top) / height), 0), term.rows - 1);
    return (term.buffer.active.viewportY + row) * term.cols + column;
  }

  /** Whether the cell at `offset` and the one before it are of one word. @param {number} offset */
  #joinsWord(offset) {
    const { cols, buffer } = this.view.term;
    const lineAt = (/** @type {number} */ at) => buffer.active.getLine(Math.floor(at / cols));
    if (offset <= 0 || offset >= buffer.active.length * cols) return false;
    if (offset % cols === 0 && !lineAt(offset)?.isWrapped) return false;
    return [offset - 1, offset].every((at) => {
      const cell = lineAt(at)?.getCell(at % cols);
      return cell?.getWidth() === 0 || /[^\s"'`()<>[\]{}│]/.test(cell?.getChars() ?? "");
    });
  }
}
