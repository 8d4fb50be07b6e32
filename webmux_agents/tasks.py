"""Ownership of background tasks."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any, TypeVar

from webmux_agents.errors import Refusal

T = TypeVar("T")

logger = logging.getLogger(__name__)


class Tasks:
    """The tasks of one owner, which ends them with `close`."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def spawn(self, coroutine: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(coroutine, name=getattr(coroutine, "__qualname__", None))
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    async def run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Await work that must go on even if its caller is cancelled."""
        return await asyncio.shield(self.spawn(coroutine))

    async def close(self) -> None:
        while others := self._running - {asyncio.current_task()}:
            for task in others:
                task.cancel()
            await asyncio.wait(others)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, Refusal):
            logger.debug("%s: %s", task.get_name(), error.message)
        elif isinstance(error, OSError):
            logger.warning("%s: %s", task.get_name(), error)
        elif error:
            logger.error("%s failed", task.get_name(), exc_info=error)
