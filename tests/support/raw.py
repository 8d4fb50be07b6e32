"""Bytes on a bare socket, for requests that no HTTP library would send."""

import http.client
import socket

from tests.support.waiting import PATIENCE


def connect(server, receive_buffer=None):
    connection = socket.socket()
    if receive_buffer:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
    connection.settimeout(PATIENCE)
    connection.connect(("127.0.0.1", server.port))
    return connection


def head(method, target, **headers):
    fields = {"host": "localhost", **{name.replace("_", "-"): value for name, value in headers.items()}}
    lines = [f"{method} {target} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items())]
    return ("\r\n".join(lines) + "\r\n\r\n").encode("latin-1")


def read_response(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.status, response.read()


def exchange(server, request):
    with connect(server) as connection:
        connection.sendall(request)
        return read_response(connection)


def upgrade(server, **headers):
    handshake = {"upgrade": "websocket", "connection": "Upgrade", "sec_websocket_version": "13"}
    handshake["sec_websocket_key"] = "AAAAAAAAAAAAAAAAAAAAAA=="
    if server.token:
        handshake["authorization"] = f"Bearer {server.token}"
    return head("GET", "/api/remote.mux", **handshake | headers)


def read_until_closed(connection):
    received = b""
    try:
        while chunk := connection.recv(1 << 16):
            received += chunk
    except ConnectionResetError:
        pass
    return received
