"""Opening a path on the server's desktop."""

import asyncio

from webmux_agents.errors import bad_request
from webmux_agents.files import desktop
from webmux_agents.host import Host
from webmux_agents.jsontext import Json
from webmux_wire.endpoint import unary


@unary("session/canOpenWorkspacePath")
async def can_open(host: Host) -> bool:
    return await asyncio.to_thread(desktop.opener) is not None


@unary("session/openWorkspacePath")
async def open_path(
    host: Host, *, path: str, action: str | None = None, application: str | None = None
) -> Json:
    if action not in (None, "reveal"):
        raise bad_request('The only action is "reveal"')
    if application is not None:
        raise bad_request("Paths open in the desktop's default application; no other can be chosen")
    await asyncio.to_thread(desktop.open_path, path, reveal=action == "reveal")
    return {"opened": True}
