"""The Unix socket over which the command line reaches the server of a state directory."""

import os
import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SOCKET_NAME = "webmux.sock"
_MAX_ADDRESS_BYTES = 100


@contextmanager
def address(state_directory: Path) -> Iterator[str]:
    """A name for the socket that `bind` and `connect` take, however long the directory's path is."""
    path = str(state_directory / SOCKET_NAME)
    if len(os.fsencode(path)) <= _MAX_ADDRESS_BYTES:
        yield path
        return
    descriptor = os.open(state_directory, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield f"/dev/fd/{descriptor}/{SOCKET_NAME}"
    finally:
        os.close(descriptor)


def listen(state_directory: Path) -> socket.socket:
    """The caller holds the directory's lock, so a socket that lies there is a dead server's."""
    listener = socket.socket(socket.AF_UNIX)
    try:
        (state_directory / SOCKET_NAME).unlink(missing_ok=True)
        with address(state_directory) as name:
            listener.bind(name)
            os.chmod(name, 0o600)
    except OSError:
        listener.close()
        raise
    return listener


def is_same_user(peer: socket.socket) -> bool:
    if not hasattr(socket, "SO_PEERCRED"):
        return True  # The socket's mode admits no one else.
    _, uid, _ = struct.unpack("iII", peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return bool(uid == os.geteuid())
