"""The state of a terminal, and what printing and moving the cursor do to it."""

from .charsets import ASCII, Charsets, translation
from .grid import Grid, SavedCursor
from .history import History
from .modes import INSERT, ORIGIN, WRAP, Modes
from .pen import PLAIN, Pen, eraser
from .widths import EMPTY, LONE_MARK, WIDE_TAIL, split_at_marks, to_cells

MAX_MARKS_PER_CELL = 32


class Device:
    def __init__(self, cols: int, rows: int, scrollback: int, modes: Modes | None = None) -> None:
        self.reset(cols, rows, scrollback, modes or Modes())

    def reset(self, cols: int, rows: int, scrollback: int, modes: Modes) -> None:
        self.normal = Grid(cols, rows, History(scrollback))
        self.grid = self.normal  # or the alternate screen, which exists only while it is shown
        self.modes = modes
        self.pen = PLAIN
        self.charsets = Charsets()
        self.after_text = False  # the last thing was a character, which a mark can join and REP can repeat
        self._alternate_saved = SavedCursor()

    @property
    def fill(self) -> Pen:
        return eraser(self.pen.background)

    def print(self, text: str) -> None:
        if self.charsets.active != ASCII:
            text = text.translate(translation(self.charsets.active))
        if text.isascii():
            self._print_cells(text, self.pen)
            return
        for index, part in enumerate(split_at_marks(text)):
            if index % 2:
                self._print_mark(part)
            elif part:
                self._print_cells(to_cells(part), self.pen)

    def _print_cells(self, cells: str, pen: Pen) -> None:
        grid = self.grid
        self.after_text = True
        end = grid.x + len(cells)
        if end <= grid.cols and not self.modes.ansi:
            grid.rows[grid.y].put(grid.x, cells, pen)
            grid.x = end
            return
        start = 0
        while True:
            end = start + grid.cols - grid.x
            if cells[end : end + 1] == WIDE_TAIL:
                end -= 1
            self._put(cells[start:end], pen)
            if end >= len(cells):
                return
            if WRAP not in self.modes.private:
                self._overprint_last_column(cells[end:], pen)
                return
            if grid.x < grid.cols:
                grid.rows[grid.y].put(grid.x, EMPTY, self.fill)
            grid.advance(self.fill, wrapped=True)
            grid.x = 0
            start = end

    def _put(self, cells: str, pen: Pen) -> None:
        grid = self.grid
        if cells:
            row = grid.rows[grid.y]
            if INSERT in self.modes.ansi:
                row.insert(grid.x, len(cells), pen)
            row.put(grid.x, cells, pen)
            grid.x += len(cells)

    def _overprint_last_column(self, cells: str, pen: Pen) -> None:
        """Without wrapping, the last narrow character stays there, and wide ones are dropped."""
        grid = self.grid
        end = len(cells)
        while cells[end - 1 : end] == WIDE_TAIL:
            end -= 2
        grid.x = grid.cols - 1
        self._put(cells[:end][-1:], pen)
        if end < len(cells):
            grid.x = grid.cols - 1

    def _print_mark(self, mark: str) -> None:
        grid = self.grid
        if self.after_text and grid.x:
            row, start = grid.rows[grid.y], self.previous_cell()
            pen = row.pens[start]
            if len(pen.marks) < MAX_MARKS_PER_CELL:
                row.pens[start : grid.x] = [pen._replace(marks=pen.marks + mark)] * (grid.x - start)
        elif grid.x < grid.cols:
            self._put(LONE_MARK, self.pen._replace(marks=mark))

    def previous_cell(self) -> int:
        """The column of the character left of the cursor."""
        grid = self.grid
        return grid.x - (2 if grid.rows[grid.y].text[grid.x - 1] == WIDE_TAIL else 1)

    def move_to(self, x: int, y: int) -> None:
        """In origin mode, `y` counts from the top of the scroll region."""
        grid = self.grid
        if ORIGIN in self.modes.private:
            y = min(max(y, 0) + grid.top, grid.bottom)
        elif not 0 <= y < len(grid.rows):
            y = 0 if y < 0 else len(grid.rows) - 1
        grid.x = x if 0 <= x < grid.cols else 0 if x < 0 else grid.cols - 1
        grid.y = y

    def move_by(self, right: int, down: int) -> None:
        grid = self.confine()
        self.move_to(grid.x + right, grid.y + down)

    def confine(self, keep_pending_wrap: bool = False) -> Grid:
        """Brings the cursor onto the screen, or into the region in origin mode."""
        grid = self.grid
        if grid.x >= grid.cols and not keep_pending_wrap:
            grid.x = grid.cols - 1
        if ORIGIN in self.modes.private:
            grid.y = min(max(grid.y, grid.top), grid.bottom)
        return grid

    def save_cursor(self) -> None:
        grid = self.grid
        grid.saved = SavedCursor(grid.x, grid.y, self.pen._replace(link=""), self.charsets.active)

    def restore_cursor(self) -> None:
        grid = self.grid
        grid.x, grid.y = grid.saved.x, min(max(grid.saved.y, 0), len(grid.rows) - 1)
        self.pen = grid.saved.pen._replace(link=self.pen.link, underline_color=self.pen.underline_color)
        self.charsets.active = grid.saved.charset
        self.confine()

    def show_alternate(self, shown: bool) -> None:
        old = self.grid
        if shown and old is self.normal:
            self.grid = Grid(old.cols, len(old.rows), History(0), self.fill)
            self.grid.saved = self._alternate_saved
        elif not shown and old is not self.normal:
            self.grid = self.normal
            self._alternate_saved = old.saved
        self.grid.x, self.grid.y = old.x, old.y
