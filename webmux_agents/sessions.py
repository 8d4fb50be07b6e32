"""All sessions of a state directory."""

import asyncio
import hashlib
import logging
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from webmux_agents import checkpoint, projections
from webmux_agents.errors import Refusal, limit_reached, storage_unavailable
from webmux_agents.event_log import EventLog
from webmux_agents.jsontext import Json
from webmux_agents.listeners import Listeners
from webmux_agents.session import Session, now_ms
from webmux_agents.store import replace_file
from webmux_agents.tasks import Tasks

MAX_SESSIONS = 2000
CHECKPOINT_SECONDS = 5
WIRE_FORMAT = 4
LOG_NAME = "events.jsonl"

logger = logging.getLogger(__name__)


def folder_name(session_id: str) -> str:
    """A client may choose any id, and it must stay one harmless path segment."""
    if re.fullmatch(r"[A-Za-z0-9_-]{1,100}", session_id):
        return session_id
    return "+" + hashlib.sha256(session_id.encode(errors="backslashreplace")).hexdigest()[:32]


class Sessions:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._by_id: dict[str, Session] = {}
        self._being_created: set[str] = set()
        self._stale_checkpoints: set[Session] = set()
        self._checkpoints_due: asyncio.Task[None] | None = None
        self._tasks = Tasks()
        # Why each folder that could not be read was left alone.
        self.unreadable: dict[str, str] = {}
        self.on_added: Listeners[[Session]] = Listeners()
        self.on_removed: Listeners[[Session]] = Listeners()
        self.on_event: Listeners[[Session, Json]] = Listeners()
        self.on_projection: Listeners[[Session, str, object, int]] = Listeners()

    def __iter__(self) -> Iterator[Session]:
        return iter(list(self._by_id.values()))

    def __len__(self) -> int:
        return len(self._by_id)

    def find(self, session_id: str) -> Session | None:
        return self._by_id.get(session_id)

    def get(self, session_id: str) -> Session:
        if session := self._by_id.get(session_id):
            return session
        self._require_readable(session_id)
        raise Refusal("session/not-found", f'There is no session "{session_id}"', sessionId=session_id)

    def load(self) -> None:
        """Blocking, for start-up."""
        for path in self._directory.glob(f"*/{LOG_NAME}"):
            try:
                log = EventLog.open(path)
                self._add(Session(log, checkpoint.restore(log)))
            except (OSError, ValueError, KeyError, TypeError) as error:
                name = path.parent.name
                self.unreadable[name] = f"sessions/{name}/{LOG_NAME} cannot be used: {error}"

    async def create(self, session_id: str | None, cwd: str, **header_fields: object) -> Session:
        """Store a new, empty session. `header_fields` are wire header fields such as `agentPreset`."""
        session_id = session_id or f"session-{uuid.uuid4()}"
        self._require_readable(session_id)
        if session_id in self._by_id or session_id in self._being_created:
            message = f'The session "{session_id}" exists already'
            raise Refusal("session/conflict", message, sessionId=session_id, requestedCwd=cwd)
        if len(self) + len(self._being_created) >= MAX_SESSIONS:
            raise limit_reached("sessions", MAX_SESSIONS)
        header = {"version": WIRE_FORMAT, "id": session_id, "createdAt": now_ms(), "isSeeded": False}
        header |= {"cwd": cwd, **header_fields}
        self._being_created.add(session_id)
        try:
            log = await asyncio.to_thread(self._create_log, header)
        except OSError as error:
            raise storage_unavailable(f"Cannot store a new session: {error.strerror}") from error
        finally:
            self._being_created.discard(session_id)
        session = Session(log, projections.initial_values(header))
        self._add(session)
        self.on_added.emit(session)
        return session

    async def remove(self, session: Session) -> None:
        """Delete a session and its history. Its processes must have ended."""
        if self._by_id.get(session.id) is not session:
            return
        try:
            # Without its log the folder is no session, whatever a crash leaves of the rest.
            await asyncio.to_thread(session.log.path.unlink, missing_ok=True)
        except OSError as error:
            raise storage_unavailable(f"Cannot delete the session's history: {error.strerror}") from error
        await asyncio.to_thread(shutil.rmtree, session.directory, ignore_errors=True)
        if self._by_id.pop(session.id, None):
            session.on_removed.emit()
            self.on_removed.emit(session)

    async def close(self) -> None:
        await self._tasks.close()
        await self._write_checkpoints()

    def _require_readable(self, session_id: str) -> None:
        if problem := self.unreadable.get(folder_name(session_id)):
            raise storage_unavailable(problem)

    def _create_log(self, header: Json) -> EventLog:
        folder = self._directory / folder_name(header["id"])
        self._directory.mkdir(mode=0o700, exist_ok=True)
        shutil.rmtree(folder, ignore_errors=True)  # What a crash left of a removed namesake.
        folder.mkdir(mode=0o700)
        return EventLog.create(folder / LOG_NAME, header)

    def _add(self, session: Session) -> None:
        self._by_id[session.id] = session
        session.on_event.add(partial(self._appended, session))
        session.on_projection.add(partial(self.on_projection.emit, session))

    def _appended(self, session: Session, event: Json) -> None:
        self._mark_stale(session)
        self.on_event.emit(session, event)

    def _mark_stale(self, session: Session) -> None:
        self._stale_checkpoints.add(session)
        if self._checkpoints_due is None:
            self._checkpoints_due = self._tasks.spawn(self._keep_checkpoints())

    async def _keep_checkpoints(self) -> None:
        while self._stale_checkpoints:
            await asyncio.sleep(CHECKPOINT_SECONDS)
            await self._write_checkpoints()
        self._checkpoints_due = None

    async def _write_checkpoints(self) -> None:
        for session in list(self._stale_checkpoints):
            if self.find(session.id) is not session:
                self._stale_checkpoints.discard(session)
                continue
            try:
                session.log.flush()
            except OSError:
                logger.warning("%s: %s", session.id, session.log.problem)
                continue
            self._stale_checkpoints.discard(session)
            content = checkpoint.serialise(session.log, session.values)
            with suppress(OSError):
                await asyncio.to_thread(replace_file, checkpoint.path_for(session.log), content, sync=False)
