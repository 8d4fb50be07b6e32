"""Jobs that webmux runs for the agent: ACP's `terminal/*` methods."""

import asyncio
import codecs
import os
import shlex
import signal
import subprocess
from collections.abc import Callable
from typing import cast

from webmux_agents import proc
from webmux_agents.acp.chat import Chat
from webmux_agents.acp.connector import Connector
from webmux_agents.environment import TOKEN_VARIABLES, child_environment, restore_descriptor_limit
from webmux_agents.errors import Refusal, bad_request, limit_reached
from webmux_agents.jobs import processes
from webmux_agents.jobs.job import RETAINED_BYTES, Job
from webmux_agents.jsontext import Json
from webmux_agents.tasks import Tasks

MAX_TERMINALS = 64
MAX_OUTPUT_BYTES = 1 << 20
# The pipe closes just after the exit, unless something in the background holds it.
DRAIN_SECONDS = 0.2


class ClientTerminal(Job, asyncio.SubprocessProtocol):
    kind = "terminal"
    _transport: asyncio.SubprocessTransport
    _process: proc.Process

    def __init__(self, chat: Chat, connector: Connector, command: str, limit: int, tasks: Tasks) -> None:
        super().__init__(chat.session.id, command, limit)
        loop = asyncio.get_running_loop()
        self.connector = connector
        self.exit_status: asyncio.Future[Json] = loop.create_future()
        # Whether a tool call shows this terminal, and so takes its output.
        self._is_shown = False
        self._chat = chat
        self._tasks = tasks
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._exited: asyncio.Future[None] = loop.create_future()
        self._drained: asyncio.Future[None] = loop.create_future()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self._process = proc.Process.of(self._transport.get_pid())
        self._tasks.spawn(self._see_through())

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.write(text := self._decoder.decode(data))
        self._show(text)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self._drained.set_result(None)

    def process_exited(self) -> None:
        self._exited.set_result(None)

    def start_showing(self) -> None:
        if not self._is_shown:
            self._is_shown = True
            self._show(self.output.text)

    async def kill(self) -> None:
        if not self.is_settled and (found := await self._find()):
            self.change(status="stopping")
            self._tasks.spawn(processes.end_all(found, self._find))

    def _show(self, text: str) -> None:
        if self._is_shown:
            exit_code = self.exit_status.result()["exitCode"] if self.exit_status.done() else None
            self._chat.terminal_output(self.id, text, exit_code)

    async def _find(self) -> set[proc.Process]:
        # No process carries this marker, but with one the tree takes in descendants that left the session.
        return await asyncio.to_thread(proc.tree, self._process, self.id)

    async def _see_through(self) -> None:
        try:
            await asyncio.wait([self._exited])
            await asyncio.wait([self._drained], timeout=DRAIN_SECONDS)
            code = self._transport.get_returncode() or 0
            name = next((it.name for it in signal.Signals if it == -code), str(-code)) if code < 0 else None
            self.exit_status.set_result({"exitCode": None if name else code, "signal": name})
            self._show("")
            if not name and (found := await self._find()):
                self.change(progress="background")
                await processes.until_none(found, self._find)
            if name:
                self.settle("killed", f"signal {name}")
            else:
                self.settle("failed" if code else "completed", f"exit code {code}")
        finally:
            self._transport.close()


def _argv(params: Json) -> tuple[list[str], str]:
    """The arguments, and the command as a label."""
    match params:
        case {"command": str(command), "args": [_, *_] as arguments} if all(
            type(it) is str for it in arguments
        ):
            is_script = len(arguments) > 1 and arguments[-2] in ("-c", "-lc") and command.endswith("sh")
            return [command, *arguments], arguments[-1] if is_script else shlex.join([command, *arguments])
        case {"command": str(command)} if command and not params.get("args"):
            # Agents send a whole command line this way, and mostly one written for Bash.
            return ["/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh", "-c", command], command
    raise bad_request("terminal/create needs a command, and its args as strings")


def _variables(params: Json) -> dict[str, str]:
    try:
        return {str(variable["name"]): str(variable["value"]) for variable in params.get("env") or ()}
    except (KeyError, TypeError):
        raise bad_request("env must be a list of names with values") from None


class ClientTerminals:
    """The terminals of one session's agent."""

    def __init__(self, chat: Chat, tasks: Tasks, on_new: Callable[[Job], None]) -> None:
        self._chat = chat
        self._tasks = tasks
        self._on_new = on_new
        self.open: dict[str, ClientTerminal] = {}
        chat.request_handlers |= {
            "terminal/create": self._create,
            "terminal/output": self._output,
            "terminal/wait_for_exit": self._wait_for_exit,
            "terminal/kill": self._kill,
            "terminal/release": self._release,
        }
        chat.session.on_event.add(self._event)

    def _event(self, event: Json) -> None:
        if event["type"] == "turn/end":
            for terminal in self.open.values():
                if not terminal.exit_status.done() and terminal.state["status"] == "running":
                    terminal.change(progress="background")

    async def _create(self, params: Json) -> Json:
        session, connector = self._chat.session, self._chat.connector
        if connector is None:
            raise bad_request("No conversation is open")
        self.open = {key: terminal for key, terminal in self.open.items() if terminal.connector is connector}
        if len(self.open) >= MAX_TERMINALS:
            raise limit_reached("terminals that are not released", MAX_TERMINALS)
        (argv, label), limit = _argv(params), params.get("outputByteLimit")
        limit = min(limit, MAX_OUTPUT_BYTES) if type(limit) is int and limit >= 0 else RETAINED_BYTES
        # The agent's own environment has the launch config's variables. The marker ends the command with it.
        env = await asyncio.to_thread(proc.environment, connector.process.pid) or child_environment(
            session.id, {}
        )
        env |= _variables(params) | {proc.MARKER_VARIABLE: connector.marker or ""}
        terminal = ClientTerminal(self._chat, connector, label, limit, self._tasks)
        try:
            await asyncio.get_running_loop().subprocess_exec(
                lambda: terminal,
                *argv,
                env={name: value for name, value in env.items() if name not in TOKEN_VARIABLES},
                cwd=os.path.join(session.cwd, str(params.get("cwd") or "")),
                stdin=subprocess.DEVNULL,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                preexec_fn=restore_descriptor_limit,
            )
        except (OSError, ValueError) as error:
            raise bad_request(f"Cannot start the command: {error}") from None
        self.open[terminal.id] = terminal
        self._on_new(terminal)
        if not session.running:
            terminal.change(progress="background")
        if not connector.alive:
            await terminal.kill()  # The agent's tree was ended before this process joined it.
        return {"terminalId": terminal.id}

    def _terminal(self, params: Json) -> ClientTerminal:
        if terminal := self.open.get(str(params.get("terminalId"))):
            return terminal
        raise Refusal("job/not-found", "There is no such terminal")

    async def _output(self, params: Json) -> Json:
        terminal = self._terminal(params)
        result = {"output": terminal.output.text, "truncated": terminal.output.earliest > 0}
        return (
            result | {"exitStatus": terminal.exit_status.result()} if terminal.exit_status.done() else result
        )

    async def _wait_for_exit(self, params: Json) -> Json:
        return await asyncio.shield(self._terminal(params).exit_status)

    async def _kill(self, params: Json) -> Json:
        terminal = self._terminal(params)
        await terminal.kill()
        await asyncio.wait([terminal.exit_status], timeout=2 * processes.KILL_SECONDS)
        return {}

    async def _release(self, params: Json) -> Json:
        terminal = self.open.pop(self._terminal(params).id)
        if not terminal.exit_status.done():
            await terminal.kill()
        return {}
