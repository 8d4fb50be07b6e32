"""The chats of all sessions."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from webmux_agents.acp import recovery
from webmux_agents.acp.admission import Admission
from webmux_agents.acp.chat import Chat
from webmux_agents.acp.waterfalls import Waterfalls
from webmux_agents.listeners import Listeners
from webmux_agents.session import Session
from webmux_agents.sessions import Sessions
from webmux_agents.tasks import Tasks


class Chats:
    def __init__(self, sessions: Sessions, resolve_upload: Callable[[Session, str], Awaitable[Path]]) -> None:
        self.waterfalls = Waterfalls()
        self.on_created: Listeners[[Chat]] = Listeners()
        self._sessions = sessions
        self._resolve_upload = resolve_upload
        self._chats: dict[Session, Chat] = {}
        self._admissions: dict[Session, Admission] = {}
        self._tasks = Tasks()
        sessions.on_removed.add(self._removed)

    def load(self) -> None:
        """Blocking, for start-up."""
        for session in self._sessions:
            self.recover(session)

    def recover(self, session: Session) -> None:
        """Settle what a crash left in the log: an open turn, its requests, and the queue, which is paused."""
        if session not in self._chats:
            recovery.recover(session)

    def of(self, session: Session) -> Chat:
        if session not in self._chats:
            self._chats[session] = Chat(session, self.waterfalls)
            self.on_created.emit(self._chats[session])
        return self._chats[session]

    def admission(self, session: Session) -> Admission:
        if session not in self._admissions:
            self._admissions[session] = Admission(self.of(session), partial(self._resolve_upload, session))
        return self._admissions[session]

    def is_catching_up(self, session: Session) -> bool:
        """Whether the events being logged are history from a replay."""
        return session in self._chats and self._chats[session].timeline.replaying

    async def close(self) -> None:
        for chat in list(self._chats.values()):
            await chat.close()
        await self._tasks.close()

    def _removed(self, session: Session) -> None:
        self._admissions.pop(session, None)
        if chat := self._chats.pop(session, None):
            self._tasks.spawn(chat.close())
