"""Long work on the event loop, in slices."""

import asyncio
import time

SLICE_SECONDS = 0.002


class Pacer:
    def __init__(self) -> None:
        self._slice_started = time.perf_counter()

    @property
    def due(self) -> bool:
        return time.perf_counter() - self._slice_started > SLICE_SECONDS

    async def pause(self) -> None:
        await asyncio.sleep(0)
        self._slice_started = time.perf_counter()
