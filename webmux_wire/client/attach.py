"""`webmux attach`: the local terminal as one more viewer of a session's terminal."""

import asyncio
import codecs
import os
import signal
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from webmux_agents.errors import Refusal
from webmux_agents.jsontext import Json
from webmux_wire.client import local_terminal
from webmux_wire.client.connection import Connection, RemoteStream

# At four bytes a character, still within what one `terminal/write` takes.
WRITE_CHARACTERS = 16 << 10
ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)


@dataclass(frozen=True)
class Ending:
    status: int
    message: str


class Attachment:
    def __init__(self, connection: Connection, session_id: str, terminal_id: str, *, observe: bool) -> None:
        self._connection = connection
        self._observe = observe
        self._id = f"cli-{uuid.uuid4().hex}"
        self._address = {"agentId": session_id, "id": terminal_id, "attachmentId": self._id}
        self._info: Json = {}
        self._typed: asyncio.Queue[str] = asyncio.Queue()
        # Text for the local terminal with the sequence to acknowledge, or the ending that follows it.
        self._output: asyncio.Queue[tuple[str, int] | Ending] = asyncio.Queue()
        self._detach_key = local_terminal.DetachKey()
        self._detach_requested = asyncio.Event()
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._ending: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()

    async def run(self) -> Ending:
        await self._fit_size()
        options = {"ansi": True, "binary": True, "observe": self._observe}
        async with self._connection.open("terminal/follow", **self._address, **options) as stream:
            with self._handling_signals(stream), local_terminal.raw_mode(), self._reading_keys(stream):
                jobs = (self._receive(stream), self._draw(stream), self._send_keys(), self._await_detach())
                tasks = [asyncio.create_task(job) for job in jobs]
                try:
                    awaited: list[asyncio.Future[Any]] = [*tasks, self._ending]
                    await asyncio.wait(awaited, return_when=asyncio.FIRST_COMPLETED)
                    for task in tasks:
                        if task.done():
                            task.result()
                    return self._ending.result()
                finally:
                    for task in tasks:
                        task.cancel()
                    await asyncio.wait(tasks)

    async def _fit_size(self) -> None:
        """Resize first, so that the snapshot is drawn for this terminal's size."""
        if self._observe or not (size := local_terminal.size()):
            return
        async with self._connection.open("terminal/follow", **self._address) as stream:
            await stream.receive()
            with suppress(Refusal):  # The program has ended, or someone has just taken control.
                await self._connection.call("terminal/resize", **self._address, cols=size[0], rows=size[1])

    @property
    def _in_control(self) -> bool:
        return not self._info or self._info.get("controllerId") == self._id

    def _end(self, ending: Ending) -> None:
        if not self._ending.done():
            self._ending.set_result(ending)

    async def _receive(self, stream: RemoteStream) -> None:
        while item := await stream.receive():
            self._info = item.get("info", self._info)
            if item["type"] == "snapshot":
                screen = local_terminal.RESET_MODES + local_terminal.CLEAR + item["screen"]
                self._output.put_nowait((screen, item["sequence"]))
            elif item["type"] == "output":
                self._output.put_nowait((item["data"], item["sequence"]))
        self._output.put_nowait(_ending_of(self._info))
        await asyncio.shield(self._ending)

    async def _draw(self, stream: RemoteStream) -> None:
        while not isinstance(item := await self._output.get(), Ending):
            # In a thread: a terminal that stalls (Ctrl+S, a slow link) must not stop the heartbeat.
            await asyncio.to_thread(local_terminal.write, item[0])
            stream.send({"type": "ack", "sequence": item[1]})
        self._end(item)

    async def _send_keys(self) -> None:
        while True:
            typed = await self._typed.get()
            try:
                await self._connection.call("terminal/write", **self._address, data=typed)
            except Refusal as refusal:
                if not refusal.code.startswith("terminal/"):  # The stream tells of those.
                    raise
            finally:
                self._typed.task_done()

    def _keys_arrived(self, stream: RemoteStream) -> None:
        try:
            data = os.read(local_terminal.STDIN, WRITE_CHARACTERS)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            asyncio.get_running_loop().remove_reader(local_terminal.STDIN)
            return
        typed = self._decoder.decode(data)
        position = self._detach_key.position_in(typed)
        typed = typed[:position]
        if not (self._observe or self._in_control) and (enter := local_terminal.ENTER.search(typed)):
            stream.send({"type": "control"})
            self._send_size(stream)
            self._info["controllerId"] = self._id  # The next keys may come before the server confirms it.
            typed = typed[enter.end() :]
        if typed and self._in_control and not self._observe:
            self._typed.put_nowait(typed)
        if position is not None:
            self._detach_requested.set()

    async def _await_detach(self) -> None:
        await self._detach_requested.wait()
        with suppress(TimeoutError):  # A program that reads nothing must not keep the user here.
            await asyncio.wait_for(self._typed.join(), 1)
        self._end(Ending(0, "detached"))

    def _send_size(self, stream: RemoteStream) -> None:
        if size := local_terminal.size():
            stream.send({"type": "resize", "cols": size[0], "rows": size[1]})

    @contextmanager
    def _reading_keys(self, stream: RemoteStream) -> Iterator[None]:
        loop = asyncio.get_running_loop()
        with ExitStack() as stack:
            with suppress(PermissionError):  # Standard input is /dev/null or a file: there are no keys.
                loop.add_reader(local_terminal.STDIN, self._keys_arrived, stream)
                stack.callback(loop.remove_reader, local_terminal.STDIN)
            yield

    @contextmanager
    def _handling_signals(self, stream: RemoteStream) -> Iterator[None]:
        def resized() -> None:
            if self._in_control and not self._observe:
                self._send_size(stream)

        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGWINCH, resized)
        for number in ENDING_SIGNALS:
            loop.add_signal_handler(number, self._end, Ending(128 + number, f"detached by {number.name}"))
        try:
            yield
        finally:
            for number in (signal.SIGWINCH, *ENDING_SIGNALS):
                loop.remove_signal_handler(number)


def _ending_of(info: Json) -> Ending:
    if info.get("closeReason") == "switched-to-chat":
        return Ending(0, "switched to the chat view")
    if info.get("state") == "failed":
        return Ending(1, info["error"])
    if info.get("exitCode") is None:
        return Ending(0, "the session was closed")
    return Ending(info["exitCode"], f"exited with status {info['exitCode']}")
