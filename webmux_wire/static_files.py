"""The browser UI's files: compressed once, revalidated by ETag."""

import asyncio
import os
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from webmux_wire.messages import HttpError, Request, Response

if TYPE_CHECKING:
    from importlib.resources.abc import Traversable

# Resolving a path takes time by the square of its depth, and needs no token.
MAX_SEGMENTS = 32
CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; worker-src 'self'; manifest-src 'self'; "
    # xterm.js writes its theme into style elements.
    "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

# Not `mimetypes`: its answers depend on the host, and a wrong type stops a module from loading.
_TEXT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".mjs": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".txt": "text/plain; charset=utf-8",
    ".json": "application/json",
    ".map": "application/json",
    ".webmanifest": "application/manifest+json",
    ".svg": "image/svg+xml",
}
_BINARY_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".webp": "image/webp",
    ".ico": "image/x-icon",
    ".woff2": "font/woff2",
    ".wasm": "application/wasm",
}


@dataclass(frozen=True)
class _File:
    stamp: object
    content_type: str
    etag: str
    plain: bytes
    gzipped: bytes | None


class StaticFiles:
    def __init__(self, other_ui: Path | None = None) -> None:
        self._other_ui = other_ui
        self._cache: dict[str, _File] = {}

    async def answer(self, request: Request) -> Response:
        if request.method not in ("GET", "HEAD"):
            return Response.text(405, "method not allowed", {"allow": "GET, HEAD"})
        file = await asyncio.to_thread(self._load, request.path)
        headers = {
            "etag": file.etag,
            "cache-control": "no-cache",
            "vary": "accept-encoding",
            "referrer-policy": "no-referrer",
        }
        if self._other_ui is None:
            headers["content-security-policy"] = CONTENT_SECURITY_POLICY
        if file.etag.removeprefix("W/") in request.headers.get("if-none-match", ""):
            return Response(304, b"", file.content_type, headers)
        if file.gzipped and "gzip" in request.headers.get("accept-encoding", ""):
            return Response(200, file.gzipped, file.content_type, {**headers, "content-encoding": "gzip"})
        return Response(200, file.plain, file.content_type, headers)

    @cached_property
    def _root(self) -> "Traversable":
        if self._other_ui:
            return self._other_ui.resolve()
        from importlib import resources  # Slow to import, and API clients never need it.

        installed = resources.files("webmux_wire") / "static"
        root = installed if installed.is_dir() else Path(__file__).parent.parent / "static"
        return root.resolve() if isinstance(root, Path) else root

    def _load(self, url_path: str) -> _File:
        source = self._find(url_path) or self._find("index.html")
        if source is None:
            raise HttpError(404, "not found")
        status = source.stat() if isinstance(source, Path) else None
        stamp = status and (status.st_mtime_ns, status.st_size)
        file = self._cache.get(str(source))
        if file is None or file.stamp != stamp:
            content, suffix = source.read_bytes(), os.path.splitext(source.name)[1].lower()
            file = self._cache[str(source)] = _File(
                stamp,
                _TEXT_TYPES.get(suffix) or _BINARY_TYPES.get(suffix, "application/octet-stream"),
                f'W/"{len(content):x}-{zlib.crc32(content):x}"',
                content,
                zlib.compress(content, 9, wbits=31) if suffix in _TEXT_TYPES else None,
            )
        return file

    def _find(self, url_path: str) -> "Traversable | None":
        segments: list[str] = []
        for segment in url_path.replace("\\", "/").split("/"):
            if "\0" in segment or (segment == ".." and not segments):
                raise HttpError(403, "forbidden")
            if segment == "..":
                segments.pop()
            elif segment not in ("", "."):
                segments.append(segment)
        if not 0 < len(segments) <= MAX_SEGMENTS or segments[0] == "node_modules":
            return None
        source = self._root.joinpath("/".join(segments))
        if not isinstance(source, Path):
            return source if source.is_file() else None
        source = Path(os.path.realpath(source))
        if not source.is_relative_to(str(self._root)):
            raise HttpError(403, "forbidden")
        return source if os.path.isfile(source) else None
