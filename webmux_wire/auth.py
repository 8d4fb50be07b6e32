"""Who may use the API."""

import asyncio
import hmac
import ipaddress
from pathlib import Path
from urllib.parse import urlsplit

from webmux_agents.errors import bad_request
from webmux_wire.messages import Request, Response
from webmux_wire.tokens import rotate_token


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Gate:
    """Admits by token. With no token it admits only requests that no other site's page could have made."""

    def __init__(self, token: str | None, stored_in: Path | None = None) -> None:
        self.token = token
        self.stored_in = stored_in

    async def rotate(self) -> None:
        if self.token is None:
            raise bad_request("This server runs with --no-auth and has no token")
        if self.stored_in is None:
            raise bad_request("This server's token comes from its environment: change it there and restart")
        self.token = await asyncio.to_thread(rotate_token, self.stored_in)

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
