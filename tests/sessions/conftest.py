import pytest

from tests.support import probe_server


@pytest.fixture
def server(start_server):
    return start_server(command=probe_server.COMMAND)
