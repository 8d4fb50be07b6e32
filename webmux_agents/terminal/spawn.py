"""Starting a program on a new pseudo-terminal, and learning of its end."""

import asyncio
import fcntl
import os
import shutil
import signal
import struct
import sys
import termios
import threading
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from webmux_agents import proc
from webmux_agents.environment import restore_descriptor_limit
from webmux_agents.errors import Refusal

_SPARE_DESCRIPTORS = 16
_IUTF8 = 0x4000  # Python names it from 3.13 on.
_TIOCGPTN = 0x80045430


@dataclass(frozen=True)
class Child:
    """All that a running program needs of the server."""

    process: proc.Process
    master: int
    tty_name: str

    def resize(self, cols: int, rows: int) -> None:
        termios.tcsetwinsize(self.master, (rows, cols))

    def watch_exit(self, exited: Callable[[int | None], object]) -> None:
        """Reap the program when it ends, and call `exited` with its code: 128 + n after signal n."""
        loop = asyncio.get_running_loop()

        def pidfd_readable() -> None:
            loop.remove_reader(pidfd)
            os.close(pidfd)
            exited(self._reap())

        try:
            pidfd = os.pidfd_open(self.process.pid)
        except (AttributeError, OSError):  # Before Linux 5.3, and in some sandboxes.
            waiter = threading.Thread(target=lambda: loop.call_soon_threadsafe(exited, self._reap()))
            waiter.daemon = True
            waiter.start()
        else:
            loop.add_reader(pidfd, pidfd_readable)

    def _reap(self) -> int | None:
        try:
            code = os.waitstatus_to_exitcode(os.waitpid(self.process.pid, 0)[1])
        except ChildProcessError:
            return None
        return code if code >= 0 else 128 - code


def spawn(
    argv: Sequence[str], env: Mapping[str, str], cwd: str, cols: int, rows: int, marker_prefix: str = ""
) -> Child:
    """Blocking. By `marker_prefix` a later server finds the program, however soon this one dies."""
    from ptyprocess import PtyProcess

    if not os.path.isdir(cwd):
        raise _start_failed(f"The directory {cwd} does not exist")
    executable = _find_executable(argv[0], env, cwd)

    def become_program() -> None:
        # ptyprocess reports what fails in here. Had its own chdir or exec raised, the fork would have
        # lived on as a second server.
        os.chdir(cwd)
        modes = termios.tcgetattr(0)
        modes[0] |= _IUTF8
        termios.tcsetattr(0, termios.TCSANOW, modes)
        for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        restore_descriptor_limit()
        os.execve(executable, list(argv), {**env, proc.ROOT_VARIABLE: f"{marker_prefix}{os.getpid()}"})

    # Until the fork has dropped the server's handlers, a signal meant for it would stop the server.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    server_pid = os.getpid()
    try:
        _require_descriptors()
        child = PtyProcess.spawn([executable], preexec_fn=become_program, dimensions=(rows, cols))
    except Exception as error:
        if os.getpid() != server_pid:  # The server has died, and ptyprocess has raised in the fork.
            os._exit(1)
        traceback.clear_frames(error.__traceback__)  # Finalising a PtyProcess sleeps: here, not on the loop.
        raise _start_failed(f"Cannot start {argv[0]}: {error}") from None
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    master = os.dup(child.fd)
    child.fileobj.close()
    child.closed = True
    os.set_blocking(master, False)
    return Child(proc.Process.of(child.pid), master, _tty_name(master))


def _find_executable(command: str, env: Mapping[str, str], cwd: str) -> str:
    """Look it up as the program's own shell would: in its PATH, from its directory."""
    path = os.pathsep.join(os.path.join(cwd, folder) for folder in os.get_exec_path(env))
    found = "\0" not in command and shutil.which(
        os.path.join(cwd, command) if "/" in command else command, path=path
    )
    if not found:
        raise _start_failed(f'The command "{command}" was not found, or is not executable')
    return found


def _require_descriptors() -> None:
    """Fail early: ptyprocess leaks a pipe if it gets no terminal, and the server needs some to go on."""
    opened: list[int] = []
    try:
        opened += os.openpty()
        while len(opened) < _SPARE_DESCRIPTORS:
            opened.append(os.dup(opened[0]))
    finally:
        for descriptor in opened:
            os.close(descriptor)


def _tty_name(master: int) -> str:
    if sys.platform != "linux":
        return ""
    (number,) = struct.unpack("I", fcntl.ioctl(master, _TIOCGPTN, bytes(4)))
    return f"/dev/pts/{number}"


def _start_failed(message: str) -> Refusal:
    return Refusal("terminal/start-failed", message)
