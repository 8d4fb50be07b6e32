"""A session's chat. It lives as long as the session, while connectors come and go."""

import asyncio
import os
from collections.abc import Mapping
from contextlib import suppress

from webmux_agents import proc
from webmux_agents.acp import agent_state, configuration, history
from webmux_agents.acp import options as config_options
from webmux_agents.acp.connector import AgentError, Connector
from webmux_agents.acp.dialect import Dialect
from webmux_agents.acp.exchanges import Replay
from webmux_agents.acp.link import Link
from webmux_agents.acp.media import Media
from webmux_agents.acp.outcomes import ABORTED, INTERRUPTED
from webmux_agents.acp.prompts import as_draft
from webmux_agents.acp.queue import Queue
from webmux_agents.acp.requests import Requests
from webmux_agents.acp.router import Handler, Router
from webmux_agents.acp.timeline import Timeline
from webmux_agents.acp.turns import Turns
from webmux_agents.acp.waterfalls import Waterfalls
from webmux_agents.attention import clear_attention, raise_attention
from webmux_agents.errors import Refusal, bad_request
from webmux_agents.jsontext import Json
from webmux_agents.listeners import Listeners
from webmux_agents.session import Session
from webmux_agents.tasks import Tasks

OPEN_SECONDS = 120
# For each of the two steps of leaving in good order: ending the turn, and closing the conversation.
DETACH_SECONDS = 2


class Chat:
    def __init__(self, session: Session, waterfalls: Waterfalls) -> None:
        self.session = session
        self._tasks = Tasks()
        self.media = Media(session.directory / "media", self._tasks)
        self.timeline = Timeline(session, self.media.keep)
        self.queue = Queue(session)
        self.requests = Requests(session, self.timeline, waterfalls, self._changed)
        # Further methods that the agent may call. A Refusal becomes the error that it gets.
        self.request_handlers: dict[str, Handler] = {}
        self.on_busy: Listeners[[bool]] = Listeners()
        self.on_option_chosen: Listeners[[str, object]] = Listeners()
        self.on_tool = self.timeline.on_tool
        self._router: Router | None = None
        self._turns: Turns | None = None
        self._was_busy = False
        self._waiting_for: str | None = None
        self._option_values = config_options.current_values(session.values.get("options"))
        session.on_projection.add(self._projection_changed)

    @property
    def connector(self) -> Connector | None:
        return self._router.connector if self._router else None

    @property
    def busy(self) -> bool:
        in_turn = self.timeline.in_turn and not self.timeline.replaying
        return bool(in_turn or self.requests or self.queue.due or self.queue.steering)

    @property
    def is_ready(self) -> bool:
        """From `start_queue` until `detach` begins."""
        return self._turns is not None and self._turns.ready

    @property
    def can_steer(self) -> bool:
        return self._turns is not None and self._turns.can_steer

    async def attach(
        self,
        connector: Connector,
        dialect: Dialect,
        conversation_id: str | None,
        *,
        replay: bool,
        options: Mapping[str, object],
        meta: Json | None = None,
    ) -> str:
        """Open a conversation, or a new one, and return its id. The queue waits for `start_queue`."""
        self._unlink(INTERRUPTED)
        self.timeline.dialect = dialect
        parts = self.session, self.timeline, self.requests, self.request_handlers, self._tasks
        router = self._router = connector.client = Router(connector, *parts, self._connector_died)
        try:
            conversation_id, result = await self._open_conversation(router, conversation_id, replay, meta)
            if self._router is not router:
                raise Refusal("agent/exited", connector.failure or "The agent was stopped")
            link = Link(connector, dialect, conversation_id)
            self.session.set_state(capabilities=link.capabilities)
            agent_state.set_options(self.session, config_options.from_setup(result))
            self._turns = Turns(
                link,
                self.session,
                self.timeline,
                self.queue,
                self.requests,
                self.media,
                self._tasks,
                self._changed,
            )
            router.open(self._turns)
            await configuration.apply_options(self.session, link, options)
        except BaseException:
            if self._router is router:
                self._unlink(INTERRUPTED)
            raise
        self._changed()
        return conversation_id

    def start_queue(self) -> None:
        if self._turns:
            self._turns.ready = True
        self.advance()

    async def detach(self) -> None:
        """Leave the conversation in good order. The caller then closes the connector."""
        router, turns = self._router, self._turns
        try:
            if turns:
                turns.ready = False
                if self.timeline.in_turn:
                    self.queue.pause("cancelled")
                turns.cancel()
                await turns.wait_for_end(DETACH_SECONDS)
                await _close_conversation(turns.link)
        finally:
            if self._router is router:
                self._unlink(ABORTED)

    async def close(self) -> None:
        self._unlink(INTERRUPTED)
        await self._tasks.close()

    def advance(self) -> None:
        """Call after a change to the queue."""
        if self._turns:
            self._turns.advance()
        else:
            self._changed()

    def cancel(self, *, pause: bool = True) -> None:
        if pause:
            self.queue.pause("cancelled")
        if self._turns:
            self._turns.cancel()
        self.advance()

    def pause_queue(self, reason: str) -> None:
        self.queue.pause(reason)
        self.advance()

    def queue_as_draft(self) -> str:
        return "\n\n".join(as_draft(message, self.media) for message in self.queue.unsent)

    def take_queue(self) -> str:
        """Empty the queue, and return it as a draft."""
        draft = self.queue_as_draft()
        if messages := self.queue.clear(must_write=False):
            text = "The queued messages went back to the draft of the device that switched to the terminal."
            self.notice("queue-returned", text, count=len(messages))
        self.advance()
        return draft

    def mark_new_conversation(self) -> None:
        """What the log has so far belongs to another conversation."""
        self.session.set_state(_conversationStart=self.session.cursor + 1, usage={}, contextPressure={})
        if self.session.values["todos"]:
            self.session.append("todo/write", {"todos": []})
        if not self.session.values["sessionListMetadata"]["blank"]:
            self.session.append("webmux/boundary", {"kind": "new-conversation"})

    def notice(self, code: str, text: str, severity: str = "info", **params: object) -> None:
        agent_state.add_notice(self.session, code, text, severity, **params)

    def terminal_output(self, terminal_id: str, text: str, exit_code: int | None = None) -> None:
        """Show the output of a terminal that the agent created in the tool call that embeds it."""
        self.timeline.terminal_output(terminal_id, text, exit_code)
        if self._router:
            self._router.tools_changed()

    async def choose_option(self, config_id: str, value: object) -> None:
        link = self._link()
        option = config_options.by_id(self.session.values["options"], config_id)
        if option is None or not config_options.accepts(option, value):
            raise bad_request(f"The agent has no option {config_id[:100]} with the value {value!s:.100}")
        await configuration.set_option(self.session, link, option, value)
        self._chosen(config_id, value)

    async def choose_model(self, model: str, effort: str | None) -> None:
        chosen = await configuration.set_model(self.session, self._link(), model, effort)
        for config_id, value in chosen.items():
            self._chosen(config_id, value)

    async def fork(self) -> str:
        """Have the agent copy the conversation, and return the copy's id."""
        link = self._link()
        try:
            if not link.capabilities["fork"]:
                raise AgentError({"message": "This agent cannot fork a conversation"})
            copy = _conversation_id(await link.request("session/fork", await self._place(), OPEN_SECONDS))
        except AgentError as error:
            raise Refusal("session/fork-unavailable", error.message, sessionId=self.session.id) from error
        await _close_conversation(Link(link.connector, Dialect(), copy))
        return copy

    def _chosen(self, config_id: str, value: object) -> None:
        self.session.set_state(
            chosenOptions={**self.session.values.get("chosenOptions", {}), config_id: value}
        )
        self.on_option_chosen.emit(config_id, value)

    def _projection_changed(self, key: str, value: object, seq: int) -> None:
        if key == "options":
            before, self._option_values = self._option_values, config_options.current_values(value)
            for config_id, current in self._option_values.items():
                if self.requests.answer_sets_options and before.get(config_id, current) != current:
                    self._chosen(config_id, current)

    def _link(self) -> Link:
        if self._turns is None:
            raise Refusal("session/agent-busy", "The agent is not running in chat", reason="not-attached")
        return self._turns.link

    async def _place(self) -> Json:
        # An agent may compare directories as strings.
        return {"cwd": await asyncio.to_thread(os.path.realpath, self.session.cwd), "mcpServers": []}

    async def _open_conversation(
        self, router: Router, conversation_id: str | None, replay: bool, meta: Json | None
    ) -> tuple[str, Json]:
        connector, params = router.connector, await self._place() | ({"_meta": meta} if meta else {})
        if conversation_id is None:
            result = await connector.request("session/new", params, OPEN_SECONDS)
            return _conversation_id(result), result
        params["sessionId"] = conversation_id
        can_load = connector.offers("agentCapabilities", "loadSession")
        if connector.offers_method("resume") and not (replay and can_load):
            return conversation_id, await connector.request("session/resume", params, OPEN_SECONDS)
        if not can_load:
            raise Refusal("agent/cannot-reopen", "This agent cannot open an earlier conversation")
        replayed = router.replay = Replay(self.timeline.dialect)
        result = await connector.request("session/load", params, OPEN_SECONDS)
        router.replay = None
        await history.catch_up(self.session, self.timeline, replayed.exchanges, self.media.keep)
        return conversation_id, result

    def _connector_died(self) -> None:
        connector = self.connector if self._turns else None
        self._unlink(INTERRUPTED)  # First, as it logs the agent's last words.
        if connector:
            self.notice("agent-exited", connector.failure, "error")

    def _unlink(self, turn_end: Json) -> None:
        if self._router is None:
            return
        self._router.close()
        if self._turns:
            self._turns.stop(turn_end)
            self.timeline.forget_calls()
            self._changed()
        self._router = self._turns = None

    def _changed(self) -> None:
        waiting_for = self.requests.oldest_kind
        if waiting_for != self._waiting_for:
            self._waiting_for = waiting_for
            clear_attention(self.session)
            if waiting_for:
                raise_attention(self.session, "question" if waiting_for == "form" else "permission", "agent")
        busy = self.busy
        if self._turns:
            is_running = self.timeline.in_turn or (busy and self._turns.ready)
            self.session.set_state(status="waiting" if waiting_for else "running" if is_running else "idle")
        if busy != self._was_busy:
            self._was_busy = busy
            self.on_busy.emit(busy)


def _conversation_id(result: Json) -> str:
    if not isinstance(result.get("sessionId"), str):
        raise AgentError({"message": "The agent's answer has no sessionId"})
    return str(result["sessionId"])


async def _close_conversation(link: Link) -> None:
    connector = link.connector
    if not connector.alive or not connector.offers_method("close"):
        return
    with suppress(Refusal):
        await link.request("session/close", {}, DETACH_SECONDS)
    if link.dialect.close_seconds:
        children = await asyncio.to_thread(proc.tree, connector.process) - {connector.process}
        await proc.wait_until_gone(children, link.dialect.close_seconds)
