"""Each session's private folder outside its repository, and the uploads in it."""

import asyncio
import hashlib
import itertools
import os
import shutil
import stat
import uuid
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

from webmux_agents.errors import Refusal, bad_request, storage_unavailable
from webmux_agents.session import Session
from webmux_agents.sessions import Sessions, folder_name
from webmux_agents.store import open_private
from webmux_agents.tasks import Tasks

MAX_UPLOAD_BYTES = 100 << 20
MAX_NAME_BYTES = 200
UPLOAD_SECONDS = 300

_PARTIAL_PREFIX = ".upload-"


def _require_own_directory(path: Path) -> None:
    """Anyone can plant a name in the system's temp directory, and an agent can in its session's."""
    found = path.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid():
        raise storage_unavailable(f"{path} is a link, a file or another user's; remove it")
    if stat.S_IMODE(found.st_mode) != 0o700:
        path.chmod(0o700)


def _upload_name(given: str) -> str:
    """One path segment that is also safe to paste into a terminal."""
    name = given.replace("\\", "/").rpartition("/")[2].strip()
    name = "".join(character if character.isprintable() else "_" for character in name)
    if name in ("", ".", ".."):
        raise bad_request("An upload needs a file name")
    stem, suffix = os.path.splitext(name)
    suffix = suffix[:16]
    return stem.encode()[: MAX_NAME_BYTES - len(suffix.encode())].decode(errors="ignore") + suffix


def _move_to_free_name(source: Path, wanted: Path) -> Path:
    for number in itertools.count(1):
        target = wanted if number == 1 else wanted.with_stem(f"{wanted.stem} ({number})")
        with suppress(FileExistsError):
            target.touch(0o600, exist_ok=False)
            break
    return source.replace(target)


def upload_too_large() -> Refusal:
    message = f"An upload is at most {MAX_UPLOAD_BYTES >> 20} MiB"
    return Refusal("upload/too-large", message, limit=MAX_UPLOAD_BYTES)


class TempFolders:
    def __init__(self, state_directory: Path, sessions: Sessions) -> None:
        digest = hashlib.sha256(os.fsencode(state_directory)).hexdigest()[:12]
        system_temp = os.path.abspath(os.environ.get("TMPDIR") or "/tmp")
        self._root = Path(system_temp, f"webmux-artifacts-{os.getuid()}-{digest}")
        str(self._root)  # A path keeps its text. Made later, that would hold an arena (see `memory.py`).
        self._stored_sessions = state_directory / "sessions"
        self._tasks = Tasks()
        sessions.on_removed.add(
            lambda session: self._tasks.spawn(asyncio.to_thread(self._remove, self.path_of(session)))
        )

    def sweep(self) -> None:
        """Blocking, for start-up. Removes folders with no session, and uploads that a crash cut short."""
        with suppress(OSError, Refusal):
            # From the disk, so that a session that cannot be read, or a list that cannot, costs no file.
            kept = set(os.listdir(self._stored_sessions))
            _require_own_directory(self._root)
            for folder in self._root.iterdir():
                if folder.name not in kept:
                    self._remove(folder)
                elif not folder.is_symlink():
                    for partial in folder.glob(f"{_PARTIAL_PREFIX}*"):
                        partial.unlink()

    async def close(self) -> None:
        await self._tasks.close()

    def path_of(self, session: Session) -> Path:
        return self._root / folder_name(session.id)

    async def folder(self, session: Session) -> Path:
        """The session's folder, made if need be, with its `uploads`."""
        return await asyncio.to_thread(self._prepare, self.path_of(session))

    async def receive(self, session: Session, name: str, chunks: AsyncIterator[bytes]) -> tuple[Path, int]:
        """Store an upload, and return its path and size. It appears under its name only once it is whole."""
        name, size = _upload_name(name), 0
        folder = await self.folder(session)
        partial = folder / f"{_PARTIAL_PREFIX}{uuid.uuid4().hex}"
        try:
            async with asyncio.timeout(UPLOAD_SECONDS):
                with await asyncio.to_thread(lambda: open(partial, "xb", opener=open_private)) as file:
                    async for chunk in chunks:
                        size += len(chunk)
                        if size > MAX_UPLOAD_BYTES:
                            raise upload_too_large()
                        await asyncio.to_thread(file.write, chunk)
            uploads = await self.folder(session) / "uploads"  # Checked again, as minutes may have passed.
            return await asyncio.to_thread(_move_to_free_name, partial, uploads / name), size
        except TimeoutError:
            raise Refusal("upload/timed-out", f"An upload may take {UPLOAD_SECONDS // 60} minutes") from None
        except ConnectionError:
            raise
        except OSError as error:
            raise storage_unavailable(f"Cannot store the upload: {error.strerror}") from error
        finally:
            with suppress(OSError):
                await asyncio.to_thread(partial.unlink)

    async def resolve_upload(self, session: Session, receipt_id: str) -> Path:
        path = await self.folder(session) / "uploads" / receipt_id
        with suppress(OSError, ValueError):
            if path.name == receipt_id and stat.S_ISREG((await asyncio.to_thread(path.lstat)).st_mode):
                return path
        message = f'"{receipt_id[:MAX_NAME_BYTES]}" is not a file uploaded to this session'
        raise Refusal("session/attachment-invalid", message, reason="ATTACHMENT_UNAVAILABLE")

    def _prepare(self, folder: Path) -> Path:
        try:
            for directory in (self._root, folder, folder / "uploads"):
                with suppress(FileExistsError):
                    directory.mkdir(mode=0o700)
                _require_own_directory(directory)
        except OSError as error:
            raise storage_unavailable(f"Cannot make the temp folder {folder}: {error.strerror}") from error
        return folder

    def _remove(self, folder: Path) -> None:
        with suppress(OSError, Refusal):
            _require_own_directory(self._root)
            shutil.rmtree(folder, ignore_errors=True)
