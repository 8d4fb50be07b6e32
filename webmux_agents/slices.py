"""Long work on the event loop, in turns.

A thread is no way out for work in Python: it holds the interpreter lock for 5 ms at a time, and one keystroke
needs that lock several times.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from typing import TypeVar

T = TypeVar("T")

SLICE_SECONDS = 0.0005


async def in_slices(items: Iterable[T]) -> AsyncIterator[T]:
    deadline = time.perf_counter() + SLICE_SECONDS
    for item in items:
        yield item
        if time.perf_counter() > deadline:
            await asyncio.sleep(0)
            deadline = time.perf_counter() + SLICE_SECONDS
