"""One of a terminal's two screens: its rows, cursor, scroll region and tab stops."""

from dataclasses import dataclass

from .history import History
from .pen import PLAIN, Pen
from .row import Row

TAB_WIDTH = 8


@dataclass(slots=True)
class SavedCursor:
    x: int = 0
    y: int = 0  # negative once its row has scrolled out
    pen: Pen = PLAIN
    charset: str = "B"


class Grid:
    def __init__(self, cols: int, rows: int, history: History, fill: Pen = PLAIN) -> None:
        self.cols = cols
        self.rows = [Row(cols, fill) for _ in range(rows)]
        self.history = history
        self.rows_in_history = 0  # so many of the top rows are stored already, and about to scroll out
        self.x = 0  # equal to `cols` after the last column was printed: the next character wraps
        self.y = 0
        self.top = 0
        self.bottom = rows - 1
        self.tabs = set(range(0, cols, TAB_WIDTH))
        self.saved = SavedCursor()

    @property
    def scrolls_whole(self) -> bool:
        return self.top == 0 and self.bottom == len(self.rows) - 1

    def advance(self, fill: Pen, wrapped: bool | None) -> None:
        """Moves down a row, scrolling at the end of the region. None leaves that row's `wrapped` alone."""
        if self.y == self.bottom:
            leaving = self.rows.pop(self.top)
            self.rows.insert(self.bottom, Row(self.cols, fill, bool(wrapped)))
            if self.rows_in_history:
                self.rows_in_history -= 1
            elif self.top == 0:
                self.note_scrolled_out(1)
                self.history.add_row(leaving)
        elif self.y + 1 < len(self.rows):
            self.y += 1
            if wrapped is not None:
                self.rows[self.y].wrapped = wrapped
        elif wrapped:
            self.rows[self.y].wrapped = True

    def note_scrolled_out(self, count: int) -> None:
        # xterm.js counts the saved row from the top of the scrollback, so it moves until that is full.
        if (room := self.history.limit - self.history.rows) > 0:
            self.saved.y -= min(count, room)

    def shift_up(self, first: int, count: int, fill: Pen) -> None:
        """Deletes rows at `first`, and adds as many at the end of the region."""
        end = self.bottom + 1
        count = min(count, end - first)
        self.rows[first:end] = self.rows[first + count : end] + [Row(self.cols, fill) for _ in range(count)]

    def shift_down(self, first: int, count: int, fill: Pen) -> None:
        end = self.bottom + 1
        count = min(count, end - first)
        self.rows[first:end] = [Row(self.cols, fill) for _ in range(count)] + self.rows[first : end - count]

    def tab_forward(self, count: int) -> None:
        if self.x < self.cols:
            stops = sorted(stop for stop in self.tabs if self.x < stop < self.cols)
            self.x = stops[count - 1] if count <= len(stops) else self.cols - 1

    def tab_backward(self, count: int) -> None:
        if self.x < self.cols:
            stops = sorted(stop for stop in self.tabs if stop < self.x)
            self.x = stops[-count] if count <= len(stops) else 0
