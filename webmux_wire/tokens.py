"""Where the token comes from."""

import os
import secrets
from pathlib import Path

from webmux_agents.environment import TOKEN_VARIABLES
from webmux_agents.errors import storage_unavailable
from webmux_agents.store import replace_file

TOKEN_FILE = "token"


def token_from_environment() -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in TOKEN_VARIABLES)), None)


def stored_token(state_directory: Path) -> str:
    """Blocking. Generates the token at first use."""
    path = state_directory / TOKEN_FILE
    try:
        words = path.read_text("utf-8-sig").split()
    except FileNotFoundError:
        return rotate_token(state_directory)
    except (OSError, ValueError) as error:
        raise storage_unavailable(f"Cannot read the token in {path}: {error}") from None
    if len(words) != 1 or not (words[0].isascii() and words[0].isprintable()):
        raise storage_unavailable(f"{path} must hold one word in ASCII. `webmux token --rotate` makes one.")
    return words[0]


def rotate_token(state_directory: Path) -> str:
    """Blocking."""
    token = secrets.token_urlsafe(24)
    try:
        state_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        replace_file(state_directory / TOKEN_FILE, f"{token}\n".encode())
    except OSError as error:
        raise storage_unavailable(f"Cannot store a token in {state_directory}: {error.strerror}") from None
    return token
