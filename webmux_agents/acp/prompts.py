"""A user's message: from wire parts to the log's blocks, and from those to ACP content."""

import asyncio
import base64
import os
import uuid
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple

from webmux_agents.acp import images
from webmux_agents.acp.link import Link
from webmux_agents.acp.media import Media, attachment_invalid, image_reference
from webmux_agents.errors import bad_request, limit_reached
from webmux_agents.jsontext import Json
from webmux_agents.projections import message_text

MAX_TEXT_BYTES = 64 << 10
MAX_PARTS = 256
MAX_ATTACHMENTS = 8
MAX_ATTACHMENT_BYTES = 10 << 20
MAX_TOTAL_BYTES = 20 << 20
# A longer text would crowd the model's context, so the agent gets its path and reads what it needs.
MAX_EMBEDDED_TEXT_BYTES = 1 << 20


class Prompt(NamedTuple):
    content: list[Json]
    # The names of the attachments that go as a path.
    by_path: list[str]


def user_message(content: list[Json], request_id: str, time_zone: str | None = None) -> Json:
    source = {"kind": "user", "rpcId": request_id} | ({"clientTimeZone": time_zone} if time_zone else {})
    return {"id": str(uuid.uuid4()), "role": "user", "content": content, "source": source}


def check_parts(parts: list[Json], kept_attachments: int = 0) -> None:
    if len(parts) > MAX_PARTS:
        raise limit_reached("parts in a message", MAX_PARTS)
    texts = []
    for part in parts:
        match part:
            case {"type": "text", "text": str(text)}:
                texts.append(text)
            case {"type": "image", "mediaType": str(), "data": str()} | {"type": "file", "receiptId": str()}:
                pass
            case _:
                raise bad_request("A part must be a text, an image with mediaType and data, or a file")
    attachments = kept_attachments + len(parts) - len(texts)
    if not attachments and not any(text.strip() for text in texts):
        raise bad_request("A message needs some text or an attachment")
    if sum(len(text.encode(errors="replace")) for text in texts) > MAX_TEXT_BYTES:
        raise limit_reached("bytes of text in a message", MAX_TEXT_BYTES)
    if attachments > MAX_ATTACHMENTS:
        raise attachment_invalid("TOO_MANY", f"A message takes at most {MAX_ATTACHMENTS} attachments")


async def accept_parts(
    parts: list[Json], media: Media, resolve_upload: Callable[[str], Awaitable[Path]]
) -> list[Json]:
    """The blocks for parts that passed `check_parts`. Their images are stored on return."""
    blocks, new_images, total = [], [], 0
    for part in parts:
        if part["type"] == "text":
            blocks.append({"type": "text", "text": part["text"]})
            continue
        if part["type"] == "image":
            block, data = await asyncio.to_thread(_inline_image, part)
        else:
            block, data = await asyncio.to_thread(_upload, await resolve_upload(part["receiptId"]))
        total += len(data)
        if len(data) > MAX_ATTACHMENT_BYTES or total > MAX_TOTAL_BYTES:
            limits = f"{MAX_ATTACHMENT_BYTES >> 20} MiB each and {MAX_TOTAL_BYTES >> 20} MiB together"
            raise attachment_invalid("TOO_LARGE", f"Attachments may be at most {limits}")
        blocks.append(block)
        if block["type"] == "image":
            new_images.append((block["attachment"], data))
    for reference, data in new_images:
        await media.store(reference, data)
    return blocks


async def to_prompt(message: Json, media: Media, link: Link) -> Prompt:
    prompt = Prompt([], [])
    attached = []
    for block in message["content"]:
        if block["type"] == "text":
            prompt.content.append(block)
            continue
        path = _path_of(block, media)
        content = await asyncio.to_thread(_embed, block, path, link)
        if content is None:
            prompt.by_path.append(block["attachment"].get("name", path.name))
        attached.append(content or {"type": "text", "text": f"\n[Attached file: {path}]"})
    # Text first: that is where agents look for a command.
    prompt.content.extend(attached)
    return prompt


def as_draft(message: Json, media: Media) -> str:
    paths = [str(_path_of(block, media)) for block in message["content"] if block["type"] != "text"]
    return "\n".join(filter(None, [message_text(message), *paths]))


def _path_of(block: Json, media: Media) -> Path:
    attachment = block["attachment"]
    return media.path(attachment) if block["type"] == "image" else Path(attachment["path"])


def _inline_image(part: Json) -> tuple[Json, bytes]:
    try:
        data = base64.b64decode(part["data"], validate=True)
    except ValueError:
        raise attachment_invalid("INVALID_IMAGE_BASE64", "The image's data is not base64") from None
    reference = image_reference(data)
    if reference is None or part["mediaType"] not in images.EXTENSIONS:
        raise attachment_invalid("INVALID_IMAGE", "An image must be a PNG, JPEG, WebP or GIF")
    if isinstance(part.get("name"), str):
        reference["name"] = part["name"][:255]
    return {"type": "image", "attachment": reference}, data


def _upload(path: Path) -> tuple[Json, bytes]:
    try:
        data = _read(path)
    except OSError as error:
        message = f"Cannot read {path.name}: {error.strerror}"
        raise attachment_invalid("ATTACHMENT_UNAVAILABLE", message) from error
    if reference := image_reference(data):
        return {"type": "image", "attachment": {**reference, "name": path.name}}, data
    attachment = {"attachmentId": str(uuid.uuid4()), "name": path.name, "bytes": len(data), "path": str(path)}
    return {"type": "file", "attachment": attachment}, data


def _read(path: Path) -> bytes:
    # The agent can write in the uploads folder, so the name may have become a link or a pipe.
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return file.read(MAX_ATTACHMENT_BYTES + 1) or b""


def _embed(block: Json, path: Path, link: Link) -> Json | None:
    """Blocking. The attachment as ACP content, or None if it would not reach the model that way."""
    if not link.capabilities["image" if block["type"] == "image" else "embeddedContext"]:
        return None
    try:
        data = _read(path)
    except OSError:
        return None
    if block["type"] == "image":
        media_type = block["attachment"]["mediaType"]
        return {"type": "image", "mimeType": media_type, "data": base64.b64encode(data).decode()}
    media_type = "application/pdf" if data.startswith(b"%PDF-") else "application/octet-stream"
    if media_type != "application/pdf" and (text := _as_text(data)) is not None:
        resource = {"mimeType": "text/plain", "text": text}
    elif media_type in link.dialect.embedded_binary_types:
        resource = {"mimeType": media_type, "blob": base64.b64encode(data).decode()}
    else:
        return None
    return {"type": "resource", "resource": {"uri": path.as_uri(), **resource}}


def _as_text(data: bytes) -> str | None:
    try:
        return None if len(data) > MAX_EMBEDDED_TEXT_BYTES or b"\0" in data else data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None
