"""The VT100 line-drawing set and the national sets, which replace some ASCII characters."""

from functools import cache

ASCII = "B"

_NATIONAL = "#@[\\]^_`{|}~"
_REPLACEMENTS = {
    "A": "£@[\\]^_`{|}~",
    "4": "£¾i½|^_`¨f¼´",
    "C5": "#@ÄÖÅÜ_éäöåü",
    "R": "£à°ç§^_`éùè¨",
    "Q": "#àâçêî_ôéùèû",
    "K": "#§ÄÖÜ^_`äöüß",
    "Y": "£§°çé^_ùàòèì",
    "E6": "#ÄÆØÅÜ_äæøåü",
    "Z": "£§¡Ñ¿^_`°ñç~",
    "H7": "#ÉÄÖÅÜ_éäöåü",
    "=": "ùàéçêîèôäöüû",
}
NAMES = ASCII + "0" + "".join(_REPLACEMENTS)


@cache
def translation(name: str) -> dict[int, int]:
    if name == "0":
        return str.maketrans("`abcdefghijklmnopqrstuvwxyz{|}~", "◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")
    return next(str.maketrans(_NATIONAL, new) for names, new in _REPLACEMENTS.items() if name in names)


class Charsets:
    def __init__(self) -> None:
        self.slots = [ASCII] * 4  # G0 to G3
        self.level = 0
        self.active = ASCII  # the slot at `level`, unless a restored cursor brought its own

    def designate(self, level: int, name: str) -> None:
        self.slots[level] = name
        if level == self.level:
            self.active = name

    def shift(self, level: int) -> None:
        self.level = level
        self.active = self.slots[level]
