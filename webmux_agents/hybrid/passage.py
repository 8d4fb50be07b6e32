"""The work behind each phase of a switch, a start or a resume."""

import asyncio
from collections.abc import Collection
from contextlib import AsyncExitStack
from typing import Any, NamedTuple

from webmux_agents.errors import Refusal
from webmux_agents.hybrid.chat_side import ChatSide
from webmux_agents.hybrid.conversation import Conversation, is_among
from webmux_agents.hybrid.launcher import list_conversations
from webmux_agents.hybrid.machine import Choice, Machine, Outcome, Route
from webmux_agents.hybrid.terminal_side import Size, TerminalSide
from webmux_agents.hybrid.warm import Spare
from webmux_agents.jsontext import Json
from webmux_agents.profiles.base import Launch

INTERRUPT_SECONDS = 10
# Input is locked meanwhile, so a question that nobody answers must not stay for ever.
CHOICE_SECONDS = 300
END_JOBS = "jobs"


class Wish(NamedTuple):
    """What the user said besides the side."""

    conversation_id: str | None = None
    confirmed: Collection[str] = ()
    size: Size | None = None
    is_first: bool = False  # The session's first start, which takes the command as it was given.


class Passage:
    def __init__(
        self, conversation: Conversation, terminal: TerminalSide, chat: ChatSide, route: Route, wish: Wish
    ) -> None:
        self.machine = Machine(route)
        self.failure: Refusal | None = None
        self.rollback_failure: Refusal | None = None
        self.dropped: list[str] = []
        self.unsupported: list[str] = []
        self._conversation = conversation
        self._record = conversation.record
        self._terminal = terminal
        self._chat = chat
        self._origin, self._target = route
        self._wish = wish
        self._launch: Launch
        self._may_be_blank = False  # The agent could not be asked whether it has saved the conversation.
        self._choice: asyncio.Future[Choice] | None = None
        self._leases = AsyncExitStack()

    @property
    def is_shown(self) -> bool:
        """A new session has no earlier state to show during the checks."""
        return self.machine.is_visible or self._wish.is_first

    async def run(self) -> None:
        steps = {
            "checking": self._check,
            "interrupting": self._interrupt,
            "awaiting_choice": self._await_choice,
            "cancelling": self._chat.leave,
            "stopping": self._stop,
            "starting": self._start,
            "loading": self._load,
            "rolling_back": self._roll_back,
        }
        async with self._leases:
            while self.machine.ending is None:
                outcome: Outcome
                try:
                    outcome = await steps[self.machine.phase]() or "done"
                except Exception as error:
                    outcome = "failed"
                    if self.machine.phase == "rolling_back":
                        self.rollback_failure = self._conversation.explain(error)
                    else:
                        self.failure = self._conversation.explain(error)
                self.machine.advance(outcome)
                self._conversation.on_change.emit()

    def choose(self, choice: Choice) -> bool:
        if self._choice is None or self._choice.done():
            return False
        self._choice.set_result(choice)
        return True

    async def _check(self) -> None:
        conversation = self._conversation
        if self._origin is None:
            # What could not be ended when the session closed must not become a second writer.
            await self._chat.end()
            await self._terminal.end()
        launch = await conversation.resolve()
        if self._origin is None:
            await self._terminal.recover_choices(launch)
        launch = self._launch = conversation.with_choices(launch)
        if self._target == "acp":
            conversation.launcher.require_chat_side()
        conversation.launcher.require_agent()
        wanted, stored = self._record.agent_session_id, self._record.stored
        if self._origin == "tui":
            assert self._terminal.identity
            # The connector starts while the TUI is interrupted and ended.
            await self._terminal.identity.establish(await self._lease(), self._wish.conversation_id)
            if self._terminal.run and END_JOBS not in self._wish.confirmed:
                await self._terminal.run.confirm_background()
            wanted = self._record.agent_session_id
        elif self._origin is None or (self._record.prompted and not stored and not self._chat.is_awake):
            wanted, stored = await self._find_conversation()
        self._require_confirmation()
        await conversation.require_free(launch, wanted)
        if self._origin is None:
            conversation.unsynced |= wanted != self._record.agent_session_id
            self._record.adopt(wanted, stored=stored)
        elif wanted == self._record.agent_session_id:
            self._record.stored |= stored
        self._terminal.size = self._wish.size or self._terminal.size
        self._terminal.lock_input(True)
        if self._origin:
            conversation.notices = []

    async def _lease(self) -> Spare:
        spare = self._conversation.spare(self._launch, urgent=True, waking=self._is_waking())
        return await self._leases.enter_async_context(spare)

    def _is_waking(self) -> bool:
        return self._record.side == "acp" and not self._wish.is_first and not self._wish.conversation_id

    async def _find_conversation(self) -> tuple[str | None, bool]:
        """Some TUIs open an unknown id without a word, so the agent's list is asked first."""
        chosen = self._wish.conversation_id if self._origin is None else None
        wanted, expected = chosen or self._record.agent_session_id, bool(chosen) or self._record.stored
        listing: list[Json] | None = None
        try:
            if wanted and self._target == "acp":
                listing = await list_conversations(await (await self._lease()).connector(), self._record.cwd)
            elif wanted:
                async with self._conversation.spare(self._launch, urgent=True) as spare:
                    listing = await list_conversations(await spare.connector(), self._record.cwd)
        except Refusal:
            if self._target == "acp":
                raise
            # The terminal must work without a connector, and is where users log in.
            self._may_be_blank = not (expected or self._record.prompted)
            expected = True
        if is_among(self._record.unlisted_fork, listing or []):
            self._record.unlisted_fork = None
        if listing is None or wanted == self._record.unlisted_fork:
            return wanted, expected
        if expected and not is_among(wanted, listing):
            raise self._conversation.missing(listing)
        return wanted, is_among(wanted, listing)

    def _require_confirmation(self) -> None:
        conversation, run = self._conversation, self._terminal.run
        jobs = [job["label"] for job in conversation.services.running_jobs(conversation.session)]
        if run and run.sighting.background:
            jobs.append(f"Background work in {conversation.profile.title}")
        flags = []
        if self._target == "acp":
            unenforced = conversation.profile.chat(self._launch, waking=self._is_waking()).unenforced
            flags = [flag for flag in unenforced if flag not in self._record.confirmed_flags]
        needed = [*([END_JOBS] if jobs else []), *flags]
        if not all(item in self._wish.confirmed for item in needed):
            sentences = [f"This ends: {', '.join(jobs)}."] if jobs else []
            sentences += [f"The chat cannot enforce: {', '.join(flags)}."] if flags else []
            details = {"confirm": needed, "jobs": jobs, "flags": flags}
            raise Refusal("hybrid/confirmation-required", " ".join(sentences), **details)
        self._record.confirmed_flags = [*self._record.confirmed_flags, *flags]

    async def _interrupt(self) -> Outcome:
        assert self._terminal.run
        return "done" if await self._terminal.run.interrupt(INTERRUPT_SECONDS) else "timeout"

    async def _await_choice(self) -> Outcome:
        assert self._terminal.run
        choice: asyncio.Future[Choice] = asyncio.get_running_loop().create_future()
        self._choice = choice
        idle = asyncio.create_task(self._terminal.run.wait_until_idle())
        try:
            either: list[asyncio.Future[Any]] = [choice, idle]
            done, _ = await asyncio.wait(either, timeout=CHOICE_SECONDS, return_when="FIRST_COMPLETED")
        finally:
            self._choice = None
            idle.cancel()
            await asyncio.wait([idle])
        if choice.done():
            return choice.result()
        if not done:
            return "timeout"
        idle.result()
        return "done"

    async def _stop(self) -> None:
        if self._origin == "tui":
            await self._terminal.end("switched-to-chat")
        else:
            await self._chat.end()

    async def _start(self) -> None:
        self._launch = self._conversation.with_choices(self._launch)
        if self._target == "acp":
            await self._chat.connect(self._launch, waking=self._is_waking())
            return
        try:
            self.dropped = await self._start_terminal()
        except Refusal:
            if not self._may_be_blank:
                raise
            self._record.stored = False
            await self._terminal.end()
            self.dropped = await self._start_terminal()

    async def _start_terminal(self) -> list[str]:
        is_first = self._wish.is_first and not self._record.stored
        self._conversation.require_not_taken(self._record.agent_session_id)
        dropped = await self._terminal.start(self._launch, is_first=is_first)
        run = self._terminal.run
        # A first start has nothing to go back to, and its failure shows in the session.
        if run and not is_first:
            await run.ready()
            await run.restrict()
            if run.has_exited:
                raise await run.last_words()
        return dropped

    async def _load(self) -> None:
        self.unsupported = await self._chat.load(self._launch, waking=self._is_waking(), replay=True)

    async def _roll_back(self) -> None:
        await self._chat.leave()
        await self._chat.end()
        await self._terminal.end()
        await self._leases.aclose()
        if self._origin is None:
            return
        self._launch = await self._conversation.resolve()
        if self._origin == "tui":
            await self._start_terminal()
        else:
            await self._chat.connect(self._launch, waking=True)
            await self._chat.load(self._launch, waking=True, replay=False)
