"""Bringing the log up to date with a replayed conversation."""

import asyncio
import json
import uuid
from collections.abc import Iterable, Iterator

from webmux_agents.acp.alignment import Alignment, Replayed, align
from webmux_agents.acp.content import KeepImage, to_message_block
from webmux_agents.acp.dialect import Dialect
from webmux_agents.acp.exchanges import CONVERSATION_EVENTS, logged_exchanges
from webmux_agents.acp.outcomes import COMPLETED, INTERRUPTED
from webmux_agents.acp.prompts import user_message
from webmux_agents.acp.timeline import Timeline
from webmux_agents.jsontext import Json
from webmux_agents.projections import is_replaced
from webmux_agents.session import Session
from webmux_agents.slices import in_slices

REWOUND = "The conversation was rewound. These messages are no longer part of it."


def events_of_types(lines: Iterable[bytes], *types: str) -> Iterator[Json]:
    """Blocking. Parses only the lines it needs: a stored event starts with its type."""
    prefixes = tuple(b'{"type":"%b"' % name.encode() for name in types)
    return (json.loads(line) for line in lines if line.startswith(prefixes))


async def catch_up(
    session: Session, timeline: Timeline, replay: list[Replayed], keep_image: KeepImage
) -> None:
    if not replay:
        return
    aligned = await asyncio.to_thread(_align, session, timeline.dialect, replay)
    if aligned.rewound_from is not None:
        await session.replace_range(aligned.rewound_from, session.cursor, REWOUND)
    timeline.replaying = True
    try:
        async for _ in in_slices(_log_turns(timeline, aligned.new, keep_image)):
            pass
    finally:
        if timeline.in_turn:
            timeline.end_turn(INTERRUPTED)
        timeline.forget_calls()
        timeline.replaying = False


def _log_turns(timeline: Timeline, exchanges: list[Replayed], keep_image: KeepImage) -> Iterator[None]:
    """Yields wherever other work may come in between."""
    for exchange in exchanges:
        timeline.start_turn()
        if exchange.prompt:
            content = [to_message_block(part, keep_image) for part in exchange.prompt]
            timeline.user_message(user_message(content, str(uuid.uuid4())))
        for update in exchange.updates:
            yield
            timeline.update(update)
        timeline.end_turn(COMPLETED)
        yield


def _align(session: Session, dialect: Dialect, replay: list[Replayed]) -> Alignment:
    lines = session.log.lines(session.values.get("_conversationStart", 0))
    events = events_of_types(lines, *CONVERSATION_EVENTS)
    current = (event for event in events if not is_replaced(session.values, event["seq"]))
    return align(logged_exchanges(current, dialect), replay)
