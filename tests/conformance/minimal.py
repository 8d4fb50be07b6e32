"""The launch config of `minimal_agent.py`."""

import sys
from pathlib import Path

SECRET = "value-of-a-variable"


def save_minimal_agent(client):
    command = [sys.executable, "-IS", str(Path(__file__).with_name("minimal_agent.py"))]
    config = {"name": "Minimal", "cmd": command, "mode": "chat", "env": {"API_KEY": SECRET}}
    return client.call("launchConfigs/save", **config)["id"]
