"""A session's events on disk: a header line, then one event a line."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from webmux_agents import jsontext
from webmux_agents.jsontext import Json
from webmux_agents.store import check_version, replace_file, sync_to_disk

FORMAT = 1
EVENTS_PER_BLOCK = 64


@dataclass
class LogIndex:
    """How far the file is written, and where each block of events starts."""

    size: int
    count: int = 0
    block_offsets: list[int] = field(default_factory=list)

    def add(self, length: int) -> None:
        if self.count % EVENTS_PER_BLOCK == 0:
            self.block_offsets.append(self.size)
        self.count += 1
        self.size += length


class EventLog:
    """Appends go to the page cache and are quick. Reads block: run them in a thread.

    No descriptor stays open, so a stored session costs none.
    """

    def __init__(self, path: Path, header: Json, index: LogIndex) -> None:
        self.path = path
        self.header = header
        self.index = index
        self.problem: str | None = None
        self._unwritten: dict[int, bytes] = {}
        self._has_torn_tail = False
        self._synced_size = 0

    @classmethod
    def create(cls, path: Path, header: Json) -> "EventLog":
        line = jsontext.encode({"type": "session", "format": FORMAT, "header": header}) + b"\n"
        replace_file(path, line)
        return cls(path, header, LogIndex(len(line)))

    @classmethod
    def open(cls, path: Path) -> "EventLog":
        """Reads the header alone; `scan` finds the events."""
        with path.open("rb") as file:
            line = file.readline()
        return cls(path, check_version(json.loads(line), "format", FORMAT)["header"], LogIndex(len(line)))

    def __len__(self) -> int:
        return self.index.count + len(self._unwritten)

    def scan(self) -> Iterator[Json]:
        """Index and yield the events past the end of the index. Raises ValueError on damage."""
        with self.path.open("rb") as file:
            file.seek(self.index.size)
            for line in file:
                if not line.endswith(b"\n"):
                    self._has_torn_tail = True  # A crash cut this write short; nobody saw the event.
                    return
                try:
                    event = json.loads(line)
                    in_order = event["seq"] == self.index.count
                except (ValueError, KeyError, TypeError):
                    in_order = False
                if not in_order:
                    raise ValueError(f"line {self.index.count + 2} is damaged")
                self.index.add(len(line))
                yield event

    def append(self, event: Json, *, must_write: bool) -> None:
        """Add an event. When the disk refuses it, raise OSError if `must_write`, else hold it for later."""
        seq = len(self)
        self._unwritten[seq] = jsontext.encode(event) + b"\n"
        try:
            self.flush()
        except OSError:
            if must_write:
                del self._unwritten[seq]
                raise

    def flush(self) -> None:
        try:
            descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND)
            try:
                self._write_unwritten(descriptor)
            finally:
                os.close(descriptor)
        except OSError as error:
            self.problem = f"Cannot write the session's history: {error.strerror}"
            raise
        self.problem = None

    def sync(self) -> None:
        """Blocking. What is written so far then survives a power cut."""
        size = self.index.size
        if size > self._synced_size:
            sync_to_disk(self.path)
            if not self._synced_size:
                sync_to_disk(self.path.parent.parent)  # The session's folder may be new too.
            self._synced_size = size

    def _write_unwritten(self, descriptor: int) -> None:
        if self._has_torn_tail:
            os.ftruncate(descriptor, self.index.size)
        self._has_torn_tail = True
        for seq, line in list(self._unwritten.items()):
            written = 0
            while written < len(line):
                written += os.write(descriptor, line[written:])
            self.index.add(len(line))
            del self._unwritten[seq]
        self._has_torn_tail = False

    def lines(self, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
        """The stored lines with `start <= seq < stop`, oldest first."""
        # Copied before the count is read: the loop may move lines to the disk meanwhile.
        unwritten = self._unwritten.copy()
        written = self.index.count
        stop = max(written, max(unwritten, default=-1) + 1) if stop is None else stop
        if start < min(stop, written):
            block = start // EVENTS_PER_BLOCK
            with self.path.open("rb", buffering=1 << 16) as file:
                file.seek(self.index.block_offsets[block])
                for seq, line in zip(range(block * EVENTS_PER_BLOCK, min(stop, written)), file, strict=False):
                    if seq >= start:
                        yield line
        yield from (line for seq, line in unwritten.items() if max(start, written) <= seq < stop)

    def lines_backwards(self, stop: int) -> Iterator[bytes]:
        """The stored lines with `seq < stop`, newest first."""
        while stop > 0:
            start = (stop - 1) // EVENTS_PER_BLOCK * EVENTS_PER_BLOCK
            yield from reversed(list(self.lines(start, stop)))
            stop = start

    def events(self, start: int = 0, stop: int | None = None) -> Iterator[Json]:
        return map(json.loads, self.lines(start, stop))
