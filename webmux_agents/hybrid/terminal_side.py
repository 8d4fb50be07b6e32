"""The terminal side of a hybrid session: its TUI, and the connector that is kept warm beside it."""

import asyncio
import uuid
from contextlib import suppress

from webmux_agents import proc
from webmux_agents.errors import Refusal
from webmux_agents.hybrid.conversation import Conversation
from webmux_agents.hybrid.identity import Identity
from webmux_agents.hybrid.tui_run import TuiRun
from webmux_agents.profiles.base import Launch, Observer, Options
from webmux_agents.session import now_ms
from webmux_agents.tasks import Tasks

DEFAULT_SIZE = (80, 24)
# A connector that starts at the same time as the TUI would slow it down.
WARM_DELAY_SECONDS = 1
KEEP_WARM_SECONDS = 60
REDETECT_SECONDS = 15

Size = tuple[int, int]


def new_terminal_id() -> str:
    return f"main-{uuid.uuid4().hex[:8]}"


class TerminalSide:
    def __init__(self, conversation: Conversation) -> None:
        self.size = DEFAULT_SIZE
        self.run: TuiRun | None = None
        self.identity: Identity | None = None
        self._conversation = conversation
        self._session = conversation.session
        self._services = conversation.services
        self._settling: asyncio.Task[None] | None = None
        self._upkeep: asyncio.Task[None] | None = None
        self._tasks = Tasks()

    async def start(self, launch: Launch, *, is_first: bool) -> list[str]:
        """Input stays locked. Returns the launch arguments that were not passed again."""
        conversation, record, profile = (
            self._conversation,
            self._conversation.record,
            self._conversation.profile,
        )
        conversation.launcher.require_agent()
        if is_first:
            start = profile.first_tui(launch)
        else:
            start = profile.later_tui(launch, record.agent_session_id, stored=record.stored)
        spawn = conversation.launcher.for_terminal(launch, start)
        marker, terminal_id, started_at = (
            self._services.environments.new_marker(),
            new_terminal_id(),
            now_ms(),
        )
        self._session.set_state(mainTerminal=terminal_id, attention=None, _unreadTuiRun=started_at)
        terminal = await self._services.terminals.open(
            self._session,
            terminal_id,
            spawn.argv,
            {**spawn.env, proc.MARKER_VARIABLE: marker},
            cols=self.size[0],
            rows=self.size[1],
            marker=marker,
            end_signal=profile.end_signal,
        )
        terminal.input_locked, terminal.tidy_title = True, profile.tidy_title
        self._services.records.set_root(record.id, terminal.process)
        resumed_id = record.agent_session_id if record.stored else None
        observer = profile.observer(launch, terminal.process, terminal.tty_name, resumed_id)
        # A one-time argument may be a prompt, whose turn can be over before anyone has looked.
        has_prompt = is_first and any(argument.treatment == "drop" for argument in launch.line.arguments)
        self.run = TuiRun(terminal, profile, observer, started_at, has_prompt=has_prompt)
        self.identity = Identity(conversation, self.run, opened_blank=not is_first and not record.stored)
        terminal.on_exit.add(conversation.on_change.emit)
        terminal.on_viewers.add(self._viewers_changed)
        self._settling = self._tasks.spawn(self._settle(self.run))
        self._tasks.spawn(self.identity.keep_checked())
        self._tasks.spawn(self._redetect(self.run))
        self._viewers_changed(terminal.viewer_count)
        return list(start.dropped)

    def lock_input(self, locked: bool) -> None:
        if self.run:
            self.run.terminal.input_locked = locked

    async def end(self, reason: str | None = None) -> None:
        """The TUI's whole process tree is gone on return."""
        run = self.run
        if run:
            run.terminal.on_viewers.remove(self._viewers_changed)
            await self._tasks.close()
            await run.stop_looking()
            self._services.warm.let_go(self._session.id)
        self._session.set_state(mainTerminal=None, attention=None)
        if run is None:
            return
        self.size, self._upkeep = (run.terminal.cols, run.terminal.rows), None
        if not run.terminal.closing:
            run.observer.last_screen = await run.terminal.screen_text()
        await run.terminal.close(reason)
        if run.terminal.process.is_alive():
            raise Refusal("agent/exited", f"{self._conversation.profile.title} could not be ended")
        self.run = self.identity = None
        self._services.records.set_root(self._session.id, None)
        self._carry(await self._choices(run.observer))

    async def recover_choices(self, launch: Launch) -> None:
        """From a TUI that ended together with its server, as far as the agent's files tell."""
        started_at, profile = self._session.values.get("_unreadTuiRun"), self._conversation.profile
        if not started_at or self._conversation.record.side != "tui":
            return
        observer = profile.observer(launch, proc.Process(0, 0), "", None)
        observer.started_at = started_at / 1000
        choices = dict(await self._choices(observer))
        # The TUI may have had no time to save, and the mode on file be from an earlier run.
        ceiling = launch.choice("mode")
        if ceiling and not profile.dialect.is_within(choices.get("mode"), ceiling):
            choices.pop("mode", None)
        self._carry(choices)

    async def _choices(self, observer: Observer) -> Options:
        conversation_id = self._conversation.record.agent_session_id
        return await asyncio.to_thread(observer.choices, conversation_id) if conversation_id else {}

    def _carry(self, choices: Options) -> None:
        if choices:
            self._session.set_state(
                chosenOptions={**(self._session.values.get("chosenOptions") or {}), **choices}
            )
        self._session.set_state(_unreadTuiRun=None)

    def _viewers_changed(self, count: int) -> None:
        if count:
            self._services.warm.keep(self._session.id, self._rewarm)
            self._rewarm()
        elif self._upkeep:
            self._upkeep.cancel()
            self._upkeep = self._tasks.spawn(self._cool_down())

    def _rewarm(self) -> None:
        if self.run and self.run.terminal.viewer_count:
            if self._upkeep:
                self._upkeep.cancel()
            self._upkeep = self._tasks.spawn(self._warm())

    async def _settle(self, run: TuiRun) -> None:
        await run.ready()
        await asyncio.sleep(WARM_DELAY_SECONDS)

    async def _warm(self) -> None:
        assert self._settling
        await asyncio.wait([self._settling])
        conversation = self._conversation
        with suppress(Refusal):  # A switch reports what is wrong.
            launch = await conversation.resolve()
            async with conversation.spare(launch, urgent=False) as spare:
                warming = self._services.warm.warm_up(spare, lambda it: conversation.profile.warm(it, launch))
                await asyncio.wait([warming])

    async def _cool_down(self) -> None:
        await asyncio.sleep(KEEP_WARM_SECONDS)
        self._services.warm.let_go(self._session.id)

    async def _redetect(self, run: TuiRun) -> None:
        conversation, has_changed = self._conversation, asyncio.Event()
        with conversation.on_change.listening(has_changed.set):
            while True:
                while conversation.launcher.has_adapter:
                    has_changed.clear()
                    await has_changed.wait()
                await asyncio.sleep(REDETECT_SECONDS)
                with suppress(Refusal):
                    await conversation.resolve(reread=run.terminal.viewer_count > 0)
                if conversation.launcher.has_adapter:
                    self._rewarm()
