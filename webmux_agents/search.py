"""Search in the messages of all sessions.

There is no index to keep right. The raw log is scanned at C speed for the query's JSON spelling, and only the
lines that hold it are parsed.
"""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from webmux_agents import jsontext, projections
from webmux_agents.errors import bad_request
from webmux_agents.event_log import EventLog
from webmux_agents.jsontext import Json
from webmux_agents.session import Session
from webmux_agents.slices import in_slices

MAX_QUERY_UNITS = 500
MAX_HITS = 20
SNIPPET_CHARACTERS = 240
SNIPPET_LEAD = 60
BLOCK_BYTES = 256 << 10

_MESSAGE_STARTS = (b'{"type":"user/message"', b'{"type":"assistant/message"')
# The one letter with two lower cases.
_OTHER_FORMS = {"σ": "ς", "ς": "σ"}


def is_unsynced(session: Session) -> bool:
    """Whether turns taken on the terminal side may be missing from the log."""
    return bool((session.values.get("hybrid") or {}).get("unsynced"))


def _stored_forms(character: str) -> bytes:
    forms = {character, character.lower(), character.upper(), _OTHER_FORMS.get(character.lower(), character)}
    return b"(?:%b)" % b"|".join({re.escape(jsontext.encode(form)[1:-1].lower()) for form in forms})


class Query:
    def __init__(self, text: str) -> None:
        text = text.strip()
        if not 0 < len(text.encode("utf-16-le", "surrogatepass")) // 2 <= MAX_QUERY_UNITS or "\0" in text:
            raise bad_request(f"A query has 1 to {MAX_QUERY_UNITS} characters, and no NUL")
        self._in_text = re.compile(re.escape(text), re.IGNORECASE)
        self._in_log = re.compile(b"".join(map(_stored_forms, text)))

    def candidates(self, lines: bytes) -> Iterator[bytes]:
        """The lines that may match, in order."""
        lowered, end = lines.lower(), 0
        while found := self._in_log.search(lowered, end):
            start, end = lines.rfind(b"\n", 0, found.start()) + 1, lines.index(b"\n", found.end())
            if lines.startswith(_MESSAGE_STARTS, start):
                yield lines[start:end]

    def snippet(self, text: str) -> str | None:
        found = self._in_text.search(text)
        if found is None:
            return None
        start = max(0, found.start() - min(SNIPPET_LEAD, max(0, SNIPPET_CHARACTERS - 2 - len(found[0]))))
        rest = ("…" if start else "") + text[start : start + SNIPPET_CHARACTERS + 1]
        return " ".join(
            (rest if len(rest) <= SNIPPET_CHARACTERS else f"{rest[: SNIPPET_CHARACTERS - 1]}…").split()
        )


def _read_lines_before(path: Path, stop: int) -> bytes:
    """Blocking. About a block of whole lines that end at `stop`; more where one line is longer."""
    size = BLOCK_BYTES
    with path.open("rb", buffering=0) as file:
        while True:
            start = file.seek(max(0, stop - size))
            block = file.read(stop - start)
            if start == 0:
                return block
            if lines := block.partition(b"\n")[2]:
                return lines
            size *= 4


async def _blocks_backwards(log: EventLog) -> AsyncIterator[bytes]:
    stop = log.index.size
    yield b"".join(log.lines(log.index.count))  # What a full disk has not taken yet.
    while stop > 0 and (lines := await asyncio.to_thread(_read_lines_before, log.path, stop)):
        stop -= len(lines)
        yield lines


async def _newest_match(session: Session, query: Query) -> Json | None:
    async for lines in _blocks_backwards(session.log):
        candidates = [line async for line in in_slices(query.candidates(lines))]
        async for line in in_slices(reversed(candidates)):
            event = json.loads(line)
            message = event["data"].get("message", event["data"])
            if message["role"] == "user" and message["source"]["kind"] != "user":
                continue
            snippet = query.snippet(projections.message_text(message))
            if snippet and not projections.is_replaced(session.values, event["seq"]):
                return {"sessionId": session.id, "snippet": snippet, "seq": event["seq"]}
    return None


async def search(sessions: Iterable[Session], text: str) -> Json:
    query = Query(text)
    newest_first = sorted(sessions, key=lambda session: session.updated_at, reverse=True)
    hits: list[Json] = []
    for session in newest_first:
        with suppress(FileNotFoundError):  # Removed meanwhile.
            if hit := await _newest_match(session, query):
                hits.append(hit)
        if len(hits) > MAX_HITS:
            break
    result: Json = {"items": hits[:MAX_HITS], "hasMore": len(hits) > MAX_HITS}
    if unsynced := [session.id for session in newest_first if is_unsynced(session)]:
        result["unsyncedSessionIds"] = unsynced
    return result
