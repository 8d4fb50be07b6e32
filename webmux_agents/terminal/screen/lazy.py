"""Keeps the screen model off the path from a program to its viewers."""

import asyncio
import re
import time
from collections import deque
from collections.abc import Callable

from webmux_agents.slices import SLICE_SECONDS

from .flow import NEWLINE, flow_length, least_rows
from .screen import Screen

MAX_BACKLOG = 512 * 1024  # bytes not looked at yet; past this, the program has to wait
MAX_HELD = 8 * 1024 * 1024  # bytes of flow that wait to be skipped
QUIET_SECONDS = 0.25

_PIECE = 96 * 1024  # examined at once, with string operations
_POURED = 256 * 1024  # applied at once: only a screenful at each end is parsed
_STEP = 500  # parsed at once
_NOT_FLOW = 8 * _STEP  # parsed before the next look for flow

_NEWLINE = NEWLINE.encode()
_REST_OF_CHARACTER = re.compile(rb"[\x80-\xbf]+")


class LazyScreen:
    """Takes output and resizes in order, and applies them in short slices on the event loop.

    Flow (see `flow.py`) is held back while more arrives, and skipped once enough has followed to
    push it out of the scrollback.
    """

    def __init__(self, cols: int, rows: int, scrollback: int, on_room: Callable[[], None]) -> None:
        self.full = False  # the caller stops feeding until `on_room`
        self._screen = Screen(cols, rows, scrollback)
        self._on_room = on_room
        # Output passes through these in turn.
        self._backlog = bytearray()
        self._held: deque[tuple[bytes, int]] = deque()  # flow, with the rows that it fills at least
        self._steps: deque[str] = deque()  # what must be parsed
        self._held_size = self._held_rows = 0
        self._other_is_next = False  # the backlog starts with something other than flow
        # Positions count from the first byte ever fed.
        self._backlog_start = 0
        self._only_flow_from = 0
        self._resizes: deque[tuple[int, tuple[int, int]]] = deque()
        self._fed = False
        self._slice: asyncio.Handle | None = None
        self._timer: asyncio.TimerHandle | None = None

    def feed(self, utf8: bytes, *, known_flow: bool = False) -> None:
        """Takes whole characters. `known_flow` says that they have passed `is_flow`, which is then spared."""
        self._backlog += utf8
        self._fed = True
        if not known_flow:
            self._only_flow_from = self._backlog_start + len(self._backlog)
        if len(self._backlog) >= _PIECE:
            self.full = self.full or len(self._backlog) > MAX_BACKLOG
            self._schedule_slice()
        if self._timer is None:
            self._start_timer()

    def resize(self, cols: int, rows: int) -> None:
        self._resizes.append((self._backlog_start + len(self._backlog), (cols, rows)))
        if self._timer is None:
            self._start_timer()

    async def caught_up(self) -> Screen:
        """The screen with everything applied. The caller feeds nothing while it waits."""
        while self._work(finish=True):  # noqa: ASYNC110 - a pause between slices, not a poll
            await asyncio.sleep(0)
        return self._screen

    def close(self) -> None:
        """Stops the work in the background; `caught_up` still works."""
        for handle in (self._slice, self._timer):
            if handle:
                handle.cancel()
        self._slice = self._timer = None

    def _start_timer(self) -> None:
        self._fed = False
        self._timer = asyncio.get_running_loop().call_later(QUIET_SECONDS, self._check_quiet)

    def _check_quiet(self) -> None:
        if self._fed:
            self._start_timer()
        else:
            self._timer = None
            self._schedule_slice()

    def _schedule_slice(self) -> None:
        if self._slice is None:
            self._slice = asyncio.get_running_loop().call_soon(self._run_slice)

    def _run_slice(self) -> None:
        self._slice = None
        quiet = self._timer is None
        if self._work(finish=quiet) or (quiet and self._screen.compress_some()):
            self._schedule_slice()

    def _work(self, finish: bool) -> bool:
        """Works for one slice, and tells whether there is more."""
        deadline = time.perf_counter() + SLICE_SECONDS
        while (more := self._take_step(finish)) and time.perf_counter() < deadline:
            pass
        if self.full and len(self._backlog) <= MAX_BACKLOG // 2:
            self.full = False
            asyncio.get_running_loop().call_soon(self._on_room)
        return more

    def _take_step(self, finish: bool) -> bool:
        resize_is_next = bool(self._resizes) and self._resizes[0][0] == self._backlog_start
        must_apply = self._other_is_next or resize_is_next or self._held_size > MAX_HELD
        if self._steps:
            self._screen.feed(self._steps.popleft())
        elif self._held and (must_apply or (finish and not self._backlog)):
            self._apply_held()
        elif resize_is_next:
            self._screen.resize(*self._resizes.popleft()[1])
        elif self._other_is_next:
            self._take_other()
        elif self._backlog and (finish or len(self._backlog) >= _PIECE):
            self._other_is_next = not self._hold_flow()
        else:
            return False
        return True

    def _hold_flow(self) -> bool:
        """Takes the whole lines of flow that the backlog starts with, if there are any."""
        if (needed := self._screen.rows_to_forget()) is None:
            return False
        size = self._available(2 * _PIECE)
        unchecked = bytes(self._backlog[: max(min(self._only_flow_from - self._backlog_start, size), 0)])
        if (length := flow_length(unchecked)) < len(unchecked):
            size = length
        if (last_break := self._backlog.rfind(_NEWLINE, 0, size)) < 0:
            return False
        piece = self._take(last_break + len(_NEWLINE))
        rows = piece.count(b"\n")
        if len(piece) > 2 * self._screen.cols * rows:
            rows = least_rows(piece.decode(errors="replace"), self._screen.cols)
        self._held.append((piece, rows))
        self._held_size += len(piece)
        self._held_rows += rows
        while self._held_rows - self._held[0][1] >= needed:
            self._screen.skip(self._take_held())
        return True

    def _apply_held(self) -> None:
        pieces = [self._take_held()]
        while self._held and sum(map(len, pieces)) < _POURED:
            pieces.append(self._take_held())
        text = b"".join(pieces).decode(errors="replace")
        if len(text) <= _STEP or not self._screen.pour(text):
            self._parse(text)

    def _take_other(self) -> None:
        size = self._available(_NOT_FLOW)
        # Flow can only begin outside a sequence, which a line's start nearly always is.
        if (last_break := self._backlog.rfind(_NEWLINE, size // 2, size)) >= 0:
            size = last_break + len(_NEWLINE)
        elif rest := _REST_OF_CHARACTER.match(self._backlog, size, self._available(size + 3)):
            size = rest.end()
        self._parse(self._take(size).decode(errors="replace"))
        self._other_is_next = False

    def _parse(self, text: str) -> None:
        self._steps += (text[start : start + _STEP] for start in range(0, len(text), _STEP))

    def _available(self, most: int) -> int:
        """How much of the backlog comes before the next resize."""
        return min(most, self._resizes[0][0] - self._backlog_start if self._resizes else len(self._backlog))

    def _take(self, size: int) -> bytes:
        piece = bytes(memoryview(self._backlog)[:size])
        del self._backlog[:size]
        self._backlog_start += size
        return piece

    def _take_held(self) -> bytes:
        piece, rows = self._held.popleft()
        self._held_size -= len(piece)
        self._held_rows -= rows
        return piece
