"""One ACP process, and JSON-RPC over its stdio."""

import asyncio
import itertools
import os
import signal
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, cast

from webmux_agents import __version__, jsontext, proc
from webmux_agents.acp.dialect import AUTH_REQUIRED
from webmux_agents.acp.lines import LineReader, Skipped
from webmux_agents.environment import restore_descriptor_limit
from webmux_agents.errors import Refusal
from webmux_agents.jsontext import Json
from webmux_agents.listeners import Listeners
from webmux_agents.slices import in_slices
from webmux_agents.tasks import Tasks

PROTOCOL_VERSION = 1
REQUEST_SECONDS = 60
KILL_SECONDS = 2.5
STDERR_TAIL_BYTES = 4096
MAX_UNREAD_BYTES = 128 << 20
MAX_LIST_PAGES = 400
COMMAND_NOT_FOUND = 127

INVALID_PARAMS, METHOD_NOT_FOUND, INTERNAL_ERROR, REQUEST_CANCELLED = -32602, -32601, -32603, -32800

RpcId = int | str


class AgentError(Refusal):
    """The agent's error answer to a request."""

    def __init__(self, error: object) -> None:
        fields = error if isinstance(error, dict) else {}
        self.rpc_code: int = fields["code"] if type(fields.get("code")) is int else INTERNAL_ERROR
        self.data: Any = fields.get("data")
        message = str(fields.get("message") or "The agent reported an error")
        if isinstance(self.data, dict) and (details := self.data.get("details")):
            message = message if str(details) in message else f"{message}: {details}"
        if self.rpc_code == AUTH_REQUIRED:
            super().__init__("agent/auth-required", message[:2000], rpcCode=self.rpc_code)
        else:
            super().__init__("agent/error", message[:2000], rpcCode=self.rpc_code)


class Client(Protocol):
    """Whoever has a conversation open on a connector."""

    def notified(self, method: str, params: Json) -> None: ...

    def requested(self, rpc_id: RpcId, method: str, params: Json) -> None: ...

    def skipped(self, line: Skipped) -> None: ...

    def disconnected(self) -> None: ...


class _Pipes(asyncio.SubprocessProtocol):
    # Not asyncio's Process: its `wait` lasts as long as any descendant holds a pipe.
    def __init__(self) -> None:
        self.stdout = asyncio.StreamReader()
        self.stderr_tail = b""
        self.exited: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        stdout = cast(asyncio.SubprocessTransport, transport).get_pipe_transport(1)
        self.stdout.set_transport(cast(asyncio.BaseTransport, stdout))

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 1:
            self.stdout.feed_data(data)
        else:
            self.stderr_tail = (self.stderr_tail + data)[-STDERR_TAIL_BYTES:]

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self.stdout.feed_eof()

    def process_exited(self) -> None:
        self.exited.set_result(None)


class Connector:
    def __init__(self, transport: asyncio.SubprocessTransport, pipes: _Pipes, marker: str | None) -> None:
        self.process = proc.Process.of(transport.get_pid())
        self.marker = marker
        self.info: Json = {}
        self.alive = True
        # Why it is no longer alive.
        self.failure = ""
        self.client: Client | None = None
        # Takes secrets out of what the agent prints beside the protocol.
        self.redact: Callable[[str], str] = str
        self.on_exit: Listeners[[]] = Listeners()
        self._transport = transport
        self._stdin = cast(asyncio.WriteTransport, transport.get_pipe_transport(0))
        self._pipes = pipes
        self._ids = itertools.count(1)
        self._pending: dict[RpcId, asyncio.Future[Json]] = {}
        self._last_skipped = ""
        self._tasks = Tasks()
        self._reader = self._tasks.spawn(self._read())
        self._watcher = self._tasks.spawn(self._watch())
        self._ending: asyncio.Task[None] | None = None

    @classmethod
    async def start(
        cls,
        argv: Sequence[str],
        env: Mapping[str, str],
        cwd: str,
        *,
        marker: str | None,
        on_spawn: Callable[[proc.Process], object] | None = None,
    ) -> "Connector":
        """Spawn and initialize. A failure or a cancellation leaves no process."""
        env = {**env, proc.MARKER_VARIABLE: marker} if marker else env
        try:
            transport, pipes = await asyncio.get_running_loop().subprocess_exec(
                _Pipes, *argv, env=env, cwd=cwd, start_new_session=True, preexec_fn=restore_descriptor_limit
            )
        except (OSError, ValueError) as error:
            raise _spawn_refusal(error, argv[0], cwd) from error
        connector = cls(transport, pipes, marker)
        try:
            if on_spawn:
                on_spawn(connector.process)
            await connector._initialize()
        except BaseException:
            await connector.close()
            raise
        return connector

    def offers(self, *path: str) -> bool:
        """Whether the `initialize` result declares what lies at this path."""
        value: object = self.info
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value is True or isinstance(value, dict)

    def offers_method(self, name: str) -> bool:
        """Whether `session/<name>` is declared."""
        return self.offers("agentCapabilities", "sessionCapabilities", name)

    async def request(self, method: str, params: Json, seconds: float | None = REQUEST_SECONDS) -> Json:
        """The caller resumes before any later message is handled, so it sees all in the agent's order."""
        if not self.alive:
            raise Refusal("agent/exited", self.failure)
        rpc_id = next(self._ids)
        answer: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._pending[rpc_id] = answer
        self._send({"id": rpc_id, "method": method, "params": params})
        try:
            async with asyncio.timeout(seconds):
                return await answer
        except TimeoutError:
            raise Refusal("agent/timeout", f"The agent did not answer {method} in {seconds:g} s") from None
        finally:
            del self._pending[rpc_id]

    def notify(self, method: str, params: Json) -> None:
        self._send({"method": method, "params": params})

    def respond(self, rpc_id: RpcId, result: Json) -> None:
        self._send({"id": rpc_id, "result": result})

    def refuse(self, rpc_id: RpcId, code: int, message: str) -> None:
        self._send({"id": rpc_id, "error": {"code": code, "message": message}})

    async def conversations(self, cwd: str) -> list[Json]:
        """All pages of `session/list`, newest first. A page may be empty and still have a successor."""
        found: dict[str, Json] = {}
        params = {"cwd": await asyncio.to_thread(os.path.realpath, cwd)}
        for _ in range(MAX_LIST_PAGES):
            page = await self.request("session/list", params)
            for item in page["sessions"] if isinstance(page.get("sessions"), list) else ():
                if isinstance(item, dict) and isinstance(item.get("sessionId"), str):
                    found.setdefault(item["sessionId"], item)
            if not page.get("nextCursor") or page["nextCursor"] == params.get("cursor"):
                break
            params = {**params, "cursor": page["nextCursor"]}
        return sorted(found.values(), key=lambda item: str(item.get("updatedAt") or ""), reverse=True)

    async def close(self) -> None:
        """The whole process tree is gone on return."""
        await asyncio.shield(self.end("The agent was stopped"))

    def end(self, reason: str) -> asyncio.Task[None]:
        """Stop talking to the agent at once, and start ending its processes."""
        if self._ending is None:
            self.alive, self.failure = False, reason
            self._ending = self._tasks.spawn(self._end_processes())
            if self.client:
                self.client.disconnected()
            for answer in self._pending.values():
                if not answer.done():
                    answer.set_exception(Refusal("agent/exited", reason))
            self.on_exit.emit()
        return self._ending

    async def _initialize(self) -> None:
        capabilities = {
            "terminal": True,
            "elicitation": {"form": {}},
            "session": {"notices": {}, "compaction": {}, "configOptions": {"boolean": {}}},
        }
        params = {
            "protocolVersion": PROTOCOL_VERSION,
            "clientCapabilities": capabilities,
            "clientInfo": {"name": "webmux", "version": __version__},
        }
        try:
            self.info = await self.request("initialize", params)
        except Refusal as refusal:
            stderr, message = self._stderr(), refusal.message
            if self._transport.get_returncode() == COMMAND_NOT_FOUND:
                raise Refusal("agent/not-found", message, stderr=stderr) from None
            if self.alive and (output := stderr or self._last_skipped):
                message = f"{message}\n{output}"
            raise Refusal("agent/start-failed", message, stderr=stderr) from None
        if (version := self.info.get("protocolVersion")) != PROTOCOL_VERSION:
            message = f"The agent speaks ACP version {version!s:.20}; webmux speaks {PROTOCOL_VERSION}"
            raise Refusal("agent/start-failed", message, stderr=self._stderr())

    def _send(self, message: Json) -> None:
        if not self.alive or self._stdin.is_closing():
            return
        self._stdin.write(jsontext.encode({"jsonrpc": "2.0", **message}) + b"\n")
        if self._stdin.get_write_buffer_size() > MAX_UNREAD_BYTES:
            asyncio.get_running_loop().call_soon(self.end, "The agent has stopped reading its input")

    async def _read(self) -> None:
        lines = LineReader()
        while data := await self._pipes.stdout.read(1 << 16):
            # An agent that is being ended is still drained, or it could block while it saves its work.
            async for message in in_slices(lines.feed(data) if self.alive else ()):
                if self._dispatch(message):
                    await asyncio.sleep(0)

    def _dispatch(self, message: Json | Skipped) -> bool:
        """Returns whether a caller of `request` is now due."""
        if isinstance(message, Skipped):
            self._last_skipped = message.excerpt
            if self.client:
                self.client.skipped(message)
            return False
        rpc_id, method = message.get("id"), message.get("method")
        if not isinstance(method, str):
            return self._resolve(message)
        params = message["params"] if isinstance(message.get("params"), dict) else {}
        if self.client and rpc_id is None:
            self.client.notified(method, params)
        elif self.client and rpc_id is not None:
            self.client.requested(rpc_id, method, params)
        elif rpc_id is not None:
            self.refuse(rpc_id, METHOD_NOT_FOUND, "No conversation is open")
        return False

    def _resolve(self, message: Json) -> bool:
        answer = self._pending.get(message.get("id") or 0)
        if answer is None or answer.done():
            return False
        if message.get("error") is not None:
            answer.set_exception(AgentError(message["error"]))
        else:
            answer.set_result(message["result"] if isinstance(message.get("result"), dict) else {})
        return True

    async def _watch(self) -> None:
        ends = [self._reader, self._pipes.exited]
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        # The other follows at once, unless a descendant holds the pipe or the agent only closed it.
        await asyncio.wait(ends, timeout=1)
        status = self._transport.get_returncode()
        if status is None:
            reason = "The agent closed its output"
        elif status < 0:
            reason = f"The agent was killed by signal {-status}"
        else:
            reason = f"The agent exited with status {status}"
        output = self._stderr() or ("" if self.info else self._last_skipped)
        self.end(f"{reason}\n{output}".strip())

    async def _end_processes(self) -> None:
        self._watcher.cancel()
        try:
            await proc.end_tree(self.process, self.marker, signal.SIGTERM, KILL_SECONDS)
            await asyncio.wait([self._pipes.exited], timeout=1)
        finally:
            if self._stdin.get_write_buffer_size():
                self._stdin.abort()
            self._transport.close()
            await self._tasks.close()

    def _stderr(self) -> str:
        return self.redact(self._pipes.stderr_tail.decode(errors="replace").strip())


def _spawn_refusal(error: OSError | ValueError, command: str, cwd: str) -> Refusal:
    reason = getattr(error, "strerror", None) or error
    if getattr(error, "filename", None) == cwd:
        return Refusal("agent/start-failed", f"Cannot use the directory {cwd}: {reason}", stderr="")
    if isinstance(error, FileNotFoundError):
        return Refusal("agent/not-found", f"The command {command} was not found", stderr="")
    return Refusal("agent/start-failed", f"Cannot start {command}: {reason}", stderr="")
