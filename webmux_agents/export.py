"""A session as a zip archive, made while it is sent."""

import asyncio
import io
import os
import re
import time
from collections.abc import AsyncGenerator, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from webmux_agents import jsontext
from webmux_agents.search import is_unsynced
from webmux_agents.session import Session

LOG_NAME = "session.v4.jsonl"
BLOCK_BYTES = 256 << 10

_UNSYNCED_NOTE = (
    "Turns taken in the terminal reach a session's log when it next switches to chat.\n"
    "Some may be missing from these sessions:\n\n"
)


@dataclass
class Entry:
    """`head`, then the bytes of `path` from `start` to `stop`, then `tail`."""

    name: str
    path: Path | None = None
    start: int = 0
    stop: int = 0
    head: bytes = b""
    tail: bytes = b""


def safe_name(session_id: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", session_id)


def _open_no_link(path: Path) -> IO[bytes]:
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW))


def _header_length(path: Path) -> int:
    with _open_no_link(path) as file:
        return len(file.readline())


def _media(folder: Path) -> list[Entry]:
    if folder.is_symlink() or not folder.is_dir():
        return []
    with os.scandir(folder) as found:
        return [
            Entry(f"media/{file.name}", Path(file), stop=file.stat().st_size)
            for file in sorted(found, key=lambda file: file.name)
            if file.is_file(follow_symlinks=False) and re.fullmatch(r"[\w:-]+\.(png|jpg|webp|gif)", file.name)
        ]


def with_descendants(root: Session, sessions: Iterable[Session]) -> list[Session]:
    """Breadth first."""
    children: dict[str | None, list[Session]] = {}
    for session in sorted(sessions, key=lambda session: int(session.header["createdAt"])):
        if session is not root:
            children.setdefault(session.header.get("parentSession"), []).append(session)
    family = [root]
    for member in family:
        family += children.pop(member.id, [])
    return family


async def plan(family: list[Session]) -> list[Entry]:
    """The entries for a root session and its descendants, as they are now. Raises OSError."""
    logs: list[Entry] = []
    media: dict[str, Entry] = {}
    for session in family:
        log = session.log
        folder = f"subagents/{safe_name(session.id)}/" if logs else ""
        head = jsontext.encode({"type": "session", "delegationDepth": 0, **session.header}) + b"\n"
        start = await asyncio.to_thread(_header_length, log.path)
        unwritten = b"".join(log.lines(log.index.count))
        logs.append(Entry(folder + LOG_NAME, log.path, start, log.index.size, head, unwritten))
        for entry in await asyncio.to_thread(_media, session.directory / "media"):
            media.setdefault(entry.name, entry)
    entries = [*logs, *media.values()]
    if unsynced := "".join(f"{safe_name(session.id)}\n" for session in family if is_unsynced(session)):
        entries.append(Entry("INCOMPLETE.txt", head=(_UNSYNCED_NOTE + unsynced).encode()))
    return entries


class _Outbox(io.RawIOBase):
    """Cannot seek, which makes `zipfile` write each size after its data."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: Any) -> int:
        self._pieces.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


def _copy_block(source: IO[bytes], target: IO[bytes], stop: int) -> int:
    """Blocking. Reading, checksumming and compressing all release the interpreter lock."""
    return target.write(source.read(min(BLOCK_BYTES, stop - source.tell())))


async def archive(entries: list[Entry]) -> AsyncGenerator[bytes, None]:
    zipfile = await asyncio.to_thread(__import__, "zipfile")
    outbox = _Outbox()
    with zipfile.ZipFile(outbox, "w") as zipped:
        for entry in entries:
            info = zipfile.ZipInfo(entry.name, time.localtime()[:6])
            info.compress_type = zipfile.ZIP_DEFLATED
            info._compresslevel = 1  # Three times as fast. It has a public name only from Python 3.13.
            info.file_size = entry.stop + len(entry.tail)  # Tells it when ZIP64 is needed.
            with zipped.open(info, "w") as target:
                target.write(entry.head)
                if entry.path:
                    with await asyncio.to_thread(_open_no_link, entry.path) as source:
                        source.seek(entry.start)
                        while await asyncio.to_thread(_copy_block, source, target, entry.stop):
                            yield outbox.take()
                target.write(entry.tail)
    yield outbox.take()
