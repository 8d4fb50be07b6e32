"""Keeps the screen model off the path from a program to its viewers."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from webmux_agents.slices import SLICE_SECONDS

from .flow import NEWLINE, is_flow, least_rows
from .screen import Screen

MAX_BACKLOG = 512 * 1024  # characters not looked at yet; past this, the program has to wait
MAX_HELD = 8 * 1024 * 1024  # characters of flow that wait to be skipped
QUIET_SECONDS = 0.25

_PIECE = 48 * 1024  # examined at once, with string operations
_POURED = 128 * 1024  # applied at once: only a screenful at each end is parsed
_STEP = 500  # parsed at once


class _Text(NamedTuple):
    text: str
    known_flow: bool


class _Size(NamedTuple):
    cols: int
    rows: int


class LazyScreen:
    """Takes output and resizes in order, and applies them in short slices on the event loop.

    Flow (see `flow.py`) is held back while more arrives, and skipped once enough has followed to
    push it out of the scrollback.
    """

    def __init__(self, cols: int, rows: int, scrollback: int, on_room: Callable[[], None]) -> None:
        self.full = False  # the caller stops feeding until `on_room`
        self._screen = Screen(cols, rows, scrollback)
        self._on_room = on_room
        # Output passes through these three in turn.
        self._backlog: deque[_Text | _Size] = deque()
        self._held: deque[tuple[str, int]] = deque()  # flow, with the rows that it fills at least
        self._steps: deque[str] = deque()  # what follows the held flow and must be parsed
        self._backlog_size = self._held_size = self._held_rows = 0
        self._fed = False
        self._slice: asyncio.Handle | None = None
        self._timer: asyncio.TimerHandle | None = None

    def feed(self, text: str, *, known_flow: bool = False) -> None:
        """`known_flow` says that the text has passed `is_flow`, which is then not tried again."""
        self._backlog.append(_Text(text, known_flow))
        self._backlog_size += len(text)
        self._fed = True
        if self._backlog_size >= _PIECE:
            self.full = self.full or self._backlog_size > MAX_BACKLOG
            self._schedule_slice()
        if self._timer is None:
            self._start_timer()

    def resize(self, cols: int, rows: int) -> None:
        self._backlog.append(_Size(cols, rows))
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
        if self.full and self._backlog_size <= MAX_BACKLOG // 2:
            self.full = False
            asyncio.get_running_loop().call_soon(self._on_room)
        return more

    def _take_step(self, finish: bool) -> bool:
        resize_is_next = bool(self._backlog) and isinstance(self._backlog[0], _Size)
        must_apply = self._steps or resize_is_next or self._held_size > MAX_HELD
        if self._held and (must_apply or (finish and not self._backlog)):
            pieces = [self._take_held()]
            while self._held and sum(map(len, pieces)) < _POURED:
                pieces.append(self._take_held())
            self._screen.feed("".join(pieces))
        elif self._steps:
            self._screen.feed(self._steps.popleft())
        elif self._backlog and (finish or self._backlog_size >= _PIECE):
            self._examine()
        else:
            return False
        return True

    def _examine(self) -> None:
        if isinstance(size := self._backlog[0], _Size):
            self._backlog.popleft()
            self._screen.resize(*size)
            return
        piece, known_flow = self._take_piece()
        needed = self._screen.rows_to_forget()
        if needed is None or not piece.endswith(NEWLINE) or not (known_flow or is_flow(piece)):
            self._steps += _in_steps(piece)
            return
        rows = least_rows(piece, self._screen.cols)
        self._held.append((piece, rows))
        self._held_size += len(piece)
        self._held_rows += rows
        while self._held_rows - self._held[0][1] >= needed:
            self._screen.skip(self._take_held())

    def _take_piece(self) -> _Text:
        """The next part of the backlog, ending with a line if it has one."""
        texts: list[str] = []
        size, known_flow = 0, True
        while size < _PIECE and self._backlog and isinstance(first := self._backlog[0], _Text):
            self._backlog.popleft()
            texts.append(first.text)
            size += len(first.text)
            known_flow = known_flow and first.known_flow
        text = "".join(texts)
        last_break = text.rfind(NEWLINE, 0, 3 * _PIECE)
        end = last_break + len(NEWLINE) if last_break >= 0 else min(size, _PIECE)
        if end < size:
            rest = text[end:]
            self._backlog.appendleft(_Text(rest, last_break >= 0 and (known_flow or is_flow(rest))))
        self._backlog_size -= end
        return _Text(text[:end], known_flow)

    def _take_held(self) -> str:
        piece, rows = self._held.popleft()
        self._held_size -= len(piece)
        self._held_rows -= rows
        return piece


def _in_steps(text: str) -> list[str]:
    return [text[start : start + _STEP] for start in range(0, len(text), _STEP)]
