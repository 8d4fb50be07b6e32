"""The messages that wait for the agent. They live in the log, as the `inbox` projection. No I/O."""

from webmux_agents.acp.timeline import Journal
from webmux_agents.errors import Refusal, limit_reached
from webmux_agents.jsontext import Json

MAX_QUEUED = 100
NEXT_TURN, NEXT_STEP = "next-turn", "next-step"
RUNNING = {"paused": False, "reason": None}


class Queue:
    """`waiting` messages each get a turn; `steering` ones go into the running turn."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        # The steering message that the agent has been sent, which can no longer be changed.
        self.in_flight: Json | None = None

    @property
    def waiting(self) -> list[Json]:
        return self._messages(NEXT_TURN)

    @property
    def steering(self) -> list[Json]:
        return self._messages(NEXT_STEP)

    @property
    def unsent(self) -> list[Json]:
        return self.steering[1 if self.in_flight else 0 :] + self.waiting

    @property
    def paused(self) -> bool:
        return bool(self._journal.values.get("queue", RUNNING)["paused"])

    @property
    def due(self) -> Json | None:
        """The message for the next turn."""
        return self.waiting[0] if self.waiting and not self.paused else None

    def require_room(self) -> None:
        if len(self.waiting) + len(self.steering) >= MAX_QUEUED:
            raise limit_reached("queued messages", MAX_QUEUED)

    def add(self, message: Json, *, steer: bool = False, first: bool = False) -> None:
        self.require_room()
        target = NEXT_STEP if steer else NEXT_TURN
        start = 0 if first and not steer else len(self._messages(target))
        self._splice(target, start, 0, [message], must_write=True)

    def find(self, item_id: str) -> tuple[str, int, Json]:
        for target in (NEXT_TURN, NEXT_STEP):
            for index, message in enumerate(self._messages(target)):
                if message["id"] == item_id and message is not self.in_flight:
                    return target, index, message
        raise not_queued(item_id)

    def edit(self, item_id: str, texts: list[Json]) -> None:
        target, index, message = self.find(item_id)
        attachments = [block for block in message["content"] if block["type"] != "text"]
        self._splice(target, index, 1, [{**message, "content": texts + attachments}], must_write=True)

    def remove(self, item_id: str) -> None:
        target, index, _ = self.find(item_id)
        self._splice(target, index, 1, [], must_write=True, outcome="canceled")

    def move_up(self, item_id: str, places: int = 1) -> None:
        target, index, message = self.find(item_id)
        start = max(0, index - places)
        if target == NEXT_TURN and start < index:
            # One splice, so that no crash can come between taking it out and putting it back.
            passed = self.waiting[start:index]
            self._splice(target, start, len(passed) + 1, [message, *passed], must_write=True)

    def steer(self, item_id: str) -> None:
        _, index, message = self.find(item_id)
        # In first, then out: a crash in between leaves a double, which recovery sees, rather than a loss.
        self._splice(NEXT_STEP, len(self.steering), 0, [message], must_write=True)
        self._splice(NEXT_TURN, index, 1, [])

    def unsteer(self) -> None:
        """Put the steering messages that have not been delivered at the head of the queue."""
        if messages := self.steering:
            waiting_ids = {message["id"] for message in self.waiting}
            self._splice(
                NEXT_TURN, 0, 0, [message for message in messages if message["id"] not in waiting_ids]
            )
            self._splice(NEXT_STEP, 0, len(messages), [])

    def pop(self, target: str) -> None:
        self._splice(target, 0, 1, [])

    def put_back(self, message: Json) -> None:
        self._splice(NEXT_TURN, 0, 0, [message])

    def clear(self, *, must_write: bool) -> list[Json]:
        """Remove and return the messages that have not been sent."""
        removed = []
        for target, start in ((NEXT_STEP, 1 if self.in_flight else 0), (NEXT_TURN, 0)):
            if messages := self._messages(target)[start:]:
                self._splice(target, start, len(messages), [], must_write=must_write, outcome="canceled")
                removed += messages
        return removed

    def pause(self, reason: str) -> None:
        if (self.waiting or self.steering) and not self.paused:
            self._journal.append("webmux/state", {"queue": {"paused": True, "reason": reason}})

    def resume(self) -> None:
        if self.paused:
            self._journal.append("webmux/state", {"queue": RUNNING})

    def _messages(self, target: str) -> list[Json]:
        messages: list[Json] = self._journal.values["inbox"][target]
        return messages

    def _splice(
        self, target: str, start: int, count: int, inserted: list[Json], must_write: bool = False, **more: str
    ) -> None:
        data = {"target": target, "start": start, **({"removedCount": count} if count else {})}
        self._journal.append(
            "agent/inbox/spliced", {**data, "inserted": inserted, **more}, must_write=must_write
        )
        if not self.waiting and not self.steering:
            self.resume()


def not_queued(item_id: str) -> Refusal:
    return Refusal("session/queue-item-not-found", "The message is no longer in the queue", itemId=item_id)
