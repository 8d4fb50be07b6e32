import pytest

from tests.screen.xterm import Xterm


@pytest.fixture(scope="session")
def xterm():
    with Xterm() as running:
        yield running
