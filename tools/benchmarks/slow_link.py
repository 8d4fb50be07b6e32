"""A loopback proxy that limits what a server can send."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# What the link itself queues, as a router's buffer would.
QUEUE_BYTES = 64 << 10
_PACKET_BYTES = 4096


@contextmanager
def slow_link(port: int, bits_per_second: float) -> Iterator[int]:
    """Gives a port that takes one connection and carries it to `port`."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        proxy = threading.Thread(target=_serve, args=(listener, port, bits_per_second / 8), daemon=True)
        proxy.start()
        yield listener.getsockname()[1]
        proxy.join()


def _serve(listener: socket.socket, port: int, bytes_per_second: float) -> None:
    with listener.accept()[0] as client, socket.socket() as server:
        server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, QUEUE_BYTES // 2)  # Linux doubles it
        server.connect(("127.0.0.1", port))
        for side in (client, server):
            side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        downlink = threading.Thread(target=_carry, args=(server, client, bytes_per_second), daemon=True)
        downlink.start()
        _carry(client, server, float("inf"))
        with suppress(OSError):
            server.shutdown(socket.SHUT_RDWR)
        downlink.join()


def _carry(source: socket.socket, target: socket.socket, bytes_per_second: float) -> None:
    free_at = 0.0
    with suppress(OSError):
        while packet := source.recv(_PACKET_BYTES):
            # A short oversleep is made up for, an idle time is not.
            free_at = max(free_at, time.monotonic() - 0.002) + len(packet) / bytes_per_second
            time.sleep(max(0.0, free_at - time.monotonic()))
            target.sendall(packet)
