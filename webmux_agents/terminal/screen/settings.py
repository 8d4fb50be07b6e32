"""The sequences that switch modes, reset the terminal, and set links and colours."""

import re

from .charsets import ASCII, Charsets
from .device import Device
from .grid import SavedCursor
from .modes import ALTERNATE_SCREENS, INSERT, MAX_KEYBOARD_STACK, NEW_LINE, ORIGIN, SAVE_CURSOR
from .pen import PLAIN, number

_ANSI_CHARSETS = 2
_ALTERNATE_WITH_CURSOR = 1049
_MODIFY_OTHER_KEYS = 4
_SPECIAL_COLORS = ("10", "11", "12")  # text, background, cursor
_COLOR = re.compile(r"#[0-9a-f]{3,12}|rgb:[0-9a-f/]{5,14}", re.IGNORECASE)


def set_private_modes(device: Device, modes: list[int]) -> None:
    for mode in modes:
        device.modes.switch(mode, True)
        if mode in (SAVE_CURSOR, _ALTERNATE_WITH_CURSOR):
            device.save_cursor()
        if mode in ALTERNATE_SCREENS:
            device.show_alternate(True)
        elif mode == ORIGIN:
            device.move_to(0, 0)
        elif mode == _ANSI_CHARSETS:
            for level in range(4):
                device.charsets.designate(level, ASCII)


def reset_private_modes(device: Device, modes: list[int]) -> None:
    for mode in modes:
        device.modes.switch(mode, False)
        if mode in ALTERNATE_SCREENS:
            device.show_alternate(False)
        elif mode == ORIGIN:
            device.move_to(0, 0)
        if mode in (SAVE_CURSOR, _ALTERNATE_WITH_CURSOR):
            device.restore_cursor()


def set_ansi_modes(device: Device, modes: list[int]) -> None:
    device.modes.ansi |= {INSERT, NEW_LINE}.intersection(modes)


def reset_ansi_modes(device: Device, modes: list[int]) -> None:
    device.modes.ansi.difference_update(modes)


def set_cursor_style(device: Device, style: int) -> None:
    if style <= 6:
        device.modes.cursor_style = style


def set_protection(device: Device, selector: int) -> None:
    if selector <= 2:
        device.pen = device.pen._replace(protected=selector == 1)


def set_key_modifiers(device: Device, values: list[int]) -> None:
    resource, level, *_ = *values, 0
    if resource in (0, _MODIFY_OTHER_KEYS):
        device.modes.modify_other_keys = level if resource else 0


def push_keyboard_flags(device: Device, flags: int) -> None:
    device.modes.keyboard_stack = [*device.modes.keyboard_stack, flags][-MAX_KEYBOARD_STACK:]


def pop_keyboard_flags(device: Device, count: int) -> None:
    del device.modes.keyboard_stack[-count:]


def change_keyboard_flags(device: Device, values: list[int]) -> None:
    flags, how, *_ = *values, 0
    stack = device.modes.keyboard_stack
    current = stack.pop() if stack else 0
    stack.append({2: current | flags, 3: current & ~flags}.get(how, flags))


def soft_reset(device: Device, _: int) -> None:
    grid = device.grid
    grid.top, grid.bottom = 0, len(grid.rows) - 1
    grid.saved = SavedCursor()
    device.pen = PLAIN
    device.charsets = Charsets()
    device.modes.soft_reset()


def full_reset(device: Device, _: None) -> None:
    grid = device.normal
    device.reset(grid.cols, len(grid.rows), grid.history.limit, device.modes.after_full_reset())


def operating_system_command(device: Device, body: str) -> None:
    code, _, data = body.partition(";")
    colors = device.modes.colors
    if code == "8":
        parameters, separator, uri = data.partition(";")
        if uri or (separator and not parameters.strip()):
            device.pen = device.pen._replace(link=data if uri else "")
    elif code == "4":
        fields = data.split(";")
        for index, color in zip(fields[::2], fields[1::2], strict=False):
            if _is_palette_index(index) and _COLOR.fullmatch(color):
                colors[f"4;{number(index)}"] = color
    elif code in _SPECIAL_COLORS:
        targets = _SPECIAL_COLORS[_SPECIAL_COLORS.index(code) :]
        pairs = zip(targets, data.split(";"), strict=False)
        colors.update((target, color) for target, color in pairs if _COLOR.fullmatch(color))
    elif code == "104":
        for index in filter(_is_palette_index, data.split(";")) if data else map(str, range(256)):
            colors.pop(f"4;{number(index)}", None)
    elif code in ("110", "111", "112"):
        colors.pop(code[1:], None)


def _is_palette_index(text: str) -> bool:
    return text.isascii() and text.isdigit() and number(text) < 256
