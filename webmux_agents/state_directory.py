"""Where the state lives, and the lock that keeps a second server out of it."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from webmux_agents.errors import storage_unavailable


def default_state_directory() -> Path:
    if chosen := os.environ.get("WEBMUX_STATE_DIR"):
        return Path(chosen)
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "webmux"


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Locking the directory itself also works where it is read-only.
            descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise storage_unavailable(
                f"The state directory {directory} is locked by another webmux server. "
                "Stop that one, or pass another --state-dir."
            ) from None
        except OSError as error:
            raise storage_unavailable(
                f"Cannot use {directory} as the state directory: {error.strerror}"
            ) from None
        yield
