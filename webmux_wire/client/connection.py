"""Calls and streams to the server of a state directory."""

import asyncio
import json
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import h11
from wsproto import ConnectionType, WSConnection, events

from webmux_agents import jsontext
from webmux_agents.errors import Refusal
from webmux_agents.jsontext import Json
from webmux_wire import local_socket
from webmux_wire.paths import MUX_PATH

READ_BYTES = 256 << 10


def _connection_lost() -> Refusal:
    return Refusal("cli/no-server", "The connection to the server was lost")


def _refusal(error: Json) -> Refusal:
    return Refusal(error["code"], error["message"])


def _item(message: str) -> Json | None:
    frame: Json = json.loads(message)
    if frame["type"] == "error":
        raise _refusal(frame["error"])
    return frame.get("value")


def _output_item(message: bytes) -> Json:
    head, _, data = message.partition(b"\n")
    return {"type": "output", "sequence": json.loads(head)[1], "data": data.decode(errors="replace")}


class Connection:
    def __init__(self, state_directory: Path) -> None:
        self._state_directory = state_directory

    async def call(self, endpoint: str, /, **args: object) -> Any:
        """Arguments that are None are left out."""
        payload = {"args": {name: value for name, value in args.items() if value is not None}}
        envelope = {"type": "client-request", "rpcId": "cli", "method": endpoint, "payload": payload}
        result = (await self.request("POST", f"/api/{endpoint}", jsontext.encode(envelope)))["result"]
        if not result["ok"]:
            raise _refusal(result["error"])
        return result.get("value")

    async def request(self, method: str, path: str, body: bytes = b"") -> Any:
        http = h11.Connection(h11.CLIENT)
        headers = {"host": "localhost", "content-type": "application/json", "content-length": str(len(body))}
        head = h11.Request(method=method, target=path, headers=list(headers.items()))
        status, answer = 0, bytearray()
        async with self._connect() as (reader, writer):
            writer.write(http.send(head) + http.send(h11.Data(body)) + http.send(h11.EndOfMessage()))
            while not isinstance(event := http.next_event(), h11.EndOfMessage):
                if event is h11.NEED_DATA:
                    http.receive_data(await _read(reader))
                elif isinstance(event, h11.Response):
                    status = event.status_code
                elif isinstance(event, h11.Data):
                    answer += event.data
        if status != 200:
            raise Refusal("gateway/internal", answer.decode(errors="replace"))
        return json.loads(answer)

    @asynccontextmanager
    async def open(self, endpoint: str, /, **args: object) -> AsyncIterator["RemoteStream"]:
        async with self._connect() as (reader, writer):
            stream = RemoteStream(reader, writer)
            await stream.start(endpoint, args)
            yield stream

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator[tuple[asyncio.StreamReader, asyncio.StreamWriter]]:
        try:
            with local_socket.address(self._state_directory) as address:
                reader, writer = await asyncio.open_unix_connection(address)
        except (FileNotFoundError, ConnectionRefusedError):
            message = f"No server is running on {self._state_directory}. Start one with `webmux`."
            raise Refusal("cli/no-server", message) from None
        except OSError as error:
            message = f"Cannot reach the server of {self._state_directory}: {error.strerror}"
            raise Refusal("cli/no-server", message) from None
        try:
            yield reader, writer
        finally:
            writer.close()


class RemoteStream:
    """One stream on a WebSocket of its own. Keep reading it: that also answers the server's pings."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._websocket = WSConnection(ConnectionType.CLIENT)
        self._events: deque[events.Event] = deque()

    async def start(self, endpoint: str, args: Json) -> None:
        self._writer.write(self._websocket.send(events.Request(host="localhost", target=MUX_PATH)))
        if not isinstance(await self._next_event(), events.AcceptConnection):
            raise _connection_lost()
        self._send_frame({"type": "open", "endpoint": endpoint, "payload": {"args": args}})

    def send(self, value: Json) -> None:
        self._send_frame({"type": "item", "value": value})

    async def receive(self) -> Json | None:
        """The next item, or None at the stream's end."""
        fragments: list[Any] = []
        while True:
            event = await self._next_event()
            if isinstance(event, events.Ping):
                self._send_event(event.response())
            elif isinstance(event, events.CloseConnection):
                raise _connection_lost()
            elif isinstance(event, events.Message):
                fragments.append(event.data)
                if event.message_finished:
                    is_text = isinstance(event, events.TextMessage)
                    return _item("".join(fragments)) if is_text else _output_item(b"".join(fragments))

    def _send_frame(self, frame: Json) -> None:
        self._send_event(events.TextMessage(json.dumps({**frame, "streamId": "cli"})))

    def _send_event(self, event: events.Event) -> None:
        if not self._writer.is_closing() and self._websocket.state.name == "OPEN":
            self._writer.write(self._websocket.send(event))

    async def _next_event(self) -> events.Event:
        while not self._events:
            self._websocket.receive_data(await _read(self._reader))
            self._events.extend(self._websocket.events())
        return self._events.popleft()


async def _read(reader: asyncio.StreamReader) -> bytes:
    try:
        if data := await reader.read(READ_BYTES):
            return data
    except ConnectionError:
        pass
    raise _connection_lost()
