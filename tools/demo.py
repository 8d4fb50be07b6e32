"""webmux with the scripted agent among its launch configs, to try a switch with no agent installed."""

import os
import sys
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[0] = str(ROOT)

import webmux  # noqa: E402
from webmux_agents.errors import Refusal  # noqa: E402
from webmux_agents.host import Host  # noqa: E402
from webmux_wire import serving  # noqa: E402

NAME = "Demo agent (scripted, no model)"
BIN = ROOT / "tests" / "scripted" / "bin"


class DemoHost(Host):
    async def start(self) -> None:
        await super().start()
        env = {
            "PATH": os.pathsep.join([str(BIN), os.path.dirname(sys.executable), *os.get_exec_path()]),
            "CLAUDE_CONFIG_DIR": str(self.state_directory / "demo-agent"),
        }
        saved = next((config.id for config in self.launch_configs if config.name == NAME), None)
        with suppress(Refusal):  # The server logs why its launch configs cannot be used.
            fields = {"name": NAME, "cmd": [str(BIN / "claude")], "mode": "hybrid", "env": env}
            await self.launch_configs.save(saved, fields)


serving.Host = DemoHost
sys.exit(webmux.main())
