"""The type and size of an image, from its first bytes. No I/O."""

import struct
from contextlib import suppress
from typing import NamedTuple

EXTENSIONS = {"image/png": "png", "image/jpeg": "jpg", "image/webp": "webp", "image/gif": "gif"}


class ImageInfo(NamedTuple):
    media_type: str
    width: int
    height: int


def identify(data: bytes) -> ImageInfo | None:
    with suppress(struct.error):
        if data.startswith(b"\x89PNG\r\n\x1a\n"):
            return ImageInfo("image/png", *struct.unpack_from(">II", data, 16))
        if data.startswith((b"GIF87a", b"GIF89a")):
            return ImageInfo("image/gif", *struct.unpack_from("<HH", data, 6))
        if data.startswith(b"RIFF") and data[8:12] == b"WEBP":
            return ImageInfo("image/webp", *_webp_size(data))
        if data.startswith(b"\xff\xd8\xff"):
            return _jpeg(data)
    return None


def _webp_size(data: bytes) -> tuple[int, int]:
    if data[12:16] == b"VP8X":
        width, height = (int.from_bytes(part, "little") for part in struct.unpack_from("3s3s", data, 24))
        return width + 1, height + 1
    if data[12:16] == b"VP8L":
        (bits,) = struct.unpack_from("<I", data, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    width, height = struct.unpack_from("<HH", data, 26)
    return width & 0x3FFF, height & 0x3FFF


def _jpeg(data: bytes) -> ImageInfo | None:
    offset = 2
    for _ in range(4096):
        marker, length = struct.unpack_from(">xBH", data, offset)
        if 0xC0 <= marker <= 0xCF and marker not in (0xC4, 0xC8, 0xCC):  # A start of frame.
            height, width = struct.unpack_from(">HH", data, offset + 5)
            return ImageInfo("image/jpeg", width, height)
        offset += 1 if marker == 0xFF else 2 + length
    return None
