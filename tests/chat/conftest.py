import itertools

import pytest

pytest.register_assert_rewrite("tests.chat.rules", "tests.chat.rig", "tests.chat.acp_schema")

from tests.chat.driver import ChatSession  # noqa: E402
from tests.chat.rig import open_rig  # noqa: E402
from tests.support.scripted import Scripted, save_config  # noqa: E402
from tests.support.server import Server  # noqa: E402

_numbers = itertools.count()


@pytest.fixture
def rig(tmp_path):
    with open_rig(tmp_path) as opened:
        yield opened


@pytest.fixture(scope="package")
def shared_server(tmp_path_factory):
    """For the tests that neither restart it nor plant faults."""
    with Server(tmp_path_factory.mktemp("chat")) as server:
        yield server
    assert "Traceback" not in server.log, server.log


@pytest.fixture
def open_chat(shared_server, tmp_path):
    """Opens chats with the scripted agent, each with a store of its own. They work in `tmp_path`."""
    client, opened = shared_server.client(), []

    def open_one(mode="chat", **env):
        store = tmp_path / f"agent{next(_numbers)}"
        preset = save_config(shared_server, client, mode, env={"CLAUDE_CONFIG_DIR": str(store), **env})
        opened.append(chat := ChatSession(client, preset, tmp_path))
        chat.agent = Scripted(shared_server)
        chat.agent.directory = store / "scripted"
        return chat

    yield open_one
    for chat in opened:
        chat.events()
        chat.call("session/close")
        chat.call("hybrid/remove")
        client.call("launchConfigs/delete", id=chat.preset)
    client.close()


@pytest.fixture
def chat(open_chat):
    return open_chat()
