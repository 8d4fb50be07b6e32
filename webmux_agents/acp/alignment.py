"""Which part of a replayed conversation the log has already. No I/O.

Both are cut into exchanges: a user message or a compaction, with all that the agent did up to the next one.
They are compared by their text without white space, because agents give replayed messages new ids.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from webmux_agents.jsontext import Json

# Where "continue" repeats and some of them failed, a history can be read in several ways.
MAX_READINGS = 8
# How many messages and calls from before a compaction an agent may keep beside its summary.
MAX_KEPT = 256
# A message is recognised by its start, as its end may have been cut off.
PROBE = 2000
# No model gives the same reply of this length to two different prompts.
TELLING_REPLY = 200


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
    # How its turn ended, if it was the turn's last exchange.
    ending: str | None = None

    def is_replayed_as(self, replayed: Exchange) -> bool:
        if self.kind != replayed.kind:
            return False
        if self.kind != "user":
            return True
        # Agents write attachments into the text, and may store a command as the prompt it stands for.
        if replayed.text == self.text or (self.has_attachments and self.text in replayed.text):
            # After a failure the logged reply may be the error's text, which agents do not keep.
            is_comparable = self.ending in ("completed", "aborted") and self.reply and replayed.reply
            return not is_comparable or self.agrees_with(replayed)
        if self.text.startswith("/"):
            return self.agrees_with(replayed)
        # The agent has rewritten the prompt in some way of its own.
        return len(reply := self.reply) >= TELLING_REPLY and reply == replayed.reply


@dataclass
class Replayed(Exchange):
    # The user's ACP content, and the agent's updates.
    prompt: list[Json] = field(default_factory=list)
    updates: list[Json] = field(default_factory=list)
    # For each piece, where it starts among the updates.
    piece_starts: list[int] = field(default_factory=list)

    def followed_by(self, other: "Replayed", first_piece: int) -> "Replayed":
        """This exchange with, in place of its own pieces, those of `other` from `first_piece` on."""
        head = self.updates[: self.piece_starts[0]] if self.pieces else self.updates
        starts = other.piece_starts[first_piece:]
        return replace(
            self,
            pieces=other.pieces[first_piece:],
            updates=head + (other.updates[starts[0] :] if starts else []),
            piece_starts=[len(head) + start - starts[0] for start in starts],
        )


@dataclass(frozen=True)
class Alignment:
    # What the log lacks. The first may be the end of an exchange that it has.
    new: list[Replayed]
    # The seq of the first logged exchange that the conversation no longer has.
    rewound_from: int | None = None
    # How many replayed exchanges the log has.
    known: int = 0


def align(log: list[Logged], replay: list[Replayed]) -> Alignment:
    if not replay:
        return Alignment([])  # An agent that replays nothing says nothing about a rewind.
    if replay[0].kind == "compaction":
        return _align_after_summary(log, replay)
    aligned = _walk(log, replay)
    if aligned.rewound_from is not None and not aligned.known:
        # An agent may also leave out the start of a long history without saying so.
        first = next((exchange for exchange in replay if exchange.kind == "user"), replay[0])
        for start, logged in enumerate(log):
            if logged.is_replayed_as(first) and logged.agrees_with(first):
                return _walk(log[start:], replay)
    return aligned


def _align_after_summary(log: list[Logged], replay: list[Replayed]) -> Alignment:
    """The summary stands for all before it, which stays in the log."""
    last = max((index for index, logged in enumerate(log) if logged.kind == "compaction"), default=None)
    if last is not None:
        aligned = _walk(log[last:], _without_kept(log[:last], replay))
        logged, replayed = log[last].text, replay[0].text
        if logged and replayed and (logged in replayed or replayed in logged):
            return aligned
        if aligned.rewound_from is None and (aligned.known > 1 or not logged):
            return aligned
    return Alignment(_without_kept(log, replay))


def _without_kept(earlier: list[Logged], replay: list[Replayed]) -> list[Replayed]:
    """An agent may keep the last messages before a compaction, and replay them behind the summary."""
    before = [item for exchange in earlier[-MAX_KEPT:] for item, _ in _items(exchange)][-MAX_KEPT:]
    after = [
        (item, index, piece)
        for index, exchange in enumerate(replay[:MAX_KEPT])
        for item, piece in _items(exchange)
    ]
    items = [item for item, _, _ in after]
    for count in range(min(len(before), len(after)), 0, -1):
        if before[-count:] == items[:count]:
            _, index, piece = after[count - 1]
            return [replay[0].followed_by(replay[index], piece), *replay[index + 1 :]]
    return replay


def _items(exchange: Exchange) -> Iterator[tuple[object, int]]:
    """Its user message and its pieces, each with the index of the piece that comes next."""
    if exchange.kind == "user" and not exchange.text.startswith("/"):
        yield ("user", exchange.text), 0
    for index, piece in enumerate(exchange.pieces):
        yield piece, index + 1


def _walk(log: list[Logged], replay: list[Replayed]) -> Alignment:
    next_stored = [len(log)] * (len(log) + 1)
    for index in reversed(range(len(log))):
        next_stored[index] = index if log[index].stored else next_stored[index + 1]

    # Each reading is the index of the next logged exchange.
    readings = [0]
    known = 0
    # The replayed pieces that belong to the logged exchange that matched last.
    pieces: list[str | None] = []
    for index, exchange in enumerate(replay):
        matches = {found for at in readings for found in _matches(log, at, next_stored[at], exchange)}
        if len(matches) > 1:
            matches = {found for found in matches if log[found].agrees_with(exchange)} or matches
        if matches:
            readings, pieces = [found + 1 for found in sorted(matches)[-MAX_READINGS:]], exchange.pieces
        elif known and _is_part_of(log[readings[-1] - 1], pieces, exchange):
            pieces = pieces + exchange.pieces
        elif exchange.kind == "user":
            break
        else:
            continue
        known = index + 1

    rewound, new = next_stored[readings[-1]], replay[known:]
    if known and (missing := _missing_at_end(log[readings[-1] - 1 : rewound], pieces)):
        last = replay[known - 1]
        new.insert(0, Replayed("lead").followed_by(last, max(0, len(last.pieces) - missing)))
    return Alignment(new, log[rewound].start_seq if rewound < len(log) else None, known)


def _matches(log: list[Logged], start: int, next_stored: int, replayed: Exchange) -> Iterator[int]:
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
    is_whole = logged.ending == "completed"
    return is_whole and bool(replayed.reply) and logged.reply.startswith(so_far + replayed.reply)


def _missing_at_end(logged: list[Logged], pieces: list[str | None]) -> int:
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
