import pytest

from tests.support import probe_server
from tests.support.server import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("carrier"), command=probe_server.COMMAND) as server:
        yield server
    assert server.log.count("Traceback") == server.log.count("RuntimeError: it broke"), server.log
