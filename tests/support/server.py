"""A real server process with a throw-away home and state directory."""

import os
import signal
import subprocess
import sys
import uuid
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from tests.support.client import Client
from tests.support.waiting import PATIENCE

REPOSITORY = Path(__file__).resolve().parents[2]
WEBMUX = [sys.executable, "-m", "webmux"]


class Server:
    def __init__(self, root, *arguments, env=None, command=WEBMUX):
        self.root = Path(root)
        self.home, self.state, self.project, self.temp = (
            self.root / name for name in ("home", "state", "project", "tmp")
        )
        for directory in (self.home, self.project, self.temp):
            directory.mkdir(parents=True, exist_ok=True)
        self.command = command
        self.arguments = arguments
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.temp),
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "PYTHONPATH": str(REPOSITORY),
            "WEBMUX_STATE_DIR": str(self.state),
            # Every descendant inherits it, which is how `processes` finds them.
            "TEST_SERVER": str(uuid.uuid4()),
            **(env or {}),
        }
        self.port = 0
        self.process = None
        self._clients = []

    def start(self):
        """Start, or start again on the same port."""
        with (self.root / "server.log").open("ab") as log:
            self.process = subprocess.Popen(
                [*self.command, "--port", str(self.port), *self.arguments],
                cwd=self.project,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        line = self.process.stdout.readline()
        assert line.startswith("Open "), f"the server did not start: {line}{self.log}"
        self.link = line.split()[1]
        parts = urlsplit(self.link)
        self.port, self.url = parts.port, f"{parts.scheme}://{parts.netloc}/"
        self.token = parse_qs(parts.query).get("token", [self.env.get("WEBMUX_TOKEN")])[0]
        if self.token is None and "--no-auth" not in self.arguments and (self.state / "token").exists():
            self.token = (self.state / "token").read_text().strip()
        return self

    def stop(self, signal_number=signal.SIGTERM):
        if self.process.poll() is None:
            self.process.send_signal(signal_number)
        status = self.process.wait(PATIENCE)
        self.process.stdout.close()
        for client in self._clients:
            client.close()
        self._clients.clear()
        return status

    def restart(self, signal_number=signal.SIGTERM):
        """Returns a new client."""
        self.stop(signal_number)
        return self.start().client()

    def client(self):
        self._clients.append(Client(self.url, self.token))
        return self._clients[-1]

    @property
    def log(self):
        return (self.root / "server.log").read_text(errors="replace")

    def processes(self):
        """The command lines, by pid, of all that this server or an earlier run of it started."""
        marker, found = f"TEST_SERVER={self.env['TEST_SERVER']}".encode(), {}
        for path in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if int(path.name) != self.process.pid and marker in (path / "environ").read_bytes():
                    found[int(path.name)] = (path / "cmdline").read_text(errors="replace").replace("\0", " ")
        return found

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        try:
            self.stop()
        finally:
            self.process.kill()
            for pid in self.processes():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
