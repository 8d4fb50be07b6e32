"""Waiting for a job's processes, and ending them."""

import asyncio
import os
import signal
from collections.abc import Awaitable, Callable

from webmux_agents import proc

KILL_SECONDS = 2
KILL_ROUNDS = 5

Find = Callable[[], Awaitable[set[proc.Process]]]


async def _until_exit(process: proc.Process) -> None:
    try:
        descriptor = os.pidfd_open(process.pid)
    except (OSError, AttributeError):  # Gone already, or a kernel before 5.3.
        while process.is_alive():  # noqa: ASYNC110
            await asyncio.sleep(1)
        return
    loop, exited = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, exited.set)
    try:
        if process.is_alive():  # Else the pid may be another's by now.
            await exited.wait()
    finally:
        loop.remove_reader(descriptor)
        os.close(descriptor)


def oldest(processes: set[proc.Process]) -> proc.Process:
    return min(processes, key=lambda process: (process.start_time, process.pid))


async def until_none(processes: set[proc.Process], find: Find) -> None:
    """Wait until `processes`, and whatever `find` gives after them, have ended."""
    while processes:
        await _until_exit(oldest(processes))
        processes = await find()


async def end_all(processes: set[proc.Process], find: Find) -> None:
    for signal_number in (signal.SIGTERM, *[signal.SIGKILL] * KILL_ROUNDS):
        # Parents first, or a shell would go on to its next command.
        for process in sorted(processes, key=lambda process: (process.start_time, process.pid)):
            process.send(signal_number)
            process.send(signal.SIGCONT)
        await proc.wait_until_gone(processes, KILL_SECONDS)
        if not (processes := await find()):
            return
