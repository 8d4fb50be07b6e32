"""A program's output on its way from the PTY, through the scanner, to the viewers and the screen model."""

import asyncio
import os
import time
from collections.abc import Callable

from webmux_agents import jsontext
from webmux_agents.tasks import Tasks
from webmux_agents.terminal.keyboard import Keyboard
from webmux_agents.terminal.queries import Query
from webmux_agents.terminal.scanner import Item, Scanner
from webmux_agents.terminal.screen import LazyScreen, Screen, is_flow
from webmux_agents.terminal.signals import Signal

_BATCH_BYTES = 64 << 10
# Flow is quick to scan, so more of it is read in one turn of the loop.
_FLOW_BATCH_BYTES = 116 << 10
# A PTY holds a few times this. With a batch scanned in such parts, the program writes on meanwhile.
_PART_BYTES = 3 << 10
# Reads give 4 KiB at most. After a much shorter one, asking again would only delay a key's echo.
_SHORT_READ_BYTES = 256
# Above what a PTY holds, so only a background job that writes on after the exit is cut off.
_LAST_PARTS = 96
# Waking a sleeping core takes longer than a shell needs to echo, so the loop stays up this long after a key.
_ECHO_SECONDS = 0.0003


class Output:
    def __init__(
        self,
        master: int,
        size: tuple[int, int],
        scrollback: int,
        keyboard: Keyboard,
        tasks: Tasks,
        on_text: Callable[[bytes, bytes], object],
        on_signal: Callable[[Signal], object],
    ) -> None:
        """`on_text` gets text as UTF-8 and, while `escaping` is set, as the inside of a JSON string too."""
        self.escaping = False
        self._master = master
        self._size = size
        self._keyboard = keyboard
        self._tasks = tasks
        self._on_text = on_text
        self._on_signal = on_signal
        self._loop = asyncio.get_running_loop()
        self._scanner = Scanner()
        self._screen = LazyScreen(*size, scrollback, self._update_reading)
        self._screen_users = 0
        # What follows a query that waits for the screen model, last item first.
        self._postponed: list[Item] = []
        # Text that is scanned and not yet passed on.
        self._texts: list[bytes] = []
        self._escaped: list[bytes] = []
        self._only_flow = True
        self._echo_due = 0.0
        self._reading = False
        self._ended = False
        self._update_reading()

    def resize(self, cols: int, rows: int) -> None:
        self._size = (cols, rows)
        self._screen.resize(cols, rows)

    def expect_echo(self) -> None:
        now = time.monotonic()
        if now > self._echo_due:
            self._loop.call_soon(self._stay_awake)
        self._echo_due = now + _ECHO_SECONDS

    async def screen(self) -> Screen:
        """The screen after exactly the text that has gone to `on_text`, until the caller's next await."""
        self._screen_users += 1
        self._update_reading()
        try:
            return await self._screen.caught_up()
        finally:
            self._screen_users -= 1
            self._update_reading()

    async def finish(self) -> None:
        """Pass on what the program wrote last, and stop reading."""
        self._ended = True
        self._update_reading()
        await self._answer_postponed()
        for _ in range(_LAST_PARTS):
            if not (data := self._read(until_empty=True)):
                break
            self._pass_on(self._scanner.feed(data)[::-1])
            await self._answer_postponed()
        self._pass_on(self._scanner.finish()[::-1])

    def close(self) -> None:
        self._ended = True
        self._update_reading()
        self._screen.close()

    def _update_reading(self) -> None:
        wanted = not (self._ended or self._screen_users or self._postponed or self._screen.full)
        if wanted and not self._reading:
            self._loop.add_reader(self._master, self._readable)
        elif self._reading and not wanted:
            self._loop.remove_reader(self._master)
        self._reading = wanted

    def _stay_awake(self) -> None:
        if time.monotonic() < self._echo_due:
            os.sched_yield()  # The program may be waiting for this core.
            self._loop.call_soon(self._stay_awake)

    def _readable(self) -> None:
        size = self._echo_due = 0
        while not self._postponed and (data := self._read()):
            self._take(self._scanner.feed(data)[::-1])
            size += len(data)
            if not _SHORT_READ_BYTES <= size < (_FLOW_BATCH_BYTES if self._only_flow else _BATCH_BYTES):
                break
        self._flush()
        if self._postponed:
            self._tasks.spawn(self._answer_postponed())
        self._update_reading()

    def _read(self, *, until_empty: bool = False) -> bytes:
        pieces, size = [], 0
        try:
            while size < _PART_BYTES:
                piece = os.read(self._master, 16 << 10)
                if not piece:
                    raise EOFError
                pieces.append(piece)
                size += len(piece)
                if size < _SHORT_READ_BYTES and not until_empty:
                    break
        except BlockingIOError:
            pass
        except (OSError, EOFError):  # No process has the terminal open any more.
            self._ended = True
            self._keyboard.close()
        return b"".join(pieces)

    def _pass_on(self, items: list[Item], screen: Screen | None = None) -> None:
        self._take(items, screen)
        self._flush()

    def _take(self, items: list[Item], screen: Screen | None = None) -> None:
        """Work off `items` from the end, up to a query that needs more of the screen than `screen` shows."""
        while items:
            item = items.pop()
            if isinstance(item, (bytes, str)):
                if isinstance(item, str):
                    item = item.encode()
                    # The short last part of a batch must not cost a second look at all of it.
                    self._only_flow = self._only_flow and bool(self._texts) and is_flow(item)
                self._texts.append(item)
                if self.escaping:
                    self._escaped.append(jsontext.escape(item))
                screen = None
            elif not isinstance(item, Query):
                self._on_signal(item)
            elif isinstance(item.answer, str):
                self._keyboard.answer(item.answer)
            elif screen:
                self._keyboard.answer(item.answer(screen, self._size))
            else:
                items.append(item)
                break
        self._postponed = items

    def _flush(self) -> None:
        if self._texts:
            text, escaped, only_flow = b"".join(self._texts), b"".join(self._escaped), self._only_flow
            self._texts, self._escaped, self._only_flow = [], [], True
            self._on_text(text, escaped)
            self._screen.feed(text, known_flow=only_flow)

    async def _answer_postponed(self) -> None:
        while self._postponed:
            screen = await self.screen()
            self._pass_on(self._postponed, screen)
            await asyncio.sleep(0)  # A stream of queries must not keep the loop to itself.
        self._update_reading()
