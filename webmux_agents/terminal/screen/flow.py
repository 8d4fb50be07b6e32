"""Flow: output that only prints, colours, links and moves down, as `cat`, compilers and logs write it.

Once such text has scrolled out of view, the pen is all that it leaves behind. So it can be skipped, or
stored as it came, with string operations alone.
"""

import re

from .pen import Pen, restyling

NEWLINE = "\r\n"

_LINK_START = "\x1b]8;"
# Only the forms that always take effect, so that the last one decides: an end, or a start with an address.
_LINK = rb"\]8;(?:;|[ -:<-~]{0,250}+;[ -~]{1,2000}+)(?:\a|\x1b\\)"
# `tput sgr0` ends each colour with ESC ( B, which changes nothing while the character set is ASCII.
_OTHER_SEQUENCE = re.compile(rb"\x1b(?!\[[0-;]{0,99}+[mK])(?!\\|\(B|%b)" % _LINK)
# The eight-bit controls that start a sequence or set a tab stop.
_EIGHT_BIT_CONTROL = re.compile(rb"\xc2[\x88\x90\x98\x9b\x9d-\x9f]")
_ESC, _SHIFT_OUT, _SHIFT_IN, _EIGHT_BIT_LEAD = b"\x1b\x0e\x0f\xc2"
_NOT_FLOW = re.compile(
    b"%b|%b|[%c%c]" % (_OTHER_SEQUENCE.pattern, _EIGHT_BIT_CONTROL.pattern, _SHIFT_OUT, _SHIFT_IN)
)
_SGR = re.compile(r"\x1b\[([0-9;:]*)m")
_RECENT = 1024


def is_flow(utf8: bytes) -> bool:
    # Looking for one byte is many times quicker than any pattern.
    return not (
        (_ESC in utf8 and _OTHER_SEQUENCE.search(utf8))
        or _SHIFT_OUT in utf8
        or _SHIFT_IN in utf8
        or (_EIGHT_BIT_LEAD in utf8 and _EIGHT_BIT_CONTROL.search(utf8))
    )


def flow_length(utf8: bytes) -> int:
    """How many of the first bytes are flow."""
    other = None if is_flow(utf8) else _NOT_FLOW.search(utf8)
    return other.start() if other else len(utf8)


def is_whole_lines(flow: str) -> bool:
    """Whether nothing in the flow overwrites, so that it prints the same lines at any width."""
    if any(control in flow for control in "\b\v\f\x84\x85"):
        return False
    return flow.count("\r") == flow.count("\n") == flow.count(NEWLINE)


def pen_after(pen: Pen, text: str) -> Pen:
    if "\x1b" not in text:
        return pen
    if (last_link := text.rfind(_LINK_START)) >= 0:
        link = re.split("[\a\x1b]", text[last_link + len(_LINK_START) :], maxsplit=1)[0]
        pen = pen._replace(link="" if link == ";" else link)
    # What comes before a reset cannot matter, and there is usually one near the end.
    for start in (-_RECENT, 0):
        if (reset := max(text.rfind("\x1b[0m", start), text.rfind("\x1b[m", start))) >= 0:
            text = text[reset:]
            break
    # A sequence only overwrites, so of equal ones the last is enough.
    for parameters in reversed(dict.fromkeys(reversed(_SGR.findall(text)))):
        pen = restyling(parameters).apply(pen)
    return pen


def styling_part(lines: bytes) -> str:
    """As much of the end of the lines as decides the pen after them."""
    if _ESC not in lines:
        return ""
    reset = max(lines.rfind(b"\x1b[0m", -_RECENT), lines.rfind(b"\x1b[m", -_RECENT), 0)
    last_link = lines.rfind(_LINK_START.encode())
    return lines[last_link if 0 <= last_link < reset else reset :].decode(errors="replace")


def without_bells(flow: str) -> str:
    """A link that ends in one gets the other terminator."""
    return re.sub(r"(\x1b\][^\a\x1b]*)\a", r"\1\033\\", flow).replace("\a", "") if "\a" in flow else flow


def without_sequences(text: str) -> str:
    return re.sub(r"\x1b(?:\[[ -?]*[@-~]|\][^\x1b]*|\\|\(B)", "", text) if "\x1b" in text else text


def least_rows(lines: str, cols: int) -> int:
    """A quick lower bound on the rows that whole lines fill. It looks closer only at long lines."""
    count = lines.count("\n")
    if len(lines) <= 2 * cols * count or not is_whole_lines(lines):
        return count
    return max(count, (len(without_sequences(lines)) - len(NEWLINE) * count) // cols)


def start_of_last_lines(text: str, count: int) -> int:
    """Where the last `count` line breaks begin, or -1 if there are fewer."""
    position = len(text)
    for _ in range(count):
        position = text.rfind(NEWLINE, 0, position)
        if position < 0:
            break
    return position
