"""The sequences that erase, insert, delete and scroll."""

from collections.abc import Callable

from .device import Device
from .history import History
from .pen import PLAIN, Pen
from .row import Row
from .widths import EMPTY

TO_END, TO_START, ALL, SCROLLBACK = range(4)


def erase_in_line(device: Device, selector: int, spare_protected: bool = False) -> None:
    grid = device.confine(keep_pending_wrap=True)
    row = grid.rows[grid.y]
    if selector == TO_START:
        row.erase(0, grid.x + 1, device.fill, spare_protected)
    elif selector in (TO_END, ALL):
        start = grid.x if selector == TO_END else 0
        row.erase(start, grid.cols, device.fill, spare_protected)
        if start == 0:
            row.wrapped = False


def erase_in_display(device: Device, selector: int, spare_protected: bool = False) -> None:
    grid = device.confine(keep_pending_wrap=True)
    if selector == SCROLLBACK:
        grid.saved.y += min(grid.history.rows, grid.history.limit)
        grid.history = History(grid.history.limit)
    if selector > ALL:
        return
    erase_in_line(device, selector, spare_protected)
    if selector == TO_START:
        grid.rows[grid.y].wrapped = False
        if grid.x + 1 >= grid.cols and grid.y + 1 < len(grid.rows) and not grid.history.rows:
            grid.rows[grid.y + 1].wrapped = False
    first = grid.y + 1 if selector == TO_END else 0
    end = grid.y if selector == TO_START else len(grid.rows)
    fill = device.fill
    for row in grid.rows[first:end]:
        row.erase(0, grid.cols, fill, spare_protected)
        row.wrapped = False


def erase_characters(device: Device, count: int) -> None:
    grid = device.confine()
    grid.rows[grid.y].erase(grid.x, grid.x + count, device.fill)


def insert_characters(device: Device, count: int) -> None:
    grid = device.confine()
    grid.rows[grid.y].insert(grid.x, count, device.fill)


def delete_characters(device: Device, count: int) -> None:
    grid = device.confine()
    grid.rows[grid.y].delete(grid.x, count, device.fill)


def repeat_character(device: Device, count: int) -> None:
    grid = device.grid
    if device.after_text and grid.x:
        row, x = grid.rows[grid.y], device.previous_cell()
        if row.text[x] != EMPTY:
            # A few bytes must not cost minutes. Real programs repeat within a row.
            device.print((row.text[x] + row.pens[x].marks) * min(count, grid.cols * len(grid.rows)))


def insert_lines(device: Device, count: int) -> None:
    grid = device.confine()
    if grid.top <= grid.y <= grid.bottom:
        grid.shift_down(grid.y, count, device.fill)
        grid.x = 0


def delete_lines(device: Device, count: int) -> None:
    grid = device.confine()
    if grid.top <= grid.y <= grid.bottom:
        grid.shift_up(grid.y, count, device.fill)
        grid.x = 0


def scroll_up(device: Device, count: int) -> None:
    device.grid.shift_up(device.grid.top, count, device.fill)


def scroll_down(device: Device, count: int) -> None:
    device.grid.shift_down(device.grid.top, count, PLAIN)


def scroll_left(device: Device, count: int) -> None:
    _shift_columns(device, Row.delete, 0, count)


def scroll_right(device: Device, count: int) -> None:
    _shift_columns(device, Row.insert, 0, count)


def insert_columns(device: Device, count: int) -> None:
    _shift_columns(device, Row.insert, device.grid.x % device.grid.cols, count)


def delete_columns(device: Device, count: int) -> None:
    _shift_columns(device, Row.delete, device.grid.x % device.grid.cols, count)


def _shift_columns(device: Device, shift: Callable[[Row, int, int, Pen], None], x: int, count: int) -> None:
    grid = device.grid
    if grid.top <= grid.y <= grid.bottom:
        for row in grid.rows[grid.top : grid.bottom + 1]:
            shift(row, x, count, device.fill)
            row.wrapped = False


def alignment_pattern(device: Device, _: None) -> None:
    grid = device.grid
    device.move_to(0, 0)
    for row in grid.rows[grid.y :]:
        row.put(0, "E" * grid.cols, device.pen._replace(link=""))
        row.wrapped = False
