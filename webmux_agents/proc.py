"""What /proc says about processes. No other module reads it."""

import asyncio
import errno
import os
import signal
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

# Set on an agent for one launch; it finds the descendants that lost their parent.
MARKER_VARIABLE = "WEBMUX_LAUNCH"
# Set on a terminal's root, and ends in its pid: that tells it from the descendants that inherit it.
ROOT_VARIABLE = "WEBMUX_TERMINAL"


class Status(NamedTuple):
    name: str
    parent: int
    session: int
    foreground: int  # the process group that has its terminal
    start_time: int


def _read(pid: int, name: str, size: int = -1) -> bytes:
    """Raises OSError only for lack of a descriptor, which says nothing about the process."""
    try:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
            return file.read(size)
    except OSError as error:
        if error.errno in (errno.EMFILE, errno.ENFILE):
            raise
        return b""


def status(pid: int) -> Status | None:
    """None for a process that has ended, reaped or not, or that cannot be looked at."""
    with suppress(OSError):
        return _status(pid)
    return None


def _status(pid: int) -> Status | None:
    head, _, tail = _read(pid, "stat", 1024).rpartition(b") ")
    fields = tail.split()
    # A leader shows as a zombie while its other threads still run and hold files.
    if not fields or (fields[0] in (b"Z", b"X") and fields[17] in (b"0", b"1")):
        return None
    name = os.fsdecode(head.partition(b"(")[2])
    return Status(name, int(fields[1]), int(fields[3]), int(fields[5]), int(fields[19]))


@cache
def boot_id() -> str | None:
    try:
        with open("/proc/sys/kernel/random/boot_id") as file:
            return file.read().strip()
    except OSError:
        return None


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
        with suppress(OSError):
            if found := _status(self.pid):
                return found.start_time == self.start_time
            if _status(os.getpid()):
                return False
        # Without /proc, or without a descriptor to read it by, the pid has to do.
        try:
            os.kill(self.pid, 0)
        except OSError:
            return False
        return True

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
    with suppress(OSError):
        return _environment(pid)
    return {}


def _environment(pid: int) -> dict[str, str]:
    entries = os.fsdecode(_read(pid, "environ")).split("\0")
    return dict(entry.partition("=")[::2] for entry in entries if entry)


def arguments(pid: int) -> list[str]:
    with suppress(OSError):
        return os.fsdecode(_read(pid, "cmdline")).split("\0")[:-1]
    return []


def all_processes() -> dict[int, Status]:
    """Raises OSError without /proc, or without a descriptor to read it by."""
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    return {pid: found for pid in pids if (found := _status(pid))}


def _marker(pid: int) -> str:
    return _environment(pid).get(MARKER_VARIABLE, "")


def _with_descendants(table: dict[int, Status], pids: set[int]) -> set[int]:
    while children := {pid for pid, it in table.items() if it.parent in pids} - pids:
        pids = pids | children
    return pids


def _alive(table: dict[int, Status], processes: Collection[Process]) -> set[int]:
    return {it.pid for it in processes if it.pid in table and table[it.pid].start_time == it.start_time}


def _members(
    table: dict[int, Status],
    marker_of: Callable[[int], str],
    root: Process,
    marker: str | None,
    known: Collection[Process],
) -> set[Process]:
    pids = _alive(table, known)
    # Where the pid was reused, nothing of the root's session is left.
    if root.pid not in table or table[root.pid].start_time == root.start_time:
        pids |= {pid for pid, it in table.items() if root.pid in (pid, it.session)}
    if marker:
        younger = (pid for pid, it in table.items() if it.start_time >= root.start_time and pid not in pids)
        pids = _with_descendants(table, pids | {pid for pid in younger if marker_of(pid) == marker})
    return {Process(pid, table[pid].start_time) for pid in pids}


def tree(root: Process, marker: str | None = None, known: Collection[Process] = ()) -> set[Process]:
    """Blocking. The live processes that belong to `root`, which leads a session of its own.

    With a marker that is every descendant and every process carrying it. Without one it is the members of
    the root's session, so that what a user detached on purpose (tmux, setsid) is left alone.
    """
    return _members(all_processes(), _marker, root, marker, known)


def family(root: Process) -> set[int]:
    """Blocking. The pids of `root` and its descendants."""
    table = all_processes()
    return _with_descendants(table, _alive(table, [root]))


def leftovers(roots: Collection[Process], marker_prefix: str, known: Collection[Process]) -> set[Process]:
    """Blocking. The sessions of the roots that still run, listed or marked, and all marked trees."""
    table = all_processes()
    # A server that an agent started carries that agent's marker, and must not end itself.
    pid = os.getpid()
    while pid in table:
        pid = table.pop(pid).parent
    marked, leaders = set(), _alive(table, roots)
    for pid in table:
        variables = _environment(pid)
        if variables.get(MARKER_VARIABLE, "").startswith(marker_prefix):
            marked.add(pid)
        if variables.get(ROOT_VARIABLE) == f"{marker_prefix}{pid}":
            leaders.add(pid)
    pids = {pid for pid, it in table.items() if it.session in leaders} | _alive(table, known)
    return {Process(pid, table[pid].start_time) for pid in pids | _with_descendants(table, marked)}


_TreeQuery = tuple[Process, str | None, Collection[Process]]


class _Census:
    """Reads /proc once for all who ask at the same time, so that ending n trees does not take n² reads."""

    def __init__(self) -> None:
        self._asking: list[_TreeQuery] = []
        self._next: asyncio.Task[list[set[Process]]] | None = None
        # Given up for a moment when descriptors have run out, as ending a tree is how they come back.
        self._reserve = [os.open(os.devnull, os.O_RDONLY)]

    async def tree(self, root: Process, marker: str | None, known: Collection[Process]) -> set[Process]:
        if self._next is None or self._next.done():
            self._asking.clear()
            self._next = asyncio.create_task(self._take())
        position = len(self._asking)
        self._asking.append((root, marker, known))
        return (await asyncio.shield(self._next))[position]

    async def _take(self) -> list[set[Process]]:
        self._next, queries = None, self._asking.copy()
        self._asking.clear()
        with suppress(OSError):
            return await asyncio.to_thread(self._answer, queries)
        try:
            while self._reserve:
                os.close(self._reserve.pop())
            return self._answer(queries)  # On the loop, or a new connection would take the descriptor.
        except OSError:
            return [{it for it in (root, *known) if it.is_alive()} for root, _, known in queries]
        finally:
            with suppress(OSError):
                self._reserve.append(os.open(os.devnull, os.O_RDONLY))

    @staticmethod
    def _answer(queries: list[_TreeQuery]) -> list[set[Process]]:
        table, marker_of = all_processes(), cache(partial(_marker))  # `cache` would add dicts to it.
        return [_members(table, marker_of, *query) for query in queries]


_census = _Census()


async def wait_until_gone(processes: Collection[Process], seconds: float) -> bool:
    loop = asyncio.get_running_loop()
    started = loop.time()
    while processes := [process for process in processes if process.is_alive()]:
        if (waited := loop.time() - started) >= seconds:
            return False
        await asyncio.sleep(min(0.002 + waited / 100, 0.05))
    return True


async def end_tree(root: Process, marker: str | None, signal_number: int, grace: float = 5) -> None:
    """End `root` and all that belongs to it. Whatever is left after `grace` seconds is killed.

    The root gets the signal first and alone: it knows best how to save its work and stop its children.
    """
    loop = asyncio.get_running_loop()
    deadline = loop.time() + grace
    members = await _census.tree(root, marker, ())
    root.send(signal_number)
    root.send(signal.SIGCONT)
    await wait_until_gone([root], grace)
    while members := await _census.tree(root, marker, members):
        remaining = deadline - loop.time()
        if remaining < -5:
            return  # Not ours to kill (another user's), or stuck in the kernel.
        for member in members:
            member.send(signal_number if remaining > 0 else signal.SIGKILL)
            member.send(signal.SIGCONT)
        await wait_until_gone(members, remaining if remaining > 0 else 1)


async def end_leftovers(roots: Collection[Process], marker_prefix: str, grace: float) -> None:
    """End what `leftovers` finds. Whatever is still there after `grace` seconds is killed."""
    members: set[Process] = set()
    for signal_number, seconds in ((signal.SIGTERM, grace), *[(signal.SIGKILL, 0.2)] * 3):
        with suppress(OSError):
            members = await asyncio.to_thread(leftovers, roots, marker_prefix, members)
        if not members:
            return
        for member in members:
            member.send(signal_number)
            member.send(signal.SIGCONT)
        await wait_until_gone(members, seconds)
