"""The kernel's file notifications, through one descriptor that is open only while something is watched."""

import asyncio
import errno
import os
import struct
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from typing import Any

# Events are read this long after the first, which lets the kernel merge a burst of writes.
BATCH_SECONDS = 0.05

# Modify, attributes, moved from, moved to, create, delete, self deleted, self moved.
_CHANGES = 0x2 | 0x4 | 0x40 | 0x80 | 0x100 | 0x200 | 0x400 | 0x800
_ONLY_DIRECTORY = 0x0100_0000
_IS_DIRECTORY = 0x4000_0000
_OVERFLOW = 0x4000
_EVENT = struct.Struct("iIII")

# Called with the name of the entry that changed and whether it is a directory. The name is empty where the
# watched directory itself changed, or events were lost.
Callback = Callable[[str, bool], object]


@cache
def _libc() -> Any:
    import ctypes

    return ctypes.CDLL(None, use_errno=True)


def _call(name: str, *arguments: object) -> int:
    import ctypes

    if not hasattr(_libc(), name):
        raise OSError(errno.ENOSYS, "this system has no inotify")
    if (result := getattr(_libc(), name)(*arguments)) < 0:
        number = ctypes.get_errno()
        exhausted = number in (errno.ENOSPC, errno.EMFILE)
        raise OSError(
            number, "the system's limit of watches is reached" if exhausted else os.strerror(number)
        )
    return int(result)


class Inotify:
    def __init__(self) -> None:
        self._descriptor = -1
        self._callbacks: dict[int, set[Callback]] = {}
        self._batch: asyncio.TimerHandle | None = None

    def add(self, directory: str, callback: Callback) -> int:
        """Raises OSError. The same directory always gives the same number."""
        if self._descriptor < 0:
            self._descriptor = _call("inotify_init1", os.O_NONBLOCK | os.O_CLOEXEC)
            asyncio.get_running_loop().add_reader(self._descriptor, self._start_batch)
        try:
            mask = _CHANGES | _ONLY_DIRECTORY
            number = _call("inotify_add_watch", self._descriptor, os.fsencode(directory), mask)
            self._callbacks.setdefault(number, set()).add(callback)
            return number
        finally:
            self._close_if_unused()

    def remove(self, numbers: Iterable[int], callback: Callback) -> None:
        for number in numbers:
            self._callbacks[number].discard(callback)
            if not self._callbacks[number]:
                del self._callbacks[number]
                with suppress(OSError):  # The kernel drops the watch of a deleted directory by itself.
                    _call("inotify_rm_watch", self._descriptor, number)
        self._close_if_unused()

    def _close_if_unused(self) -> None:
        if self._callbacks or self._descriptor < 0:
            return
        if self._batch:
            self._batch.cancel()
        loop = asyncio.get_running_loop()
        loop.remove_reader(self._descriptor)
        loop.run_in_executor(None, os.close, self._descriptor)  # It waits some 15 ms for the kernel.
        self._descriptor = -1

    def _start_batch(self) -> None:
        loop = asyncio.get_running_loop()
        loop.remove_reader(self._descriptor)
        self._batch = loop.call_later(BATCH_SECONDS, self._read_batch)

    def _read_batch(self) -> None:
        asyncio.get_running_loop().add_reader(self._descriptor, self._start_batch)
        events, position = os.read(self._descriptor, 32 << 10), 0
        while position < len(events):
            number, mask, _, length = _EVENT.unpack_from(events, position)
            position += _EVENT.size + length
            name = os.fsdecode(events[position - length : position].rstrip(b"\0"))
            for watch in self._callbacks if mask & _OVERFLOW else [number]:
                for callback in self._callbacks.get(watch, ()):
                    callback(name, not name or bool(mask & _IS_DIRECTORY))
