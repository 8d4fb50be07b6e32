"""Terminals: extra shells, input, and following the screen."""

import asyncio
import re

from webmux_agents.environment import child_environment
from webmux_agents.errors import Refusal
from webmux_agents.host import Host
from webmux_agents.jsontext import Json
from webmux_agents.terminal.shells import available_shells
from webmux_agents.terminal.terminal import Terminal
from webmux_agents.terminal.terminals import COLS, ROWS
from webmux_agents.terminal.viewers import MAX_BUFFERED_BYTES, AnsiViewer, Viewer
from webmux_wire.endpoint import streaming, unary
from webmux_wire.stream import Stream

MAX_INPUT_BYTES = 65536
MAX_TITLE_CHARACTERS = 120

_OBSTACLES = {
    "read-only": "Another attachment controls the terminal, or its session is switching sides",
    "not-running": "The terminal's program has ended",
}


@unary("terminal/environment")
def environment(host: Host, *, agent_id: str) -> Json:
    return {
        "cwd": host.sessions.get(agent_id).cwd,
        "maxInputBytes": MAX_INPUT_BYTES,
        "maxCols": COLS[-1],
        "maxRows": ROWS[-1],
        "scrollback": host.terminals.scrollback,
        "maxBufferedBytes": MAX_BUFFERED_BYTES,
    }


@unary("terminal/shells")
async def shells(host: Host, *, agent_id: str) -> list[Json]:
    host.sessions.get(agent_id)
    return await asyncio.to_thread(available_shells)


@unary("terminal/list")
def list_terminals(host: Host, *, session_id: str) -> list[Json]:
    session = host.sessions.find(session_id)
    return [terminal.info() for terminal in host.terminals.of(session)] if session else []


@unary("terminal/previews")
async def previews(host: Host) -> Json:
    mains = {it.id: host.terminals.find(it, it.values["mainTerminal"]) for it in host.sessions}
    return {session_id: await terminal.gist() for session_id, terminal in mains.items() if terminal}


@unary("terminal/create")
async def create(
    host: Host, *, agent_id: str, id_: str, cols: int, rows: int, shell_path: str | None = None
) -> Json:
    paths = [shell["path"] for shell in await shells(host, agent_id=agent_id)]
    session = host.sessions.get(agent_id)
    _require_identifier("terminal id", id_)
    _require_size(cols, rows)
    _require(shell_path is None or shell_path in paths, "shellPath must be one of terminal/shells")
    argv, env = [shell_path or paths[0]], child_environment(session.id, {})
    return (await host.terminals.open(session, id_, argv, env, cols=cols, rows=rows)).info()


@unary("terminal/write")
async def write(host: Host, *, agent_id: str, id_: str, attachment_id: str, data: str) -> None:
    terminal = _controlled(host, agent_id, id_, attachment_id)
    _require(
        len(data.encode(errors="replace")) <= MAX_INPUT_BYTES, f"A write is at most {MAX_INPUT_BYTES} bytes"
    )
    if terminal.input_locked:
        raise _control_unavailable("read-only")
    terminal.write(data)
    if not await terminal.delivered():
        message = "The program ended or was interrupted before it had read the input"
        raise Refusal("terminal/control-unavailable", message, reason="not-running")


@unary("terminal/resize")
def resize(host: Host, *, agent_id: str, id_: str, attachment_id: str, cols: int, rows: int) -> None:
    terminal = _controlled(host, agent_id, id_, attachment_id)
    _require_size(cols, rows)
    terminal.resize(cols, rows)


@unary("terminal/rename")
def rename(host: Host, *, agent_id: str, id_: str, title: str) -> None:
    session = host.sessions.get(agent_id)
    _require(
        0 < len(title.strip()) <= MAX_TITLE_CHARACTERS, f"A title has 1 to {MAX_TITLE_CHARACTERS} characters"
    )
    host.terminals.rename(session, id_, title.strip())


@unary("terminal/close")
async def close(host: Host, *, agent_id: str, id_: str) -> None:
    if terminal := host.terminals.find(host.sessions.get(agent_id), id_):
        await terminal.close()


@streaming("terminal/retain")
async def retain(host: Host, stream: Stream, *, session_id: str, id_: str) -> None:
    terminal = host.terminals.get(host.sessions.find(session_id), id_)
    stream.send({"type": "retained"})
    with terminal.on_closed.listening(stream.end):
        await stream.hold()


@streaming("terminal/follow")
async def follow(
    host: Host,
    stream: Stream,
    *,
    agent_id: str,
    id_: str,
    attachment_id: str,
    ansi: bool = False,
    observe: bool = False,
    binary: bool = False,
) -> None:
    session = host.sessions.get(agent_id)
    _require_identifier("attachmentId", attachment_id)
    terminal = host.terminals.get(session, id_)
    viewer = (AnsiViewer if ansi else Viewer)(terminal, stream, attachment_id, binary=binary)
    with terminal.attached(viewer, observe=observe):
        stream.consume(lambda item: _take_uplink(terminal, viewer, item))
        await viewer.run()


def _take_uplink(terminal: Terminal, viewer: Viewer, item: object) -> None:
    # Input from a viewer without control is dropped, not refused: it may have crossed the hand-over.
    match item:
        case {"type": "write", "serial": int(serial)} if not terminal.is_new_input(
            viewer.attachment_id, serial
        ):
            pass
        case {"type": "write", "data": str(data)}:
            if not terminal.obstacle(viewer.attachment_id) and not terminal.input_locked:
                terminal.write(data)
        case {"type": "ack", "sequence": int(sequence)}:
            viewer.acknowledge(sequence)
        case {"type": "resize", "cols": int(cols), "rows": int(rows)} if cols in COLS and rows in ROWS:
            if not terminal.obstacle(viewer.attachment_id):
                terminal.resize(cols, rows)
        case {"type": "control"}:
            terminal.give_control(viewer)
        case _:
            raise ValueError


def _controlled(host: Host, session_id: str, terminal_id: str, attachment_id: str) -> Terminal:
    terminal = host.terminals.get(host.sessions.get(session_id), terminal_id)
    if reason := terminal.obstacle(attachment_id):
        raise _control_unavailable(reason)
    return terminal


def _control_unavailable(reason: str) -> Refusal:
    return Refusal("terminal/control-unavailable", _OBSTACLES[reason], reason=reason)


def _require_identifier(what: str, value: str) -> None:
    _require(bool(re.fullmatch(r"[\w-]{1,128}", value, re.ASCII)), f"The {what} must match [\\w-]{{1,128}}")


def _require_size(cols: int, rows: int) -> None:
    message = f"A terminal has {COLS[0]} to {COLS[-1]} columns and {ROWS[0]} to {ROWS[-1]} rows"
    _require(cols in COLS and rows in ROWS, message)


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise Refusal("gateway/internal", message)  # The wire reference's code for these mistakes.
