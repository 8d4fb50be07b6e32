import pytest

from tests.support.terminals import Program


@pytest.fixture
def run(client, server):
    """Starts a shell script as the main terminal of a new session."""
    return lambda script, **options: Program.start(client, server.project, ["bash", "-c", script], **options)


@pytest.fixture
def puppet(client, server):
    return Program.puppet(client, server.project)
