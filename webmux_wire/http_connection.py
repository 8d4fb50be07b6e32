"""One HTTP/1.1 connection: keep-alive, flow control and time limits around h11."""

import asyncio
import logging
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from dataclasses import dataclass
from http import HTTPStatus
from typing import Protocol, cast

import h11

from webmux_agents.caches import passing_cache
from webmux_wire.limits import HEADER_SECONDS, IDLE_SECONDS, MAX_HEADER_BYTES
from webmux_wire.messages import HttpError, Request, Response

WRITE_SLICE_BYTES = 64 << 10
# asyncio's own 256 KiB make each read map and unmap memory, which is a sixth of a key's echo.
READ_BYTES = 96 << 10
LINGER_SECONDS = 2

logger = logging.getLogger(__name__)


@dataclass
class Upgrade:
    """Hands the connection to another protocol, which sends its own handshake."""

    take_over: Callable[[asyncio.Transport, bytes], None]


class Owner(Protocol):
    def opened(self, connection: "HttpConnection") -> None: ...

    def released(self, connection: "HttpConnection") -> None: ...

    async def answer(self, connection: "HttpConnection", request: Request) -> Response | Upgrade: ...


@passing_cache(256)  # h11 validates each header anew, which costs more than a small call's own work.
def _head(status: int, headers: tuple[tuple[str, str], ...]) -> h11.Response:
    return h11.Response(status_code=status, headers=list(headers), reason=HTTPStatus(status).phrase)


class HttpConnection(asyncio.Protocol):
    transport: asyncio.Transport

    def __init__(self, owner: Owner, *, local: bool, tls: ssl.SSLContext | None = None) -> None:
        self.local = local
        self._tls = tls
        self._owner = owner
        self._loop = asyncio.get_running_loop()
        self._h11 = h11.Connection(h11.SERVER, max_incomplete_event_size=MAX_HEADER_BYTES)
        self._wake_up: asyncio.Future[None] | None = None
        self._wants_data = True
        self._writable = True
        self._discarding = False
        self._lost = False
        # One timer that moves rarely, as a timer for each read would cost more than a small request.
        self._deadline: float | None = self._loop.time() + HEADER_SECONDS
        self._timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        if hasattr(transport, "max_size"):
            transport.max_size = READ_BYTES
        self._check_deadline()
        self._owner.opened(self)

    def data_received(self, data: bytes) -> None:
        if self._discarding:
            return
        self._h11.receive_data(data)
        if not self._wants_data:
            self.transport.pause_reading()
        self._wants_data = False
        self._wake()

    def eof_received(self) -> bool:
        self._h11.receive_data(b"")
        self._wake()
        # A client may close its half and still wait for the answer. TLS has no half-close.
        return not self._discarding and not self._tls

    def connection_lost(self, exc: Exception | None) -> None:
        self._lost = True
        self._wake()
        self._release()

    def pause_writing(self) -> None:
        self._writable = False

    def resume_writing(self) -> None:
        self._writable = True
        self._wake()

    async def serve(self) -> None:
        try:
            if self._tls:
                await self._start_tls(self._tls)
            while await self._serve_request():
                self._h11.start_next_cycle()
                self._deadline = self._loop.time() + IDLE_SECONDS
        except OSError:  # The client has gone.
            self.transport.abort()
        except BaseException:
            self.transport.abort()
            raise

    async def _start_tls(self, context: ssl.SSLContext) -> None:
        """Here and not in the listener, so that a handshake counts as a connection and can be dropped."""
        secured = None
        try:
            if not self.transport.is_closing():
                secured = await self._loop.start_tls(self.transport, self, context, server_side=True)
        finally:
            if secured is None:
                self.connection_lost(None)  # asyncio reports no loss during a handshake.
        if secured is None:
            raise ConnectionResetError
        self.transport = secured

    async def _serve_request(self) -> bool:
        """Returns whether the connection takes another."""
        method = ""
        try:
            head = await self._next_event()
            if not isinstance(head, h11.Request):
                self.transport.close()
                return False
            self._deadline = None
            request = Request(head, self._body_chunks, local=self.local)
            method = request.method
            answer = await self._answer(request)
        except h11.RemoteProtocolError as error:
            # h11 quotes the offending line, which may hold a token: that goes to its sender alone.
            answer = Response.text(error.error_status_hint, f"malformed request: {error}")
        if self._lost:
            return False
        self._skip_received_body()
        if isinstance(answer, Upgrade):
            self._release()
            self.transport.resume_reading()
            answer.take_over(self.transport, self._h11.trailing_data[0])
            return False
        await self._send(answer, with_body=method != "HEAD")
        if self._h11.their_state is h11.DONE and self._h11.our_state is h11.DONE:
            return True
        self._linger()
        return False

    async def _answer(self, request: Request) -> Response | Upgrade:
        try:
            size = len(request.head.target) + sum(map(len, request.headers.values()))
            if size > MAX_HEADER_BYTES:  # h11 limits only a head that is still incomplete.
                raise HttpError(431, f"the headers are larger than {MAX_HEADER_BYTES} bytes")
            return await self._owner.answer(self, request)
        except HttpError as error:
            return error.response
        except Exception as error:
            if isinstance(error, h11.RemoteProtocolError) or (
                self._lost and isinstance(error, ConnectionError)
            ):
                raise
            is_our_fault = not isinstance(error, OSError)
            logger.error("%s %r failed: %s", request.method, request.path, error, exc_info=is_our_fault)
            return Response.text(500, f"handler failure: {error}")

    async def _body_chunks(self) -> AsyncIterator[bytes]:
        if self._h11.they_are_waiting_for_100_continue:
            self._write(h11.InformationalResponse(status_code=100, headers=[], reason="Continue"))
        while self._h11.their_state is h11.SEND_BODY:
            self._deadline = self._loop.time() + IDLE_SECONDS
            event = await self._next_event()
            self._deadline = None
            if isinstance(event, h11.Data):
                yield bytes(event.data)

    def _skip_received_body(self) -> None:
        try:
            while self._h11.their_state is h11.SEND_BODY and self._h11.next_event() is not h11.NEED_DATA:
                pass
        except h11.RemoteProtocolError:
            pass  # h11 is now in its error state, which closes the connection after the answer.

    async def _next_event(self) -> object:
        while (event := self._h11.next_event()) is h11.NEED_DATA:
            self._wants_data = True
            self.transport.resume_reading()
            await self._sleep()
        return event

    async def _send(self, response: Response, *, with_body: bool) -> None:
        body, status = response.body, response.status
        headers = [("content-type", response.content_type), *response.headers.items()]
        if response.content_type != "application/json":  # No browser takes that for anything else.
            headers.append(("x-content-type-options", "nosniff"))
        if isinstance(body, bytes) and status != 304:
            headers.append(("content-length", str(len(body))))
        if self._h11.their_state in (h11.SEND_BODY, h11.ERROR, h11.IDLE):
            headers.append(("connection", "close"))
        head = _head(status, tuple(headers))
        if isinstance(body, bytes) and len(body) <= WRITE_SLICE_BYTES:
            self._write(head, h11.Data(body if with_body else b""), h11.EndOfMessage())
        else:
            self._write(head)
            if not isinstance(body, bytes):
                async with aclosing(body):
                    while with_body and (chunk := await anext(body, None)) is not None:
                        await self._send_data(chunk)
            elif with_body:
                await self._send_data(body)
            self._write(h11.EndOfMessage())
        await self._drain()

    async def _send_data(self, data: bytes) -> None:
        for start in range(0, len(data), WRITE_SLICE_BYTES):
            self._write(h11.Data(data[start : start + WRITE_SLICE_BYTES]))
            await self._drain()

    def _write(self, *events: h11.Event) -> None:
        if self.transport.is_closing():
            raise ConnectionResetError
        self.transport.write(b"".join([self._h11.send(event) or b"" for event in events]))

    async def _drain(self) -> None:
        while not self._writable:
            self._deadline = self._loop.time() + IDLE_SECONDS
            await self._sleep()
        self._deadline = None

    def _linger(self) -> None:
        """Close. Unread input would make the kernel reset the connection and lose our answer."""
        if self._h11.their_state in (h11.SEND_BODY, h11.ERROR):
            self._discarding = True
            self.transport.resume_reading()
            if self.transport.can_write_eof():
                self.transport.write_eof()
            self._deadline = self._loop.time() + LINGER_SECONDS
        else:
            self.transport.close()
            self._deadline = self._loop.time() + IDLE_SECONDS
        self._check_deadline()

    async def _sleep(self) -> None:
        if self._lost:
            raise ConnectionResetError
        self._wake_up = self._loop.create_future()
        await self._wake_up

    def _wake(self) -> None:
        if self._wake_up and not self._wake_up.done():
            self._wake_up.set_result(None)

    def _check_deadline(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._deadline is not None and self._loop.time() >= self._deadline:
            self.transport.abort()
        elif not self._lost:
            when = self._deadline or self._loop.time() + IDLE_SECONDS
            self._timer = self._loop.call_at(when, self._check_deadline)

    def _release(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._owner.released(self)
