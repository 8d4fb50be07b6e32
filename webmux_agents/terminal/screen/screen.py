"""The screen model's interface."""

from . import commands, flow, reflow, replay, snapshot
from .charsets import ASCII
from .device import Device
from .flow import NEWLINE
from .grid import TAB_WIDTH
from .modes import ALTERNATE_SCREENS, RESET, SET, WRAP
from .parser import Parser
from .pen import PLAIN, transition

MIN_COLS = 2  # room for a wide character; xterm.js has the same minimum
PREVIEW_LINES = 3
_FOOTER_LINES = 5
_RULE = "─" * 8


class Screen:
    def __init__(self, cols: int, rows: int, scrollback: int = 5000) -> None:
        self._device = Device(max(cols, MIN_COLS), max(rows, 1), scrollback)
        self._parser = Parser()

    def feed(self, text: str) -> None:
        """Takes output, which may be cut anywhere."""
        commands.run(self._device, self._parser.split(text))

    def resize(self, cols: int, rows: int) -> None:
        device = self._device
        normal = device.normal
        cols, rows = max(cols, MIN_COLS), max(rows, 1)
        if (cols, rows) == (normal.cols, len(normal.rows)):
            return
        above = replay.rows(normal.history.take_last_lines(rows + len(normal.rows), normal.cols), normal.cols)
        if cols > normal.cols:
            normal.history.widen(normal.cols, cols)
        reflow.resize(normal, cols, rows, above, rewrap=True)
        if device.grid is not normal:
            reflow.resize(device.grid, cols, rows, [], rewrap=False)

    def ansi(self, *, scrollback: bool = True) -> str:
        """Restores everything on a freshly reset terminal of this size, up to an unfinished sequence."""
        return snapshot.restoring(self._device, scrollback) + self._parser.unfinished

    def plain(self) -> str:
        """The scrollback and the screen as lines of text, without blanks at their ends."""
        grid = self._device.grid
        lines = replay.plain_rows(grid.history, grid.cols) + [row.plain() for row in grid.rows]
        return "\n".join(lines).rstrip("\n")

    def preview(self) -> str:
        """The last lines on the screen that are not blank."""
        lines: list[str] = []
        for row in reversed(self._device.grid.rows):
            if len(lines) < PREVIEW_LINES and (line := row.plain()):
                lines.insert(0, line)
        return "\n".join(lines)

    def gist(self) -> str:
        """The last lines with words, leaving out the input box and footer that a TUI keeps at the cursor."""
        grid = self._device.grid
        lines = [row.plain() for row in grid.rows]
        around = lines[max(grid.y - 1, 0) : grid.y + 2]
        has_footer = 0 < sum(map(bool, lines[grid.y + 1 :])) <= _FOOTER_LINES
        if has_footer or any(_RULE in line for line in around):
            lines = lines[: grid.y]
        worded = [line for line in lines if _RULE not in line and any(map(str.isalnum, line))]
        return "\n".join(worded[-PREVIEW_LINES:]) or self.preview()

    def cursor_report(self) -> tuple[int, int]:
        """Row and column from 1, as `CSI 6n` gives them."""
        grid = self._device.grid
        return grid.y + 1, min(grid.x + 1, grid.cols)

    def mode_status(self, number: int, private: bool) -> int:
        """The state of a mode, as DECRQM gives it."""
        device = self._device
        if private and number in ALTERNATE_SCREENS:
            return RESET if device.grid is device.normal else SET
        return device.modes.status(number, private)

    @property
    def cols(self) -> int:
        return self._device.grid.cols

    def rows_to_forget(self) -> int | None:
        """After how many rows of flow nothing is left of what came before; None if something would stay."""
        grid, charsets = self._device.grid, self._device.charsets
        if (
            self._parser.unfinished
            or not grid.scrolls_whole
            or {charsets.active, charsets.slots[0]} != {ASCII}
        ):
            return None
        return grid.history.limit + 2 * len(grid.rows) + 1

    def skip(self, lines: bytes) -> None:
        """Takes whole lines of flow, which `rows_to_forget` more rows will follow."""
        device = self._device
        device.pen = flow.pen_after(device.pen, flow.styling_part(lines))
        self.feed(NEWLINE)

    def compress_some(self) -> bool:
        """Shrinks a part of the scrollback, and tells whether there may be more to do."""
        return self._device.normal.history.compress_some()

    def pour(self, text: str) -> bool:
        """Takes flow, and moves lines that would only scroll through the screen straight to the scrollback.

        If it cannot, it takes nothing and says so.
        """
        device = self._device
        grid = device.grid
        height = len(grid.rows)
        end = flow.start_of_last_lines(text, height)
        start = -len(NEWLINE)
        for _ in range(height - grid.y + 1):  # by then the cursor is on a fresh row at the bottom
            start = text.find(NEWLINE, start + len(NEWLINE), max(end, 0))
            if start < 0:
                return False
        head, rest = text[:start], text[end:]
        lines = flow.without_bells(text[start:end].replace("\r\r\n", NEWLINE)).rstrip("\r")
        if not (self._prints_plainly() and flow.is_whole_lines(lines)):
            return False

        self.feed(head)
        before, after = device.pen, flow.pen_after(device.pen, lines)
        grid.note_scrolled_out(height + lines.count("\n"))
        for row in grid.rows:
            grid.history.add_row(row)
        grid.history.add_lines(transition(PLAIN, before) + lines + transition(after, PLAIN), grid.cols)

        # The rest has a line break for each row, which pushes out rows that are in the scrollback already.
        device.pen = after
        grid.rows_in_history = height
        self.feed(rest)
        return True

    def _prints_plainly(self) -> bool:
        """Whether flow prints here as it will when a snapshot replays it."""
        device = self._device
        grid, modes = device.grid, device.modes
        return (
            self.rows_to_forget() is not None
            and WRAP in modes.private
            and not (modes.ansi or device.pen.protected)
            and grid.tabs.issuperset(stops := range(0, grid.cols, TAB_WIDTH))
            and all(stop in stops or stop >= grid.cols for stop in grid.tabs)
        )
