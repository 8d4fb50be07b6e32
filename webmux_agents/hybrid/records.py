"""`hybrid-sessions.json`: what it takes to resume a session, and to end what a crashed server left.

It holds no environment values, messages or tokens.
"""

import asyncio
import logging
import re
from dataclasses import dataclass, field, fields
from typing import Literal

from webmux_agents import proc
from webmux_agents.errors import Refusal
from webmux_agents.hybrid.machine import SIDES, Side
from webmux_agents.jsontext import Json
from webmux_agents.launch_configs import LaunchConfig, checked_command
from webmux_agents.session import Session, now_ms
from webmux_agents.store import JsonStore
from webmux_agents.tasks import Tasks

# The event log has each change at once, so this file can take several in one write.
SAVE_DELAY_SECONDS = 0.5
KEPT_REPLACED_IDS = 8

State = Literal["active", "closed", "interrupted"]

logger = logging.getLogger(__name__)


@dataclass
class Record:
    id: str
    name: str
    config_id: str
    mode: str
    cwd: str
    argv: list[str]
    side: Side
    agent: str | None = None
    state: State = "interrupted"
    activity: str = "idle"
    agent_session_id: str | None = None
    stored: bool = False  # The agent is known to have saved that conversation.
    prompted: bool = False  # A turn of it was seen.
    unlisted_fork: str | None = None  # Some agents load a fork, but list it only after its first message.
    replaced_ids: list[str] = field(default_factory=list)
    options: Json = field(default_factory=dict)
    permission_mode: str = "ask"
    confirmed_flags: list[str] = field(default_factory=list)
    created_at: int = field(default_factory=now_ms)
    updated_at: int = field(default_factory=now_ms)

    @classmethod
    def of(cls, session: Session, config: LaunchConfig, side: Side) -> "Record":
        agent = session.values["launch"]["agent"]
        return cls(session.id, config.name, config.id, config.mode, session.cwd, config.cmd, side, agent)

    def adopt(self, conversation_id: str | None, *, stored: bool) -> None:
        self.prompted &= self.agent_session_id == conversation_id
        if self.agent_session_id and self.agent_session_id != conversation_id:
            self.replaced_ids = [*self.replaced_ids, self.agent_session_id][-KEPT_REPLACED_IDS:]
        self.agent_session_id, self.stored = conversation_id, stored


_KEYS = {it.name: re.sub("_(.)", lambda match: match[1].upper(), it.name) for it in fields(Record)}


def _parse_record(number: int, stored: Json) -> Record:
    try:
        record = Record(**{name: stored[key] for name, key in _KEYS.items() if key in stored})
        checked_command(record.argv)
    except TypeError:
        raise ValueError(f"record {number} is incomplete") from None
    except Refusal as refusal:
        raise ValueError(f"record {number}: {refusal.message}") from None
    texts = (record.id, record.name, record.config_id, record.cwd, record.agent_session_id or "")
    shapes = (type(record.replaced_ids), type(record.confirmed_flags), type(record.options))
    if record.side not in SIDES or shapes != (list, list, dict) or not all(type(it) is str for it in texts):
        raise ValueError(f"record {number} has a field of the wrong type")
    return record


class Records:
    def __init__(self, store: JsonStore) -> None:
        self.store = store
        self.by_id: dict[str, Record] = {}
        # The root process of each session that has one, plain terminals included.
        self.roots: dict[str, proc.Process] = {}
        self._due: asyncio.Task[None] | None = None
        self._is_stale = False
        self._tasks = Tasks()

    def load(self) -> None:
        """Blocking, for start-up."""
        self.store.load(self._parse)

    def set_root(self, session_id: str, process: proc.Process | None) -> None:
        if process:
            self.roots[session_id] = process
        elif not self.roots.pop(session_id, None):
            return
        self.save_soon()

    def forget(self, session_id: str) -> None:
        if self.by_id.pop(session_id, None):
            self.save_soon()

    def save_soon(self) -> None:
        self._is_stale = True
        if self._due is None and not self.store.problem:
            self._due = self._tasks.spawn(self._save_later())

    async def save(self) -> None:
        self._is_stale = False
        sessions = [{key: getattr(it, name) for name, key in _KEYS.items()} for it in self.by_id.values()]
        roots = {key: [root.pid, root.start_time] for key, root in self.roots.items()}
        document = {"sessions": sessions, "boot": proc.boot_id(), "roots": roots}
        try:
            await self._tasks.run(self.store.save(document))
        except Refusal:
            self._is_stale = True
            raise

    async def close(self) -> None:
        if self._due:
            self._due.cancel()
        await self._save_if_stale()
        await self._tasks.close()

    def _parse(self, document: Json) -> None:
        records = [_parse_record(number, it) for number, it in enumerate(document["sessions"], 1)]
        # After a reboot, pids and start times begin again.
        if document["boot"] == proc.boot_id():
            self.roots = {key: proc.Process(*map(int, root)) for key, root in document["roots"].items()}
        self.by_id = {record.id: record for record in records}

    async def _save_later(self) -> None:
        await asyncio.sleep(SAVE_DELAY_SECONDS)
        self._due = None
        await self._save_if_stale()

    async def _save_if_stale(self) -> None:
        try:
            if self._is_stale and not self.store.problem:
                await self.save()
        except Refusal as refusal:
            logger.warning("%s", refusal.message)
