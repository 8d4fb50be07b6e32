"""What each control and sequence does, in tables. Queries are answered elsewhere, and do nothing here."""

import re
from collections.abc import Callable
from typing import Any

from webmux_agents.caches import passing_cache

from . import editing, settings
from .charsets import ASCII, NAMES
from .device import Device
from .modes import KEYPAD, NEW_LINE, REVERSE_WRAP
from .parser import MAX_SEQUENCE_LENGTH, untangle
from .pen import MAX_PARAMETERS, Restyling, number, restyling
from .widths import EMPTY

Command = tuple[Callable[[Device, Any], object], Any]  # a function and its argument

_CACHED_LENGTH = 64
_CSI = re.compile(r"\x1b\[([<-?]?)([0-;]*)([ -/]*[@-~])")
_CHARSET_LEVELS = {"(": 0, ")": 1, "*": 2, "+": 3, "-": 1, ".": 2}


def run(device: Device, tokens: list[tuple[str, str]]) -> None:
    for text, sequence in tokens:
        if text:
            device.print(text)
        if sequence:
            function, argument = (_cached if len(sequence) < _CACHED_LENGTH else _decode)(sequence)
            function(device, argument)
            device.after_text = False


def _decode(sequence: str) -> Command:
    if len(sequence) > MAX_SEQUENCE_LENGTH:
        return _NOTHING
    if sequence in _SIMPLE:
        return _SIMPLE[sequence]
    if csi := _CSI.fullmatch(sequence):
        return _decode_csi(*csi.groups())
    controls, clean = untangle(sequence)
    if (len(sequence) > 1 and controls) or clean not in (sequence, ""):
        return run, [("", part) for part in (*controls, clean)]
    if sequence.startswith("\x1b]") and sequence[-1] not in "\x18\x1a":
        return settings.operating_system_command, re.sub(r"[\x00-\x1f]", "", sequence[2:])
    if len(sequence) == 3 and sequence[1] in _CHARSET_LEVELS and sequence[2] in NAMES:
        return _designate, (_CHARSET_LEVELS[sequence[1]], sequence[2])
    return _NOTHING


_cached = passing_cache(2048)(_decode)


def _decode_csi(prefix: str, parameters: str, final: str) -> Command:
    name = prefix + final
    if name == "m":
        return _restyle, restyling(parameters)
    values = [number(value.partition(":")[0]) for value in parameters.split(";")[:MAX_PARAMETERS]]
    if name in ("H", "f"):
        row, column, *_ = *values, 0
        return _position, ((column or 1) - 1, (row or 1) - 1)
    if name in _WITH_COUNT:
        return _WITH_COUNT[name], values[0] or 1
    if name in _WITH_SELECTOR:
        return _WITH_SELECTOR[name], values[0]
    if name in _WITH_LIST:
        return _WITH_LIST[name], values
    return _NOTHING


def _restyle(device: Device, change: Restyling) -> None:
    device.pen = change.apply(device.pen)


def _position(device: Device, place: tuple[int, int]) -> None:
    device.move_to(*place)


def _designate(device: Device, choice: tuple[int, str]) -> None:
    device.charsets.designate(*choice)


def _shift(device: Device, level: int) -> None:
    device.charsets.shift(level)


def _select_ascii(device: Device, _: None) -> None:
    device.charsets.shift(0)
    device.charsets.designate(0, ASCII)


def _carriage_return(device: Device, _: None) -> None:
    device.grid.x = 0


def _line_feed(device: Device, with_return: bool) -> None:
    grid = device.grid
    grid.advance(device.fill, wrapped=False)
    grid.x = 0 if with_return or NEW_LINE in device.modes.ansi else min(grid.x, grid.cols - 1)


def _index(device: Device, with_return: bool) -> None:
    grid = device.confine()
    grid.advance(device.fill, wrapped=None)
    if with_return:
        grid.x = 0


def _reverse_index(device: Device, _: None) -> None:
    grid = device.confine()
    if grid.y == grid.top:
        grid.shift_down(grid.top, 1, device.fill)
    else:
        grid.y = max(grid.y - 1, 0)


def _backspace(device: Device, _: None) -> None:
    may_unwrap = REVERSE_WRAP in device.modes.private
    grid = device.confine(keep_pending_wrap=may_unwrap)
    if grid.x:
        grid.x -= 1
    elif may_unwrap and grid.top < grid.y <= grid.bottom and grid.rows[grid.y].wrapped:
        grid.rows[grid.y].wrapped = False
        grid.y -= 1
        grid.x = grid.cols - (2 if grid.rows[grid.y].text[-1] == EMPTY else 1)


def _up(device: Device, count: int) -> None:
    room = device.grid.y - device.grid.top
    device.move_by(0, -(min(count, room) if room >= 0 else count))


def _down(device: Device, count: int) -> None:
    room = device.grid.bottom - device.grid.y
    device.move_by(0, min(count, room) if room >= 0 else count)


def _previous_line(device: Device, count: int) -> None:
    _up(device, count)
    device.grid.x = 0


def _next_line(device: Device, count: int) -> None:
    _down(device, count)
    device.grid.x = 0


def _set_region(device: Device, values: list[int]) -> None:
    grid = device.grid
    top, bottom, *_ = *values, 0
    top, bottom = top or 1, min(bottom or len(grid.rows), len(grid.rows))
    if top < bottom:
        grid.top, grid.bottom = top - 1, bottom - 1
        device.move_to(0, 0)


def _clear_tabs(device: Device, selector: int) -> None:
    if selector == 0:
        device.grid.tabs.discard(device.grid.x)
    elif selector == 3:
        device.grid.tabs.clear()


_NOTHING: Command = (lambda device, _: None, None)

_SIMPLE: dict[str, Command] = {
    "\r\n": (_line_feed, True),
    "\n": (_line_feed, False),
    "\v": (_line_feed, False),
    "\f": (_line_feed, False),
    "\r": (_carriage_return, None),
    "\b": (_backspace, None),
    "\t": (lambda device, _: device.grid.tab_forward(1), None),
    "\x0e": (_shift, 1),
    "\x0f": (_shift, 0),
    "\x1b7": (lambda device, _: device.save_cursor(), None),
    "\x1b8": (lambda device, _: device.restore_cursor(), None),
    "\x1bD": (_index, False),
    "\x1bE": (_index, True),
    "\x1bH": (lambda device, _: device.grid.tabs.add(device.grid.x), None),
    "\x1bM": (_reverse_index, None),
    "\x1b=": (settings.set_private_modes, [KEYPAD]),
    "\x1b>": (settings.reset_private_modes, [KEYPAD]),
    "\x1bc": (settings.full_reset, None),
    "\x1bn": (_shift, 2),
    "\x1bo": (_shift, 3),
    "\x1b|": (_shift, 3),
    "\x1b}": (_shift, 2),
    "\x1b~": (_shift, 1),
    "\x1b%@": (_select_ascii, None),
    "\x1b%G": (_select_ascii, None),
    "\x1b#8": (editing.alignment_pattern, None),
}
# xterm.js knows only these eight-bit controls; the others must not be taken for their seven-bit forms.
_SIMPLE |= {chr(code): _NOTHING for code in range(0x80, 0xA0)}
_SIMPLE |= {"\x84": _SIMPLE["\x1bD"], "\x85": _SIMPLE["\x1bE"], "\x88": _SIMPLE["\x1bH"]}

# CSI sequences by their prefix, intermediates and final character. A count of 0 means 1.
_WITH_COUNT: dict[str, Callable[[Device, int], object]] = {
    "A": _up,
    "B": _down,
    "C": lambda device, count: device.move_by(count, 0),
    "D": lambda device, count: device.move_by(-count, 0),
    "E": _next_line,
    "F": _previous_line,
    "G": lambda device, column: device.move_to(column - 1, device.grid.y),
    "`": lambda device, column: device.move_to(column - 1, device.grid.y),
    "a": lambda device, count: device.move_by(count, 0),
    "d": lambda device, row: device.move_to(device.grid.x, row - 1),
    "e": lambda device, count: device.move_by(0, count),
    "I": lambda device, count: device.grid.tab_forward(count),
    "Z": lambda device, count: device.grid.tab_backward(count),
    "@": editing.insert_characters,
    "P": editing.delete_characters,
    "X": editing.erase_characters,
    "b": editing.repeat_character,
    "L": editing.insert_lines,
    "M": editing.delete_lines,
    "S": editing.scroll_up,
    "T": editing.scroll_down,
    " @": editing.scroll_left,
    " A": editing.scroll_right,
    "'}": editing.insert_columns,
    "'~": editing.delete_columns,
    "<u": settings.pop_keyboard_flags,
}
_WITH_SELECTOR: dict[str, Callable[[Device, int], object]] = {
    "J": editing.erase_in_display,
    "K": editing.erase_in_line,
    "?J": lambda device, selector: editing.erase_in_display(device, selector, spare_protected=True),
    "?K": lambda device, selector: editing.erase_in_line(device, selector, spare_protected=True),
    "g": _clear_tabs,
    "s": lambda device, _: device.save_cursor(),
    "u": lambda device, _: device.restore_cursor(),
    "!p": settings.soft_reset,
    " q": settings.set_cursor_style,
    '"q': settings.set_protection,
    ">u": settings.push_keyboard_flags,
}
_WITH_LIST: dict[str, Callable[[Device, list[int]], object]] = {
    "r": _set_region,
    "h": settings.set_ansi_modes,
    "l": settings.reset_ansi_modes,
    "?h": settings.set_private_modes,
    "?l": settings.reset_private_modes,
    ">m": settings.set_key_modifiers,
    "=u": settings.change_keyboard_flags,
}
