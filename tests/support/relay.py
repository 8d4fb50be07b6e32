"""A TCP relay in front of a server, standing in for a network that fails."""

import socket
import threading
import time
from contextlib import suppress


class Relay:
    def __init__(self, server, round_trip_seconds=0):
        self._server, self._delay = server, round_trip_seconds / 2
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets, self._swallowing, self._state = [], set(), "up"
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}/"
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        """Connections close, and so does each new one."""
        self._state = "cut"
        for connection in list(self._sockets):
            _shut(connection)

    def freeze(self):
        """Connections stay open and carry nothing ever again, as when a phone changes network."""
        self._state = "frozen"
        self._swallowing.update(self._sockets)

    def restore(self):
        """New connections work again."""
        self._state = "up"

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        _shut(self._listener)
        self.cut()
        for connection in (self._listener, *self._sockets):
            connection.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                self._join(self._listener.accept()[0])

    def _join(self, near):
        far = socket.socket()
        self._sockets += [near, far]
        if self._state == "frozen":
            self._swallowing.update((near, far))
        if self._state == "cut" or far.connect_ex(("127.0.0.1", self._server.port)):
            _shut(near)
            return
        for source, sink in ((near, far), (far, near)):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._carry, args=(source, sink), daemon=True).start()

    def _carry(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                time.sleep(self._delay)
                if source not in self._swallowing:
                    sink.sendall(data)
        if source not in self._swallowing:
            _shut(sink)


def _shut(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
