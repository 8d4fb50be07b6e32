"""ACP content, in the forms that the log keeps. No I/O."""

from collections.abc import Callable
from typing import Any

from webmux_agents.jsontext import Json

MAX_TEXT = 256 << 10
CUT_MARK = "\n[… cut]"

# Stores a base64 image and returns its reference, or None if it is no image.
KeepImage = Callable[[str], Json | None]


def clip(text: str, limit: int = MAX_TEXT) -> str:
    return text if len(text) <= limit else text[: limit - len(CUT_MARK)] + CUT_MARK


def text_field(fields: Json, key: str, limit: int = 4096) -> str:
    """A field that should hold text; anything else counts as empty."""
    value = fields.get(key)
    return clip(value, limit) if isinstance(value, str) else ""


def objects(value: object, limit: int = 1000) -> list[Json]:
    """The objects in what should be a list of them."""
    return [item for item in value[:limit] if isinstance(item, dict)] if isinstance(value, list) else []


def to_block(content: Any, keep_image: KeepImage) -> Json:
    """A `text`, `image` or `unknown` block."""
    match content:
        case {"type": "text", "text": str(text)} | {"type": "resource", "resource": {"text": str(text)}}:
            return {"type": "text", "text": clip(text)}
        case {"type": "resource_link", "uri": str(uri)}:
            return {"type": "text", "text": clip(f"[{text_field(content, 'name') or uri}]({uri})")}
        case {"type": "image", "data": str(data)} if reference := keep_image(data):
            return {"type": "image", "attachment": reference}
        case {"type": str(name)}:
            return {"type": "unknown", "name": name[:64]}
    return {"type": "unknown", "name": "unknown"}


def to_message_block(content: object, keep_image: KeepImage) -> Json:
    """As `to_block`, but a message has only the block types that every client knows."""
    block = to_block(content, keep_image)
    if block["type"] == "unknown":
        return {"type": "text", "text": f"[unsupported content: {block['name']}]"}
    return block


def plain_text(contents: object) -> str:
    return clip("".join(text_field(content, "text", MAX_TEXT) for content in objects(contents)))


def as_chunk(update: Json) -> Json:
    """A plan in Markdown is a message to the user like any other."""
    match update:
        case {"sessionUpdate": "plan_update", "plan": {"type": "markdown", "content": str(text)}}:
            content = {"type": "text", "text": text}
            return {"sessionUpdate": "agent_message_chunk", "messageId": text, "content": content}
    return update
