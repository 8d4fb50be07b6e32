"""The terminals of all sessions."""

import asyncio
import signal
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from webmux_agents.errors import Refusal
from webmux_agents.session import Session
from webmux_agents.sessions import Sessions
from webmux_agents.tasks import Tasks
from webmux_agents.terminal.activity import Activity
from webmux_agents.terminal.spawn import spawn
from webmux_agents.terminal.terminal import GRACE_SECONDS, Terminal, unavailable

MAX_PER_SESSION = 8
MAX_PER_SERVER = 512
COLS = range(2, 501)
ROWS = range(1, 201)
DEFAULT_SCROLLBACK = 5000
SHUTDOWN_GRACE_SECONDS = 2


@dataclass
class _Owned:
    """One session's terminals."""

    open: dict[str, Terminal] = field(default_factory=dict)
    starting: dict[str, asyncio.Task[Terminal]] = field(default_factory=dict)
    closed_ids: set[str] = field(default_factory=set)


class Terminals:
    def __init__(self, sessions: Sessions, marker_prefix: str = "") -> None:
        self.scrollback = DEFAULT_SCROLLBACK
        self._sessions = sessions
        self._marker_prefix = marker_prefix
        self._owned: dict[Session, _Owned] = {}
        self._tasks = Tasks()
        sessions.on_removed.add(lambda session: self._tasks.spawn(self._forget(session)))

    def recover(self) -> None:
        """No terminal outlives its server, whatever the logs say."""
        for session in self._sessions:
            if listed := session.values.get("terminals"):
                if any(entry["id"] == session.values["mainTerminal"] for entry in listed):
                    session.set_state(status="exited", attention=None)
                session.set_state(terminals=[])

    def of(self, session: Session) -> list[Terminal]:
        owned = self._owned.get(session)
        return [terminal for terminal in owned.open.values() if not terminal.closing] if owned else []

    def find(self, session: Session, terminal_id: str) -> Terminal | None:
        """Also finds a terminal that is being closed."""
        owned = self._owned.get(session)
        return owned.open.get(terminal_id) if owned else None

    def get(self, session: Session | None, terminal_id: str) -> Terminal:
        terminal = self.find(session, terminal_id) if session else None
        if terminal is None or terminal.closing:
            raise unavailable(terminal_id)
        return terminal

    async def open(
        self,
        session: Session,
        terminal_id: str,
        argv: Sequence[str],
        env: Mapping[str, str],
        *,
        cols: int = 80,
        rows: int = 24,
        marker: str | None = None,
        end_signal: int = signal.SIGHUP,
    ) -> Terminal:
        """Start a program with exactly `env`. An open id gives its terminal; a closed one is refused."""
        owned = self._owned.setdefault(session, _Owned())
        if terminal_id in owned.open or terminal_id in owned.closed_ids:
            return self.get(session, terminal_id)
        if terminal_id not in owned.starting:
            self._require_room(session, terminal_id)
            size = (min(max(cols, COLS[0]), COLS[-1]), min(max(rows, ROWS[0]), ROWS[-1]))
            start = self._start(session, terminal_id, argv, env, size, marker, end_signal)
            owned.starting[terminal_id] = self._tasks.spawn(start)
        return await asyncio.shield(owned.starting[terminal_id])

    def rename(self, session: Session, terminal_id: str, name: str) -> None:
        self.get(session, terminal_id).rename(name)
        self._publish(session)

    async def close_all(
        self, session: Session, grace: float = GRACE_SECONDS, *, spared: Collection[Terminal] = ()
    ) -> None:
        if owned := self._owned.get(session):
            while owned.starting:
                await asyncio.wait(owned.starting.values())
            await asyncio.gather(*(it.close(grace=grace) for it in owned.open.values() if it not in spared))

    async def close(self, *, spared: Collection[Terminal] = ()) -> None:
        closing = (self.close_all(session, SHUTDOWN_GRACE_SECONDS, spared=spared) for session in self._owned)
        await asyncio.gather(*closing)
        await self._tasks.close()

    def _require_room(self, session: Session, terminal_id: str) -> None:
        counts = {owner: len(owned.open) + len(owned.starting) for owner, owned in self._owned.items()}
        # Extra shells must not keep an agent from returning to its terminal.
        if counts[session] >= MAX_PER_SESSION and terminal_id != session.values["mainTerminal"]:
            message = f"A session has at most {MAX_PER_SESSION} terminals"
            raise Refusal("terminal/limit-reached", message, limit=MAX_PER_SESSION)
        if sum(counts.values()) >= MAX_PER_SERVER:
            message = f"A server has at most {MAX_PER_SERVER} terminals"
            raise Refusal("terminal/limit-reached", message, limit=MAX_PER_SERVER)

    async def _start(
        self,
        session: Session,
        terminal_id: str,
        argv: Sequence[str],
        env: Mapping[str, str],
        size: tuple[int, int],
        marker: str | None,
        end_signal: int,
    ) -> Terminal:
        owned = self._owned[session]
        try:
            child = await asyncio.to_thread(spawn, argv, env, session.cwd, *size, self._marker_prefix)
        finally:
            del owned.starting[terminal_id]

        def closed() -> None:
            del owned.open[terminal_id]
            owned.closed_ids.add(terminal_id)
            self._publish(session)

        terminal = Terminal(terminal_id, child, argv, session.cwd, size, self.scrollback, marker, end_signal)
        owned.open[terminal_id] = terminal
        terminal.on_exit.add(lambda: self._publish(session))
        terminal.on_closed.add(closed)
        if terminal_id == session.values["mainTerminal"]:
            Activity(session, terminal, self._tasks)
        self._publish(session)
        return terminal

    async def _forget(self, session: Session) -> None:
        await self.close_all(session)
        self._owned.pop(session, None)

    def _publish(self, session: Session) -> None:
        if self._sessions.find(session.id) is session:
            terminals = self._owned[session].open.values()
            session.set_state(
                terminals=[{"id": it.id, "title": it.name, "state": it.state} for it in terminals]
            )
