"""How many cells a character takes in the browser. Python's own Unicode data changes with its version."""

import re
from functools import cache

# A row's text has one character per cell. These stand for the cells that hold no character of their own.
EMPTY = "\x00"
WIDE_TAIL = "\x01"  # the right half of a wide character
LONE_MARK = "\x02"  # a combining mark that had nothing to join; it is in the cell's pen


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    from .width_table import WIDE, ZERO_WIDTH

    return re.compile(f"({_one_of(WIDE)}[{WIDE}]*)"), re.compile(f"({_one_of(ZERO_WIDTH)})")


def _one_of(ranges: str) -> str:
    """`re` tries ranges past U+FFFF one by one. This spares all other characters that search."""
    first_high = next(index for index, character in enumerate(ranges) if character > "\uffff")
    return f"[{ranges[:first_high]}\U00010000-\U0010ffff](?<=[\0-\uffff{ranges[first_high:]}])"


def split_at_marks(text: str) -> list[str]:
    """Text without combining marks at the even places, one mark at each odd place."""
    return _patterns()[1].split(text)


def to_cells(text: str) -> str:
    """Text that has no combining marks, with `WIDE_TAIL` after each wide character."""
    parts = _patterns()[0].split(text)
    if len(parts) == 1:
        return text
    parts[1::2] = [WIDE_TAIL.join(run) + WIDE_TAIL for run in parts[1::2]]
    return "".join(parts)
