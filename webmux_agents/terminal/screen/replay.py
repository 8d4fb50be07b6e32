"""Turns the scrollback's text back into rows."""

import re

from . import commands
from .device import Device
from .flow import NEWLINE, without_sequences
from .grid import TAB_WIDTH
from .history import History
from .parser import Parser
from .row import Row
from .widths import WIDE_TAIL, split_at_marks, to_cells


class _Collector(History):
    def __init__(self) -> None:
        super().__init__(0)
        self.collected: list[Row] = []

    def add_row(self, row: Row) -> None:
        self.collected.append(row)


def rows(lines: str, cols: int) -> list[Row]:
    if not lines:
        return []
    device = Device(cols, 1, 0)
    collector = device.grid.history = _Collector()
    commands.run(device, Parser().split(lines + NEWLINE))
    # The line break before the first line leaves an empty row.
    return collector.collected[0 if collector.collected[0].length else 1 :]


def plain_rows(history: History, cols: int) -> list[str]:
    """The same as the plain form of `rows`, but parsing only the few lines that need it."""
    text = without_sequences(history.text())
    texts: list[str] = []
    for line in reversed(text.removeprefix(NEWLINE).split(NEWLINE) if text else []):
        if len(texts) >= history.limit:
            break
        # No character is wider than half of one more than its bytes.
        if line.isprintable() and len(line) + len(line.encode(errors="replace")) <= 2 * cols:
            texts.append(line)
        else:
            texts += reversed(_wrapped(line, cols))
    return [text.rstrip(" ") for text in reversed(texts[: history.limit])]


def _wrapped(line: str, cols: int) -> list[str]:
    if line.isascii() and line.isprintable():
        return [line[start : start + cols] for start in range(0, len(line), cols)]
    simple = not re.search(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]", line) and len(split_at_marks(line)) == 1
    cells = to_cells(line).expandtabs(TAB_WIDTH)
    if not simple or ("\t" in line and len(cells) >= cols):
        return [row.plain() for row in rows(NEWLINE + line, cols)]
    texts = []
    start = 0
    while start < len(cells):
        end = start + cols - (cells[start + cols : start + cols + 1] == WIDE_TAIL)
        texts.append(cells[start:end].replace(WIDE_TAIL, ""))
        start = end
    return texts
