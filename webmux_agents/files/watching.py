"""Waiting for a file, a directory or a whole tree to change."""

import asyncio
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Self

from webmux_agents.errors import Refusal
from webmux_agents.files.inotify import Inotify
from webmux_agents.files.reading import version_of
from webmux_agents.jsontext import Json
from webmux_agents.slices import in_slices


class Watch:
    """Some directories, watched until the `with` block ends."""

    def __init__(self, inotify: Inotify) -> None:
        self._inotify = inotify
        self._numbers: set[int] = set()
        self._changed = asyncio.Event()
        # Whether a directory came or went since the last `cover`.
        self.is_stale = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._inotify.remove(self._numbers, self._notice)

    async def cover(self, directories: Iterable[str]) -> None:
        """Watch exactly these, as far as they exist and may be read. Raises OSError."""
        self.is_stale = False
        wanted = set()
        async for directory in in_slices(directories):
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                number = self._inotify.add(directory, self._notice)
                wanted.add(number)
                self._numbers.add(number)
        self._inotify.remove(self._numbers - wanted, self._notice)
        self._numbers = wanted

    async def changed(self) -> None:
        await self._changed.wait()
        self._changed.clear()

    def wake(self) -> None:
        self._changed.set()

    def _notice(self, name: str, is_directory: bool) -> None:
        self.is_stale |= is_directory
        self._changed.set()


def _nearest_directory(path: str) -> str:
    while not os.path.isdir(path):
        path = os.path.dirname(path)
    return path


def _version(path: str) -> Json:
    try:
        return {"absolutePath": path, "version": version_of(os.stat(path))}
    except OSError:
        return {"absolutePath": path, "absent": True}


class PathWatch(Watch):
    """A directory's entries, or one file. Editors replace files, so a file is watched in its directory."""

    def __init__(self, inotify: Inotify, path: str) -> None:
        super().__init__(inotify)
        self._path = path
        self._directory = ""

    async def arm(self) -> None:
        # What is missing is awaited in the nearest directory above it, and may appear while we move there.
        covered = None
        while (directory := await asyncio.to_thread(_nearest_directory, self._path)) != covered:
            self._directory = covered = directory
            try:
                await self.cover([directory])
            except OSError as error:
                message = f'Cannot watch "{self._path}": {error.strerror}'
                raise Refusal("workspace-file/watch-unsupported", message, path=self._path) from None

    async def next_change(self) -> Json:
        await self.changed()
        await self.arm()
        return await asyncio.to_thread(_version, self._path)

    def _notice(self, name: str, is_directory: bool) -> None:
        entry = os.path.join(self._directory, name, "")
        if self._directory == self._path or f"{self._path}/".startswith(entry):
            super()._notice(name, is_directory)
