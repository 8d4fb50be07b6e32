"""Input on its way to a program, which may not be reading."""

import asyncio
import os
import termios
from collections import deque
from contextlib import suppress

from webmux_agents.errors import limit_reached
from webmux_agents.terminal.spawn import Child

MAX_WAITING_BYTES = 16 << 20
# A program that leaves this many answers unread is not waiting for more.
MAX_UNREAD_ANSWERS = 1024


class Keyboard:
    def __init__(self, child: Child) -> None:
        self._child = child
        self._loop = asyncio.get_running_loop()
        self._waiting = bytearray()
        self._written = 0
        # Who waits for `_written` to reach which count.
        self._receipts: deque[tuple[int, asyncio.Future[bool]]] = deque()
        self._unread_answers = 0
        self._closed = False

    def write(self, data: bytes) -> None:
        if self._closed or not data:
            return
        if self._waiting and data == b"\x03":
            self._make_way_for_interrupt()
        if len(self._waiting) + len(data) > MAX_WAITING_BYTES:
            raise limit_reached("bytes of input that the program has not read", MAX_WAITING_BYTES)
        if not self._waiting:
            data = data[self._write_some(data) :]
            if data:
                self._loop.add_writer(self._child.master, self._writable)
        self._waiting += data

    def answer(self, text: str) -> None:
        self._unread_answers = self._unread_answers + 1 if self._waiting else 0
        if self._unread_answers <= MAX_UNREAD_ANSWERS and len(self._waiting) < MAX_WAITING_BYTES // 2:
            self.write(text.encode())

    async def delivered(self) -> bool:
        """Wait until the terminal has all that was written so far. False if it never will."""
        if not self._waiting:
            return not self._closed
        receipt = self._loop.create_future()
        self._receipts.append((self._written + len(self._waiting), receipt))
        return bool(await receipt)

    def close(self) -> None:
        self._closed = True
        self._discard()

    def _write_some(self, data: bytes | bytearray) -> int:
        try:
            count = os.write(self._child.master, data)
        except BlockingIOError:
            return 0
        except OSError:
            self.close()
            return len(data)
        self._written += count
        return count

    def _writable(self) -> None:
        del self._waiting[: self._write_some(self._waiting[: 64 << 10])]
        while self._receipts and self._receipts[0][0] <= self._written:
            self._settle(delivered=True)
        if not self._waiting:
            self._loop.remove_writer(self._child.master)

    def _make_way_for_interrupt(self) -> None:
        """On Ctrl-C a terminal drops unread input, but the key would never get past a stuck paste."""
        with suppress(OSError, termios.error):
            local_modes = termios.tcgetattr(self._child.master)[3]
            if local_modes & termios.ISIG and not local_modes & termios.NOFLSH:
                slave = os.open(self._child.tty_name, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
                try:
                    termios.tcflush(slave, termios.TCIFLUSH)
                finally:
                    os.close(slave)
                self._discard()

    def _discard(self) -> None:
        if self._waiting:
            self._waiting.clear()
            self._loop.remove_writer(self._child.master)
        while self._receipts:
            self._settle(delivered=False)

    def _settle(self, *, delivered: bool) -> None:
        _, receipt = self._receipts.popleft()
        if not receipt.done():
            receipt.set_result(delivered)
