"""Gives the memory of removed sessions back to the system, which an idle process does not do unasked."""

import asyncio
import gc
from contextlib import suppress

from webmux_agents.session import Session
from webmux_agents.sessions import Sessions
from webmux_agents.tasks import Tasks

# Sessions often go in groups, and their last tasks and timers outlive them by a moment.
DELAY_SECONDS = 7


class MemoryReturn:
    def __init__(self, sessions: Sessions) -> None:
        self._tasks = Tasks()
        self._due: asyncio.Task[None] | None = None
        sessions.on_removed.add(self._removed)

    async def close(self) -> None:
        await self._tasks.close()

    def _removed(self, session: Session) -> None:
        if self._due:
            self._due.cancel()
        self._due = self._tasks.spawn(self._give_back())

    async def _give_back(self) -> None:
        await asyncio.sleep(DELAY_SECONDS)
        gc.collect()
        await asyncio.to_thread(_trim_heap)


def _trim_heap() -> None:
    import ctypes

    with suppress(AttributeError):  # Only glibc has it.
        ctypes.CDLL(None).malloc_trim(0)
