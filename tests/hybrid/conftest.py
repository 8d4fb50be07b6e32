import json
import shutil
from contextlib import ExitStack

import pytest

from tests.hybrid.rig import Rig
from tests.support.server import Server
from tests.support.waiting import wait_for


def hiding_real_agents(server):
    """The presets load this file, and must not find what is installed on this machine."""
    (server.home / ".bashrc").write_text("PATH=/nowhere\n")
    return server


@pytest.fixture
def server(start_server):
    return hiding_real_agents(start_server())


@pytest.fixture
def start_rig(start_server):
    """For tests that stop the server or damage its files."""
    rigs = []

    def start():
        rigs.append(Rig(hiding_real_agents(start_server(command=Rig.COMMAND))))
        return rigs[-1]

    yield start
    for rig in rigs:
        assert rig.agent.second_writers() == []


@pytest.fixture(scope="module")
def used_servers():
    """Starting a server costs more than most of these tests, so one that is left clean serves the next."""
    servers = []
    yield servers
    for server in servers:
        server.__exit__()


@pytest.fixture
def rig(used_servers, tmp_path_factory):
    with ExitStack() as discard:
        if used_servers:
            server = used_servers.pop()
        else:
            server = Server(tmp_path_factory.mktemp("hybrid"), command=Rig.COMMAND).start()
        discard.push(server)
        rig = Rig(hiding_real_agents(server))
        yield rig
        assert rig.allows_second_writer or rig.agent.second_writers() == []
        clean(rig)
        wait_for(lambda: not server.processes(), lambda: f"the end of {server.processes()}")
        assert "Traceback" not in server.log, server.log
        discard.pop_all()
        used_servers.append(server)


def clean(rig):
    server, client = rig.server, rig.client
    rig.agent.mend()
    for row in client.call("session/list")["items"]:
        client.call("hybrid/remove", sessionId=row["sessionId"])
    for folder in (server.home, rig.folder_with()):
        shutil.rmtree(folder)
        folder.mkdir()
    for config in json.loads((server.state / "launch-configs.json").read_text())["configs"]:
        if config["env"]:  # The presets have none.
            client.call("launchConfigs/delete", id=config["id"])
    client.call("settings/update", values=dict.fromkeys(("chatIdleSleepMinutes", "defaultPreset")))
    client.close()
