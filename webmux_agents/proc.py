"""What /proc says about processes. No other module reads it."""

import asyncio
import os
import signal
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

# Set on an agent for one launch; it finds the descendants that lost their parent.
MARKER_VARIABLE = "WEBMUX_LAUNCH"


class Status(NamedTuple):
    name: str
    parent: int
    session: int
    start_time: int


def status(pid: int) -> Status | None:
    """None for a process that has ended, reaped or not."""
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            head, _, tail = file.read(1024).rpartition(b") ")
    except OSError:
        return None
    fields = tail.split()
    # A leader shows as a zombie while its other threads still run and hold files.
    if not fields or (fields[0] in (b"Z", b"X") and fields[17] in (b"0", b"1")):
        return None
    return Status(os.fsdecode(head.partition(b"(")[2]), int(fields[1]), int(fields[3]), int(fields[19]))


@dataclass(frozen=True)
class Process:
    """A pid with its start time, which a later process with the same pid cannot match."""

    pid: int
    start_time: int

    @classmethod
    def of(cls, pid: int) -> "Process":
        found = status(pid)
        return cls(pid, found.start_time if found else 0)

    def is_alive(self) -> bool:
        found = status(self.pid)
        return found is not None and found.start_time == self.start_time

    def send(self, signal_number: int) -> None:
        if self.is_alive():
            with suppress(ProcessLookupError, PermissionError):
                os.kill(self.pid, signal_number)


def link(pid: int, name: str) -> str | None:
    """Where an entry such as `exe`, `ns/pid` or `fd/3` points."""
    try:
        return os.readlink(f"/proc/{pid}/{name}")
    except OSError:
        return None


def open_files(pid: int) -> list[str]:
    try:
        return [path for number in os.listdir(f"/proc/{pid}/fd") if (path := link(pid, f"fd/{number}"))]
    except OSError:
        return []


def environment(pid: int) -> dict[str, str]:
    try:
        with open(f"/proc/{pid}/environ", "rb") as file:
            entries = os.fsdecode(file.read()).split("\0")
    except OSError:
        return {}
    return dict(entry.partition("=")[::2] for entry in entries)


def all_processes() -> dict[int, Status]:
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()] if os.path.isdir("/proc") else []
    return {pid: found for pid in pids if (found := status(pid))}


def tree(root: Process, marker: str | None = None, known: Collection[Process] = ()) -> set[Process]:
    """Blocking. The live processes that belong to `root`, which leads a session of its own.

    With a marker that is every descendant and every process carrying it. Without one it is the members of
    the root's session, so that what a user detached on purpose (tmux, setsid) is left alone.
    """
    table = all_processes()
    if root.pid in table and table[root.pid].start_time != root.start_time:
        pids = set()  # The pid was reused, so nothing of the root's session is left.
    else:
        pids = {pid for pid, it in table.items() if root.pid in (pid, it.session)}
    pids |= {it.pid for it in known if it.pid in table and table[it.pid].start_time == it.start_time}
    if marker:
        younger = (pid for pid, it in table.items() if it.start_time >= root.start_time and pid not in pids)
        pids |= {pid for pid in younger if environment(pid).get(MARKER_VARIABLE) == marker}
        while children := {pid for pid, it in table.items() if it.parent in pids} - pids:
            pids |= children
    return {Process(pid, table[pid].start_time) for pid in pids}


async def wait_until_gone(processes: Collection[Process], seconds: float) -> bool:
    loop = asyncio.get_running_loop()
    deadline, pause = loop.time() + seconds, 0.002
    while processes := [process for process in processes if process.is_alive()]:
        if loop.time() >= deadline:
            return False
        await asyncio.sleep(pause)
        pause = min(pause * 1.3, 0.05)
    return True


async def end_tree(root: Process, marker: str | None, signal_number: int, grace: float = 5) -> None:
    """End `root` and all that belongs to it. Whatever is left after `grace` seconds is killed.

    The root gets the signal first and alone: it knows best how to save its work and stop its children.
    """
    loop = asyncio.get_running_loop()
    deadline = loop.time() + grace
    members = await asyncio.to_thread(tree, root, marker)
    root.send(signal_number)
    root.send(signal.SIGCONT)
    await wait_until_gone([root], grace)
    while members := await asyncio.to_thread(tree, root, marker, members):
        remaining = deadline - loop.time()
        if remaining < -5:
            return  # Not ours to kill (another user's), or stuck in the kernel.
        for member in members:
            member.send(signal_number if remaining > 0 else signal.SIGKILL)
            member.send(signal.SIGCONT)
        await wait_until_gone(members, remaining if remaining > 0 else 1)
