"""Who may use the API."""

import hmac
import ipaddress
import os
import secrets
from pathlib import Path
from urllib.parse import urlsplit

from webmux_agents.environment import TOKEN_VARIABLES
from webmux_agents.errors import storage_unavailable
from webmux_agents.store import replace_file
from webmux_wire.messages import Request, Response

TOKEN_FILE = "token"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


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


class Gate:
    """Admits by token. With no token it admits only requests that no other site's page could have made."""

    def __init__(self, token: str | None) -> None:
        self.token = token

    def refusal(self, request: Request) -> Response | None:
        if request.local:
            return None
        if self.token is None:
            return _refuse_other_sites(request)
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        expected = self.token.encode(errors="surrogateescape")
        if scheme.lower() == "bearer" and hmac.compare_digest(
            credentials.strip().encode("latin-1"), expected
        ):
            return None
        if hmac.compare_digest(request.query.get("token", "").encode(), expected):
            return None
        return Response.json(401, {"error": "unauthorized"})


def _refuse_other_sites(request: Request) -> Response | None:
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    try:
        hostname = urlsplit(f"//{host}").hostname or ""
    except ValueError:
        hostname = ""
    if "@" in host or not is_loopback(hostname):
        return Response.text(403, "without a token, the Host header must name a loopback address")
    is_foreign_origin = origin is not None and origin.lower().partition("://")[2] != host.lower()
    if is_foreign_origin or request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        return Response.text(403, "without a token, requests from another origin are refused")
    return None
