"""The event log of a forked session."""

import asyncio
import json
import shutil

from webmux_agents.errors import Refusal, bad_request, storage_unavailable
from webmux_agents.jsontext import Json
from webmux_agents.session import Session

EVENTS_AT_ONCE = 128
# The rest of the logged state describes what runs for the parent.
_INHERITED_STATE = ("chosenOptions", "options", "commands", "usage", "contextPressure", "capabilities")


def unavailable(session: Session, message: str) -> Refusal:
    return Refusal("session/fork-unavailable", message, sessionId=session.id)


async def find_cut(session: Session, at_seq: int | None) -> int:
    """The last seq that the child inherits. An agent forks a whole conversation, never a part of one."""
    if at_seq is not None and at_seq < 0:
        raise bad_request("atSeq must not be negative")
    if at_seq is not None and at_seq > session.cursor:
        raise unavailable(session, f"atSeq lies past the session's last event, seq {session.cursor}")

    def last_turn_end() -> int | None:
        lines = (line for line in session.log.lines_backwards(len(session.log)) if b'"turn/end"' in line)
        return next((event["seq"] for event in map(json.loads, lines) if event["type"] == "turn/end"), None)

    cut = await asyncio.to_thread(last_turn_end)
    if cut is None:
        raise unavailable(session, "The session has no finished turn")
    if at_seq is not None and at_seq < cut:
        raise unavailable(session, f"An agent can fork only at the end of its last turn, seq {cut}")
    return cut


async def seed(child: Session, parent: Session, cut: int) -> None:
    """Each event keeps its seq, because later ones refer to it."""

    def read(start: int) -> list[Json]:
        return list(parent.log.events(start, min(start + EVENTS_AT_ONCE, cut + 1)))

    try:
        if await asyncio.to_thread((parent.directory / "media").is_dir):
            await asyncio.to_thread(shutil.copytree, parent.directory / "media", child.directory / "media")
    except OSError as error:
        raise storage_unavailable(f"Cannot copy the session's images: {error.strerror or error}") from None
    child.inherited_through = cut
    for start in range(0, cut + 1, EVENTS_AT_ONCE):
        for event in await asyncio.to_thread(read, start):
            kind, data = event.pop("type"), event.pop("data")
            if kind == "webmux/state":
                data = {key: value for key, value in data.items() if _is_inherited(key)}
            child.append(kind, data, must_write=True, **event)
    for target, messages in child.values["inbox"].items():
        if messages:
            removal = {"target": target, "start": 0, "removedCount": len(messages), "inserted": []}
            child.append("agent/inbox/spliced", {**removal, "outcome": "canceled"})
    child.append("session/end-seed", {"inherited": True})
    child.set_state(**{key: parent.values[key] for key in _INHERITED_STATE if key in parent.values})


def _is_inherited(key: str) -> bool:
    return key.startswith("_") and key != "_conversation"
