"""HTTP requests and responses, as handlers see them."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import parse_qsl, unquote

import h11

from webmux_agents import jsontext


@dataclass
class Response:
    status: int
    body: bytes | AsyncGenerator[bytes, None] = b""
    content_type: str = "text/plain; charset=utf-8"
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def text(cls, status: int, message: str, headers: dict[str, str] | None = None) -> "Response":
        return cls(status, message.encode(errors="backslashreplace"), headers=headers or {})

    @classmethod
    def json(cls, status: int, value: object) -> "Response":
        return cls(status, jsontext.encode(value), "application/json")


class HttpError(Exception):
    """Ends a request with a plain-text answer."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.response = Response.text(status, message)


class Request:
    def __init__(self, head: h11.Request, chunks: Callable[[], AsyncIterator[bytes]], *, local: bool) -> None:
        self.head = head
        self.method = head.method.decode()
        path, _, self._query = head.target.decode("latin-1").partition("?")
        self.path = unquote(path)
        self.headers = {
            name.decode().lower(): value.decode("latin-1") for name, value in head.headers.raw_items()
        }
        # The body, as it arrives. Raises ConnectionError if the client leaves before its end.
        self.chunks = chunks
        # Whether it came over the Unix socket, from the server's own user.
        self.local = local

    @cached_property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self._query, keep_blank_values=True))

    async def read(self, limit: int) -> bytes:
        size, chunks = int(self.headers.get("content-length", 0)), []
        if size <= limit:
            size = 0
            async for chunk in self.chunks():
                chunks.append(chunk)
                size += len(chunk)
                if size > limit:
                    break
        if size > limit:
            raise HttpError(413, f"the body is larger than {limit} bytes")
        return b"".join(chunks)
