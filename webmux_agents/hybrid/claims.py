"""Which session has which of the agents' conversations."""

from typing import NamedTuple

from webmux_agents import proc
from webmux_agents.listeners import Listeners


class _Claim(NamedTuple):
    conversation_id: str
    lasts_with: proc.Process | None


class Claims:
    def __init__(self) -> None:
        self._by_session: dict[str, _Claim] = {}
        self.on_change: Listeners[[]] = Listeners()

    def set(
        self, session_id: str, conversation_id: str | None, lasts_with: proc.Process | None = None
    ) -> None:
        claim = _Claim(conversation_id, lasts_with) if conversation_id else None
        if self._by_session.get(session_id) == claim:
            return
        if claim:
            self._by_session[session_id] = claim
        else:
            del self._by_session[session_id]
        self.on_change.emit()

    def holder(self, conversation_id: str | None, besides: str | None = None) -> str | None:
        for session_id, (claimed, process) in self._by_session.items():
            if claimed == conversation_id and session_id != besides and (not process or process.is_alive()):
                return session_id
        return None
