"""The followers of a terminal. None of them ever makes the program wait."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple, Protocol

from webmux_agents import jsontext
from webmux_agents.errors import Refusal
from webmux_agents.jsontext import Json
from webmux_agents.terminal.window import Window

MAX_BUFFERED_BYTES = 2 << 20
OVERFLOW_MESSAGE = "Terminal output consumer exceeded its buffer; reconnect to recover the current screen"

# An `ansi` viewer gets every byte until it is this far behind.
MAX_HELD_BYTES = 16 << 20
MAX_LAG_SECONDS = 1.0
SNAPSHOT_INTERVAL_SECONDS = 0.1
QUIET_SECONDS = 0.4
ACK_PATIENCE_SECONDS = 1.0
SLOWEST_BYTES_PER_SECOND = 32 << 10


class Channel(Protocol):
    """The stream to a viewer. What the socket has not taken yet is its `backlog`."""

    backlog: int

    def send_encoded(self, value: bytes) -> None: ...

    def send_raw(self, sequence: int, data: bytes) -> None: ...

    def discard_backlog(self) -> None: ...

    async def drained(self) -> None: ...

    async def hold(self) -> None: ...

    def end(self, error: Refusal | None = None) -> None: ...


class Source(Protocol):
    """What a viewer needs of its terminal."""

    sequence: int
    input_serials: dict[str, int]

    def info(self) -> Json: ...

    def snapshot(self, *, ansi: bool, scrollback: bool) -> Awaitable[Json]: ...


class Viewer:
    """Gets every frame, or is dropped for falling behind."""

    def __init__(self, source: Source, channel: Channel, attachment_id: str, *, binary: bool) -> None:
        self.attachment_id = attachment_id
        self.binary = binary  # It takes output as it is, not as JSON.
        self._source = source
        self._channel = channel
        self._live = False
        self._ending = False
        self._snapshot_bytes = 0

    async def run(self) -> None:
        """Send the snapshot and keep the stream going, until it ends and cancels this."""
        frame = jsontext.encode(await self._source.snapshot(ansi=False, scrollback=True))
        self._channel.send_encoded(frame)
        self._snapshot_bytes, self._live = self._channel.backlog, True
        if self._ending:
            self._end_with_state()
        await self._channel.hold()

    def send(self, frame: bytes, *, raw: bool = False) -> None:
        """Takes an item as JSON or, with `raw`, the newest output itself."""
        if not self._live:
            return
        self._transmit(frame, self._source.sequence, raw)
        if not self._channel.backlog:
            self._snapshot_bytes = 0
        elif self._channel.backlog > MAX_BUFFERED_BYTES + self._snapshot_bytes:
            self._channel.discard_backlog()
            self._channel.end(Refusal("gateway/internal", OVERFLOW_MESSAGE))

    def finish(self) -> None:
        """The program has ended, and there will be no more output."""
        self._ending = True
        if self._live:
            self._end_with_state()

    def acknowledge(self, sequence: int) -> None:
        pass

    def hurry(self) -> None:
        """Someone has typed, and wants to see the effect."""

    def _transmit(self, frame: bytes, sequence: int, raw: bool) -> None:
        if raw:
            self._channel.send_raw(sequence, frame)
        else:
            self._channel.send_encoded(frame)

    def _end_with_state(self) -> None:
        self._channel.send_encoded(jsontext.encode({"type": "state", "info": self._source.info()}))
        self._channel.end()


class _Held(NamedTuple):
    """A frame that the window has no room for."""

    frame: bytes
    sequence: int
    raw: bool
    since: float


class AnsiViewer(Viewer):
    """Is sent only as much as its acks show it can take, and skips ahead to a snapshot when it cannot."""

    def __init__(self, source: Source, channel: Channel, attachment_id: str, *, binary: bool) -> None:
        super().__init__(source, channel, attachment_id, binary=binary)
        self._now = asyncio.get_running_loop().time
        self._window = Window()
        self._held: deque[_Held] = deque()
        self._held_bytes = 0
        self._lacks_scrollback = False
        self._recent_bytes = 0
        self._next_snapshot_at = 0.0
        self._changed = asyncio.Event()

    async def run(self) -> None:
        await self._send_snapshot(scrollback=True)
        while True:
            if self._held:
                await self._wait_for_acks(lambda: not self._held)
                self._release()
            elif not self._live:
                await self._skip_ahead()
            elif self._lacks_scrollback:
                await self._restore_scrollback_if_quiet()
            elif self._ending:
                self._end_with_state()
                return
            else:
                await self._wait(lambda: bool(self._held) or not self._live or self._ending, None)

    def send(self, frame: bytes, *, raw: bool = False) -> None:
        if not self._live:
            return
        self._recent_bytes += len(frame)
        # After a skip, a new screen shows sooner than a frame that takes longer than the window.
        too_large = self._lacks_scrollback and len(frame) > self._window.size
        if not self._held and not too_large and self._has_room_for(frame):
            self._transmit(frame, self._source.sequence, raw)
            return
        if not self._held:
            self._changed.set()
        self._held.append(_Held(frame, self._source.sequence, raw, self._now()))
        self._held_bytes += len(frame)
        if self._lacks_scrollback:
            self._skip_if(self._held_bytes > self._window.size)  # The same flood is still going on.
        else:
            self._skip_if(self._held_bytes > MAX_HELD_BYTES)

    def finish(self) -> None:
        self._ending = True
        self._changed.set()

    def acknowledge(self, sequence: int) -> None:
        self._window.acknowledged(sequence, self._now())
        if self._held or not self._live or self._lacks_scrollback:
            self._release()
            self._changed.set()

    def hurry(self) -> None:
        self._next_snapshot_at = 0
        if self._held or not self._live:
            self._skip_if(self._held_bytes > self._window.size)
            self._changed.set()

    def _has_room_for(self, frame: bytes) -> bool:
        return self._window.admits(len(frame)) and self._channel.backlog < MAX_BUFFERED_BYTES

    def _transmit(self, frame: bytes, sequence: int, raw: bool) -> None:
        super()._transmit(frame, sequence, raw)
        self._window.sent(sequence, len(frame), self._now())

    def _release(self) -> None:
        if self._held and self._held_bytes > self._window.size:
            self._skip_if(self._now() - self._held[0].since > MAX_LAG_SECONDS)
        while self._held and self._has_room_for(self._held[0].frame):
            frame, sequence, raw, _ = self._held.popleft()
            self._held_bytes -= len(frame)
            self._transmit(frame, sequence, raw)

    def _skip_if(self, behind: bool) -> None:
        if behind:
            self._live = False
            self._held.clear()
            self._held_bytes = 0
            self._changed.set()

    async def _skip_ahead(self) -> None:
        await self._wait_for_acks(lambda: self._window.in_flight <= self._window.size)
        await self._wait(lambda: not self._next_snapshot_at, self._next_snapshot_at)
        started = self._now()
        self._next_snapshot_at = started
        await self._send_snapshot(scrollback=False)
        if self._next_snapshot_at:
            # The program waits while the model catches up, so that gets a small share of the time.
            self._next_snapshot_at += max(SNAPSHOT_INTERVAL_SECONDS, 5 * (self._now() - started))

    async def _restore_scrollback_if_quiet(self) -> None:
        self._recent_bytes = 0
        await self._wait(
            lambda: bool(self._held) or not self._live or self._ending, self._now() + QUIET_SECONDS
        )
        await self._wait_for_acks(lambda: not self._live or not self._window.in_flight)
        if self._live and not self._held and self._recent_bytes < self._window.size:
            self._live = False
            await self._send_snapshot(scrollback=True)

    async def _send_snapshot(self, *, scrollback: bool) -> None:
        snapshot = await self._source.snapshot(ansi=True, scrollback=scrollback)
        if serial := self._source.input_serials.get(self.attachment_id):
            snapshot["inputSerial"] = serial
        self._transmit(jsontext.encode(snapshot), snapshot["sequence"], raw=False)
        self._live, self._lacks_scrollback = True, not scrollback

    async def _wait_for_acks(self, enough: Callable[[], bool]) -> None:
        """A viewer that acks rarely or never must still come to see the current screen."""
        patience = ACK_PATIENCE_SECONDS
        if self._window.measured:
            patience += self._window.in_flight / SLOWEST_BYTES_PER_SECOND
        acknowledged = self._window.acknowledged_bytes
        await self._wait(enough, self._now() + patience)
        await self._channel.drained()
        if not enough() and self._window.acknowledged_bytes == acknowledged:
            self._window.forget()

    async def _wait(self, condition: Callable[[], bool], deadline: float | None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline):
                while not condition():
                    self._changed.clear()
                    await self._changed.wait()
