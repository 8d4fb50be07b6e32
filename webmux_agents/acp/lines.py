"""An agent's stdout, cut into JSON-RPC messages. No I/O."""

from collections.abc import Iterator
from dataclasses import dataclass

from webmux_agents import jsontext
from webmux_agents.jsontext import Json

MAX_LINE_BYTES = 32 << 20
EXCERPT_BYTES = 200


@dataclass(frozen=True)
class Skipped:
    """A line that is no message."""

    excerpt: str
    too_long: bool = False


class LineReader:
    def __init__(self, limit: int = MAX_LINE_BYTES) -> None:
        self._limit = limit
        self._partial = bytearray()
        self._skipping = False

    def feed(self, data: bytes) -> Iterator[Json | Skipped]:
        *ended, rest = data.split(b"\n")
        for piece in ended:
            yield from self._add(piece)
            line, self._partial, self._skipping = self._partial, bytearray(), False
            if line and not line.isspace():
                yield _parse(bytes(line))
        yield from self._add(rest)

    def _add(self, piece: bytes) -> Iterator[Skipped]:
        if self._skipping:
            return
        self._partial += piece
        if len(self._partial) > self._limit:
            skipped = Skipped(_excerpt(self._partial), too_long=True)
            self._partial, self._skipping = bytearray(), True
            yield skipped


def _parse(line: bytes) -> Json | Skipped:
    # A shell's start-up file may print text with no newline, which ends up in front of the first message.
    start = 0
    for _ in range(8):
        start = line.find(b'{"' if start else b"{", start)
        if start < 0:
            break
        try:
            message: Json = jsontext.decode(line[start:].decode(errors="replace"))
        except ValueError:
            start += 1
            continue
        if message.get("jsonrpc") == "2.0" and type(message.get("id")) in (int, str, type(None)):
            return message
        break
    return Skipped(_excerpt(line))


def _excerpt(line: bytes | bytearray) -> str:
    return line[:EXCERPT_BYTES].decode(errors="replace").strip()
