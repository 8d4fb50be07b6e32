"""A session: its event log, the projections folded from it, and whoever listens to them."""

import asyncio
import logging
import time
import uuid
from collections import deque
from typing import Literal

from webmux_agents import projections
from webmux_agents.errors import storage_unavailable
from webmux_agents.event_log import EventLog
from webmux_agents.jsontext import Json
from webmux_agents.listeners import Listeners

MAX_TITLE_BYTES = 80

TitleSource = Literal["fallback", "provider", "user"]
_TITLE_RANK = {None: 0, "fallback": 1, "provider": 2, "user": 3}
_SURFACE_TYPES = {"user/message", "assistant/message", "tool/result", "system/message"}

logger = logging.getLogger(__name__)


def now_ms() -> int:
    return time.time_ns() // 1_000_000


class Session:
    def __init__(self, log: EventLog, values: Json) -> None:
        self.log = log
        self.header = log.header
        self.id: str = log.header["id"]
        self.cwd: str = log.header["cwd"]
        self.directory = log.path.parent
        self.values = values
        # Set before a fork is seeded: the events up to this seq are copies, and no news.
        self.inherited_through = -1
        self.on_event: Listeners[[Json]] = Listeners()
        # Called with the key, its new value and the seq that changed it.
        self.on_projection: Listeners[[str, object, int]] = Listeners()
        self.on_removed: Listeners[[]] = Listeners()
        self._unpublished: deque[tuple[Json, Json]] = deque()

    @property
    def cursor(self) -> int:
        return len(self.log) - 1

    @property
    def running(self) -> bool:
        return self.values["turnBoundary"]["openTurnStartSeq"] is not None

    @property
    def updated_at(self) -> int:
        return max(int(self.header["createdAt"]), self.values["sessionListMetadata"]["lastPromptAt"] or 0)

    def projections(self) -> Json:
        values = {key: value for key, value in self.values.items() if key[0] != "_"}
        return {"asOfSeq": self.cursor, "values": values}

    def append(self, kind: str, data: Json, *, must_write: bool = False, **envelope: object) -> Json:
        """Log an event, then publish it.

        Pass `must_write` for what a user is about to be told is stored: a failing disk then refuses it.
        Other events wait in memory until the disk takes them, so that a running turn is not derailed.
        """
        event: Json = {"type": kind, "seq": len(self.log), "time": now_ms(), "data": data}
        if kind in _SURFACE_TYPES:
            event["surfaceOp"] = "append"
        elif kind.startswith("webmux/"):
            event["ignorable"] = True
        event.update(envelope)
        changes = projections.fold(self.values, event)
        try:
            self.log.append(event, must_write=must_write)
        except OSError as error:
            raise storage_unavailable(self.log.problem or str(error)) from error
        self.values.update(changes)
        self._publish(event, changes)
        return event

    async def sync(self) -> None:
        """Await this before telling a user that a change is stored. Nothing else waits for the disk."""
        try:
            await asyncio.to_thread(self.log.sync)
        except OSError as error:  # The change has taken effect, so a refusal would only get it repeated.
            logger.warning("%s: cannot sync the history to the disk: %s", self.id, error.strerror)

    def set_state(self, *, must_write: bool = False, **values: object) -> None:
        """Replace whole projections. Values that are already current are not logged again."""
        if changed := {key: value for key, value in values.items() if self.values.get(key) != value}:
            self.append("webmux/state", changed, must_write=must_write)

    def set_title(self, text: str, source: TitleSource, *message_seqs: int) -> Json | None:
        """Set the title, unless a stronger source has. Returns the event, if there was one."""
        title = " ".join(text.split()).encode(errors="replace")[:MAX_TITLE_BYTES].decode(errors="ignore")
        if not title or _TITLE_RANK[source] < _TITLE_RANK[self.values["_titleSource"]]:
            return None
        if title == self.values["title"] and source != "user":
            return None
        data = {"title": title, "messageSeqs": list(message_seqs), "source": {"kind": source}}
        return self.append("session/title", data, must_write=source == "user")

    async def replace_range(self, start: int, end: int, explanation: str) -> None:
        """Take the events from `start` to `end` out of the conversation, as after a rewind."""
        discount = await asyncio.to_thread(self._statistics_of, start, end)
        message = {
            "id": str(uuid.uuid4()),
            "role": "system",
            "content": [{"type": "text", "text": explanation}],
            "source": {"kind": "rewind"},
        }
        self.append(
            "system/message",
            {"turn": self.values["turnBoundary"]["lastTurn"], "step": 0, "message": message},
            surfaceOp={"op": "replace", "startSeq": start, "endSeq": end},
        )
        self.append("webmux/discount", discount)

    def _statistics_of(self, start: int, end: int) -> Json:
        values = projections.initial_values(self.header)
        for event in self.log.events(start, end + 1):
            if event["type"] != "webmux/discount" and not projections.is_replaced(self.values, event["seq"]):
                values.update(projections.fold(values, event))
        return {key: values[key] for key in projections.STATISTICS}

    def _publish(self, event: Json, changes: Json) -> None:
        # A listener may append in its turn; everyone must still see the events in order.
        self._unpublished.append((event, changes))
        if len(self._unpublished) > 1:
            return
        while self._unpublished:
            event, changes = self._unpublished[0]
            self.on_event.emit(event)
            for key, value in changes.items():
                if key[0] != "_":
                    self.on_projection.emit(key, value, event["seq"])
            self._unpublished.popleft()
