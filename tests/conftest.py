import itertools
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from tests.support.server import Server

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--agents", action="store_true", help="also run the real agents against the mock model")
    parser.addoption("--kills", type=int, default=20, help="how often the crash test kills the server")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--agents"):
        items[:] = [item for item in items if not item.get_closest_marker("agents")]


@pytest.fixture
def start_server(tmp_path):
    """Starts servers, stops them afterwards, and fails the test if one logged a traceback."""
    numbers, servers = itertools.count(), []
    with ExitStack() as running:

        def start(*arguments, root=None, expect_traceback=False, **options):
            server = Server(root or tmp_path / f"s{next(numbers)}", *arguments, **options)
            if not expect_traceback:
                servers.append(server)
            return running.enter_context(server)

        yield start
    for server in servers:
        assert "Traceback" not in server.log, server.log


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def client(server):
    return server.client()
