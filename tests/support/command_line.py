"""The `webmux` command, run against a test server's state directory."""

import subprocess

from tests.support.server import WEBMUX
from tests.support.waiting import PATIENCE


def webmux(server, *arguments, env=None):
    result = subprocess.run(
        [*WEBMUX, *arguments],
        env=server.env | (env or {}),
        cwd=server.project,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert "Traceback" not in result.stderr, result.stderr
    return result
