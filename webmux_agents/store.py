"""Files in the state directory: private, versioned and replaced atomically."""

import asyncio
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from webmux_agents import jsontext
from webmux_agents.errors import storage_unavailable
from webmux_agents.jsontext import Json

T = TypeVar("T")


def open_private(path: str, flags: int) -> int:
    """An `opener` for `open` that creates files with mode 0600."""
    return os.open(path, flags, 0o600)


def sync_to_disk(path: Path) -> None:
    """Blocking. For a folder, that makes the names in it survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def replace_file(path: Path, content: bytes, *, sync: bool = True) -> None:
    """Blocking. After a crash the file holds the old content or the new, never a part."""
    draft = path.with_name(f".{path.name}.new")
    try:
        with open(draft, "wb", opener=open_private) as file:
            file.write(content)
            file.flush()
            if sync:
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if sync:
        with suppress(OSError):  # Some file systems cannot, and the file is replaced all the same.
            sync_to_disk(path.parent)


def check_version(document: object, key: str, supported: int) -> Json:
    """Raises ValueError unless `document` is an object in a format that this release reads."""
    if not isinstance(document, dict) or type(document.get(key)) is not int:
        raise ValueError(f'it is not a JSON object with a whole number in "{key}"')
    if document[key] > supported:
        raise ValueError(f"it has format {document[key]}, from a newer webmux (this one reads {supported})")
    return document


class JsonStore:
    """One JSON document. A file that cannot be read stays untouched, and `problem` says why."""

    def __init__(self, path: Path, version: int = 1) -> None:
        self.path = path
        self.version = version
        self.problem: str | None = None
        self._writing = asyncio.Lock()

    def load(self, parse: Callable[[Json], T]) -> T | None:
        """Blocking, for start-up. `parse` rejects a document by raising ValueError."""
        try:
            return parse(check_version(jsontext.decode(self.path.read_bytes()), "version", self.version))
        except FileNotFoundError:
            return None
        except json.JSONDecodeError as error:
            self.problem = f"{self.path.name} cannot be used: it is not valid JSON ({error})"
        except KeyError as error:
            self.problem = f"{self.path.name} cannot be used: the field {error} is missing"
        except (OSError, ValueError, TypeError, AttributeError) as error:
            self.problem = f"{self.path.name} cannot be used: {getattr(error, 'strerror', None) or error}"
        return None

    def require_usable(self) -> None:
        if self.problem:
            raise storage_unavailable(self.problem)

    async def save(self, document: Json) -> None:
        self.require_usable()
        content = jsontext.encode({"version": self.version, **document}) + b"\n"
        async with self._writing:
            try:
                await asyncio.to_thread(replace_file, self.path, content)
            except OSError as error:
                raise storage_unavailable(f"Cannot write {self.path.name}: {error.strerror}") from error
