"""What an agent sends, routed to the part of the chat that it concerns."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping

from webmux_agents.acp import agent_state
from webmux_agents.acp import connector as rpc
from webmux_agents.acp.content import as_chunk, text_field
from webmux_agents.acp.exchanges import Replay
from webmux_agents.acp.lines import MAX_LINE_BYTES, Skipped
from webmux_agents.acp.requests import CANCELLED, Requests
from webmux_agents.acp.timeline import TOOL_UPDATES, Timeline
from webmux_agents.acp.timer import Timer
from webmux_agents.acp.turns import Turns
from webmux_agents.errors import Refusal
from webmux_agents.jsontext import Json
from webmux_agents.session import Session
from webmux_agents.tasks import Tasks

MAX_HANDLERS = 256
MAX_HELD = 10_000
FLUSH_SECONDS, SLOWEST_FLUSH_SECONDS = 0.15, 5

Handler = Callable[[Json], Awaitable[Json]]


class Router:
    """The connector's client. Until `open`, it collects the replay and holds back all else."""

    def __init__(
        self,
        connector: rpc.Connector,
        session: Session,
        timeline: Timeline,
        requests: Requests,
        handlers: Mapping[str, Handler],
        tasks: Tasks,
        on_disconnect: Callable[[], None],
    ) -> None:
        self.connector = connector
        self.replay: Replay | None = None
        self._session = session
        self._timeline = timeline
        self._requests = requests
        self._handlers = handlers
        self._tasks = tasks
        self._on_disconnect = on_disconnect
        self._turns: Turns | None = None
        self._held: list[Json] = []
        self._handling: dict[asyncio.Task[None], rpc.RpcId] = {}
        self._reported: set[str] = set()
        self._flush = Timer(timeline.flush)
        self._flush_seconds = FLUSH_SECONDS

    def open(self, turns: Turns) -> None:
        self._turns = turns
        held, self._held = self._held, []
        for params in held:
            self.notified("session/update", params)

    def close(self) -> None:
        self.connector.client = None
        self._flush.cancel()
        for task in self._handling:
            task.cancel()

    def tools_changed(self) -> None:
        # The longer a command goes on writing, the less often its output is logged.
        if not self._flush.is_running:
            self._flush.restart(self._flush_seconds)
            self._flush_seconds = min(self._flush_seconds * 1.05, SLOWEST_FLUSH_SECONDS)

    def notified(self, method: str, params: Json) -> None:
        match method, params:
            case "session/update", {"update": {"sessionUpdate": str()} as update}:
                if self._turns is None:
                    self._hold(params)
                elif params.get("sessionId") == self._turns.link.conversation_id:
                    self._updated(self._turns, as_chunk(update))
            case "$/cancel_request", {"requestId": rpc_id}:
                self._withdrawn(rpc_id)

    def requested(self, rpc_id: rpc.RpcId, method: str, params: Json) -> None:
        if method not in CANCELLED:
            self._handle(rpc_id, method, params)
        elif self._turns is None or self._turns.cancelling or self._is_foreign(self._turns, params):
            self.connector.respond(rpc_id, CANCELLED[method])
        else:
            self._turns.agent_is_active()
            self._requests.open(self._turns.link, rpc_id, method, params)

    def skipped(self, line: Skipped) -> None:
        if line.too_long:
            code, text = "line-too-long", f"The agent sent a line of over {MAX_LINE_BYTES >> 20} MiB"
        else:
            code, text = "line-invalid", "The agent sent a line that is not ACP"
        if code not in self._reported:
            self._reported.add(code)
            text = f"{text}. Such lines are skipped. It began: {self.connector.redact(line.excerpt)}"
            agent_state.add_notice(self._session, code, text, "warning", excerpt=line.excerpt)

    def disconnected(self) -> None:
        self._on_disconnect()

    def _is_foreign(self, turns: Turns, params: Json) -> bool:
        return params.get("sessionId") not in (None, turns.link.conversation_id)

    def _hold(self, params: Json) -> None:
        update = as_chunk(params["update"])
        if self.replay and self.replay.add(update):
            return
        # A replay has each state of the plan, of which only the last matters.
        if update["sessionUpdate"] == "plan":
            self._held = [held for held in self._held if held["update"]["sessionUpdate"] != "plan"]
        if len(self._held) < MAX_HELD:
            self._held.append(params)

    def _updated(self, turns: Turns, update: Json) -> None:
        kind = update["sessionUpdate"]
        if self._timeline.is_new_content(update):
            turns.agent_is_active()
        self._timeline.update(update)
        if kind in TOOL_UPDATES:
            self._flush_seconds = FLUSH_SECONDS if kind == "tool_call" else self._flush_seconds
            self.tools_changed()
        elif kind == "notice":
            self._noticed(update)
        elif kind != "agent_message_chunk":
            agent_state.apply_update(self._session, turns.link.dialect, update)
        if signal := turns.link.dialect.turn_signal(update):
            turns.signalled(signal)

    def _noticed(self, update: Json) -> None:
        text = "\n".join(filter(None, (text_field(update, "title"), text_field(update, "description"))))
        severity = update["severity"] if update.get("severity") in ("warning", "error") else "info"
        # Outside a turn it is about the set-up, and comes again with every load.
        if not self._timeline.in_turn:
            seen = self._session.values.get("_setupNotices", [])
            if text in seen:
                return
            self._session.set_state(_setupNotices=[*seen[-7:], text])
        agent_state.add_notice(self._session, "agent", text, severity)

    def _withdrawn(self, rpc_id: object) -> None:
        self._requests.withdrawn(rpc_id)
        for task in [task for task, handled in self._handling.items() if handled == rpc_id]:
            self.connector.refuse(self._handling[task], rpc.REQUEST_CANCELLED, "Request cancelled")
            task.cancel()

    def _handle(self, rpc_id: rpc.RpcId, method: str, params: Json) -> None:
        if method not in self._handlers:
            self.connector.refuse(rpc_id, rpc.METHOD_NOT_FOUND, f"Method not found: {method[:100]}")
        elif len(self._handling) >= MAX_HANDLERS:
            self.connector.refuse(rpc_id, rpc.INTERNAL_ERROR, f"More than {MAX_HANDLERS} requests are open")
        else:
            task = self._tasks.spawn(self._run_handler(rpc_id, self._handlers[method], params))
            self._handling[task] = rpc_id
            task.add_done_callback(self._handling.pop)

    async def _run_handler(self, rpc_id: rpc.RpcId, handler: Handler, params: Json) -> None:
        try:
            self.connector.respond(rpc_id, await handler(params))
        except Refusal as refusal:
            self.connector.refuse(rpc_id, rpc.INVALID_PARAMS, refusal.message)
        except Exception:
            self.connector.refuse(rpc_id, rpc.INTERNAL_ERROR, "Internal error")
            raise
