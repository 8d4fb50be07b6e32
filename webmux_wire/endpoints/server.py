"""`server/*`: facts about the server itself."""

import os
from pathlib import Path

from webmux_agents import __version__
from webmux_agents.host import Host
from webmux_agents.jsontext import Json
from webmux_wire.endpoint import unary


@unary("server/info")
def info(host: Host) -> Json:
    return {
        "version": __version__,
        "home": str(Path.home()),
        "cwd": host.start_directory,
        "shell": os.environ.get("SHELL", "/bin/sh"),
        "problems": host.problems(),
    }
