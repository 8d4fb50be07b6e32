"""Which conversation a TUI has, and whether the chat side could load it."""

import asyncio
from contextlib import suppress

from webmux_agents.errors import Refusal, bad_request
from webmux_agents.hybrid.conversation import MAX_CANDIDATES, Conversation, is_among, not_eligible
from webmux_agents.hybrid.launcher import list_conversations
from webmux_agents.hybrid.tui_run import TuiRun
from webmux_agents.hybrid.warm import Spare
from webmux_agents.jsontext import Json
from webmux_agents.profiles.base import Sighting

# An agent saves a message a moment after it shows it, so a listing is repeated after these pauses.
BACKGROUND_PAUSES = (0.3, 1.5)
URGENT_PAUSES = (0.1, 0.2, 0.3)
CHECK_GAP_SECONDS = 2


class Identity:
    def __init__(self, conversation: Conversation, run: TuiRun, *, opened_blank: bool) -> None:
        self.candidates: list[Json] = []
        # The TUI has opened a conversation that another session keeps. The record stays with the one before.
        self.is_intruding = False
        self._conversation = conversation
        self._record = conversation.record
        self._run = run
        self._opened_blank = opened_blank
        self._doubt = asyncio.Event()
        self._is_checking = False
        self._cannot_check = False
        run.on_sighting.add(self._sighted)
        run.terminal.on_input.add(self._typed)

    def obstacle(self) -> str | None:
        """Why the chat cannot take over, as far as is known without asking the agent."""
        if not self._run.sighting.is_root:
            return "not_root"
        if self.is_intruding:
            return "occupied"
        if self.candidates:
            return None
        if self._conversation.is_taken(self._record.agent_session_id):
            return "occupied"
        # Where the listing fails, the switch is offered: trying it shows the user why.
        if self._record.stored or self._cannot_check or self._is_blank():
            return None
        if self._is_checking:
            return "checking"
        return "not_listed" if self._record.agent_session_id else "no_session_id"

    async def establish(self, spare: Spare, chosen_id: str | None) -> None:
        """Before a switch: settle the record on the TUI's conversation, or refuse."""
        observed = (await self._run.look()).conversation_id
        if chosen_id and observed and chosen_id != observed:
            raise bad_request("agentSessionId is not the conversation that the terminal has open")
        if not self._is_certain() and self._run.sighting.is_root:
            await self._check(spare, URGENT_PAUSES if self._run.may_have_worked else ())
        if self.candidates:
            if not is_among(chosen_id, self.candidates):
                message = "Several conversations may be the terminal's. Choose one"
                raise Refusal("hybrid/session-ambiguous", message, candidates=self.candidates)
            self.candidates = []
            self._conversation.adopt(chosen_id, stored=True)
        if reason := self.obstacle():
            raise not_eligible(reason)

    async def keep_checked(self) -> None:
        """Asks the agent only after something has happened that may have changed its answer."""
        while True:
            await self._doubt.wait()
            if not self._is_checking:
                await self._wait_for_news()
            self._doubt.clear()
            try:
                if not self._is_certain():
                    launch = await self._conversation.resolve(reread=False)
                    async with self._conversation.spare(launch, urgent=False) as spare:
                        await self._check(spare, BACKGROUND_PAUSES if self._is_checking else ())
            except Refusal:
                self._cannot_check = True
            self._is_checking &= self._doubt.is_set()
            self._conversation.on_change.emit()
            # Some agents save a conversation in the middle of its first turn.
            is_due = self._run.sighting.in_turn and not (self._record.stored or self._cannot_check)
            if is_due and self._conversation.services.warm.is_warm(self._record.id):
                self._doubt.set()

    async def _wait_for_news(self) -> None:
        """Keys alone seldom mean a message, so they lead to a listing only now and then."""
        with suppress(TimeoutError):
            async with asyncio.timeout(CHECK_GAP_SECONDS):
                while not self._is_checking:
                    self._doubt.clear()
                    await self._doubt.wait()

    def _is_certain(self) -> bool:
        return self._record.stored and self._run.sighting.conversation_id is not None

    def _is_blank(self) -> bool:
        """An empty chat that visited the terminal may go back."""
        return self._opened_blank and not self._run.has_worked

    def _typed(self) -> None:
        if not (self._record.stored or self._cannot_check):
            self._doubt.set()
        if not self._conversation.unsynced:
            self._conversation.unsynced = True
            self._conversation.on_change.emit()

    def _sighted(self, before: Sighting, has_reacted: bool) -> None:
        now, conversation = self._run.sighting, self._conversation
        is_known = now.conversation_id is not None or now.title == ""
        has_moved = is_known and self._follow(now.conversation_id, stored=False)
        is_turning = bool(now.in_turn) != bool(before.in_turn)
        conversation.unsynced |= is_turning
        conversation.tui_version = now.version or conversation.tui_version
        if is_known:
            self.candidates = []
        # A very short turn may show only as a signal that changes nothing.
        is_news = has_moved or is_turning or has_reacted or now.title != before.title
        if is_news and not self._is_certain():
            self._is_checking = True
            self._doubt.set()
        if is_news or now != before:
            conversation.on_change.emit()

    def _follow(self, conversation_id: str | None, *, stored: bool) -> bool:
        """Returns whether the TUI has left a conversation for this one."""
        previous = self._record.agent_session_id
        if conversation_id == previous or self.is_intruding:
            return False
        if not self._conversation.services.claims.ask_for(conversation_id, self._record.id):
            self.is_intruding = True
            self._conversation.on_change.emit()
            return False
        has_left = previous is not None and (self._record.stored or not self._is_blank())
        self._conversation.adopt(conversation_id, stored=stored)
        if has_left:
            text = "The terminal has moved to another conversation. The chat will follow it"
            self._conversation.notice(
                "conversation_changed", text, **{"from": previous, "to": conversation_id}
            )
        return has_left

    async def _check(self, spare: Spare, pauses: tuple[float, ...]) -> None:
        connector = await spare.connector()
        for pause in (0, *pauses):
            await asyncio.sleep(pause)
            if spare.warming and not self._run.sighting.conversation_id:
                await asyncio.wait([spare.warming])  # Its scratch conversation would pass for the TUI's.
            listing = await list_conversations(connector, self._record.cwd) or []
            self._is_checking = self._cannot_check = False
            if self._run.sighting.conversation_id:
                self._record.stored |= is_among(self._record.agent_session_id, listing)
            else:
                self._infer(listing)
            self._conversation.on_change.emit()
            if self._record.stored or self.candidates:
                return

    def _infer(self, listing: list[Json]) -> None:
        """With no id from the TUI, go by its title, else by what has changed since it started."""
        title = self._run.sighting.title
        if title == "":
            return
        found = [item for item in listing if title and (item["title"] or "").startswith(title)]
        found = found or list(filter(self._may_be_ours, listing))
        self.candidates = found[:MAX_CANDIDATES] if len(found) > 1 else []
        if len(found) == 1:
            self._follow(found[0]["agentSessionId"], stored=True)
            self._record.stored |= not self.is_intruding

    def _may_be_ours(self, item: Json) -> bool:
        if item["agentSessionId"] == self._record.agent_session_id:
            return True
        if not self._run.may_have_worked or self._conversation.is_taken(item["agentSessionId"]):
            return False
        updated_at: int = item["updatedAt"] or 0
        latest = updated_at if updated_at % 1000 else updated_at + 999  # Some agents count whole seconds.
        return latest >= self._run.started_at
