"""What the two sides of a session share: the agent's conversation, and how to reach it."""

import asyncio
import logging
import uuid
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager

from webmux_agents import proc
from webmux_agents.errors import Refusal
from webmux_agents.hybrid.launcher import Launcher
from webmux_agents.hybrid.records import Record
from webmux_agents.hybrid.services import Services
from webmux_agents.hybrid.warm import Spare
from webmux_agents.jsontext import Json
from webmux_agents.listeners import Listeners
from webmux_agents.profiles.base import Launch
from webmux_agents.session import Session

MAX_CANDIDATES = 20

logger = logging.getLogger(__name__)

_INELIGIBLE = {
    "unknown_agent": "Only a hybrid session has a terminal side and a chat side",
    "not_root": "The agent is not the terminal's own process",
    "no_session_id": "The agent has no conversation yet. Send a first message in the terminal",
    "not_listed": "The agent has not saved this conversation yet. Send a first message in the terminal",
    "occupied": "Another webmux session has this conversation open",
}


def not_eligible(reason: str) -> Refusal:
    return Refusal("hybrid/not-eligible", _INELIGIBLE[reason], reason=reason)


def occupied_externally() -> Refusal:
    return Refusal("hybrid/occupied-external", "Another agent client is using this conversation")


def lasting(notices: list[Json]) -> list[Json]:
    """The notices that outlive the processes: a returned queue may not have reached its device yet."""
    return [notice for notice in notices if notice["code"] == "queue_returned"]


def is_among(conversation_id: str | None, listing: list[Json]) -> bool:
    return any(item["agentSessionId"] == conversation_id for item in listing)


class Conversation:
    def __init__(self, services: Services, session: Session, record: Record) -> None:
        self.services = services
        self.session = session
        self.record = record
        self.launcher = Launcher(services.environments, session.id, record.argv, record.mode, record.cwd)
        self.profile = self.launcher.profile
        # The config's environment as last read: a session outlives its config. None if it was never read.
        self.config_env: Mapping[str, str] | None = None
        published = session.values.get("hybrid") or {}
        self.notices: list[Json] = published.get("notices", [])
        self.unsynced: bool = published.get("unsynced", False)
        self.tui_version: str | None = None
        self.on_change: Listeners[[]] = Listeners()

    def adopt(self, conversation_id: str | None, *, stored: bool) -> None:
        self.record.adopt(conversation_id, stored=stored)
        self.on_change.emit()

    def notice(self, code: str, text: str, **params: object) -> None:
        notice = {"id": uuid.uuid4().hex[:12], "code": code, "text": text, "params": params}
        self.notices = [*(other for other in self.notices if other["code"] != code), notice]
        self.on_change.emit()

    def has_environment(self) -> bool:
        if config := self.services.configs.find(self.record.config_id):
            self.config_env = config.env
        return self.config_env is not None

    async def resolve(self, *, reread: bool = True) -> Launch:
        # Both sides must see the same conversations, so an edit waits for a resume, unless it may cure this.
        if not self.launcher.has_adapter:
            self.has_environment()
        try:
            return self.with_choices(await self.launcher.resolve(self.config_env or {}, reread=reread))
        finally:
            self.on_change.emit()

    def with_choices(self, launch: Launch) -> Launch:
        values = self.session.values
        current = {option.get("id"): option.get("currentValue") for option in values.get("options") or ()}
        asks = values["permissions"]["currentValue"] == "ask"
        return launch._replace(chosen=values.get("chosenOptions") or {}, current=current, asks=asks)

    def spare(
        self, launch: Launch, *, urgent: bool, waking: bool = False
    ) -> AbstractAsyncContextManager[Spare]:
        self.launcher.require_chat_side()
        spawn = self.launcher.for_chat(launch, self.profile.chat(launch, waking=waking))
        return self.services.warm.lease(self.session.id, spawn, urgent=urgent)

    def is_taken(self, conversation_id: str | None) -> bool:
        return self.services.claims.holder(conversation_id, besides=self.session.id) is not None

    def require_not_taken(self, conversation_id: str | None) -> None:
        if self.is_taken(conversation_id):
            raise not_eligible("occupied")

    async def require_free(self, launch: Launch, conversation_id: str | None) -> None:
        """Nobody but this session's own processes may have the conversation."""
        root = self.services.records.roots.get(self.session.id)

        def is_held(wanted: str) -> bool:
            # The scan of /proc is needed only when somebody has it, and then it is mostly the root.
            own = {root.pid} if root else set()
            if not self.profile.held_elsewhere(launch, wanted, own):
                return False
            return not root or self.profile.held_elsewhere(launch, wanted, proc.family(root))

        self.require_not_taken(conversation_id)
        if conversation_id is None:
            return
        if await asyncio.to_thread(is_held, conversation_id):
            raise occupied_externally()
        self.require_not_taken(conversation_id)

    def missing(self, listing: list[Json]) -> Refusal:
        others = [item for item in listing if not self.is_taken(item["agentSessionId"])][:MAX_CANDIDATES]
        message = "The agent has no such conversation in this directory"
        return Refusal("hybrid/session-missing", message, candidates=others)

    def explain(self, error: Exception) -> Refusal:
        """Any failure of a step, in the form that users get. None may leave a session between its sides."""
        if isinstance(error, Refusal):
            return self.launcher.explain(error)
        if isinstance(error, OSError):
            return Refusal("agent/start-failed", f"The system refused: {error.strerror or error}")
        logger.error("%s: a step failed", self.session.id, exc_info=error)
        return Refusal(
            "gateway/internal", f"An internal error ({type(error).__name__}); see the server's log"
        )
