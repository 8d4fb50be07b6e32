"""A session's images. The log holds references; the bytes are in `media/`, named by their digest."""

import asyncio
import base64
import hashlib
import re
from contextlib import suppress
from pathlib import Path

from webmux_agents.acp import images
from webmux_agents.errors import Refusal, storage_unavailable
from webmux_agents.jsontext import Json
from webmux_agents.store import replace_file
from webmux_agents.tasks import Tasks


def attachment_invalid(reason: str, message: str) -> Refusal:
    return Refusal("session/attachment-invalid", message, reason=reason)


def image_reference(data: bytes) -> Json | None:
    info = images.identify(data)
    if info is None:
        return None
    return {
        "attachmentId": hashlib.sha256(data).hexdigest()[:32],
        "mediaType": info.media_type,
        "bytes": len(data),
        "width": info.width,
        "height": info.height,
    }


class Media:
    def __init__(self, directory: Path, tasks: Tasks) -> None:
        self._directory = directory
        self._tasks = tasks
        self._writing = asyncio.Lock()

    def path(self, reference: Json) -> Path:
        return self._directory / f"{reference['attachmentId']}.{images.EXTENSIONS[reference['mediaType']]}"

    async def store(self, reference: Json, data: bytes) -> None:
        async with self._writing:
            try:
                await asyncio.to_thread(self._write, self.path(reference), data)
            except OSError as error:
                raise storage_unavailable(f"Cannot store the image: {error.strerror}") from error

    def keep(self, encoded: str) -> Json | None:
        """Store an image from the agent in the background. None if it is no image."""
        with suppress(ValueError):
            data = base64.b64decode(encoded)
            if reference := image_reference(data):
                self._tasks.spawn(self.store(reference, data))
                return reference
        return None

    async def read(self, attachment_id: str) -> Json:
        async with self._writing:  # An image that a client has heard of may still be on its way to the disk.
            return await asyncio.to_thread(self._read, attachment_id)

    def _write(self, path: Path, data: bytes) -> None:
        self._directory.mkdir(mode=0o700, exist_ok=True)
        if not path.exists():
            replace_file(path, data)

    def _read(self, attachment_id: str) -> Json:
        is_digest = re.fullmatch("[0-9a-f]{32}", attachment_id)
        for path in self._directory.glob(f"{attachment_id}.*") if is_digest else ():
            with suppress(OSError):
                data = path.read_bytes()
                if reference := image_reference(data):
                    return {"attachment": reference, "data": base64.b64encode(data).decode()}
            raise attachment_invalid("ATTACHMENT_UNAVAILABLE", "The stored image cannot be read")
        raise attachment_invalid("ATTACHMENT_NOT_REFERENCED", "This session has no such image")
