"""What a command will see once the shell's start-up files have run, and where its programs are."""

import asyncio
import os
import shutil
import signal
import uuid
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from webmux_agents import proc
from webmux_agents.errors import Refusal
from webmux_agents.hybrid.command import Command
from webmux_agents.tasks import Tasks

PROBE_SECONDS = 10
REUSE_SECONDS = 10
MAX_OUTPUT_BYTES = 4 << 20
TAIL_CHARACTERS = 1000

_BEGIN, _END = b"\0webmux-begin\0", b"\0webmux-end\0"
_PRINT_ENVIRONMENT = r'printf "\000webmux-begin\000"; /usr/bin/env -0; printf "\000webmux-end\000"'


def find_program(name: str, env: Mapping[str, str], cwd: str) -> str | None:
    """Blocking. The file that exec would run."""
    if os.sep in name:
        return shutil.which(os.path.join(cwd, name))
    folders = [os.path.join(cwd, folder) for folder in os.get_exec_path(env)]
    return shutil.which(name, path=os.pathsep.join(folders))


class _Probe(NamedTuple):
    shell: str
    env: frozenset[tuple[str, str]]
    cwd: str


class Environments:
    def __init__(self, state_directory: os.PathLike[str]) -> None:
        # The same for every server that ever holds this directory, and for no other.
        place = f"{os.path.realpath(state_directory)}:{os.stat(state_directory).st_ino}"
        self.marker_prefix = uuid.uuid5(uuid.NAMESPACE_URL, ascii(place)).hex + "-"
        self._recent: dict[_Probe, asyncio.Task[dict[str, str]]] = {}
        self._tasks = Tasks()

    def new_marker(self) -> str:
        return self.marker_prefix + uuid.uuid4().hex

    async def read(
        self, shell: str | None, env: Mapping[str, str], cwd: str, *, afresh: bool = False
    ) -> Mapping[str, str]:
        """Callers that ask the same within a few seconds share one run of the shell."""
        if shell is None:
            return env
        probe = _Probe(shell, frozenset(env.items()), cwd)
        running = self._recent.get(probe)
        if running is None or (running.done() and (afresh or running.exception())):
            running = self._recent[probe] = self._tasks.spawn(self._run(probe))
            self._tasks.spawn(self._forget_later(probe, running))
        return await asyncio.shield(running)

    async def close(self) -> None:
        await self._tasks.close()

    async def _forget_later(self, probe: _Probe, running: asyncio.Task[dict[str, str]]) -> None:
        await asyncio.wait([running])
        await asyncio.sleep(REUSE_SECONDS)
        if self._recent.get(probe) is running:
            del self._recent[probe]

    async def _run(self, probe: _Probe) -> dict[str, str]:
        marker = self.new_marker()
        try:
            shell = await asyncio.create_subprocess_exec(
                *Command(probe.shell, ["/bin/sh", "-c", _PRINT_ENVIRONMENT]).for_terminal(),
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
                env={**dict(probe.env), proc.MARKER_VARIABLE: marker},
                cwd=probe.cwd,
                start_new_session=True,
                limit=MAX_OUTPUT_BYTES,
            )
        except OSError as error:
            code = "agent/not-found" if isinstance(error, FileNotFoundError) else "agent/start-failed"
            raise Refusal(code, f"Cannot start {probe.shell}: {error.strerror}") from None
        process = proc.Process.of(shell.pid)
        assert shell.stdout
        try:
            # Not read to the end: a daemon that a start-up file left behind may keep the pipe open.
            async with asyncio.timeout(PROBE_SECONDS):
                await shell.stdout.readuntil(_BEGIN)
                output = await shell.stdout.readuntil(_END)
        except TimeoutError:
            raise _failure(probe, f"did not finish within {PROBE_SECONDS} seconds") from None
        except asyncio.LimitOverrunError:
            raise _failure(probe, f"printed more than {MAX_OUTPUT_BYTES >> 20} MiB") from None
        except asyncio.IncompleteReadError as error:
            said = error.partial.partition(b"\0")[0].decode(errors="replace").strip()[-TAIL_CHARACTERS:]
            raise _failure(probe, f"ended the shell before it could run a command. {said}") from None
        finally:
            await proc.end_tree(process, marker, signal.SIGKILL)
            with suppress(TimeoutError):
                await asyncio.wait_for(shell.communicate(), 1)  # Closes the pipe.
        entries = os.fsdecode(output.removesuffix(_END)).split("\0")
        return dict(entry.partition("=")[::2] for entry in entries if entry)


def _failure(probe: _Probe, what: str) -> Refusal:
    return Refusal("agent/start-failed", f"The start-up files of {probe.shell} {what}".strip())
