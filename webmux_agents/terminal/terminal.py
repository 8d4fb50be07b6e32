"""One program on a pseudo-terminal, with its viewers."""

import asyncio
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from signal import SIGKILL
from typing import Literal

from webmux_agents import jsontext, proc
from webmux_agents.errors import Refusal
from webmux_agents.jsontext import Json
from webmux_agents.listeners import Listeners
from webmux_agents.tasks import Tasks
from webmux_agents.terminal.keyboard import Keyboard
from webmux_agents.terminal.output import Output
from webmux_agents.terminal.signals import Report, Signal, Title, root_after
from webmux_agents.terminal.spawn import Child
from webmux_agents.terminal.viewers import Viewer

GRACE_SECONDS = 5
_LONGEST_KEY = 32
_REMEMBERED_ATTACHMENTS = 256

# Focus changes, pointer movement and the wheel: a terminal sends these without anyone typing.
_NOT_TYPING = re.compile(r"(?:\x1b\[(?:[IO]|<(?:35|6[4-7]);\d+;\d+M))*")


class Terminal:
    def __init__(
        self,
        terminal_id: str,
        child: Child,
        argv: Sequence[str],
        cwd: str,
        size: tuple[int, int],
        scrollback: int,
        marker: str | None,
        end_signal: int,
    ) -> None:
        self.id = terminal_id
        self.process = child.process
        self.tty_name = child.tty_name
        self.cols, self.rows = size
        self._scrollback = scrollback
        # `name` is the wire's `title`, which users choose; `title` is what the program calls itself.
        self.name = os.path.basename(argv[0])
        self.title = ""
        # Set by whoever knows the program: takes out of its title what is not meant for people.
        self.tidy_title: Callable[[str], str] = str
        self.state: Literal["running", "exited", "failed"] = "running"
        self.exit_code: int | None = None
        self.report: Report | None = None
        self.sequence = 0
        self.input_locked = False
        # The last numbered write of each recent attachment, oldest first.
        self.input_serials: dict[str, int] = {}
        self.closing = False
        self.close_reason: str | None = None
        self.on_signal: Listeners[[Signal]] = Listeners()
        self.on_output: Listeners[[]] = Listeners()
        self.on_input: Listeners[[]] = Listeners()
        self.on_viewers: Listeners[[int]] = Listeners()
        self.on_exit: Listeners[[]] = Listeners()
        self.on_closed: Listeners[[]] = Listeners()
        self._child = child
        self._launch = {"shell": {"path": argv[0], "args": list(argv[1:]), "name": self.name}, "cwd": cwd}
        self._marker = marker
        self._end_signal = end_signal
        self._viewers: tuple[Viewer, ...] = ()
        self._controller: Viewer | None = None
        self._exited = asyncio.Event()
        self._finishing = False
        self._closed = False
        self._tasks = Tasks()
        self._keyboard = Keyboard(child)
        self._output = Output(
            child.master, size, scrollback, self._keyboard, self._tasks, self._show, self._signalled
        )
        child.watch_exit(lambda code: self._tasks.spawn(self._finish(code)))

    @property
    def viewer_count(self) -> int:
        return len(self._viewers)

    def info(self) -> Json:
        info = {"id": self.id, "title": self.name, **self._launch, "cols": self.cols, "rows": self.rows}
        info |= {"state": self.state, "exitCode": self.exit_code}
        if self.state == "failed":
            info["error"] = "The program's exit status could not be learned"
        if self._controller:
            info["controllerId"] = self._controller.attachment_id
        if self.close_reason:
            info["closeReason"] = self.close_reason
        return info

    async def snapshot(self, *, ansi: bool, scrollback: bool) -> Json:
        screen = await self._output.screen()
        text = screen.ansi(scrollback=scrollback) if ansi else screen.plain()
        snapshot = {"type": "snapshot", "sequence": self.sequence, "screen": text, "info": self.info()}
        if ansi:
            snapshot["scrollback"] = self._scrollback
        return snapshot if scrollback else {**snapshot, "viewportOnly": True}

    async def screen_text(self) -> str:
        return (await self._output.screen()).plain()

    async def preview(self) -> str:
        return (await self._output.screen()).preview()

    async def gist(self) -> str:
        return (await self._output.screen()).gist()

    @contextmanager
    def attached(self, viewer: Viewer, *, observe: bool) -> Iterator[None]:
        self._set_viewers((*self._viewers, viewer))
        if not observe:
            self.give_control(viewer)
        if self.state != "running":
            viewer.finish()
        self.on_viewers.emit(self.viewer_count)
        try:
            yield
        finally:
            self._set_viewers(tuple(other for other in self._viewers if other is not viewer))
            if self._controller is viewer:
                self.give_control(None)
            self.on_viewers.emit(self.viewer_count)

    def give_control(self, viewer: Viewer | None) -> None:
        if viewer is not self._controller:
            self._controller = viewer
            self._announce()

    def obstacle(self, attachment_id: str) -> Literal["not-running", "read-only"] | None:
        """Why that attachment may not write or resize."""
        if self.state != "running":
            return "not-running"
        if self._controller is None or self._controller.attachment_id != attachment_id:
            return "read-only"
        return None

    def is_new_input(self, attachment_id: str, serial: int) -> bool:
        """After a dead link a client sends its last writes again, and each must count once."""
        last = self.input_serials.pop(attachment_id, 0)
        self.input_serials[attachment_id] = max(last, serial)
        if len(self.input_serials) > _REMEMBERED_ATTACHMENTS:
            del self.input_serials[next(iter(self.input_serials))]
        return serial > last

    def write(self, data: str) -> None:
        """Input from a user."""
        self.send_keys(data)
        if _NOT_TYPING.fullmatch(data):
            return
        if len(data) <= _LONGEST_KEY:  # A paste's own echo is no reason to skip.
            self._output.expect_echo()
            for viewer in self._viewers:
                viewer.hurry()
        self.on_input.emit()

    def send_keys(self, data: str) -> None:
        self._keyboard.write(data.encode(errors="replace"))

    async def delivered(self) -> bool:
        """Wait until the PTY has all input so far. False if an exit or Ctrl-C has discarded some."""
        return await self._keyboard.delivered()

    def resize(self, cols: int, rows: int) -> None:
        if self.state == "running" and (cols, rows) != (self.cols, self.rows):
            self.cols, self.rows = cols, rows
            self._output.resize(cols, rows)
            self._child.resize(cols, rows)
            self._announce()

    def rename(self, name: str) -> None:
        self.name = name
        self._announce()

    async def close(self, reason: str | None = None, grace: float = GRACE_SECONDS) -> None:
        """End the program and all that it started. It goes on if the caller is cancelled."""
        if not self._closed:
            self.closing = True
            self.close_reason = self.close_reason or reason
            await self._tasks.run(self._close(grace))

    async def _close(self, grace: float) -> None:
        with suppress(OSError):  # Reading /proc needs descriptors, which may have run out.
            await proc.end_tree(self.process, self._marker, self._end_signal, grace)
        for number, seconds in ((self._end_signal, grace), (SIGKILL, 1)):
            if not self._finishing:
                with suppress(OSError):
                    os.killpg(self.process.pid, number)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._exited.wait(), seconds)
        await self._finish(None)  # If it is not ours to kill, closing the PTY at least hangs it up.
        await self._exited.wait()
        if not self._closed:
            self._closed = True
            self._output.close()
            self.on_closed.emit()

    async def _finish(self, code: int | None) -> None:
        if self._finishing:
            return
        self._finishing = True
        self._keyboard.close()
        await self._output.finish()
        os.close(self._child.master)
        self.state = "failed" if code is None else "exited"
        self.exit_code, self.report = code, None
        for viewer in self._viewers:
            viewer.finish()
        self._exited.set()
        self.on_exit.emit()

    def _set_viewers(self, viewers: tuple[Viewer, ...]) -> None:
        self._viewers = viewers
        self._output.escaping = not all(viewer.binary for viewer in viewers)

    def _show(self, utf8: bytes, escaped: bytes) -> None:
        self.sequence += 1
        as_json = escaped and b'{"type":"output","sequence":%d,"data":"%b"}' % (self.sequence, escaped)
        for viewer in self._viewers:
            viewer.send(utf8 if viewer.binary else as_json, raw=viewer.binary)
        self.on_output.emit()

    def _signalled(self, signal: Signal) -> None:
        self.report = root_after(self.report, signal)
        if isinstance(signal, Title):
            self.title = signal.text
        self.on_signal.emit(signal)

    def _announce(self) -> None:
        frame = jsontext.encode({"type": "state", "info": self.info()})
        for viewer in self._viewers:
            viewer.send(frame)


def unavailable(terminal_id: str) -> Refusal:
    return Refusal("terminal/unavailable", f'The terminal "{terminal_id[:128]}" is closed or never existed')
