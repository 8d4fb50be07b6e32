import pytest

from tests.files import probe
from tests.support.server import Server


@pytest.fixture
def server(start_server):
    return start_server(command=probe.COMMAND)


@pytest.fixture(scope="session")
def common_server(tmp_path_factory):
    """For tests that touch only a session of their own."""
    with Server(tmp_path_factory.mktemp("common"), command=probe.COMMAND) as server:
        yield server


@pytest.fixture
def common(common_server):
    client, logged = common_server.client(), len(common_server.log)
    yield client
    client.close()
    assert "Traceback" not in common_server.log[logged:], common_server.log[logged:]


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return (tmp_path / "project").resolve()


@pytest.fixture
def session(common, project):
    """A session of the common server, in `project`."""
    return common.call("probe/session", cwd=str(project))
