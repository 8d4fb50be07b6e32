import base64
import struct
import zlib


def _png(width, height):
    def part(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = part(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    pixels = part(b"IDAT", zlib.compress((b"\0" + b"\xff\0\0" * width) * height))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + part(b"IEND", b"")


PNG = _png(3, 2)


def image_part(data=PNG, **more):
    return {"type": "image", "mediaType": "image/png", "data": base64.b64encode(data).decode(), **more}
