import pytest
from playwright.sync_api import sync_playwright

from tests.hybrid.rig import Rig
from tests.support.browser import SIZES, Device, launch
from tests.support.chat_page import ChatPage, create_chat


# Not for the whole session: Playwright holds the thread's event loop, which other tests need for asyncio.run.
@pytest.fixture(scope="package")
def playwright():
    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="package")
def browser(playwright):
    with launch(playwright) as chromium:
        yield chromium


@pytest.fixture
def new_device(browser, start_server):
    """Makes devices, and fails the test if one saw a console error or a request to another host.

    Asking for `start_server` closes the pages before their servers stop.
    """
    devices = []

    def make(size="desktop", **options):
        devices.append(Device(browser, size, **options))
        return devices[-1]

    yield make
    for device in devices:
        device.context.close()
    assert [fault for device in devices for fault in device.unexpected_faults()] == []


@pytest.fixture(params=SIZES)
def device(request, new_device):
    """Runs the test at desktop size and as a touch phone."""
    return new_device(request.param)


@pytest.fixture
def desktop(new_device):
    return new_device("desktop")


@pytest.fixture
def phone(new_device):
    return new_device("phone")


@pytest.fixture
def rig(server):
    """The server with the scripted agent."""
    return Rig(server)


@pytest.fixture
def chat(device, server, client):
    """The page of a new chat, at both sizes."""
    return ChatPage(device, server, create_chat(server, client))


@pytest.fixture
def desktop_chat(desktop, server, client):
    return ChatPage(desktop, server, create_chat(server, client))
