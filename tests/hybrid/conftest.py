import pytest

from tests.hybrid.rig import Rig


@pytest.fixture
def start_rig(start_server):
    """Starts rigs, and fails the test if a conversation ever had two writers."""
    rigs = []

    def start(*arguments, **options):
        rigs.append(Rig(start_server(*arguments, command=Rig.COMMAND, **options)))
        return rigs[-1]

    yield start
    for rig in rigs:
        assert rig.allows_second_writer or rig.agent.second_writers() == []


@pytest.fixture
def rig(start_rig):
    return start_rig()
