"""Pages of a session's history, read backwards from disk."""

import json
from dataclasses import dataclass

from webmux_agents.event_log import EventLog
from webmux_agents.jsontext import Json

DEFAULT_MESSAGES = 50
MAX_PAGE_BYTES = 2 << 20


@dataclass(frozen=True)
class PageSize:
    max_messages: int = DEFAULT_MESSAGES
    # With both, the page ends at the first start of a turn where both are met.
    min_messages: int | None = None
    min_turns: int | None = None

    def is_met_at_turn(self, messages: int, turns: int) -> bool:
        if self.min_messages is None or self.min_turns is None:
            return False
        return messages >= self.min_messages and turns >= self.min_turns


def read_page(log: EventLog, stop: int, size: PageSize) -> Json:
    """Blocking. The newest events below `stop`, in ascending order; at least one, however large."""
    events: list[Json] = []
    messages = turns = byte_count = 0
    for line in log.lines_backwards(stop):
        byte_count += len(line)
        if events and byte_count > MAX_PAGE_BYTES:
            break
        event = json.loads(line)
        events.append(event)
        if event["type"] in ("user/message", "assistant/message") and event["surfaceOp"] == "append":
            messages += 1
            if messages >= size.max_messages:
                break
        elif event["type"] == "turn/start":
            turns += 1
            if size.is_met_at_turn(messages, turns):
                break
    return {
        "records": [{"type": "event", "event": event} for event in reversed(events)],
        "hasMore": bool(events) and events[-1]["seq"] > 0,
    }
