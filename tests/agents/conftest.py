import pytest

from tests.support.real_agents import agent, model  # noqa: F401
from tests.support.real_session import RealSession
from tests.support.waiting import wait_for


@pytest.fixture
def start(server, client, agent):  # noqa: F811
    """Starts hybrid sessions. Afterwards it closes them, and fails the test if a process is left."""
    sessions = []

    def start(side="tui", *arguments, **options):
        sessions.append(RealSession(client, agent, side, *arguments, **options))
        if side == "tui":
            sessions[-1].settle()
        return sessions[-1]

    yield start
    for session in sessions:
        session.call("session/close")
    wait_for(lambda: not server.processes(), server.processes)
