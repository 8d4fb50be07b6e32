"""Finds signals and queries in a program's output, wherever reads have cut it. No I/O."""

import codecs
import re

from webmux_agents.terminal import queries, signals
from webmux_agents.terminal.queries import Query
from webmux_agents.terminal.screen import is_flow
from webmux_agents.terminal.signals import Signal

# A longer sequence, such as a copied file, passes through unread.
MAX_SEQUENCE_CHARACTERS = 32 << 10

_BULK_BYTES = 512
_BELL = 0x07
_CONTINUATION_BYTES = range(0x80, 0xC0)
_USUAL_SEQUENCE_BYTES = 256
_UNFINISHED_FLOW = re.compile(rb"\x1b(?:\[[0-;]*+|\][ -~]*+|\()?")

# `str` is text for the screen, with the queries cut out of it. A signal's own bytes stay in the text.
# `bytes` is bulk text with only colours and links in it. It is not decoded, and so may be invalid UTF-8.
Item = str | bytes | Query | Signal

_OSC_BODY = r"[^\x07\x18\x1a\x1b]*+"
_STRING_BODY = r"[^\x18\x1a\x1b]*+"
# Colours and cursor movements fail inside the regex engine, so they cost no Python.
_NOTABLE = re.compile(
    r"\x1b(?:\[(?P<prefix>[?>=]?+)(?P<parameters>[0-9;]{0,32}+)(?P<final>[cnqtuS]|\$p|(?<=\?4)m)"
    rf"|\](?P<osc>{_OSC_BODY})(?P<osc_end>\x07|\x1b\\)?"
    rf"|(?P<introducer>[P_^X])(?P<string>{_STRING_BODY})(?P<string_end>\x1b\\)?"
    r"|c)"
)
_UNFINISHED = re.compile(rf"\x1b(?:\[[ -?]*+|\]{_OSC_BODY}\x1b?|[P_^X]{_STRING_BODY}\x1b?|[ -/]*+)\Z")


class Scanner:
    def __init__(self) -> None:
        # A sequence or character that has begun. No terminal shows it yet, so waiting costs nothing.
        self._held = b""
        # The body of the overlong string that is passing through.
        self._passing: str | None = None
        self._passed_on_unfinished = False

    def feed(self, data: bytes) -> list[Item]:
        data = self._held + data
        if len(data) >= _BULK_BYTES and self._passing is None and (flow := _whole_flow(data)):
            self._held = data[len(flow) :]
            self._passed_on_unfinished = False
            return [flow]
        text, decoded = codecs.utf_8_decode(data, "replace")
        self._held = data[decoded:]
        if "\x1b" not in text and "\a" not in text:
            if "\x18" in text or "\x1a" in text:
                self._passing = None
            return [text] if text else []
        start = self._end_of_passing_string(text)
        end = _start_of_unfinished(text)
        if len(text) - end > MAX_SEQUENCE_CHARACTERS:
            self._passing = {"]": _OSC_BODY, "[": None}.get(text[end + 1], _STRING_BODY)
            end = len(text) - text.endswith("\x1b")
        text, self._held = text[:end], text[end:].encode() + self._held
        return self._split(text, start)

    def finish(self) -> list[Item]:
        """What is left when the output has ended."""
        text, self._held = self._held.decode(errors="replace"), b""
        return [text] if text else []

    def _end_of_passing_string(self, text: str) -> int:
        body, self._passing = self._passing, None
        if body is None or not (match := re.match(body + "(\a)?", text)):
            return 0
        if match.end() == len(text) and not match[1]:
            self._passing = body
        return match.end()

    def _split(self, text: str, position: int) -> list[Item]:
        items: list[Item] = []
        kept_from, has_bell = 0, "\a" in text
        for match in _NOTABLE.finditer(text, position):
            if has_bell and text.find("\a", position, match.start()) >= 0:
                items.append(signals.Bell())
            position = match.end()
            found = _interpret(match)
            if isinstance(found, Query):
                self._keep(items, text[kept_from : match.start()], before_query=True)
                kept_from = position
            if found:
                items.append(found)
        if has_bell and text.find("\a", position) >= 0:
            items.append(signals.Bell())
        self._keep(items, text[kept_from:], before_query=False)
        return items

    def _keep(self, items: list[Item], text: str, *, before_query: bool) -> None:
        if text:
            self._passed_on_unfinished = _start_of_unfinished(text) < len(text)
        if before_query and self._passed_on_unfinished:
            # The query's ESC ended that sequence. Without it, the sequence would swallow what follows.
            text += "\x1b\\"
            self._passed_on_unfinished = False
        if text:
            items.append(text)


def _whole_flow(data: bytes) -> bytes:
    """If the data is flow, all of it but a sequence or character that has not ended. Else nothing."""
    # Where a query was cut out, a stray continuation byte could complete a character before it.
    if _BELL in data or data[0] in _CONTINUATION_BYTES:
        return b""
    last_escape = data.rfind(b"\x1b", -_USUAL_SEQUENCE_BYTES)
    if last_escape >= 0 and _UNFINISHED_FLOW.fullmatch(data, last_escape):
        data = data[:last_escape]
    elif data[-1] >= _CONTINUATION_BYTES.start:
        data = data[: len(data) - 3 + codecs.utf_8_decode(data[-3:], "replace")[1]]
    return data if is_flow(data) else b""


def _start_of_unfinished(text: str) -> int:
    """Where the sequence begins that the text ends in, else the text's length."""
    # A final ESC may be half of the terminator of a string that began at the one before.
    last = text.rfind("\x1b", 0, -1)
    if last >= 0 and _UNFINISHED.match(text, last):
        return last
    return len(text) - text.endswith("\x1b")


def _interpret(match: re.Match[str]) -> Query | Signal | None:
    if len(match[0]) > MAX_SEQUENCE_CHARACTERS:
        return None
    if match["final"]:
        return queries.parse_csi(match["prefix"], match["parameters"], match["final"])
    if match["osc_end"]:
        number, _, body = match["osc"].partition(";")
        return queries.parse_osc(number, body) or signals.parse_osc(number, body)
    if match["string_end"]:
        return queries.parse_string(match["introducer"], match["string"])
    return signals.Reset() if match[0] == "\x1bc" else None
