"""The main job, end to end: real Claude Code, in Chromium."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import Device, launch
from tests.support.real_agents import only

pytestmark = [pytest.mark.agents, only("claude")]


@pytest.fixture
def device(start):
    with sync_playwright() as playwright, launch(playwright) as chromium:
        device = Device(chromium)
        yield device
    assert device.unexpected_faults() == []


def test_a_conversation_moves_from_the_terminal_to_the_chat_and_back(start, device, server, agent):
    session = start("tui")
    conversation = session.conversation
    page = device.open(server, f"/s/{session.id}")
    terminal, timeline = page.locator(".xterm-rows"), page.get_by_role("log", name="Conversation")

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def send(text):
        page.get_by_role("textbox", name="Message", exact=True).fill(text)
        press("Send")

    expect(terminal).to_contain_text("manual mode")
    page.locator(".xterm-screen").click()
    page.keyboard.type("from the terminal")
    expect(terminal).to_contain_text("from the terminal")
    page.keyboard.press("Enter")
    expect(terminal).to_contain_text("echo: from the terminal")

    press("Chat")
    expect(timeline).to_contain_text("echo: from the terminal")
    send("from the chat")
    expect(timeline).to_contain_text("echo: from the chat")
    send("do:shell touch made.txt")
    expect(page.get_by_role("region", name="Permission needed")).to_contain_text("touch made.txt")
    assert not (agent.project / "made.txt").exists()
    press("Yes")
    expect(timeline).to_contain_text("tool finished")
    assert (agent.project / "made.txt").exists()
    session.rest()

    press("Terminal")
    for text in ("echo: from the terminal", "echo: from the chat", "tool finished"):
        expect(terminal).to_contain_text(text)
        assert terminal.inner_text().replace("\xa0", " ").count(text) == 1

    press("Chat")
    session.wait(side="acp")
    said = ["from the terminal", "echo: from the terminal", "from the chat", "echo: from the chat"]
    expect(timeline.get_by_text("from the")).to_have_text(said)
    expect(timeline.get_by_text("tool finished")).to_have_count(1)
    assert session.conversation == conversation
