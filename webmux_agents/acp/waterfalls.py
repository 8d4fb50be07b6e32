"""Questions put to all `$events` clients, of which the first to answer decides. No I/O."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from webmux_agents.errors import Refusal
from webmux_agents.jsontext import Json

# What `settle` gets when a client failed, or when every client passed.
NO_ANSWER = object()


@dataclass
class _Pending:
    frame: Json
    settle: Callable[[object], None]
    # The clients that have the question and have not passed.
    asked: set[str] = field(default_factory=set)


class Waterfalls:
    def __init__(self) -> None:
        self._clients: dict[str, Callable[[Json], None]] = {}
        self._pending: dict[str, _Pending] = {}

    @contextmanager
    def connected(self, client_id: str, send: Callable[[Json], None]) -> Iterator[None]:
        self._clients[client_id] = send
        try:
            for pending in self._pending.values():
                self._deliver(pending, client_id)
            yield
        finally:
            del self._clients[client_id]
            # Leaving is not passing: the question waits for the client to come back.
            for pending in self._pending.values():
                pending.asked.discard(client_id)

    def ask(self, event: str, session_id: str, request: Json, settle: Callable[[object], None]) -> str:
        event_id = str(uuid.uuid4())
        frame = {"type": "waterfall", "event": event, "eventId": event_id, "agentId": session_id}
        pending = self._pending[event_id] = _Pending({**frame, "request": request}, settle)
        for client_id in self._clients:
            self._deliver(pending, client_id)
        return event_id

    def withdraw(self, event_id: str) -> None:
        if pending := self._pending.pop(event_id, None):
            for client_id in pending.asked:
                self._clients[client_id]({"type": "cancel", "eventId": event_id})

    def receive(self, client_id: str, event_id: str, outcome: Json) -> None:
        if client_id not in self._clients:
            raise Refusal("gateway/internal", "The clientId belongs to no open $events stream")
        pending = self._pending.get(event_id)
        if pending is None or client_id not in pending.asked:
            return
        pending.asked.remove(client_id)
        if outcome["kind"] != "next" or not pending.asked:
            self.withdraw(event_id)
            pending.settle(outcome.get("value") if outcome["kind"] == "result" else NO_ANSWER)

    def _deliver(self, pending: _Pending, client_id: str) -> None:
        pending.asked.add(client_id)
        self._clients[client_id](pending.frame)
