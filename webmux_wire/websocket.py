"""One WebSocket: messages, closing and the heartbeat."""

import asyncio
import socket
import struct
from abc import ABC, abstractmethod
from contextlib import suppress

from wsproto import ConnectionType, WSConnection, events
from wsproto.connection import ConnectionState
from wsproto.utilities import RemoteProtocolError

from webmux_wire.limits import HEARTBEAT_SECONDS, MAX_FRAME_BYTES, MAX_MISSED_HEARTBEATS
from webmux_wire.messages import HttpError, Request
from webmux_wire.short_frames import ShortFrames

# A ping follows this many bytes. It waits in line with them, so a slow reader keeps answering.
BYTES_BETWEEN_PINGS = 128 << 10
# Unsent bytes that the kernel may hold. What is still ours can be interleaved or skipped.
KERNEL_BACKLOG_BYTES = 64 << 10

_TEXT, _BINARY, _CONTINUATION, _FINAL = 0x1, 0x2, 0x0, 0x80
# Shared, as each read is copied out at once. asyncio would allocate 256 KiB for every key.
_READ_BUFFER = memoryview(bytearray(64 << 10))


def _frame(first_byte: int, payload: bytes) -> bytes:
    # wsproto sends text only from str, and these bytes are encoded once for all followers.
    size = len(payload)
    if size < 126:
        return bytes((first_byte, size)) + payload
    if size < 1 << 16:
        return struct.pack("!BBH", first_byte, 126, size) + payload
    return struct.pack("!BBQ", first_byte, 127, size) + payload


class WebSocket(asyncio.BufferedProtocol, ABC):
    transport: asyncio.Transport

    def __init__(self, request: Request) -> None:
        self._wsproto = WSConnection(ConnectionType.SERVER)
        try:
            self._wsproto.initiate_upgrade_connection(list(request.head.headers), request.head.target)
        except RemoteProtocolError as error:
            raise HttpError(400, f"malformed WebSocket handshake: {error}") from None
        list(self._wsproto.events())
        self._short_frames = ShortFrames()
        self.writable = True
        self.closing = False
        self._fragments: list[str] = []
        self._fragment_bytes = 0
        self._missed_heartbeats = 0
        self._bytes_since_ping = 0
        self._unsent_at_last_beat = 0

    @abstractmethod
    def text_received(self, text: str, size: int) -> None: ...

    @abstractmethod
    def became_writable(self) -> None: ...

    def take_over(self, transport: asyncio.Transport, early_data: bytes) -> None:
        self.transport = transport
        transport.set_protocol(self)
        with suppress(OSError):  # The Unix socket has no such option.
            raw = transport.get_extra_info("socket")
            raw.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, KERNEL_BACKLOG_BYTES)
        self._send_event(events.AcceptConnection())
        self._heartbeat = asyncio.get_running_loop().call_later(HEARTBEAT_SECONDS, self._beat)
        if early_data:
            self._data_received(early_data)

    def send_message(self, payload: bytes, binary: bool) -> None:
        if self.closing or self.transport.is_closing():
            return
        opcode = _BINARY if binary else _TEXT
        for start in range(0, len(payload), BYTES_BETWEEN_PINGS):
            piece = payload[start : start + BYTES_BETWEEN_PINGS]
            frame = _frame(opcode | (_FINAL if start + len(piece) == len(payload) else 0), piece)
            opcode = _CONTINUATION
            self._bytes_since_ping += len(piece)
            if self._bytes_since_ping >= BYTES_BETWEEN_PINGS:
                self._bytes_since_ping = 0
                frame += self._wsproto.send(events.Ping())
            self.transport.write(frame)

    def close(self, code: int, reason: str) -> None:
        """Start the closing handshake. The heartbeat ends a peer that never finishes it."""
        if not self.closing:
            self._send_event(events.CloseConnection(code, reason))
            self.closing = True

    def get_buffer(self, sizehint: int) -> memoryview:
        return _READ_BUFFER

    def buffer_updated(self, nbytes: int) -> None:
        self._data_received(_READ_BUFFER[:nbytes].tobytes())

    def _data_received(self, data: bytes) -> None:
        if not self.closing:
            self._missed_heartbeats = 0
        for part in self._short_frames.split(data):
            if self.transport.is_closing():
                return
            if isinstance(part, bytes):
                self._frames_received(part)
            elif not self.closing:
                self.text_received(part, len(part.encode()))

    def _frames_received(self, data: bytes) -> None:
        self._wsproto.receive_data(data)
        for event in self._wsproto.events():
            if isinstance(event, events.CloseConnection):
                if self._wsproto.state in (ConnectionState.OPEN, ConnectionState.REMOTE_CLOSING):
                    self.close(event.code, event.reason or "")
                self.transport.close()
                return
            if self.closing:
                continue
            if isinstance(event, events.TextMessage):
                self._fragment_received(event)
            elif isinstance(event, events.BytesMessage):
                self.close(1003, "only text frames are accepted")
            elif isinstance(event, events.Ping) and self.writable:
                self._send_event(event.response())

    def connection_lost(self, exc: Exception | None) -> None:
        self.closing = True
        self._heartbeat.cancel()

    def pause_writing(self) -> None:
        self.writable = False

    def resume_writing(self) -> None:
        self.writable = True
        self._missed_heartbeats = 0
        # Not from in here: if that write fails, asyncio reports the lost connection twice.
        asyncio.get_running_loop().call_soon(self.became_writable)

    def _fragment_received(self, event: events.TextMessage) -> None:
        if event.data:
            self._fragments.append(event.data)
            self._fragment_bytes += len(event.data.encode())
        if self._fragment_bytes > MAX_FRAME_BYTES:
            self.close(1009, f"a message is larger than {MAX_FRAME_BYTES} bytes")
        elif event.message_finished:
            text, size = "".join(self._fragments), self._fragment_bytes
            self._fragments, self._fragment_bytes = [], 0
            self.text_received(text, size)

    def _send_event(self, event: events.Event) -> None:
        if not self.closing and not self.transport.is_closing():
            self.transport.write(self._wsproto.send(event))

    def _beat(self) -> None:
        if self.transport.get_write_buffer_size() < self._unsent_at_last_beat:
            self._missed_heartbeats = 0
        if self._missed_heartbeats >= MAX_MISSED_HEARTBEATS:
            self.transport.abort()
            return
        self._missed_heartbeats += 1
        self._send_event(events.Ping())
        self._unsent_at_last_beat = self.transport.get_write_buffer_size()
        self._heartbeat = asyncio.get_running_loop().call_later(HEARTBEAT_SECONDS, self._beat)
