"""JSON as webmux stores, sends and accepts it."""

import json
import math
from typing import Any

Json = dict[str, Any]

MAX_DEPTH = 64

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


def encode(value: object) -> bytes:
    # A lone surrogate has no UTF-8 form; "backslashreplace" writes exactly its JSON escape.
    return _encode(value).encode("utf-8", "backslashreplace")


# The backslash comes first, as the escapes of the others contain it.
_ESCAPES = [(byte, bytes([byte]), encode(chr(byte))[1:-1]) for byte in (*b'\\"', *range(0x20))]


def escape(utf8: bytes) -> bytes:
    """What goes between the quotes of a JSON string. For bulk text, several times quicker than `encode`."""
    if utf8.isalnum():  # Most echoes of a key.
        return utf8
    try:
        utf8.decode()
    except UnicodeDecodeError:
        utf8 = utf8.decode(errors="replace").encode()
    for byte, plain, escaped in _ESCAPES:
        if byte in utf8:
            utf8 = utf8.replace(plain, escaped)
    return utf8


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{text[:32]} is not a finite number")
    return number


_decode = json.JSONDecoder(parse_float=_finite, parse_constant=_finite).decode


def decode(data: bytes | str) -> Any:
    """Parse text from outside. Raises ValueError for anything that `encode` could not write back."""
    text = data if isinstance(data, str) else data.decode("utf-8-sig")
    try:
        value = _decode(text)
        too_deep = len(text) > 2 * MAX_DEPTH and _is_too_deep(value)
    except RecursionError:
        too_deep = True
    if too_deep:
        raise ValueError(f"nested deeper than {MAX_DEPTH} levels")
    return value


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            if isinstance(parent, (dict, list))
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return False
    return True
