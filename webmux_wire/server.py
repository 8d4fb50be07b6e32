"""The listeners, their connections, and where each request goes."""

import asyncio
import logging
import os
import ssl
from contextlib import suppress

from webmux_agents.errors import Refusal
from webmux_agents.host import Host
from webmux_agents.tasks import Tasks
from webmux_wire import endpoints, local_socket
from webmux_wire.auth import Gate
from webmux_wire.endpoint import ROUTES
from webmux_wire.envelope import answer_call
from webmux_wire.http_connection import HttpConnection, Upgrade
from webmux_wire.limits import MAX_ANONYMOUS_CONNECTIONS, MAX_CONNECTIONS
from webmux_wire.messages import HttpError, Request, Response
from webmux_wire.mux import Mux
from webmux_wire.paths import ACCESS_PATH, MUX_PATH
from webmux_wire.static_files import StaticFiles

logger = logging.getLogger(__name__)


class Server:
    def __init__(self, host: Host, gate: Gate, static_files: StaticFiles, public_url: str | None) -> None:
        endpoints.declare_all()
        self.host = host
        self.gate = gate
        self.url = public_url or ""
        self._static_files = static_files
        self._listeners: list[asyncio.Server] = []
        # Oldest first. These have shown no token yet, and give way to newer ones.
        self._anonymous: dict[HttpConnection, None] = {}
        self._admitted: set[HttpConnection | Mux] = set()
        self._tasks = Tasks()

    async def bind(self, address: str, port: int, tls: ssl.SSLContext | None = None) -> None:
        """Take the port and the Unix socket. Clients wait until `start`."""
        loop = asyncio.get_running_loop()
        try:
            listener = await loop.create_server(
                lambda: HttpConnection(self, local=False, tls=tls),
                address,
                port,
                backlog=512,
                start_serving=False,
            )
        except OSError as error:
            # asyncio wraps the system's words in its own; a failed name look-up has a negative number.
            reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or error
            raise Refusal("gateway/internal", f"Cannot listen on {address}:{port}: {reason}") from None
        self._listeners.append(listener)
        name = {"0.0.0.0": "localhost", "::": "localhost"}.get(address, address)
        name = f"[{name}]" if ":" in name else name
        self.own_url = f"{'https' if tls else 'http'}://{name}:{listener.sockets[0].getsockname()[1]}/"
        self.url = self.url or self.own_url
        try:
            local = local_socket.listen(self.host.state_directory)
        except OSError as error:
            logger.warning("run, attach and ls cannot reach this server: %s", error.strerror)
        else:
            self._listeners.append(
                await loop.create_unix_server(
                    lambda: HttpConnection(self, local=True), sock=local, start_serving=False
                )
            )

    async def start(self) -> None:
        for listener in self._listeners:
            await listener.start_serving()

    async def close(self) -> None:
        for listener in self._listeners:
            listener.close()
        with suppress(OSError):
            (self.host.state_directory / local_socket.SOCKET_NAME).unlink()
        for connection in [*self._anonymous, *self._admitted]:
            self._drop(connection, 1001, "the server is stopping")
        await self._tasks.close()

    def opened(self, connection: HttpConnection) -> None:
        if connection.local and not local_socket.is_same_user(connection.transport.get_extra_info("socket")):
            connection.transport.abort()
            return
        if len(self._anonymous) >= MAX_ANONYMOUS_CONNECTIONS:
            oldest = next(iter(self._anonymous))
            self.released(oldest)
            oldest.transport.abort()
        self._anonymous[connection] = None
        self._tasks.spawn(connection.serve())

    def released(self, connection: HttpConnection | Mux) -> None:
        if isinstance(connection, HttpConnection):
            self._anonymous.pop(connection, None)
        self._admitted.discard(connection)

    async def answer(self, connection: HttpConnection, request: Request) -> Response | Upgrade:
        if not request.path.startswith("/api/"):
            return await self._static_files.answer(request)
        if refusal := self.gate.refusal(request):
            logger.debug("Refused %r from %s", request.path, connection.transport.get_extra_info("peername"))
            return refusal
        if connection in self._anonymous:
            if len(self._admitted) >= MAX_CONNECTIONS and not connection.local:
                raise HttpError(503, f"the limit of {MAX_CONNECTIONS} connections is reached")
            del self._anonymous[connection]
            self._admitted.add(connection)
        if request.path == MUX_PATH and request.method == "GET" and "upgrade" in request.headers:
            return self._upgrade(request)
        if request.path == ACCESS_PATH and request.local:
            return await self._answer_access(request)
        if handler := ROUTES.get((request.method, request.path)):
            return await handler(self.host, request)
        return await answer_call(self.host, request)

    async def _answer_access(self, request: Request) -> Response:
        """GET tells the server's own user how to get in. POST rotates the token first."""
        if request.method == "POST":
            try:
                await self.gate.rotate()
            except Refusal as refusal:
                raise HttpError(409, refusal.message) from None
            logger.info("The token was rotated; dropping every connection that used the old one")
            for connection in [connection for connection in self._admitted if not connection.local]:
                self.released(connection)
                self._drop(connection, 1008, "the token has changed")
        return Response.json(200, {"url": self.url, "token": self.gate.token})

    def _upgrade(self, request: Request) -> Upgrade:
        mux = Mux(request, self.host, self._tasks, self.released)

        def take_over(transport: asyncio.Transport, early_data: bytes) -> None:
            self._admitted.add(mux)
            mux.take_over(transport, early_data)

        return Upgrade(take_over)

    @staticmethod
    def _drop(connection: HttpConnection | Mux, code: int, reason: str) -> None:
        if isinstance(connection, Mux):
            connection.close(code, reason)
        connection.transport.abort()
