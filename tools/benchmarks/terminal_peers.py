"""The same shell behind webmux, ttyd and terminado, each reached through the same light client."""

import json
import re
import socket
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.server import Server
from tests.support.terminals import Program
from tests.support.waiting import wait_for
from tools.benchmarks.light_socket import LightSocket

COLS, ROWS = 120, 40
PROMPT = b"ready%"
# The prompt is spelled differently here, because webmux sends viewers the command line too.
SHELL = ["env", r"PS1=ready\045", "HISTFILE=", "bash", "--norc", "--noprofile"]

_TERMINADO = """
import sys, terminado, tornado.ioloop, tornado.web
manager = terminado.UniqueTermManager(shell_command=sys.argv[2:])
application = tornado.web.Application([("/", terminado.TermSocket, {"term_manager": manager})])
application.listen(int(sys.argv[1]), "127.0.0.1")
tornado.ioloop.IOLoop.current().start()
"""
_SEQUENCE = re.compile(rb'(?:^\[1,|"sequence":)(\d+)')


class Viewer(ABC):
    socket: LightSocket

    @abstractmethod
    def type(self, keys: str) -> None: ...

    @abstractmethod
    def output(self, messages: list[bytes]) -> bytes:
        """What the program wrote. Messages are only decoded here, after the clock has stopped."""

    def receive(self) -> bytes:
        return self.socket.receive()

    def acknowledge(self) -> None:  # noqa: B027 - only webmux asks for it
        """Tells the server that the last message has been shown."""

    def until(self, marker: bytes = PROMPT) -> list[bytes]:
        """The messages up to one with `marker` near its end. A shell writes its prompt in one piece."""
        messages = [self.receive()]
        while marker not in messages[-1][-1024:]:
            messages.append(self.receive())
        return messages

    def run(self, command: str) -> list[bytes]:
        self.type(command + "\r")
        return self.until()

    def close(self) -> None:
        self.socket.close()


class TtydViewer(Viewer):
    def __init__(self, port: int) -> None:
        self.socket = LightSocket(port, "/ws", {"Sec-WebSocket-Protocol": "tty"})
        self.socket.send(json.dumps({"AuthToken": "", "columns": COLS, "rows": ROWS}).encode())
        self.until()

    def type(self, keys: str) -> None:
        self.socket.send(b"0" + keys.encode())

    def output(self, messages: list[bytes]) -> bytes:
        return b"".join(message[1:] for message in messages if message.startswith(b"0"))


class TerminadoViewer(Viewer):
    def __init__(self, port: int) -> None:
        self.socket = LightSocket(port, "/", {"Origin": f"http://127.0.0.1:{port}"})
        self.until()

    def type(self, keys: str) -> None:
        self.socket.send(json.dumps(["stdin", keys]).encode())

    def output(self, messages: list[bytes]) -> bytes:
        return "".join(data for kind, data in map(json.loads, messages) if kind == "stdout").encode()


class WebmuxViewer(Viewer):
    """Follows as the browser does: with `ansi` and `binary`, and acknowledging what it takes."""

    def __init__(self, server: Server, program: Program, port: int | None = None, **options: bool) -> None:
        headers = {"Authorization": f"Bearer {server.token}"}
        self.socket = LightSocket(port or server.port, "/api/remote.mux", headers)
        self._unacknowledged: re.Match[bytes] | None = None
        options = {"ansi": True, "binary": True, **options}
        args = {**program.address, "attachmentId": f"viewer-{id(self)}", **options}
        opening = {"type": "open", "streamId": 1, "endpoint": "terminal/follow", "payload": {"args": args}}
        self.socket.send(json.dumps(opening).encode())
        self.snapshot = self.receive()

    def type(self, keys: str) -> None:
        self._send(b'{"type":"write","data":%b}' % json.dumps(keys).encode())

    def receive(self) -> bytes:
        self.acknowledge()
        message = self.socket.receive()
        self._unacknowledged = _SEQUENCE.search(message, 0, 128)
        return message

    def acknowledge(self) -> None:
        if self._unacknowledged:
            self._send(b'{"type":"ack","sequence":%b}' % self._unacknowledged[1])
            self._unacknowledged = None

    def output(self, messages: list[bytes]) -> bytes:
        return b"".join(
            it.partition(b"\n")[2]
            if it.startswith(b"[")
            else json.loads(it)["value"].get("data", "").encode()
            for it in messages
        )

    def _send(self, value: bytes) -> None:
        self.socket.send(b'{"type":"item","streamId":1,"value":%b}' % value)


@contextmanager
def webmux_shell(server: Server) -> Iterator[Program]:
    program = Program.start(server.client(), server.project, SHELL, cols=COLS, rows=ROWS)
    follower = program.follow(observe=True)
    follower.see(PROMPT.decode())
    follower.stream.cancel()
    yield program
    program.client.call("session/close", sessionId=program.session_id)


@contextmanager
def peer_server(name: str, directory: Path) -> Iterator[int]:
    """Runs ttyd or terminado, and gives its port. Each connection gets a shell of its own."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = {
        "ttyd": ["ttyd", "--writable", "--debug", "0", "--interface", "127.0.0.1", "--port", str(port)],
        "terminado": [sys.executable, "-c", _TERMINADO, str(port)],
    }[name]
    with subprocess.Popen([*command, *SHELL], cwd=directory, stdin=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: _listens(port), f"{name} to listen")
            yield port
        finally:
            process.terminate()


def _listens(port: int) -> bool:
    with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False
