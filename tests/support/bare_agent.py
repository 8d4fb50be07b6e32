"""An agent driven with nothing of webmux in between: the peer of the switch benchmark."""

import fcntl
import itertools
import json
import os
import re
import select
import signal
import struct
import subprocess
import termios
import threading
import time
from contextlib import suppress

from tests.support.waiting import PATIENCE

# An agent that gets no answers waits for them, which would make the peer slower than it has to be.
ANSWERS = {
    b"\x1b]7501;?": b"\x1b]7501;?\x07",
    b"\x1b]10;?": b"\x1b]10;rgb:ffff/ffff/ffff\x1b\\",
    b"\x1b]11;?": b"\x1b]11;rgb:0000/0000/0000\x1b\\",
    b"\x1b[6n": b"\x1b[1;1R",
    b"\x1b[c": b"\x1b[?62;22c",
}
QUERY = re.compile(b"|".join(map(re.escape, ANSWERS)))
ESCAPES = re.compile(r"\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\[[0-?]*[ -/]*[@-~]|\s")


def squeezed(output):
    """Terminal output without escape sequences and spaces, which TUIs draw as cursor moves."""
    return ESCAPES.sub("", output)


class BareProcess:
    def end(self):
        if self.process.poll() is None:
            self.process.terminate()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.end()
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.close()


class BareTui(BareProcess):
    def __init__(self, agent, *arguments, cols=100, rows=30):
        self._master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", rows, cols, 0, 0))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
        command = ["setsid", "--ctty", *agent.tui, *arguments]
        self.process = subprocess.Popen(command, cwd=agent.project, env=agent.env, **streams)
        os.close(slave)
        self.output, self._grown, self._closing = b"", threading.Condition(), False
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with suppress(OSError):
            while not self._closing:
                if select.select([self._master], [], [], 0.2)[0]:
                    data = os.read(self._master, 65536)
                    os.write(self._master, b"".join(ANSWERS[query] for query in QUERY.findall(data)))
                    with self._grown:
                        self.output += data
                        self._grown.notify_all()

    def see(self, text):
        with self._grown:
            seen = self._grown.wait_for(
                lambda: squeezed(text) in squeezed(self.output.decode(errors="replace")), PATIENCE
            )
        assert seen, f"{text!r} was not drawn: {self.output[-2000:]!r}"

    def type(self, keys):
        os.write(self._master, keys.encode())

    def close(self):
        self._closing = True
        self._reader.join()
        os.close(self._master)


class BareConnector(BareProcess):
    def __init__(self, agent, *arguments):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        place = {"cwd": agent.project, "env": agent.env, "start_new_session": True}
        self.process = subprocess.Popen([*agent.acp, *arguments], **pipes, **place)
        self.received, self._ids, self._pending = [], itertools.count(1), b""
        self.place = {"cwd": str(agent.project), "mcpServers": []}

    def call(self, method, **params):
        request_id, deadline = f"r{next(self._ids)}", time.monotonic() + PATIENCE
        request = {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        self.process.stdin.flush()
        while (message := self._next(deadline)).get("id") != request_id:
            self.received.append(message)
        assert "result" in message, message
        return message["result"]

    def _next(self, deadline):
        while b"\n" not in self._pending:
            ready = select.select([self.process.stdout], [], [], max(deadline - time.monotonic(), 0))[0]
            data = ready and os.read(self.process.stdout.fileno(), 1 << 20)
            assert data, f"the connector ended or fell silent after {self.received[-2:]}"
            self._pending += data
        line, _, self._pending = self._pending.partition(b"\n")
        return json.loads(line)

    def initialize(self):
        return self.call("initialize", protocolVersion=1, clientCapabilities={})

    def close(self):
        self.process.stdin.close()
        self.process.stdout.close()
