"""Opening a path on the server's own desktop, where it has one. Everything here blocks."""

import os
import shutil
import subprocess
from contextlib import suppress

from webmux_agents.environment import TOKEN_VARIABLES
from webmux_agents.errors import Refusal, bad_request

# Some openers return at once and others stay with the application; a failure shows by then.
OPEN_SECONDS = 2


def opener() -> str | None:
    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return shutil.which("xdg-open") if has_display else None


def open_path(path: str, *, reveal: bool) -> None:
    if not os.path.isabs(path) or not os.path.exists(path):
        raise bad_request(f'"{path}" is not the absolute path of a file or directory')
    if (program := opener()) is None:
        raise Refusal("gateway/internal", "The server has no desktop with xdg-open to open paths on")
    # The application is the user's from here on, and outlives the server.
    process = subprocess.Popen(
        [program, os.path.dirname(path.rstrip("/")) or "/" if reveal else path],
        env={name: value for name, value in os.environ.items() if name not in TOKEN_VARIABLES},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    with suppress(subprocess.TimeoutExpired):
        if status := process.wait(OPEN_SECONDS):
            raise Refusal("gateway/internal", f'xdg-open could not open "{path}" (status {status})')
