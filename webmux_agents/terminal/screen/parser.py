"""Splits output into text and control sequences, by the rules of the DEC VT500 parser. No I/O."""

import re
from typing import NamedTuple

from webmux_agents.caches import passing_cache

MAX_SEQUENCE_LENGTH = 4096  # a longer one is swallowed without effect

# Controls that act at once, even in the middle of an escape or CSI sequence (DEL does nothing).
_INLINE = r"\x00-\x17\x19\x1c-\x1f\x7f"
_ESCAPE = rf"\x1b[{_INLINE}]*+"
_ENDS_STRING = r"\x18\x1a\x1b\x80-\x9f"
# Text outside ASCII breaks a sequence off and is lost with it.
_NOT_ASCII = r"[^\x00-\x9f]"
_SEQUENCE = "|".join(
    [
        r"\x1b\[[ -?]*+[@-~]",
        r"\r\n",
        rf"(?:{_ESCAPE}\[|\x9b)[ -?{_INLINE}]*+(?:[@-~]|{_NOT_ASCII})?",
        rf"(?:{_ESCAPE}\]|\x9d)[^\x07{_ENDS_STRING}]*+[\x07\x18\x1a]?",
        rf"(?:{_ESCAPE}P|\x90)[ -?{_INLINE}]*+(?:[@-~][^{_ENDS_STRING}]*+|{_NOT_ASCII})?",
        rf"(?:{_ESCAPE}[X^_]|[\x98\x9e\x9f])[ -~{_INLINE}]*+{_NOT_ASCII}?",
        rf"\x1b[ -/{_INLINE}]*+(?:[0-~]|{_NOT_ASCII})?",
        r"[\x00-\x1f\x7f-\x9f]",
    ]
)
_UNFINISHED = rf"\x1b(?:[ -/]*|\[[ -?]*|\][^\x07\x18\x1a]*|P[ -?{_INLINE}]*(?:[@-~].*)?|[X^_][ -~{_INLINE}]*)"
# What stands in for the start of an overlong sequence: it has no effect, and it ends in the same way.
_SWALLOWING = {"[": "\x1b[0?", "]": "\x1b]-", "P": "\x1bPz", "X": "\x1bX", "^": "\x1b^", "_": "\x1b_"}


class _Patterns(NamedTuple):
    token: re.Pattern[str]
    unfinished: re.Pattern[str]
    inline: re.Pattern[str]
    opening: re.Pattern[str]


@passing_cache(None)
def _patterns() -> _Patterns:
    return _Patterns(
        token=re.compile(rf"([^\x00-\x1f\x7f-\x9f]*+)({_SEQUENCE}|)"),
        unfinished=re.compile(_UNFINISHED, re.DOTALL),
        inline=re.compile(f"[{_INLINE}]"),
        opening=re.compile(rf"{_ESCAPE}[\]PX^_]"),
    )


def untangle(sequence: str) -> tuple[list[str], str]:
    """The controls that act inside a sequence, and the sequence without them, in its seven-bit form."""
    patterns = _patterns()
    if sequence[0] >= "\x80":
        sequence = "\x1b" + chr(ord(sequence[0]) - 0x40) + sequence[1:]
    if sequence[0] != "\x1b":
        return list(sequence), ""
    opening = patterns.opening.match(sequence)
    head, body = (opening[0], sequence[opening.end() :]) if opening else (sequence, "")
    return patterns.inline.findall(head), patterns.inline.sub("", head) + body


class Parser:
    def __init__(self) -> None:
        self.unfinished = ""

    def split(self, text: str) -> list[tuple[str, str]]:
        """Pairs of printable text and the control or sequence after it. Either may be empty."""
        patterns = _patterns()
        tokens: list[tuple[str, str]] = patterns.token.findall(self.unfinished + text)
        tokens.pop()  # the empty match at the end
        self.unfinished = ""
        if tokens and tokens[-1][1]:
            printable, last = tokens[-1]
            controls, sequence = untangle(last)
            if patterns.unfinished.fullmatch(sequence):
                tokens[-1:] = [(printable, ""), *(("", control) for control in controls)]
                too_long = len(sequence) > MAX_SEQUENCE_LENGTH
                self.unfinished = _SWALLOWING.get(sequence[1], "\x1b  ") if too_long else sequence
        return tokens
