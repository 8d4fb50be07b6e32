"""Gives the memory of removed sessions back to the system, which an idle process does not do unasked."""

import asyncio
import ctypes
import gc
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from threading import Thread
from typing import ParamSpec, TypeVar

from webmux_agents.residue import Residue
from webmux_agents.sessions import Sessions

# Sessions often go in groups, and their last tasks and timers outlive them by a moment.
DELAY_SECONDS = 7
WORKER_THREADS = 32

_SETTLE_SECONDS = 0.5
_M_ARENA_MAX = -8

P = ParamSpec("P")
T = TypeVar("T")


class _Workers(ThreadPoolExecutor):
    """A pool that can end its threads and go on. asyncio accepts no other base class."""

    def __init__(self) -> None:
        self._pool: ThreadPoolExecutor | None = None

    def submit(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        self._pool = self._pool or ThreadPoolExecutor(WORKER_THREADS)
        return self._pool.submit(function, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        if self._pool:
            self._pool.shutdown(wait, cancel_futures=cancel_futures)

    def renew(self) -> None:
        """Work that was submitted goes on, and later work gets new threads."""
        pool, self._pool = self._pool, None
        if pool:
            Thread(target=pool.shutdown, daemon=True).start()


class MemoryReturn:
    """Made at start-up, before the first worker thread."""

    def __init__(self, sessions: Sessions) -> None:
        self._loop = asyncio.get_running_loop()
        self._due: asyncio.TimerHandle | None = None
        libc = ctypes.CDLL(None)
        self._trim_heap = getattr(libc, "malloc_trim", None)  # Only glibc has it.
        if self._trim_heap:
            libc.mallopt(_M_ARENA_MAX, 1)  # The trim would leave the end of each thread's own heap.
        self._workers = _Workers()
        self._loop.set_default_executor(self._workers)
        self._residue = Residue()
        self._collections: SimpleQueue[bool] = SimpleQueue()
        Thread(target=self._keep_collecting, daemon=True).start()
        sessions.on_removed.add(lambda session: self._schedule(DELAY_SECONDS, self._end_workers))

    def close(self) -> None:
        if self._due:
            self._due.cancel()
        self._collections.put(False)

    def _schedule(self, seconds: float, step: Callable[[], None]) -> None:
        if self._due:
            self._due.cancel()
        self._due = self._loop.call_later(seconds, step)

    def _end_workers(self) -> None:
        self._workers.renew()
        self._schedule(_SETTLE_SECONDS, self._drop_residue)

    def _drop_residue(self) -> None:
        self._due = None
        self._residue.drop()
        self._loop.call_soon(self._collections.put, True)  # By then the cancelled timers are gone.

    def _keep_collecting(self) -> None:
        """A collection also frees the objects kept for reuse. A task or a new thread would add its own."""
        while self._collections.get():
            time.sleep(_SETTLE_SECONDS)
            gc.collect()
            if self._trim_heap:
                self._trim_heap(0)
