"""One stream of the mux, as its handler sees it."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from typing import Any, Protocol

from webmux_agents import jsontext
from webmux_agents.errors import Refusal, system_refusal
from webmux_wire.endpoint import gateway_error, invalid_field
from webmux_wire.limits import MAX_STREAM_BACKLOG_BYTES, MAX_UPLINK_BYTES

StreamId = str | int

# The value of an uplink item that is not lossless JSON. It fails the stream when its turn comes.
UNDECODABLE = object()

logger = logging.getLogger(__name__)


class Link(Protocol):
    writable: bool

    def send_message(self, payload: bytes, binary: bool) -> None: ...

    def wait_for_turn(self, stream: "Stream") -> None: ...

    def forget(self, stream: "Stream") -> None: ...

    def close(self, code: int, reason: str) -> None: ...


class Stream:
    """Sending never waits: what the socket cannot take yet queues here and counts as `backlog`."""

    def __init__(self, link: Link, stream_id: StreamId, endpoint: str) -> None:
        self.id = stream_id
        self.endpoint = endpoint
        self.backlog = 0
        self.finished = False
        # Called whenever the last queued item has gone to the socket.
        self.on_drained: Callable[[], object] | None = None
        self.task: asyncio.Task[None] | None = None
        self._link = link
        self._encoded_id = jsontext.encode(stream_id)
        self._item_prefix = b'{"type":"item","streamId":%b,"value":' % self._encoded_id
        # Each frame, and whether it is binary.
        self._outbox: deque[tuple[bytes, bool]] = deque()
        self._drained = asyncio.Event()
        self._inbox: deque[tuple[object, int]] = deque()
        self._inbox_bytes = 0
        self._uplink_ended = False
        self._uplink_paused = False
        self._consumer: Callable[[Any], object] | None = None

    def send(self, value: object) -> None:
        self.send_encoded(jsontext.encode(value))

    def send_encoded(self, value: bytes) -> None:
        """Send JSON that is already encoded, as when many followers get the same item."""
        self._send_item(b"".join((self._item_prefix, value, b"}")), binary=False)

    def send_raw(self, sequence: int, data: bytes) -> None:
        """Send an `output` item as a binary message, in which its data needs no escapes."""
        self._send_item(b"[%b,%d]\n" % (self._encoded_id, sequence) + data, binary=True)

    def discard_backlog(self) -> None:
        if not self.finished:
            self._outbox.clear()
            self.backlog = 0

    async def drained(self) -> None:
        while self._outbox:
            self._drained.clear()
            await self._drained.wait()

    async def hold(self) -> None:
        """Keep the stream open. The handler is cancelled here when the client leaves or `end` is called."""
        await asyncio.get_running_loop().create_future()

    def end(self, error: Refusal | None = None) -> None:
        """End the stream after what is queued, and stop its handler."""
        if self.finished:
            return
        if error:
            try:
                self._queue(jsontext.encode({"type": "error", "streamId": self.id, "error": error.as_json()}))
            except (TypeError, ValueError):
                self._link.close(1011, "the stream's error could not be sent")
        self._queue(jsontext.encode({"type": "end", "streamId": self.id}))
        self._stop()
        if not self._outbox:
            self._link.forget(self)

    def cancel(self) -> None:
        """The client has left: send nothing more."""
        self._outbox.clear()
        self._stop()
        self._link.forget(self)

    def consume(self, consumer: Callable[[Any], object]) -> None:
        """Take the uplink. `consumer` gets each item as it arrives, and rejects one by raising ValueError."""
        if self._consumer:
            raise RuntimeError("the uplink has a consumer already")
        self._consumer = consumer
        self._deliver()

    def pause_uplink(self) -> None:
        """Leave items in the bounded inbox until `resume_uplink`."""
        self._uplink_paused = True

    def resume_uplink(self) -> None:
        self._uplink_paused = False
        self._deliver()

    def item_received(self, value: object, size: int) -> None:
        if self._uplink_ended:
            self.end(gateway_error(self.endpoint, "gateway/protocol", "an uplink item came after its end"))
        elif self._inbox_bytes + size > MAX_UPLINK_BYTES:
            message = f"the uplink buffer exceeded {MAX_UPLINK_BYTES} bytes"
            self.end(gateway_error(self.endpoint, "gateway/uplink-overflow", message))
        elif not self.finished:
            self._inbox.append((value, size))
            self._inbox_bytes += size
            self._deliver()

    def end_received(self) -> None:
        self._uplink_ended = True

    def send_next(self) -> bool:
        """Give the socket one queued frame. Returns whether more wait."""
        if self._outbox:
            frame, binary = self._outbox.popleft()
            self.backlog -= len(frame)
            self._link.send_message(frame, binary)
        if self._outbox:
            return True
        self._drained.set()
        if self.finished:
            self._link.forget(self)
        elif self.on_drained:
            self.on_drained()
        return False

    def _send_item(self, frame: bytes, binary: bool) -> None:
        if self.backlog > MAX_STREAM_BACKLOG_BYTES:
            self.discard_backlog()
            self.end(Refusal("gateway/internal", "The consumer is too far behind; reopen the stream"))
        if not self.finished:
            self._queue(frame, binary)

    def _queue(self, frame: bytes, binary: bool = False) -> None:
        if self._link.writable and not self._outbox:
            self._link.send_message(frame, binary)
        else:
            self._outbox.append((frame, binary))
            self.backlog += len(frame)
            self._link.wait_for_turn(self)

    def _deliver(self) -> None:
        while self._inbox and self._consumer and not self._uplink_paused:
            value, size = self._inbox.popleft()
            self._inbox_bytes -= size
            try:
                if value is UNDECODABLE:
                    raise ValueError
                self._consumer(value)
            except ValueError:
                self.end(invalid_field(self.endpoint, "uplink"))
            except Exception as error:
                self.fail(error)

    def fail(self, error: Exception) -> None:
        if isinstance(error, OSError):
            error = system_refusal(error)
        elif not isinstance(error, Refusal):
            logger.error("The stream %s failed", self.endpoint, exc_info=error)
            error = Refusal("gateway/internal", str(error))
        self.end(error)

    def _stop(self) -> None:
        self.finished = True
        self._inbox.clear()
        if self.task:
            self.task.cancel()
