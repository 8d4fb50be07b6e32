"""Which session has which of the agents' conversations."""

from collections.abc import Callable
from typing import NamedTuple

from webmux_agents import proc
from webmux_agents.listeners import Listeners

# Called with the id of a session whose TUI has opened the conversation. True if the holder gives it up.
LetGo = Callable[[str], bool]


class _Claim(NamedTuple):
    conversation_id: str
    lasts_with: proc.Process | None
    let_go: LetGo | None


class Claims:
    def __init__(self) -> None:
        self._by_session: dict[str, _Claim] = {}
        self.on_change: Listeners[[]] = Listeners()

    def set(
        self,
        session_id: str,
        conversation_id: str | None,
        lasts_with: proc.Process | None = None,
        let_go: LetGo | None = None,
    ) -> None:
        claim = _Claim(conversation_id, lasts_with, let_go) if conversation_id else None
        if self._by_session.get(session_id) == claim:
            return
        if claim:
            self._by_session[session_id] = claim
        else:
            del self._by_session[session_id]
        self.on_change.emit()

    def holder(self, conversation_id: str | None, besides: str | None = None) -> str | None:
        for session_id, (claimed, process, _) in self._by_session.items():
            if claimed == conversation_id and session_id != besides and (not process or process.is_alive()):
                return session_id
        return None

    def ask_for(self, conversation_id: str | None, session_id: str) -> bool:
        """For a TUI that has opened a conversation by itself. False if another session keeps it."""
        holder = self.holder(conversation_id, besides=session_id)
        if holder is None:
            return True
        let_go = self._by_session[holder].let_go
        return let_go is not None and let_go(session_id)
