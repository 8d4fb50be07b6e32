"""Takes short text messages out of a client's frames before wsproto, which would be a third of a key's echo.

Everything else, and whatever is wrong, is passed on as it came, so wsproto alone judges the protocol. No I/O.
"""

_WHOLE_TEXT, _FINAL, _CONTROL, _MASKED = 0x81, 0x80, 0x08, 0x80
_MASK_BYTES = 4
# For these two values of the length field, so many further bytes hold the length.
_LENGTH_BYTES = {126: 2, 127: 8}


class ShortFrames:
    def __init__(self) -> None:
        self._partial_header = b""
        self._bytes_to_pass = 0
        self._inside_message = False

    def split(self, data: bytes) -> list[str | bytes]:
        """Whole messages as `str`, and between them the bytes of other frames."""
        data, self._partial_header = self._partial_header + data, b""
        parts: list[str | bytes] = []
        position = 0
        while position < len(data):
            if not self._bytes_to_pass:
                if not (size := _frame_size(data, position)):
                    self._partial_header = data[position:]
                    break
                if not self._inside_message and (text := _short_text(data, position, size)):
                    parts.append(text)
                    position += size
                    continue
                self._bytes_to_pass = size
                if not data[position] & _CONTROL:
                    self._inside_message = not data[position] & _FINAL
            passed = data[position : position + self._bytes_to_pass]
            parts.append(passed)
            position += len(passed)
            self._bytes_to_pass -= len(passed)
        return parts


def _frame_size(data: bytes, start: int) -> int:
    """0 until the length has arrived."""
    if len(data) - start < 2:
        return 0
    length = data[start + 1] & ~_MASKED
    header = 2 + _LENGTH_BYTES.get(length, 0)
    if header > 2:
        if len(data) - start < header:
            return 0
        length = int.from_bytes(data[start + 2 : start + header])
    return header + (_MASK_BYTES if data[start + 1] & _MASKED else 0) + length


def _short_text(data: bytes, start: int, size: int) -> str:
    length = data[start + 1] - _MASKED
    if data[start] != _WHOLE_TEXT or not 0 < length < 126 or start + size > len(data):
        return ""
    payload = start + 2 + _MASK_BYTES
    mask = (data[start + 2 : payload] * 32)[:length]
    try:
        return (int.from_bytes(data[payload : start + size]) ^ int.from_bytes(mask)).to_bytes(length).decode()
    except UnicodeDecodeError:
        return ""
