"""One row of cells."""

from itertools import groupby

from .pen import PLAIN, Pen, eraser, transition
from .widths import EMPTY, LONE_MARK, WIDE_TAIL

ERASE_TO_END = "\x1b[K"
# A sequence without effect, which keeps a mark from joining the character before it.
_SEPARATOR = "\x1b\\"


class Row:
    __slots__ = ("pens", "text", "wrapped")

    def __init__(self, cols: int, pen: Pen = PLAIN, wrapped: bool = False) -> None:
        self.text = EMPTY * cols
        self.pens = [pen] * cols
        self.wrapped = wrapped  # it continues the row above

    @property
    def length(self) -> int:
        """The number of cells up to the last character."""
        return len(self.text.rstrip(EMPTY))

    def length_before(self, continuation: "Row") -> int:
        """All cells, except a last one that was passed over because a wide character did not fit."""
        return len(self.text) - (self.text[-1] == EMPTY and continuation.text[1] == WIDE_TAIL)

    def put(self, x: int, cells: str, pen: Pen) -> None:
        """Overwrites cells. What remains of a wide character that loses one half is blanked."""
        text = self.text
        end = x + len(cells)
        if WIDE_TAIL in text:
            if text[x : x + 1] == WIDE_TAIL:
                text = f"{text[: x - 1]}{EMPTY}{EMPTY}{text[x + 1 :]}"
                self.pens[x - 1] = self.pens[x] = eraser(pen.background)
            if text[end : end + 1] == WIDE_TAIL:
                text = f"{text[:end]}{EMPTY}{text[end + 1 :]}"
                self.pens[end] = eraser(pen.background)
        self.text = f"{text[:x]}{cells}{text[end:]}"
        self.pens[x:end] = [pen] * (end - x)

    def erase(self, start: int, end: int, pen: Pen, spare_protected: bool = False) -> None:
        end = min(end, len(self.text))
        if not spare_protected:
            self.put(start, EMPTY * (end - start), pen)
            return
        for protected, cells in groupby([cell.protected for cell in self.pens[start:end]]):
            count = len(list(cells))
            if not protected:
                self.put(start, EMPTY * count, pen)
            start += count

    def insert(self, x: int, count: int, pen: Pen) -> None:
        cols = len(self.text)
        count = min(count, cols - x)
        self.put(x, "", pen)
        self.text = self.text[:x] + EMPTY * count + self.text[x:]
        self.pens[x:x] = [eraser(pen.background)] * count
        self.resize(cols, pen)

    def delete(self, x: int, count: int, pen: Pen) -> None:
        count = min(count, len(self.text) - x)
        self.erase(x, x + count, pen)
        self.text = self.text[:x] + self.text[x + count :] + EMPTY * count
        self.pens = self.pens[:x] + self.pens[x + count :] + [pen] * count

    def resize(self, cols: int, pen: Pen = PLAIN) -> None:
        if cols < len(self.text):
            self.put(cols, "", pen)
        self.text = self.text[:cols].ljust(cols, EMPTY)
        self.pens = self.pens[:cols] + [pen] * (cols - len(self.pens))

    def plain(self) -> str:
        cells = zip(self.text.rstrip(EMPTY), self.pens, strict=False)
        text = "".join([cell + pen.marks for cell, pen in cells if cell != WIDE_TAIL])
        return _printable(text).replace(LONE_MARK, "").rstrip(" ")

    def ansi(self, start: int, end: int) -> str:
        """What prints these cells. It starts and ends with the plain pen, and empty cells become spaces."""
        pens = self.pens[start:end]
        if pens.count(PLAIN) == len(pens):
            return _printable(self.text[start:end])
        parts: list[str] = []
        current = PLAIN
        for pen, run in groupby(pens):
            stop = start + len(list(run))
            cells = self.text[start:stop]
            if pen.marks:
                cells = pen.marks.join(cells.replace(WIDE_TAIL, "")) + pen.marks
                cells = cells.replace(LONE_MARK, _SEPARATOR)
            parts += transition(current, pen), cells
            current, start = pen, stop
        parts.append(transition(current, PLAIN))
        return _printable("".join(parts))

    def ansi_after(self, above: "Row | None") -> str:
        """What prints this row at any width, when the cursor is where printing `above` left it."""
        joint = "\r\n"
        if self.wrapped and above:
            # A cell that is passed over takes the background of the character that did not fit.
            alike = above.pens[-1].background == self.pens[0].background
            joint = above.ansi(
                above._printed_length(), above.length_before(self) if alike else len(above.text)
            )
        printed = self._printed_length()
        text = joint + self.ansi(0, printed)
        rest = eraser(self.pens[-1].background)
        # Wrapping fills the new row with the background of its first character.
        if printed < len(self.text) and (rest.background or (self.wrapped and self.pens[0].background)):
            text += transition(PLAIN, rest) + ERASE_TO_END + transition(rest, PLAIN)
        return text

    def _printed_length(self) -> int:
        """The cells after these are empty and alike, so one erase restores them."""
        length = self.length or int(self.wrapped)
        rest = self.pens[length:]
        if not rest or rest.count(rest[-1]) == len(rest):
            return length
        return len(self.pens) - len(list(next(groupby(reversed(rest)))[1]))


def _printable(cells: str) -> str:
    return cells.replace(EMPTY, " ").replace(WIDE_TAIL, "")
