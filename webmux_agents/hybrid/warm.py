"""Connectors that have no conversation yet. The one that lists conversations is the one that later loads."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from webmux_agents import proc
from webmux_agents.acp.connector import Connector
from webmux_agents.errors import Refusal
from webmux_agents.listeners import Listeners
from webmux_agents.tasks import Tasks

MAX_WARM = 2
WARM_UP_SECONDS = 15


class Spawn(NamedTuple):
    argv: list[str]
    env: dict[str, str]
    cwd: str


class Spare:
    """One connector, from its start until a chat takes it."""

    def __init__(self, owner: Hashable, spawn: Spawn, starting: asyncio.Task[Connector]) -> None:
        self.owner = owner
        self.spawn = spawn
        self.starting = starting
        self.warming: asyncio.Task[None] | None = None
        self.users = 0
        self.is_awaited = False  # by a user, who gains nothing from a warm-up that has not begun

    async def connector(self) -> Connector:
        await asyncio.wait([self.starting])
        if self.starting.cancelled():
            raise Refusal("agent/exited", "The agent was ended while it started")
        return self.starting.result()


class WarmPool:
    """Holds at most MAX_WARM spares, besides those that a user is waiting for."""

    def __init__(self, new_marker: Callable[[], str]) -> None:
        self._new_marker = new_marker
        self._spares: dict[Hashable, Spare] = {}  # the least recently used first
        self._kept: dict[Hashable, Callable[[], None]] = {}
        self._ending: dict[asyncio.Task[None], Hashable] = {}
        self._released = asyncio.Event()
        self._tasks = Tasks()
        # Called with the owner whose spare became warm or left.
        self.on_change: Listeners[[Hashable]] = Listeners()

    def is_warm(self, owner: Hashable) -> bool:
        spare = self._spares.get(owner)
        return bool(spare and spare.warming and spare.warming.done())

    def keep(self, owner: Hashable, on_room: Callable[[], None]) -> None:
        """Let the owner's spare outlive its leases. If it is displaced, `on_room` says when to try again."""
        self._kept.pop(owner, None)
        self._kept[owner] = on_room

    def let_go(self, owner: Hashable) -> None:
        self._kept.pop(owner, None)
        if (spare := self._spares.get(owner)) and not spare.users:
            self._vacate(spare)

    @asynccontextmanager
    async def lease(self, owner: Hashable, spawn: Spawn, *, urgent: bool) -> AsyncIterator[Spare]:
        """The owner's spare, which may still be starting. Unless `urgent`, this waits for a free place."""
        while (spare := self._spares.get(owner)) is None or spare.spawn != spawn:
            if spare and (urgent or not spare.users):
                self._end(spare)
            elif not spare and (self._shrink_to(MAX_WARM - 1, displace=not urgent) or urgent):
                self._spares[owner] = self._start(owner, spawn)
            else:
                self._released.clear()
                await self._released.wait()
        self._spares[owner] = self._spares.pop(owner)
        spare.users += 1
        spare.is_awaited |= urgent
        try:
            yield spare
        finally:
            spare.users -= 1
            spare.is_awaited &= not urgent
            if not spare.users and owner not in self._kept:
                self._vacate(spare)
            elif self._spares.get(owner) is spare:
                self._shrink_to(MAX_WARM, displace=True)
            self._released.set()

    def warm_up(self, spare: Spare, work: Callable[[Connector], Awaitable[None]]) -> asyncio.Task[None]:
        async def warm() -> None:
            # A connector that could not be warmed is merely slower.
            with suppress(Refusal, TimeoutError):
                connector = await spare.connector()
                if not spare.is_awaited:
                    async with asyncio.timeout(WARM_UP_SECONDS):
                        await work(connector)

        if spare.warming is None:
            spare.warming = self._tasks.spawn(warm())
            spare.warming.add_done_callback(lambda _: self.on_change.emit(spare.owner))
        return spare.warming

    async def take(self, spare: Spare) -> Connector:
        """Hand a leased connector over. The caller must close it."""
        connector = await spare.connector()
        if spare.warming:
            await asyncio.wait([spare.warming])
        if not self._remove(spare):
            raise Refusal("agent/exited", connector.failure or "The agent ended")
        self._offer_room()
        return connector

    async def drop(self, owner: Hashable) -> None:
        """Returns once all spares that the owner ever had are gone."""
        self._kept.pop(owner, None)
        if spare := self._spares.get(owner):
            self._vacate(spare)
        if ending := [task for task, whose in self._ending.items() if whose == owner]:
            await asyncio.wait(ending)

    async def close(self) -> None:
        self._kept.clear()
        for spare in list(self._spares.values()):
            self._end(spare)
        if self._ending:
            await asyncio.wait(self._ending)
        await self._tasks.close()

    def _start(self, owner: Hashable, spawn: Spawn) -> Spare:
        async def start() -> Connector:
            marker = self._new_marker()
            try:
                env = {**spawn.env, proc.MARKER_VARIABLE: marker}
                connector = await Connector.start(spawn.argv, env, spawn.cwd, marker=marker)
            except Refusal:
                self._lost(spare)
                raise
            connector.on_exit.add(lambda: self._lost(spare))
            return connector

        spare = Spare(owner, spawn, self._tasks.spawn(start()))
        return spare

    def _lost(self, spare: Spare) -> None:
        if self._spares.get(spare.owner) is spare:
            if spare.owner in self._kept:
                self._kept[spare.owner] = _stay_cold
            self._vacate(spare)

    def _shrink_to(self, size: int, *, displace: bool) -> bool:
        idle = [spare for spare in self._spares.values() if not spare.users and displace]
        while len(self._spares) > size and idle:
            self._end(idle.pop(0))
        return len(self._spares) <= size

    def _vacate(self, spare: Spare) -> None:
        if self._end(spare):
            self._offer_room()

    def _offer_room(self) -> None:
        waiting = [
            it for owner, it in self._kept.items() if owner not in self._spares and it is not _stay_cold
        ]
        if waiting and len(self._spares) < MAX_WARM:
            waiting[-1]()

    def _remove(self, spare: Spare) -> bool:
        if self._spares.get(spare.owner) is not spare:
            return False
        del self._spares[spare.owner]
        self._released.set()
        self.on_change.emit(spare.owner)
        return True

    def _end(self, spare: Spare) -> bool:
        if removed := self._remove(spare):
            ending = self._tasks.spawn(self._close(spare))
            self._ending[ending] = spare.owner
            ending.add_done_callback(self._ending.pop)
        return removed

    async def _close(self, spare: Spare) -> None:
        spare.starting.cancel()
        if spare.warming:
            # Cut short, it could leave its scratch conversation behind.
            await asyncio.wait([spare.warming], timeout=2)
        with suppress(Refusal):
            await (await spare.connector()).close()


def _stay_cold() -> None:
    """For an owner whose connector failed: starting it again unasked could go on for ever."""
