"""The chat side of a session: its connector, which sleeps when idle and is started again after a crash."""

import asyncio
from contextlib import suppress
from functools import cached_property

from webmux_agents.acp.chat import Chat
from webmux_agents.acp.connector import Connector
from webmux_agents.errors import Refusal
from webmux_agents.hybrid.conversation import Conversation, is_among, occupied_externally
from webmux_agents.hybrid.launcher import list_conversations
from webmux_agents.profiles.base import Launch
from webmux_agents.tasks import Tasks

MAX_CRASHES = 3
CRASH_WINDOW_SECONDS = 300
LISTING_SECONDS = 5


class ChatSide:
    def __init__(self, conversation: Conversation) -> None:
        self.is_awake = False
        # Why it gave up: it could not wake, or crashed too often.
        self.failure: Refusal | None = None
        self._conversation = conversation
        self._record = conversation.record
        self._session = conversation.session
        self._services = conversation.services
        self._is_current = False  # Whether this is the session's side, awake or not.
        self._connector: Connector | None = None
        self._is_attached = False
        self._crashes: list[float] = []
        self._idle_since = 0.0
        self._sleep_timer: asyncio.TimerHandle | None = None
        self._waking: asyncio.Task[Refusal | None] | None = None
        self._retiring: asyncio.Task[None] | None = None
        self._tasks = Tasks()

    @cached_property
    def chat(self) -> Chat:
        return self._services.chats.of(self._session)

    @property
    def is_working(self) -> bool:
        return self.chat.busy or bool(self._services.running_jobs(self._session))

    async def connect(self, launch: Launch, *, waking: bool) -> None:
        async with self._conversation.spare(launch, urgent=True, waking=waking) as spare:
            self._connector = await self._services.warm.take(spare)
        self._connector.redact = self._conversation.launcher.redact
        self._services.records.set_root(self._record.id, self._connector.process)

    async def load(self, launch: Launch, *, waking: bool, replay: bool) -> list[str]:
        """Open the conversation, or a new one. Returns the launch arguments that have no effect here."""
        conversation, connector = self._conversation, self._connector
        assert connector
        await self._learn_if_stored(connector)
        wanted = self._record.agent_session_id if self._record.stored else None
        if wanted and not _can_reopen(connector):
            wanted = None
            self.chat.notice(
                "new_conversation", "This agent cannot reopen a conversation, so it starts a new one"
            )
        conversation.require_not_taken(wanted)
        self._note_in_log(wanted)
        start = conversation.profile.chat(launch, waking=waking)
        if start.asks and not waking:
            self._session.set_state(permissions={"currentValue": "ask"})
        self._is_attached = True
        try:
            opened = await self.chat.attach(
                connector,
                conversation.profile.dialect,
                wanted,
                replay=replay,
                options=start.options,
                meta=start.meta,
            )
        except Refusal as refusal:
            raise await self._explained(refusal, connector) from None
        if not connector.alive:
            raise Refusal("agent/exited", connector.failure)
        self._session.set_state(_conversation=opened)
        conversation.unsynced = conversation.unsynced and not replay
        conversation.adopt(opened, stored=wanted is not None)
        version = conversation.launcher.version or conversation.tui_version
        if text := conversation.profile.version_notice(connector.info, version):
            conversation.notice("old_version", text)
        self.is_awake, self.failure = True, None
        return list(start.unsupported)

    def take_over(self) -> None:
        """From now until `leave`, this side looks after itself."""
        if not self._is_current:
            self._is_current, self.failure = True, None
            self.chat.on_busy.add(self._busy_changed)
            self._session.on_projection.add(self._projection_changed)
            self._services.on_jobs_change.add(self._jobs_changed)
            self._services.settings.on_change.add(self._plan_sleep)
        if self._connector and self.is_awake:
            self._connector.on_exit.add(self._crashed)
            self.note_activity()
            if self._connector.alive:
                self.chat.start_queue()
            else:
                self._crashed()

    def wake(self) -> asyncio.Task[Refusal | None] | None:
        """Unless it is awake, the task to wait for. Its result is the failure, if any."""
        if self._is_current and not self.is_awake and self._waking is None and self.failure is None:
            self._waking = self._tasks.spawn(self._wake())
        return self._waking

    def note_activity(self) -> None:
        self._idle_since = asyncio.get_running_loop().time()
        self._plan_sleep()

    async def recycle(self) -> None:
        """Replace the connector with a fresh one, unless it is in use. Returns once the old one is gone."""
        await asyncio.wait([self._tasks.spawn(self._sleep())])
        self.wake()

    async def leave(self) -> None:
        """Cancel the turn and close the conversation. `end` must follow."""
        if self._is_current:
            self._is_current = False
            self.chat.on_busy.remove(self._busy_changed)
            self._session.on_projection.remove(self._projection_changed)
            self._services.on_jobs_change.remove(self._jobs_changed)
            self._services.settings.on_change.remove(self._plan_sleep)
        self._set_asleep()
        self._crashes, self.failure = [], None
        if self._waking:
            self._waking.cancel()
        if pending := [task for task in (self._waking, self._retiring) if task]:
            await asyncio.wait(pending)
        self._waking = None
        await self._tasks.close()
        await self._detach()

    async def end(self) -> None:
        """The connector's whole process tree is gone on return."""
        if connector := self._connector:
            await connector.close()
            if connector.process.is_alive():
                raise Refusal("agent/exited", f"{self._conversation.profile.title} could not be ended")
            self._connector = None
            self._services.records.set_root(self._record.id, None)

    async def _sleep(self) -> None:
        if self._may_sleep():
            self._retiring = asyncio.current_task()
            self._set_asleep()
            await self._retire()

    async def _detach(self) -> None:
        if self._is_attached:
            self._is_attached = False
            await self.chat.detach()
            if self._connector:
                # Only now is a first message sure to be saved.
                await self._learn_if_stored(self._connector)

    async def _retire(self) -> None:
        try:
            await self._detach()
            await self.end()
        finally:
            self._retiring = None
            self._conversation.on_change.emit()

    async def _wake(self) -> Refusal | None:
        conversation = self._conversation
        try:
            if self._retiring:
                await asyncio.wait([self._retiring])
            await self._retire()
            launch = await conversation.resolve()
            await conversation.require_free(launch, self._record.agent_session_id)
            await self.connect(launch, waking=True)
            await self.load(launch, waking=True, replay=conversation.unsynced)
        except Exception as error:
            self.failure = conversation.explain(error)
            self.chat.pause_queue("error")
        finally:
            self._waking = None
        if self.failure is None:
            self.take_over()
        conversation.on_change.emit()
        return self.failure

    async def _learn_if_stored(self, connector: Connector) -> None:
        wanted = self._record.agent_session_id
        if self._record.stored or wanted is None:
            return
        listing = None
        with suppress(Refusal, TimeoutError):
            async with asyncio.timeout(LISTING_SECONDS):
                listing = await list_conversations(connector, self._record.cwd)
        if listing is None and connector.alive:
            is_stored = self._session.values["turnBoundary"]["lastTurn"] > 0
        else:
            is_stored = is_among(wanted, listing or [])
        if is_stored and wanted == self._record.agent_session_id:
            self._conversation.adopt(wanted, stored=True)

    def _note_in_log(self, conversation_id: str | None) -> None:
        """A replay is aligned with the log only as far back as the log shows the same conversation."""
        logged = self._session.values.get("_conversation")
        if logged not in (None, conversation_id) and self._session.values["turnBoundary"]["lastTurn"]:
            self.chat.mark_new_conversation()
        self._session.set_state(_conversation=conversation_id)

    async def _explained(self, refusal: Refusal, connector: Connector) -> Refusal:
        match self._conversation.profile.load_failure(refusal):
            case "occupied":
                return occupied_externally()
            case "missing":
                with suppress(Refusal):
                    return self._conversation.missing(
                        await list_conversations(connector, self._record.cwd) or []
                    )
        return refusal

    def _crashed(self) -> None:
        assert self._connector
        now = asyncio.get_running_loop().time()
        self._crashes = [*(time for time in self._crashes if now - time < CRASH_WINDOW_SECONDS), now]
        if len(self._crashes) >= MAX_CRASHES:
            message = f"The agent ended {MAX_CRASHES} times in five minutes. {self._connector.failure}"
            self.failure = self._conversation.explain(Refusal("agent/exited", message))
        self._set_asleep()
        self.wake()
        self._conversation.on_change.emit()

    def _set_asleep(self) -> None:
        self.is_awake = False
        if self._connector:
            self._connector.on_exit.remove(self._crashed)
        self._plan_sleep()

    def _busy_changed(self, is_busy: bool) -> None:
        self.note_activity()
        if is_busy:
            self.wake()
        elif self.is_awake and self._connector and not self._record.stored:
            self._tasks.spawn(self._learn_if_stored(self._connector))
        self._conversation.on_change.emit()

    def _projection_changed(self, key: str, value: object, seq: int) -> None:
        if key == "inbox":
            self.note_activity()

    def _jobs_changed(self, session: object) -> None:
        if session is self._session:
            self.note_activity()

    def _may_sleep(self) -> bool:
        if not (self._is_current and self.is_awake and self._connector and _can_reopen(self._connector)):
            return False
        return not (self.is_working or any(self._session.values["inbox"].values()))

    def _plan_sleep(self) -> None:
        if self._sleep_timer:
            self._sleep_timer.cancel()
        minutes = self._services.settings.values["chatIdleSleepMinutes"]
        if minutes and self._may_sleep():
            self._sleep_timer = asyncio.get_running_loop().call_at(
                self._idle_since + minutes * 60, lambda: self._tasks.spawn(self._sleep())
            )


def _can_reopen(connector: Connector) -> bool:
    return connector.offers("agentCapabilities", "loadSession") or connector.offers_method("resume")
