"""The scrollback, held as the text that prints it again.

A snapshot is then a join, and a resize has nothing to do: the viewer wraps the lines at its own width.
Whole blocks are dropped, so there may be somewhat more than the limit; the viewer drops the rest.
"""

import zlib
from collections import deque
from dataclasses import dataclass

from .flow import NEWLINE, least_rows, pen_after, start_of_last_lines
from .pen import PLAIN, transition
from .row import Row

# Reached only by lines that change colour at most cells. It bounds the size of a snapshot.
MAX_CHARACTERS_PER_ROW = 800
_BLOCK_ROWS = 128
_BLOCK_CHARACTERS = 32 * 1024


@dataclass(slots=True)
class _Block:
    """Starts and ends with the plain pen. A line has its line break before it."""

    content: str | bytes  # bytes once compressed
    characters: int
    rows: int  # at least so many

    def text(self) -> str:
        return self.content if isinstance(self.content, str) else zlib.decompress(self.content).decode()


class History:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.rows = 0  # exact for rows added one by one, else a lower bound
        self.last_row: Row | None = None  # what a wrapped row at the top of the screen continues
        self._blocks: deque[_Block] = deque()
        self._characters = 0
        self._recent: list[str] = []
        self._recent_characters = 0

    def add_row(self, row: Row) -> None:
        if not self.limit:
            return
        text = row.ansi_after(self.last_row)
        self.last_row = row
        self.rows += 1
        self._recent.append(text)
        self._recent_characters += len(text)
        if len(self._recent) >= _BLOCK_ROWS or self._recent_characters >= _BLOCK_CHARACTERS:
            self._seal()

    def add_lines(self, text: str, cols: int) -> None:
        """Takes whole lines as a program wrote them."""
        if not self.limit:
            return
        self._seal()
        rows = least_rows(text, cols)
        self.last_row = None
        self.rows += rows
        self._append(text, rows)

    def take_last_lines(self, count: int, cols: int) -> str:
        """Removes and returns up to `count` lines; of very long ones, a few screens' worth."""
        self._seal()
        taken = ""
        rows = 0
        while self._blocks and count > 0 and rows < 4 * count:
            block = self._blocks.pop()
            self.rows -= block.rows
            self._characters -= block.characters
            text = block.text()
            if (cut := start_of_last_lines(text, count)) > 0:
                pen = pen_after(PLAIN, text[:cut])
                self.add_lines(text[:cut] + transition(pen, PLAIN), cols)
                text = transition(PLAIN, pen) + text[cut:]
            count -= text.count(NEWLINE)
            rows += block.rows
            taken = text + taken
        self.last_row = None
        return taken

    def widen(self, old_cols: int, new_cols: int) -> None:
        """Wrapped lines now take fewer rows."""
        self._seal()
        for block in self._blocks:
            block.rows = max(1, block.rows * old_cols // new_cols, block.text().count("\n"))
        self.rows = sum(block.rows for block in self._blocks)

    def compress_some(self) -> bool:
        """Compresses one block, and tells whether there was one."""
        for block in self._blocks:
            if isinstance(block.content, str):
                block.content = zlib.compress(block.content.encode(errors="replace"), 1)
                return True
        return False

    def text(self) -> str:
        return "".join([*(block.text() for block in self._blocks), *self._recent])

    def _seal(self) -> None:
        if self._recent:
            self._append("".join(self._recent), len(self._recent))
            self._recent = []
            self._recent_characters = 0

    def _append(self, text: str, rows: int) -> None:
        self._blocks.append(_Block(text, len(text), rows))
        self._characters += len(text)
        most_characters = self.limit * MAX_CHARACTERS_PER_ROW
        while len(self._blocks) > 1:
            oldest = self._blocks[0]
            if (
                self.rows - oldest.rows <= self.limit
                and self._characters - oldest.characters <= most_characters
            ):
                break
            self._blocks.popleft()
            self.rows -= oldest.rows
            self._characters -= oldest.characters
