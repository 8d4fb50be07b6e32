"""The owner of all that runs for sessions, whatever their mode."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from webmux_agents import proc
from webmux_agents.environment import child_environment
from webmux_agents.errors import Refusal, bad_request
from webmux_agents.hybrid import fork, recovery
from webmux_agents.hybrid.agent_session import AgentSession
from webmux_agents.hybrid.command import judge
from webmux_agents.hybrid.conversation import not_eligible
from webmux_agents.hybrid.launcher import Launcher, list_conversations
from webmux_agents.hybrid.machine import Choice, Side
from webmux_agents.hybrid.passage import Wish
from webmux_agents.hybrid.plain import PlainSession
from webmux_agents.hybrid.records import Record
from webmux_agents.hybrid.services import Services
from webmux_agents.hybrid.terminal_side import DEFAULT_SIZE
from webmux_agents.jsontext import Json
from webmux_agents.launch_configs import LaunchConfig, require_hybrid_support
from webmux_agents.session import Session
from webmux_agents.tasks import Tasks

# At shutdown, what has not ended by then is killed.
SHUTDOWN_GRACE_SECONDS = 2.2
# The projections that describe a launch config's agent, as they are before it has said anything.
_WITHOUT_AGENT: Json = {
    **dict.fromkeys(("hybrid", "mainTerminal", "permissions")),
    "chosenOptions": {},
    "options": [],
    "commands": [],
    "usage": {},
    "contextPressure": {},
    "modelSelection": {"lastUsed": None, "next": None},
}


class Order(NamedTuple):
    """A session to be created. A one-off command is a config with an empty id."""

    config: LaunchConfig
    cwd: str
    session_id: str | None = None
    side: Side = "acp"
    title: str | None = None
    wish: Wish = Wish()
    inherited_env: Mapping[str, str] = os.environ
    is_fork: bool = False


class Supervisor:
    def __init__(self, services: Services) -> None:
        self._services = services
        # Stored sessions get theirs when they are first needed.
        self._runners: dict[str, AgentSession | PlainSession] = {}
        self._changing: dict[str, asyncio.Task[Session]] = {}
        self._tasks = Tasks()
        services.claims.on_change.add(self._claims_changed)
        services.warm.on_change.add(self._warmth_changed)

    async def start(self) -> None:
        await recovery.recover(self._services)

    async def shut_down(self) -> None:
        services = self._services
        agents = [runner for runner in self._runners.values() if isinstance(runner, AgentSession)]
        tuis = {terminal for agent in agents for terminal in agent.own_terminals}
        stopping = [agent.retire() for agent in agents]
        stopping += [self._tasks.close(), services.terminals.close(spared=tuis), services.warm.close()]
        gently = asyncio.gather(*stopping, services.environments.close(), return_exceptions=True)
        await asyncio.wait([gently], timeout=SHUTDOWN_GRACE_SECONDS)
        if not gently.done():
            await proc.end_leftovers(
                list(services.records.roots.values()), services.environments.marker_prefix, 0
            )
            await asyncio.wait([gently], timeout=0.7)
            gently.cancel()
        await services.records.close()

    async def create(self, order: Order) -> Session:
        """Returns once the side has started. A session that fails to start is not kept."""
        return await self._exclusively(order.session_id, lambda: self._create(order))

    async def existing(self, session_id: str) -> Session | None:
        """Waits for a namesake that is being created or removed."""
        while changing := self._changing.get(session_id):
            await asyncio.wait([changing])
        return self._services.sessions.find(session_id)

    async def close(self, session: Session) -> None:
        if session.values.get("hybrid"):
            await self._agent(session).close()
        else:
            await self.remove(session)

    async def remove(self, session: Session) -> None:
        await self._exclusively(session.id, lambda: self._remove(session))

    async def switch(self, session: Session, target: Side, wish: Wish) -> Json:
        return await self._agent(session).switch(target, wish)

    def choose(self, session: Session, choice: Choice) -> None:
        self._agent(session).choose(choice)

    async def resume(self, session: Session, side: Side, wish: Wish, *, without_env: bool) -> Json:
        return await self._agent(session).open(side, wish, without_env=without_env)

    def admit_prompt(self, session: Session) -> None:
        """Refuses a message that the chat cannot take; else wakes the chat in the background."""
        self._chatting(session).admit_prompt()

    async def wake(self, session: Session) -> None:
        await self._chatting(session).wake()

    def notice_viewer(self, session: Session) -> None:
        if isinstance(runner := self._runners.get(session.id), AgentSession):
            runner.notice_viewer()

    async def select(self, session: Session, config_id: str) -> None:
        """Give a session that has not been used another launch config."""
        await self._exclusively(session.id, lambda: self._select(session, config_id))

    async def fork(self, parent: Session, at_seq: int | None) -> Session:
        return await self._tasks.run(self._fork(parent, at_seq))

    async def conversations(self, config: LaunchConfig, cwd: str) -> list[Json]:
        """All that the agent has in a directory, wherever they were begun."""
        if config.mode == "terminal":
            raise not_eligible("unknown_agent")
        launcher = Launcher(self._services.environments, "", config.cmd, config.mode, cwd)
        try:
            launch = await launcher.resolve(config.env)
            launcher.require_chat_side()
            spawn = launcher.for_chat(launch, launcher.profile.chat(launch, waking=False))
            async with self._services.warm.lease((config.id, cwd), spawn, urgent=False) as spare:
                listing = await list_conversations(await spare.connector(), cwd) or []
        except Refusal as refusal:
            raise launcher.explain(refusal) from None
        recorded = {record.agent_session_id: record.id for record in self._services.records.by_id.values()}
        for item in listing:
            if holder := self._services.claims.holder(item["agentSessionId"]) or recorded.get(
                item["agentSessionId"]
            ):
                item["sessionId"] = holder
        return listing

    async def _exclusively(self, session_id: str | None, work: Callable[[], Awaitable[Session]]) -> Session:
        async def run() -> Session:
            try:
                return await work()
            finally:
                self._changing.pop(session_id or "", None)

        if session_id:
            await self.existing(session_id)
        task = self._tasks.spawn(run())
        if session_id:
            self._changing[session_id] = task
        return await asyncio.shield(task)

    async def _create(self, order: Order) -> Session:
        if order.session_id and (namesake := self._services.sessions.find(order.session_id)):
            return namesake
        self._require_startable(order.config)
        await asyncio.to_thread(_make_directory, order.cwd)
        header = {"agentPreset": order.config.id} if order.config.id else {}
        session = await self._services.sessions.create(order.session_id, order.cwd, **header)
        try:
            if order.title:
                session.set_title(order.title, "user")
            await self._launch(session, order._replace(wish=order.wish._replace(is_first=True)))
        except Refusal:
            with suppress(Refusal):
                await self._remove(session)
            raise
        return session

    def _require_startable(self, config: LaunchConfig) -> None:
        require_hybrid_support(config)
        if config.mode != "terminal":
            self._services.records.store.require_usable()

    async def _launch(self, session: Session, order: Order) -> None:
        config, services = order.config, self._services
        profile = judge(config.cmd).profile if config.mode == "hybrid" else None
        agent = {"agent": profile.name if profile else None, "agentTitle": profile.title if profile else None}
        session.set_state(launch={"name": config.name, "mode": config.mode, **agent})
        if config.mode == "terminal":
            plain = self._runners[session.id] = PlainSession(services, session)
            env = child_environment(session.id, config.env, order.inherited_env)
            await plain.start(config.cmd, env, order.wish.size or DEFAULT_SIZE)
            return
        record = Record.of(session, config, order.side)
        if order.is_fork:
            record.adopt(order.wish.conversation_id, stored=True)
            record.unlisted_fork = record.agent_session_id
        runner = self._runners[session.id] = AgentSession(services, session, record)
        if not session.values.get("permissions"):
            launcher = runner.conversation.launcher
            is_automatic = config.auto_approve or launcher.profile.skips_approvals(launcher.line)
            session.set_state(permissions={"currentValue": "auto" if is_automatic else "ask"})
        services.records.by_id[session.id] = record
        # The record is written while the side starts, and is on disk before anybody is told of success.
        saving = self._tasks.spawn(services.records.save())
        await runner.open(order.side, order.wish)
        await saving

    async def _remove(self, session: Session) -> Session:
        await self._stop(session)
        await self._services.sessions.remove(session)
        self._services.records.forget(session.id)
        return session

    async def _stop(self, session: Session) -> None:
        if self._services.sessions.find(session.id) is not session:
            return
        if runner := self._runners.get(session.id):
            await runner.close()
            if isinstance(runner, AgentSession):
                await runner.retire()
            del self._runners[session.id]
        await self._services.terminals.close_all(session)

    async def _select(self, session: Session, config_id: str) -> Session:
        runner, values = self._runners.get(session.id), session.values
        is_used = (values.get("hybrid") or {}).get("unsynced") or values["turnBoundary"]["lastTurn"]
        if is_used or (isinstance(runner, PlainSession) and runner.has_had_input):
            message = "This session has already started"
            raise Refusal("agent-preset/locked", message, sessionId=session.id, agentPreset=config_id)
        config = self._services.configs.get(config_id)
        self._require_startable(config)
        is_change = config.id != values["agentPreset"]
        side: Side = (
            "tui" if values["mainTerminal"] and values.get("hybrid") and config.mode == "hybrid" else "acp"
        )
        if is_change:
            await self._stop(session)
        session.append("agent-preset/selected", {"agentPreset": config.id}, must_write=True)
        if is_change:
            self._services.records.forget(session.id)
            session.set_state(**_WITHOUT_AGENT)
            try:
                await self._launch(session, Order(config, session.cwd, side=side, wish=Wish(is_first=True)))
            except Refusal:  # The choice stands, and the session shows why it does not run.
                session.set_state(mainTerminal=None, status="exited")
        return session

    async def _fork(self, parent: Session, at_seq: int | None) -> Session:
        cut = await fork.find_cut(parent, at_seq)
        try:
            await self.wake(parent)
            runner = self._agent(parent)
            conversation_id = await runner.chat_side.chat.fork()
        except Refusal as refusal:
            raise fork.unavailable(parent, refusal.message) from None
        record = runner.record
        config = LaunchConfig(record.config_id, record.name, record.argv, record.mode, {})
        header = {"agentPreset": config.id, "parentSession": parent.id, "isSeeded": True}
        child = await self._services.sessions.create(None, parent.cwd, **header)
        try:
            await fork.seed(child, parent, cut)
            child.set_state(permissions=parent.values["permissions"])
            wish = Wish(conversation_id, record.confirmed_flags)
            try:
                await self._launch(child, Order(config, parent.cwd, wish=wish, is_fork=True))
            except Refusal as refusal:
                if refusal.code != "hybrid/occupied-external":
                    raise
                # Some agents hold a fork for as long as the process that made it lives.
                await runner.chat_side.recycle()
                await self._agent(child).open("acp", wish)
        except Refusal as refusal:
            with suppress(Refusal):
                await self._remove(child)
            raise fork.unavailable(parent, refusal.message) from None
        return child

    def _agent(self, session: Session) -> AgentSession:
        if session.id in self._changing:
            raise Refusal("hybrid/switching", "The session is being started or removed")
        runner = self._runners.get(session.id)
        if isinstance(runner, AgentSession):
            return runner
        if runner or not session.values.get("hybrid"):
            raise not_eligible("unknown_agent")
        record = self._services.records.by_id.get(session.id) or recovery.rebuild_record(
            self._services, session
        )
        runner = self._runners[session.id] = AgentSession(self._services, session, record)
        return runner

    def _chatting(self, session: Session) -> AgentSession:
        if session.id in self._changing:
            raise Refusal("session/agent-busy", "The session is being started or removed", reason="switching")
        if not session.values.get("hybrid"):
            raise Refusal(
                "session/agent-busy", "The session is a terminal and has no chat", reason="wrong_side"
            )
        return self._agent(session)

    def _claims_changed(self) -> None:
        for runner in list(self._runners.values()):
            if isinstance(runner, AgentSession) and runner.terminal_side.run:
                runner.publish()

    def _warmth_changed(self, owner: object) -> None:
        if isinstance(runner := self._runners.get(str(owner)), AgentSession):
            runner.publish()


def _make_directory(cwd: str) -> None:
    try:
        os.makedirs(cwd, exist_ok=True)
    except RecursionError:
        raise bad_request("The working directory is nested too deeply") from None
    except (OSError, ValueError) as error:
        reason = "it is a file" if isinstance(error, FileExistsError) else getattr(error, "strerror", error)
        raise bad_request(f"Cannot use {cwd} as the working directory: {reason}") from None
