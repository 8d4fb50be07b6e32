"""`server/*`: facts about the server itself."""

import os
from pathlib import Path

from webmux_agents import __version__
from webmux_agents.host import Host
from webmux_agents.jsontext import Json
from webmux_wire.endpoint import streaming, unary
from webmux_wire.stream import Stream


@unary("server/info")
def info(host: Host) -> Json:
    return {
        "version": __version__,
        "home": str(Path.home()),
        "cwd": host.start_directory,
        "shell": os.environ.get("SHELL", "/bin/sh"),
        "problems": host.problems(),
    }


@streaming("server/ping")
async def ping(host: Host, stream: Stream) -> None:
    """Ends at once. A page cannot see protocol pings, so this is how it notices a dead link."""
