import pytest

from tests.chat.driver import ChatSession
from tests.conformance.minimal import SECRET, save_minimal_agent
from tests.support.scripted import save_config
from tests.support.server import Server


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("conformance"), "--verbose") as server:
        yield server
    assert "Traceback" not in server.log, server.log
    assert SECRET not in server.log and server.token not in server.log


@pytest.fixture(scope="package")
def minimal_preset(server):
    return save_minimal_agent(server.client())


@pytest.fixture(scope="package")
def scripted_preset(server):
    return save_config(server, server.client(), "chat")


@pytest.fixture
def client(server):
    yield (client := server.client())
    for row in client.call("session/list")["items"]:
        client.call("hybrid/remove", sessionId=row["sessionId"])
    client.close()


@pytest.fixture
def minimal(client, minimal_preset, tmp_path):
    return ChatSession(client, minimal_preset, tmp_path)


@pytest.fixture
def scripted(client, scripted_preset, tmp_path):
    return ChatSession(client, scripted_preset, tmp_path)
