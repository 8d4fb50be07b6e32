"""Which part of a replayed conversation the log has already. No I/O.

Both are cut into exchanges: a user message or a compaction, with all that the agent did up to the next one.
They are compared by their text without white space, because agents give replayed messages new ids.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

# Where "continue" repeats and some of them failed, a history can be read in several ways.
MAX_READINGS = 8
# How many exchanges from before a compaction an agent may keep beside its summary.
MAX_KEPT = 32
# A message is recognised by its start, as its end may have been cut off.
PROBE = 2000


def normalise(text: str) -> str:
    return "".join(text.split())


@dataclass
class Exchange:
    # A "lead" is what an agent says before any user message.
    kind: Literal["user", "compaction", "lead"]
    # The user's text, or the summary.
    text: str = ""
    # The agent's messages in order, with None for each tool call.
    pieces: list[str | None] = field(default_factory=list)

    @property
    def reply(self) -> str:
        return "".join(filter(None, self.pieces))

    def agrees_with(self, other: "Exchange") -> bool:
        mine, theirs = self.reply, other.reply
        return bool(mine and theirs) and (self._opening() in theirs or other._opening() in mine)

    def _opening(self) -> str:
        return next(filter(None, self.pieces), "")[:PROBE]


@dataclass
class Logged(Exchange):
    start_seq: int = 0
    has_attachments: bool = False
    # The agent is known to have stored it. It may lack commands, steering and prompts that failed.
    stored: bool = False
    # Its reply came to a normal end.
    complete: bool = False

    def is_replayed_as(self, replayed: Exchange) -> bool:
        if self.kind != replayed.kind:
            return False
        if self.kind != "user":
            return True
        # Agents write attachments into the text, and may store a command as the prompt it stands for.
        if replayed.text == self.text or (self.has_attachments and replayed.text.startswith(self.text)):
            return not (self.complete and self.reply and replayed.reply) or self.agrees_with(replayed)
        return self.text.startswith("/") and self.agrees_with(replayed)

    def is_surely(self, replayed: Exchange) -> bool:
        return self.kind == "user" and self.is_replayed_as(replayed) and self.agrees_with(replayed)


@dataclass(frozen=True)
class Alignment:
    # The replayed exchanges that the log lacks, by index.
    new: Sequence[int]
    # The index of a replayed exchange whose end the log lacks, and that of the first missing piece.
    continued: tuple[int, int] | None = None
    # The seq of the first logged exchange that the conversation no longer has.
    rewound_from: int | None = None


def align(log: Sequence[Logged], replay: Sequence[Exchange]) -> Alignment:
    if not replay:
        return Alignment(())  # An agent that replays nothing says nothing about a rewind.
    if replay[0].kind == "compaction":
        return _align_after_summary(log, replay)
    aligned = _walk(log, 0, replay, range(len(replay)))
    if aligned.rewound_from is not None:
        # An agent may also leave out the start of a long history without saying so.
        first = next((exchange for exchange in replay if exchange.kind == "user"), replay[0])
        start = next((index for index, logged in enumerate(log) if logged.is_surely(first)), 0)
        if start and log[start].start_seq > aligned.rewound_from and len(aligned.new) == len(replay):
            return _walk(log, start, replay, range(len(replay)))
    return aligned


def _align_after_summary(log: Sequence[Logged], replay: Sequence[Exchange]) -> Alignment:
    """The summary stands for all before it, which stays in the log."""
    last = max((index for index, logged in enumerate(log) if logged.kind == "compaction"), default=None)
    if last is not None:
        indices = [0, *range(_after_kept(log[:last], replay), len(replay))]
        aligned = _walk(log, last, replay, indices)
        logged, replayed = log[last].text, replay[0].text
        same_summary = logged and replayed and (logged in replayed or replayed in logged)
        has_more_in_common = len(aligned.new) < len(indices) - 1
        if same_summary or has_more_in_common or (not logged and aligned.rewound_from is None):
            return aligned
    return Alignment([0, *range(_after_kept(log, replay), len(replay))])


def _after_kept(earlier: Sequence[Logged], replay: Sequence[Exchange]) -> int:
    """The first index past the summary and the older exchanges that the agent kept."""
    index = 1
    while index < len(replay) and any(logged.is_surely(replay[index]) for logged in earlier[-MAX_KEPT:]):
        index += 1
    return index


def _walk(log: Sequence[Logged], start: int, replay: Sequence[Exchange], indices: Sequence[int]) -> Alignment:
    next_stored = [len(log)] * (len(log) + 1)
    for index in reversed(range(len(log))):
        next_stored[index] = index if log[index].stored else next_stored[index + 1]

    # Each reading is the index of the next logged exchange.
    readings = [start]
    known = 0
    # The replayed pieces that belong to the logged exchange that matched last.
    pieces: list[str | None] = []
    for position, index in enumerate(indices):
        exchange = replay[index]
        matches = {found for at in readings for found in _matches(log, at, next_stored[at], exchange)}
        if matches:
            readings, pieces = [found + 1 for found in sorted(matches)[-MAX_READINGS:]], exchange.pieces
        elif known and _is_part_of(log[readings[-1] - 1], pieces, exchange):
            pieces = pieces + exchange.pieces
        elif exchange.kind == "user":
            break
        else:
            continue
        known = position + 1

    rewound = next_stored[readings[-1]]
    continued = None
    if known and (missing := _missing_at_end(log[readings[-1] - 1 : rewound], pieces)):
        last = indices[known - 1]
        continued = last, max(0, len(replay[last].pieces) - missing)
    return Alignment(indices[known:], continued, log[rewound].start_seq if rewound < len(log) else None)


def _matches(log: Sequence[Logged], start: int, next_stored: int, replayed: Exchange) -> Iterator[int]:
    """The first match among the exchanges that the agent may lack, and the stored one that follows them."""
    for index in range(start, next_stored):
        if log[index].is_replayed_as(replayed):
            yield index
            break
    if next_stored < len(log) and log[next_stored].is_replayed_as(replayed):
        yield next_stored


def _is_part_of(logged: Logged, pieces: list[str | None], replayed: Exchange) -> bool:
    """Whether the agent prompted itself in the middle of a logged turn."""
    so_far = "".join(filter(None, pieces))
    return logged.complete and bool(replayed.reply) and logged.reply.startswith(so_far + replayed.reply)


def _missing_at_end(logged: Sequence[Logged], pieces: list[str | None]) -> int:
    """How many pieces follow the last one that the log has."""
    text = "".join(exchange.reply for exchange in logged)
    calls = sum(exchange.pieces.count(None) for exchange in logged)
    cursor = known = 0
    for count, piece in enumerate(pieces, 1):
        if piece is None:
            calls -= 1
            known = count if calls >= 0 else known
        elif (found := text.find(piece[:PROBE], cursor)) >= 0:
            cursor, known = found + len(piece[:PROBE]), count
        elif cursor < len(text) and piece.startswith(text[cursor : cursor + PROBE]):
            cursor, known = len(text), count  # It was stopped while the agent was a few words ahead.
    return len(pieces) - known
