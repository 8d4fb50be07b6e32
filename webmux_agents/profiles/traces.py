"""Reading what an agent leaves on disk and in the process table. All of it blocks, and none of it raises.

What is read here stays in the server: only conversation ids, versions and option values get out.
"""

import itertools
import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress

from webmux_agents import jsontext, proc
from webmux_agents.jsontext import Json

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
MAX_RECORD_BYTES = 64 * 1024
MAX_SETTINGS_BYTES = 1024 * 1024
MAX_TAIL_BYTES = 16 * 1024 * 1024


def _read(path: str, limit: int, *, tail: bool) -> bytes:
    # Without O_NONBLOCK, a FIFO in the file's place would hold the thread for good.
    with (
        suppress(OSError, ValueError),
        open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file,
    ):
        details = os.fstat(file.fileno())
        if stat.S_ISREG(details.st_mode) and (tail or details.st_size <= limit):
            file.seek(max(details.st_size - limit, 0))
            return file.read(limit)
    return b""


def read_text(path: str, limit: int = MAX_RECORD_BYTES) -> str:
    """Empty for a file that is missing, unreadable or larger than `limit`."""
    return _read(path, limit, tail=False).decode("utf-8-sig", "replace")


def as_object(text: str | bytes) -> Json:
    """Empty for anything but a JSON object."""
    with suppress(ValueError):
        if isinstance(value := jsontext.decode(text), dict):
            return value
    return {}


def last_entries(path: str, *mentioning: bytes) -> Iterator[Json]:
    """The entries near the end of a JSON Lines file that hold one of the words, newest first."""
    for line in reversed(_read(path, MAX_TAIL_BYTES, tail=True).split(b"\n")):
        if any(word in line for word in mentioning):
            yield as_object(line)


def entries_since(moment: float, path: str, *mentioning: bytes) -> Iterator[Json]:
    """As `last_entries`, back to a `timestamp` before `moment`."""
    first = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(moment)) + f".{int(moment % 1 * 1000):03}"
    return itertools.takewhile(
        lambda it: str(it.get("timestamp", first)) >= first, last_entries(path, *mentioning)
    )


def find(directory: str, pattern: str) -> str:
    """A path that matches, or an empty one."""
    import glob

    with suppress(ValueError):
        for name in glob.iglob(pattern, root_dir=directory):
            return os.path.join(directory, name)
    return ""


def changed_at(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except (OSError, ValueError):
        return 0


def children(process: proc.Process) -> list[proc.Process]:
    table = proc.all_processes().items()
    return [proc.Process(pid, it.start_time) for pid, it in table if it.parent == process.pid]


def is_node(process: proc.Process) -> bool:
    """npm installs some agents behind a Node launcher, whose child is the agent itself."""
    return os.path.basename(proc.link(process.pid, "exe") or "").startswith(("node", "bun"))
