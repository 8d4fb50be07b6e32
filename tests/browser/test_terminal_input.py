"""Text on its way into the terminal: input methods, pastes, uploads and the draft box."""

import base64
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.scripted import save_config
from tests.support.terminal_page import TerminalPage
from tests.support.terminals import Program
from tests.support.waiting import wait_for

BRACKETED = "\x1b[?2004h"


@pytest.fixture
def puppet(client, server):
    return Program.puppet(client, server.project)


def test_a_held_key_repeats(desktop, server, puppet):
    terminal = TerminalPage(desktop, server, puppet)
    terminal.input.focus()
    for _ in range(3):
        terminal.page.keyboard.down("j")
    terminal.type(".")
    assert puppet.received(".") == "jjj."


def test_composed_text_arrives_once(device, server, puppet):
    terminal = TerminalPage(device, server, puppet)
    terminal.input.focus()
    terminal.compose("n", "ni", "ni h", "ni hao")
    expect(terminal.page.locator(".composition-view")).to_have_text("ni hao")
    terminal.commit("你好")
    terminal.commit("，")
    # In Korean, a final consonant moves on to the next syllable.
    terminal.compose("ㅎ", "하", "한")
    terminal.commit("하")
    terminal.compose("나")
    terminal.commit("나")
    terminal.compose("q", "")
    terminal.compose("x")
    terminal.commit("😀")
    # Safari: the Enter that confirmed a candidate comes after the composition.
    terminal.input.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    terminal.type("A b\n")
    assert puppet.received("\r") == "你好，하나😀A b\r"


def test_android_rewriting_a_word_becomes_backspaces(phone, server, puppet):
    terminal = TerminalPage(phone, server, puppet)
    terminal.input.focus()
    terminal.compose("l", "ls")
    terminal.commit("ls")
    terminal.cdp.send(
        "Input.imeSetComposition",
        {"text": "la", "selectionStart": 2, "selectionEnd": 2, "replacementStart": 0, "replacementEnd": 2},
    )
    terminal.button("Tab").tap()
    terminal.button("Ctrl").tap()
    terminal.compose("r")
    assert puppet.received("\x12") == "ls\x7fa\t\x12"


def test_copy_and_paste(desktop, server, puppet):
    terminal = TerminalPage(desktop, server, puppet)
    keyboard = terminal.page.keyboard
    puppet.emit(f"{BRACKETED}word")
    terminal.see("word")
    terminal.page.mouse.dblclick(*terminal.point(1, 0))
    keyboard.press("Control+c")
    wait_for(lambda: terminal.clipboard() == "word")
    keyboard.press("Control+c")
    terminal.set_clipboard("a\nb\x1b[201~c")
    keyboard.press("Control+Shift+v")
    assert puppet.received("\x1b[201~") == "\x03\x1b[200~a\rb[201~c\x1b[201~"

    keyboard.press("Shift+Enter")
    puppet.received("\x1b\r")
    puppet.emit(f"\x1b]52;c;{base64.b64encode('复制'.encode()).decode()}\a")
    # The key press allows it for a few seconds; on a slow machine the page has to ask.
    offer = terminal.button("Copy")
    wait_for(lambda: terminal.clipboard() == "复制" or (offer.is_visible() and offer.click()))


def test_a_large_paste_is_whole_and_keys_wait_behind_it(desktop, server, puppet):
    terminal = TerminalPage(desktop, server, puppet)
    text = "😀中a" * 60_000
    terminal.set_clipboard(text)
    terminal.page.keyboard.press("Control+Shift+v")
    terminal.type("!")
    assert puppet.received("!") == f"{text}!"


def test_an_upload_inserts_its_quoted_path_without_enter(device, server, client):
    terminal = TerminalPage(device, server, Program.start(client, server.project, ["bash", "--norc"]))
    terminal.type("cat ")
    with terminal.page.expect_file_chooser() as chooser:
        device.press(terminal.button("Upload a file"))
    chooser.value.set_files({"name": "it's $(a) b.txt", "mimeType": "text/plain", "buffer": b"the content"})
    terminal.see("b.txt' ")
    terminal.type("| rev\n")
    terminal.see("tnetnoc eht")


def test_a_dropped_file_is_uploaded(desktop, server, puppet):
    terminal = TerminalPage(desktop, server, puppet)
    files = terminal.page.evaluate_handle(
        "() => { const data = new DataTransfer(); data.items.add(new File(['hi'], 'a.png')); return data }"
    )
    terminal.viewport.dispatch_event("drop", {"dataTransfer": files})
    assert Path(puppet.received("a.png ").strip()).read_text() == "hi"


def test_the_draft_is_kept_and_sent_in_one_piece(device, server, puppet):
    terminal = TerminalPage(device, server, puppet)
    puppet.emit(f"{BRACKETED}ready")
    device.press(terminal.button("Draft box"))
    draft = terminal.page.get_by_role("textbox", name="Draft")
    expect(draft).to_be_focused()
    draft.fill("第一行\nsecond")
    draft.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    terminal.page.reload()
    expect(draft).to_have_value("第一行\nsecond")
    terminal.see("ready")
    device.check_accessibility()
    device.press(terminal.button("Send"))
    assert puppet.received("~\r") == "\x1b[200~第一行\rsecond\x1b[201~\r"
    expect(draft).to_have_value("")


def test_a_draft_that_cannot_be_sent_stays(desktop, server, client):
    program = Program.start(client, server.project, ["sh", "-c", "exit 3"])
    terminal = TerminalPage(desktop, server, program, controls=False)
    expect(terminal.pane).to_contain_text("Exit code 3")
    terminal.button("Draft box").click()
    terminal.page.keyboard.type("keep me\n")
    expect(terminal.page.get_by_role("alert")).to_contain_text("The program ended")
    expect(terminal.page.get_by_role("textbox", name="Draft")).to_have_value("keep me")


def test_a_quick_command_is_one_paste_with_enter_after_it(device, server, puppet):
    terminal = TerminalPage(device, server, puppet)
    puppet.emit(f"{BRACKETED}ready")
    terminal.see("ready")

    def choose(name):
        device.press(terminal.button("Quick commands").last)
        device.press(terminal.page.get_by_role("menuitem", name=name))

    choose("/resume")
    assert puppet.received("\r") == "\x1b[200~/resume\x1b[201~\r"
    device.press(terminal.button("Draft box"))
    choose("/new")
    expect(terminal.page.get_by_role("textbox", name="Draft")).to_have_value("/new")


def test_a_switch_hands_the_queue_to_the_draft_and_the_size_to_who_asked(desktop, phone, server, client):
    config = save_config(server, client)
    session_id = client.call("session/create", agentPreset=config, startSide="acp")["sessionId"]
    client.prompt(session_id, f"@wait {server.project / 'never'}")
    client.prompt(session_id, "queued words")
    watching, page = (device.open(server, f"/s/{session_id}") for device in (phone, desktop))
    expect(watching.get_by_text("queued words")).to_be_visible()
    page.get_by_role("button", name="Terminal", exact=True).click()
    page.get_by_role("dialog").locator("button[type=submit]").click()

    draft = page.get_by_role("textbox", name="Draft")
    expect(draft).to_have_value("queued words")
    expect(page.get_by_role("textbox", name="Terminal input")).to_be_focused()
    expect(watching.get_by_role("button", name="Take control")).to_be_visible()
    expect(page.get_by_role("button", name="Take control")).to_have_count(0)
    draft.press("Enter")
    expect(watching.locator(".xterm-rows")).to_contain_text("echo: queued words")
