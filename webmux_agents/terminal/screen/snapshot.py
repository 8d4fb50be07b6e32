"""Writes a terminal's state as the output that recreates it on a freshly reset terminal."""

import re
from collections.abc import Iterator
from itertools import groupby

from .charsets import ASCII, Charsets
from .device import Device
from .grid import TAB_WIDTH, Grid
from .modes import CURSOR_VISIBLE, INSERT, NEW_LINE, ORIGIN, WRAP, Modes
from .pen import PLAIN, eraser, transition
from .widths import EMPTY, LONE_MARK, WIDE_TAIL

_DESIGNATORS = "()*+"
_SHIFTS = ("\x0f", "\x0e", "\x1bn", "\x1bo")
_EMPTY_RUN = re.compile(f"{EMPTY}+")


def restoring(device: Device, scrollback: bool) -> str:
    parts = list(_grid(device.normal, scrollback))
    if device.grid is not device.normal:
        # Mode 1049 saves the cursor. It is also the one that other terminals pair with its reset.
        parts += _with_saved_cursor(device.normal, "\x1b[?1049h")
        parts.append("\x1b[H\x1b[2J")
        parts += _grid(device.grid, scrollback=False)
    parts += _with_saved_cursor(device.grid, "\x1b7")
    parts += _cursor_and_modes(device)
    return "".join(parts)


def _move(x: int, y: int) -> str:
    return f"\x1b[{y + 1};{x + 1}H"


def _grid(grid: Grid, scrollback: bool) -> Iterator[str]:
    lines = [grid.history.text() if scrollback else ""]
    above = grid.history.last_row if scrollback else None
    for row in grid.rows:
        lines.append(row.ansi_after(above))
        above = row
    text = "".join(lines)
    # Every line has its line break before it, but the first needs none.
    first_break = re.match(r"((?:\x1b\[[0-9;:]*m)*)\r\n", text)
    yield first_break[1] + text[first_break.end() :] if first_break else text

    yield from _emptied_cells(grid)
    if grid.tabs != set(range(0, grid.cols, TAB_WIDTH)):
        yield "\x1b[3g"
        yield from (f"{_move(stop, 0)}\x1bH" for stop in sorted(grid.tabs) if stop < grid.cols)
    if not grid.scrolls_whole:
        yield f"\x1b[{grid.top + 1};{grid.bottom + 1}r"


def _emptied_cells(grid: Grid) -> Iterator[str]:
    """Empty cells were printed as spaces, which would count as text when the viewer wraps lines anew."""
    pen = PLAIN
    for y, row in enumerate(grid.rows):
        continued = y + 1 < len(grid.rows) and grid.rows[y + 1].wrapped
        for run in _EMPTY_RUN.finditer(row.text):
            start, end = run.span()
            alike = row.pens[start:end].count(row.pens[start]) == end - start
            if end == grid.cols and alike and not continued and not (row.wrapped and start == 0):
                continue
            x = start
            for cell, cells in groupby(row.pens[start:end]):
                count = len(list(cells))
                yield f"{transition(pen, cell)}{_move(x, y)}\x1b[{count}X"
                pen = cell
                x += count
    yield transition(pen, PLAIN)


def _with_saved_cursor(grid: Grid, save: str) -> Iterator[str]:
    saved = grid.saved
    yield _move(saved.x, max(saved.y, 0)) + transition(PLAIN, saved.pen)
    yield save if saved.charset == ASCII else f"\x1b({saved.charset}{save}\x1b({ASCII}"
    yield transition(saved.pen, PLAIN)


def _cursor_and_modes(device: Device) -> Iterator[str]:
    grid, modes = device.grid, device.modes
    row = grid.rows[grid.y]
    y = grid.y
    if ORIGIN in modes.private:
        yield f"\x1b[?{ORIGIN}h"
        y = max(y - grid.top, 0)

    # Only printing leaves the cursor past the last column, or ready for a combining mark.
    x = device.previous_cell() if grid.x else 0
    at_edge = grid.x == grid.cols
    if at_edge:
        yield _move(x, y) + row.ansi(x, grid.x)
        if not row.length:
            fill = eraser(row.pens[-1].background)
            yield f"{transition(PLAIN, fill)}\x1b[1K{transition(fill, PLAIN)}"
    joinable = device.after_text and grid.x > 0 and row.text[x] not in (EMPTY, LONE_MARK)
    joinable = joinable and row.text[grid.x : grid.x + 1] != WIDE_TAIL
    if joinable:
        yield _move(x, y) + (f"\x1b[{grid.x - x}P" if INSERT in modes.ansi else "")
    elif not at_edge:
        yield _move(grid.x, y)

    yield from _modes(modes)
    yield from _charsets(device.charsets)
    yield transition(PLAIN, device.pen)
    if joinable:
        yield row.text[x] + row.pens[x].marks


def _modes(modes: Modes) -> Iterator[str]:
    yield from (f"\x1b[?{mode}h" for mode in sorted(modes.private - {ORIGIN, WRAP}))
    yield from (f"\x1b[?{mode}l" for mode in (WRAP, CURSOR_VISIBLE) if mode not in modes.private)
    yield from (f"\x1b[{mode}h" for mode in sorted(modes.ansi))
    if NEW_LINE not in modes.ansi:
        yield f"\x1b[{NEW_LINE}l"  # it survives the viewer's reset
    if modes.cursor_style:
        yield f"\x1b[{modes.cursor_style} q"
    if modes.modify_other_keys:
        yield f"\x1b[>4;{modes.modify_other_keys}m"
    yield from (f"\x1b[>{flags}u" for flags in modes.keyboard_stack)
    yield from (f"\x1b]{target};{color}\x1b\\" for target, color in modes.colors.items())


def _charsets(charsets: Charsets) -> Iterator[str]:
    slots = list(charsets.slots)
    slots[charsets.level] = charsets.active  # they differ only after a cursor was restored
    yield from (f"\x1b{_DESIGNATORS[level]}{name}" for level, name in enumerate(slots) if name != ASCII)
    if charsets.level:
        yield _SHIFTS[charsets.level]
