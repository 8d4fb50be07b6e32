"""A session in `hybrid` or `chat` mode: which side it is on, and who may change that when."""

import asyncio
from contextlib import suppress

from webmux_agents.errors import Refusal
from webmux_agents.hybrid.chat_side import ChatSide
from webmux_agents.hybrid.conversation import Conversation, lasting, not_eligible
from webmux_agents.hybrid.machine import Choice, Route, Side
from webmux_agents.hybrid.passage import Passage, Wish
from webmux_agents.hybrid.records import Record, State
from webmux_agents.hybrid.services import Services
from webmux_agents.hybrid.terminal_side import TerminalSide
from webmux_agents.jsontext import Json
from webmux_agents.session import Session, now_ms
from webmux_agents.tasks import Tasks
from webmux_agents.terminal.terminal import Terminal

PARTING_SECONDS = 1

_SIDE_NAMES = {"tui": "terminal", "acp": "chat"}


def _busy(reason: str, message: str) -> Refusal:
    return Refusal("session/agent-busy", message, reason=reason)


class AgentSession:
    def __init__(self, services: Services, session: Session, record: Record) -> None:
        self.record = record
        self.conversation = Conversation(services, session, record)
        self.terminal_side = TerminalSide(self.conversation)
        self.chat_side = ChatSide(self.conversation)
        self._services = services
        self._session = session
        self._error: Json | None = (session.values.get("hybrid") or {}).get("error")
        self._passage: Passage | None = None
        self._ending: asyncio.Task[None] | None = None
        self._saved: Json = {}
        self._is_retired = False
        self._tasks = Tasks()
        self.conversation.on_change.add(self.publish)
        session.on_projection.add(self._projection_changed)

    @property
    def own_terminals(self) -> list[Terminal]:
        """Those that nobody else may close: a TUI's turn has to be interrupted first."""
        return [self.terminal_side.run.terminal] if self.terminal_side.run else []

    async def open(self, side: Side, wish: Wish, *, without_env: bool = False) -> Json:
        """Start a new session, or resume a closed or interrupted one."""
        await self._require_calm()
        if self.record.state == "active":
            raise self._wrong_side("The session is running already")
        self._require_side(side)
        self._reread_config(without_env=without_env)
        return await self._cross(Route(None, side), wish)

    async def switch(self, target: Side, wish: Wish) -> Json:
        await self._require_calm()
        self._require_side(target)
        if self.record.state != "active":
            raise self._wrong_side(f"The session is {self.record.state}. Resume it instead")
        if self.record.side == target:
            raise self._wrong_side(f"The session is in the {_SIDE_NAMES[target]} already")
        return await self._cross(Route(self.record.side, target), wish)

    def choose(self, choice: Choice) -> None:
        if not (self._passage and self._passage.choose(choice)):
            raise self._wrong_side("The session is not waiting for a choice")

    async def close(self) -> None:
        await self._require_calm()
        await asyncio.shield(self._end("closed", None))

    def admit_prompt(self) -> None:
        self._require_chat()
        if self._ending or not self.chat_side.is_awake:
            self._tasks.spawn(self.wake())
        self.chat_side.note_activity()

    async def wake(self) -> None:
        """Returns once the chat has a live agent."""
        while True:
            await self._wait_for_ending()
            self._require_chat()
            if self.record.state == "interrupted":
                self.record.state, self._error = "active", None
                self.conversation.unsynced = True  # It may have gone on elsewhere meanwhile.
                self.chat_side.take_over()
                self.publish()
            waking = self.chat_side.wake()
            if waking is None:
                self.chat_side.note_activity()
                return
            await asyncio.wait([waking])
            if not waking.cancelled() and (failure := waking.result()):
                raise failure

    def notice_viewer(self) -> None:
        if not self._passage:
            self.chat_side.wake()

    async def retire(self) -> None:
        """End all processes and leave the record as it is: the server stops, or the session is replaced."""
        self._is_retired = True
        self._session.on_projection.remove(self._projection_changed)
        await self._tasks.close()
        await self._stop_sides()

    def publish(self) -> None:
        if self._is_retired:
            return
        record = self.record
        if record.state == "active" and not self._passage and not self._ending:
            if self._has_lost_its_side():
                self._end("interrupted", self.chat_side.failure)
            elif (identity := self.terminal_side.identity) and identity.is_intruding:
                self._end("interrupted", not_eligible("occupied"))
                self._tasks.spawn(self._reopen_terminal())
        self._session.set_state(hybrid=self._projection())
        self._update_record()
        is_holding = record.state == "active" or (self._passage and self._passage.machine.is_visible)
        held = record.agent_session_id if is_holding else None
        self._services.claims.set(record.id, held, let_go=self._let_go)

    def _let_go(self, taker_id: str) -> bool:
        """Only an idle chat has nothing to lose by it. A TUI may hold text that is typed but not sent."""
        if self._ending:
            return True
        if self._passage or self.record.side != "acp" or self.chat_side.is_working:
            return False
        message = "Another session's terminal has opened this conversation, and it goes on there"
        self._end("interrupted", Refusal("hybrid/taken-over", message, sessionId=taker_id))
        return True

    async def _reopen_terminal(self) -> None:
        await self._require_calm()
        if self.record.state == "interrupted":
            await self._cross(Route(None, "tui"), Wish())
            text = "Another session is using that conversation, so the terminal is back in its own"
            self.conversation.notice("conversation_kept", text)

    def _has_lost_its_side(self) -> bool:
        if self.record.side == "acp":
            return self.chat_side.failure is not None
        return self.terminal_side.run is None or self.terminal_side.run.has_exited

    def _projection(self) -> Json:
        record, identity = self.record, self.terminal_side.identity
        machine = self._passage.machine if self._passage and self._passage.is_shown else None
        is_active = record.state == "active"
        reason = "switching" if machine else self._obstacle() if is_active else "inactive"
        optional = {
            "connector": reason == "connector_missing" and self.conversation.launcher.missing_adapter(),
            "candidates": identity and identity.candidates,
            "error": None if machine else self._error,
        }
        return {
            "state": "active" if machine else record.state,
            "side": "switching" if machine else record.side,
            "from": machine and machine.route.origin,
            "to": machine and machine.route.target,
            "phase": machine and (machine.phase if machine.is_visible else "starting"),
            "dormant": is_active and not machine and record.side == "acp" and not self.chat_side.is_awake,
            "agent": record.agent,
            "agentSessionId": record.agent_session_id,
            "canSwitch": reason is None,
            "reason": reason,
            "notices": self.conversation.notices,
            "unsynced": self.conversation.unsynced,
            "warm": self._services.warm.is_warm(record.id),
            **{key: value for key, value in optional.items() if value},
        }

    def _obstacle(self) -> str | None:
        if self.record.mode != "hybrid":
            return "unknown_agent"
        if identity := self.terminal_side.identity:
            return identity.obstacle() if self.conversation.launcher.has_adapter else "connector_missing"
        return None

    def _update_record(self) -> None:
        record, values, run = self.record, self._session.values, self.terminal_side.run
        if record.state == "active":
            is_in_turn = self._session.running or (run and run.sighting.in_turn)
            record.prompted |= bool(is_in_turn)
            record.activity = "switching" if self._passage else "turn" if is_in_turn else "idle"
        record.options = values.get("chosenOptions") or {}
        record.permission_mode = values["permissions"]["currentValue"]
        if vars(record) != self._saved:
            record.updated_at = now_ms()
            self._saved = dict(vars(record))
            self._services.records.save_soon()

    def _projection_changed(self, key: str, value: object, seq: int) -> None:
        if key in ("chosenOptions", "permissions", "turnBoundary"):
            self._update_record()

    async def _cross(self, route: Route, wish: Wish) -> Json:
        self._passage = Passage(self.conversation, self.terminal_side, self.chat_side, route, wish)
        self.publish()
        return await self._tasks.run(self._conclude(self._passage))

    async def _conclude(self, passage: Passage) -> Json:
        await passage.run()
        machine, record = passage.machine, self.record
        origin, target = machine.route
        self._passage = None
        if machine.ending == "arrived":
            return self._arrive(passage, target)
        failure = passage.failure
        if failure and origin and machine.is_visible:
            failure = _switch_failure(passage, failure)
        if passage.is_shown:
            self._error = failure.as_json() if failure else None
        if machine.ending == "stranded":
            await asyncio.wait([self._end("interrupted", failure)])
        elif origin and machine.is_visible:
            self._hand_over(origin)
        elif origin is None:
            self._session.set_state(status="exited")
        self.publish()
        if failure:
            raise failure
        return {"side": record.side, "draft": "", "dropped": [], "unsupported": []}

    def _arrive(self, passage: Passage, side: Side) -> Json:
        conversation, draft = self.conversation, ""
        self.record.state, self.record.side, self._error = "active", side, None
        queued = sum(map(len, self._session.values["inbox"].values()))
        if side == "tui" and queued:
            chat = self.chat_side.chat
            text = "Queued messages went back to the draft of the device that switched"
            # Logged with the text before the queue is emptied, as that device may never get its answer.
            conversation.notice("queue_returned", text, count=queued, draft=chat.queue_as_draft())
            draft = chat.take_queue()
        self._hand_over(side)
        for code, text, arguments in (
            ("dropped", "Not passed again", passage.dropped),
            ("unsupported", "Without effect in chat", passage.unsupported),
        ):
            if arguments:
                conversation.notice(code, f"{text}: {', '.join(arguments)}", arguments=arguments)
        self.publish()
        return {"side": side, "draft": draft, "dropped": passage.dropped, "unsupported": passage.unsupported}

    def _hand_over(self, side: Side) -> None:
        if side == "acp":
            self.chat_side.take_over()
        else:
            self.terminal_side.lock_input(False)

    def _end(self, state: State, cause: Refusal | None) -> asyncio.Task[None]:
        self._ending = self._tasks.spawn(self._finish(state, cause))
        return self._ending

    async def _finish(self, state: State, cause: Refusal | None) -> None:
        """The state changes only once the processes are gone, so that nobody opens the conversation early."""
        try:
            run = self.terminal_side.run
            if state == "interrupted" and cause is None and run:
                cause = self.conversation.explain(await run.last_words())
            stopping = [self._stop_sides()]
            if state == "closed":
                stopping.append(self._services.terminals.close_all(self._session, spared=self.own_terminals))
            await asyncio.gather(*stopping)
        finally:
            self.record.state, self._error = state, cause.as_json() if cause else None
            self.conversation.notices, self._ending = lasting(self.conversation.notices), None
            self._session.set_state(status="exited")
            if state == "closed":
                self._session.set_state(attention=None)
            self.publish()

    async def _stop_sides(self) -> None:
        if run := self.terminal_side.run:
            # An agent that is interrupted saves its turn; one that is signalled may drop it.
            self.terminal_side.lock_input(True)
            await run.interrupt(PARTING_SECONDS)
        with suppress(Refusal):
            await self.terminal_side.end()
        with suppress(Refusal):
            await self.chat_side.leave()
        with suppress(Refusal):
            await self.chat_side.end()
        await self._services.warm.drop(self.record.id)

    async def _wait_for_ending(self) -> None:
        while self._ending:
            await asyncio.wait([self._ending])

    async def _require_calm(self) -> None:
        await self._wait_for_ending()
        if self._is_retired:
            raise self._wrong_side("The session has ended")
        if self._passage:
            raise Refusal("hybrid/switching", "The session is switching sides. Try again in a moment")

    def _require_side(self, side: Side) -> None:
        if side == "tui" and self.record.mode != "hybrid":
            raise not_eligible("unknown_agent")

    def _require_chat(self) -> None:
        if self._passage:
            raise _busy("switching", "The session is switching sides")
        if self.record.state == "closed" or self._is_retired:
            raise _busy("closed", "The session is closed. Resume it first")
        if self.record.side != "acp":
            raise _busy("wrong_side", "The session is in the terminal. Switch to chat first")
        is_parted = self._ending or self.record.state == "interrupted"
        if is_parted and self.conversation.is_taken(self.record.agent_session_id):
            raise _busy("occupied", "Another session has this conversation open")
        if self.record.state == "interrupted":
            self._services.records.store.require_usable()
            self._reread_config(without_env=False)

    def _reread_config(self, *, without_env: bool) -> None:
        self.conversation.config_env = {} if without_env else None
        self.conversation.launcher.forget_environment()
        if not self.conversation.has_environment():
            problem = self._services.configs.store.problem or "The launch config was deleted"
            message = f"{problem}. The session can resume with its command, but without that environment"
            raise Refusal("hybrid/config-missing", message)

    def _wrong_side(self, message: str) -> Refusal:
        return Refusal("hybrid/wrong-side", message, side=self.record.side, state=self.record.state)


def _switch_failure(passage: Passage, cause: Refusal) -> Refusal:
    origin, target = passage.machine.route
    if cause.code == "hybrid/occupied-external" and not passage.rollback_failure:
        return cause
    message = f"The switch to the {_SIDE_NAMES[target]} failed: {cause.message}"
    if passage.rollback_failure:
        message += f"\nGoing back failed too: {passage.rollback_failure.message}"
    state = "interrupted" if passage.rollback_failure else "active"
    return Refusal("hybrid/switch-failed", message, cause=cause.as_json(), side=origin, state=state)
