"""A WebSocket client that does next to nothing, so that a benchmark times the server."""

import socket
import struct

_TEXT, _CLOSE, _PING, _PONG, _FINAL, _MASKED = 0x1, 0x8, 0x9, 0xA, 0x80, 0x80
PATIENCE_SECONDS = 60


class LightSocket:
    def __init__(self, port: int, path: str, headers: dict[str, str]) -> None:
        self._socket = socket.create_connection(("127.0.0.1", port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # Unlike `settimeout`, this costs no extra system call for each read.
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", PATIENCE_SECONDS, 0))
        self._file = self._socket.makefile("rb", 256 << 10)
        headers = {
            "Host": f"127.0.0.1:{port}",
            "Connection": "Upgrade",
            "Upgrade": "websocket",
            "Sec-WebSocket-Version": "13",
            "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
            **headers,
        }
        lines = [f"GET {path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
        self._socket.sendall("\r\n".join(lines).encode())
        if b" 101 " not in (status := self._file.readline()):
            raise ConnectionError(f"the handshake failed: {status!r}")
        while self._file.readline().strip():
            pass

    def send(self, payload: bytes, opcode: int = _TEXT) -> None:
        if len(payload) < 126:
            head = bytes((_FINAL | opcode, _MASKED | len(payload)))
        else:
            head = struct.pack("!BBH", _FINAL | opcode, _MASKED | 126, len(payload))
        self._socket.sendall(head + bytes(4) + payload)  # a mask of zeros changes nothing

    def receive(self) -> bytes:
        fragments = []
        while True:
            first, size = self._read(2)
            if size >= 126:
                size = int.from_bytes(self._read(2 if size == 126 else 8))
            payload, opcode = self._read(size), first & 0xF
            if opcode == _CLOSE:
                raise ConnectionError(f"the server closed the socket: {payload!r}")
            if opcode == _PING:
                self.send(payload, _PONG)
            elif opcode != _PONG:
                fragments.append(payload)
                if first & _FINAL:
                    return b"".join(fragments)

    def close(self) -> None:
        self._file.close()
        self._socket.close()

    def _read(self, size: int) -> bytes:
        data = self._file.read(size)
        if data is None or len(data) < size:
            raise ConnectionError("the server went away or fell silent")
        return data
