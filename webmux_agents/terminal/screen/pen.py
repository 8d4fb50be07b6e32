"""How a cell looks, and the SGR sequences that read and write it."""

from dataclasses import dataclass
from typing import NamedTuple

from webmux_agents.caches import passing_cache

MAX_PARAMETERS = 32
MAX_PARAMETER_VALUE = 2**31 - 1

RESET = "\x1b[m"


class Pen(NamedTuple):
    """Colours and underline are held as the SGR parameters that select them; "" is the default."""

    styles: int = 0  # bit n is set by SGR n
    foreground: str = ""
    background: str = ""
    underline: str = ""
    underline_color: str = ""
    link: str = ""  # the "parameters;URI" of OSC 8
    protected: bool = False
    # The cell's combining marks. They ride here so that a row's text has one character per cell.
    marks: str = ""


PLAIN = Pen()

_STYLES = (1, 2, 3, 5, 7, 8, 9, 53)
_STYLES_ENDED_BY = {
    22: 1 << 1 | 1 << 2,
    23: 1 << 3,
    25: 1 << 5,
    27: 1 << 7,
    28: 1 << 8,
    29: 1 << 9,
    55: 1 << 53,
}
_UNDERLINES = ("", "4", "4:2", "4:3", "4:4", "4:5")
_COLOR_FIELDS = {38: "foreground", 48: "background", 58: "underline_color"}


def number(digits: str) -> int:
    if len(digits) < 10:
        return int(digits or 0)
    significant = digits.lstrip("0")[:11]
    return min(int(significant), MAX_PARAMETER_VALUE) if significant else 0


@dataclass(slots=True)
class Restyling:
    """What one SGR sequence does to a pen. None leaves a field as it is."""

    kept_styles: int = ~0
    added_styles: int = 0
    foreground: str | None = None
    background: str | None = None
    underline: str | None = None
    underline_color: str | None = None
    protected: bool | None = None

    def apply(self, pen: Pen) -> Pen:
        styles, foreground, background, underline, underline_color, link, protected, marks = pen
        fields = (
            styles & self.kept_styles | self.added_styles,
            foreground if self.foreground is None else self.foreground,
            background if self.background is None else self.background,
            underline if self.underline is None else self.underline,
            underline_color if self.underline_color is None else self.underline_color,
            link,
            protected if self.protected is None else self.protected,
            marks,
        )
        # Rows are compared with PLAIN cell by cell, which is quickest by identity.
        return PLAIN if fields == PLAIN else tuple.__new__(Pen, fields)


def restyling(parameters: str) -> Restyling:
    change = Restyling()
    remaining = parameters.split(";")[:MAX_PARAMETERS]
    while remaining:
        head, *details = remaining.pop(0).split(":")
        code = number(head)
        if code == 0:
            change = Restyling(0, 0, "", "", "", "", False)
        elif code in _COLOR_FIELDS:
            if color := _take_color(details, remaining):
                setattr(change, _COLOR_FIELDS[code], f"{code};{color}")
        elif 30 <= code <= 39 or 90 <= code <= 97:
            change.foreground = "" if code == 39 else str(code)
        elif 40 <= code <= 49 or 100 <= code <= 107:
            change.background = "" if code == 49 else str(code)
        elif code in _STYLES:
            change.added_styles |= 1 << code
        elif code in _STYLES_ENDED_BY:
            change.kept_styles &= ~_STYLES_ENDED_BY[code]
            change.added_styles &= ~_STYLES_ENDED_BY[code]
        elif code == 4:
            kind = number(details[0]) if details and details[0] else 1
            change.underline = _UNDERLINES[kind if kind < len(_UNDERLINES) else 1]
        elif code in (21, 24):
            change.underline = "4:2" if code == 21 else ""
        elif code == 59:
            change.underline_color = ""
    return change


def _take_color(details: list[str], remaining: list[str]) -> str:
    """Reads `38:5:n` and `38:2::r:g:b` from `details`, or takes `38;5;n` and `38;2;r;g;b` off `remaining`."""
    if details:
        space = number(details[0])
        values = details[1:] if space == 5 else details[2:]
    else:
        space = number(remaining.pop(0).partition(":")[0]) if remaining else 0
        count = 1 if space == 5 else 3
        values = [value.partition(":")[0] for value in remaining[:count]]
        del remaining[:count]
    first, second, third = [number(value) & 255 for value in [*values, "", "", ""][:3]]
    if space == 5:
        return f"5;{first}"
    return f"2;{first};{second};{third}" if space == 2 else ""


@passing_cache(256)
def eraser(background: str) -> Pen:
    """Erased cells keep the pen's background and nothing else."""
    return Pen(background=background) if background else PLAIN


@passing_cache(1024)
def transition(old: Pen, new: Pen) -> str:
    """The sequences that turn one pen into another."""
    sequences = ""
    if old[:5] != new[:5] or old.protected != new.protected:
        styles = [str(code) for code in _STYLES if new.styles >> code & 1]
        parameters = ";".join(filter(None, [*styles, *new[1:5]]))
        sequences = f"\x1b[0;{parameters}m" if parameters else RESET
        if old.protected or new.protected:
            sequences += f'\x1b[{new.protected:d}"q'
    if old.link != new.link:
        sequences += f"\x1b]8;{new.link or ';'}\x1b\\"
    return sequences
