"""Writing messages: keys, commands, drafts, options, attachments and the queue."""

import base64
import re

import pytest
from playwright.sync_api import expect

from tests.support.chat_page import ChatPage, create_chat
from tests.support.scripted import Scripted

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
HAND_OVER_FILE = """(element, kind) => {
    const data = new DataTransfer();
    data.items.add(new File(["some text"], `${kind}.txt`));
    const options = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
    element.dispatchEvent(new (kind === "paste" ? ClipboardEvent : DragEvent)(kind, options));
}"""


def prompts(server):
    return [entry["text"] for entry in Scripted(server).journal("prompt")]


def attach(chat, **files):
    with chat.page.expect_file_chooser() as chooser:
        chat.press("Attach files")
    named = {name.replace("_", "."): data for name, data in files.items()}
    chooser.value.set_files([{"name": name, "mimeType": "", "buffer": data} for name, data in named.items()])


def queued(chat):
    return chat.queue.get_by_role("listitem")


def test_enter_sends_on_a_desktop_and_breaks_the_line_on_a_phone(chat, server):
    expect(chat.button("Send")).to_be_disabled()
    chat.field.press_sequentially("one")
    chat.field.press("Enter" if chat.device.is_phone else "Shift+Enter")
    chat.field.press_sequentially("two")
    chat.press("Send") if chat.device.is_phone else chat.field.press("Enter")
    chat.see("echo: one two")
    assert prompts(server) == ["one\ntwo"]
    expect(chat.field).to_have_value("")
    expect(chat.field).to_be_focused()


@pytest.mark.parametrize("order", ["chromium", "safari"])
def test_the_enter_that_confirms_a_candidate_sends_nothing(desktop_chat, server, order):
    chat = desktop_chat
    keyboard = chat.page.context.new_cdp_session(chat.page)
    chat.field.focus()
    keyboard.send("Input.imeSetComposition", {"text": "nihao", "selectionStart": 5, "selectionEnd": 5})
    enter = {"type": "rawKeyDown", "key": "Enter", "code": "Enter"}
    if order == "chromium":
        keyboard.send("Input.dispatchKeyEvent", {**enter, "windowsVirtualKeyCode": 13})
    keyboard.send("Input.insertText", {"text": "你好"})
    if order == "safari":  # The composition has ended by now.
        keyboard.send("Input.dispatchKeyEvent", {**enter, "windowsVirtualKeyCode": 229})
    chat.field.press_sequentially("!")
    chat.field.press("Enter")
    chat.see("echo: 你好!")
    assert prompts(server) == ["你好!"]


def test_the_command_menu(chat, server):
    options = chat.page.get_by_role("listbox", name="Commands").get_by_role("option")
    chat.field.fill("/co")
    expect(options).to_contain_text(["/compact", "/context"])
    chat.device.check_accessibility()
    if chat.device.is_phone:
        options.last.tap()
    else:
        chat.field.press("Escape")
        expect(options).to_have_count(0)
        chat.field.press("n")
        chat.field.press("Backspace")
        options.last.hover()
        expect(options.last).to_have_attribute("aria-selected", "true")
        chat.field.press("ArrowUp")
        expect(options.first).to_have_attribute("aria-selected", "true")
        chat.field.press("ArrowDown")
        chat.field.press("Enter")
    expect(chat.field).to_have_value("/context ")
    expect(options).to_have_count(0)
    assert prompts(server) == []


def test_each_session_keeps_its_draft(desktop_chat, server, client):
    chat, other = desktop_chat, create_chat(server, client)
    chat.field.fill("half a thought")
    chat.page.goto(f"{server.url}#/s/{other}")
    expect(chat.field).to_have_value("")
    chat.page.goto(f"{server.url}#/s/{chat.session_id}")
    chat.page.reload()
    expect(chat.field).to_have_value("half a thought")


def test_a_quick_command_goes_to_the_caret_and_is_not_sent(chat, server, client):
    client.call(
        "settings/update", values={"quickCommands": [{"name": "Greet", "body": "hi ", "enter": True}]}
    )
    chat.field.fill("say there")
    chat.field.evaluate("field => field.setSelectionRange(4, 4)")
    chat.press("Quick commands")
    chat.device.press(chat.page.get_by_role("menuitem", name="Greet"))
    expect(chat.field).to_have_value("say hi there")
    chat.press("Send")
    chat.see("echo: say hi there")
    assert prompts(server) == ["say hi there"]


def test_options_and_usage(chat, client):
    chat.choose_option("Model", "Sonnet")
    if chat.device.is_phone:
        expect(chat.page.get_by_role("group", name="Session options")).to_be_hidden()
        chat.press("Session options")
        chat.dialog.get_by_role("switch", name="Fast mode").tap()
        chat.device.check_accessibility()
        chat.press("Close")
    else:
        expect(chat.button("Model: Sonnet")).to_have_attribute("title", "Model: Sonnet")
        chat.press("Fast mode: Off")
    client.wait_for_values(
        chat.session_id, lambda it: it["chosenOptions"] == {"model": "sonnet", "fast": True}
    )
    chat.send("@options")
    chat.see("mode=default model=sonnet effort=default")
    chat.press("Token usage: 0% of the context")
    expect(chat.dialog.get_by_role("definition")).to_have_text(
        ["1,225 (0%)", "1,000,000", "998,775", "$0.005"]
    )
    chat.device.check_accessibility()


def test_attachments_by_button(chat):
    chat.field.fill("@blocks")
    attach(chat, dot_png=PIXEL, notes_txt=b"notes", extra_txt=b"extra")
    chips = chat.page.get_by_role("list", name="Attachments").get_by_role("listitem")
    expect(chips).to_contain_text(["dot.png", "notes.txt", "extra.txt"])
    expect(chat.field).to_have_value("@blocks")
    chat.device.check_accessibility()
    chat.press("Remove extra.txt")
    chat.press("Send")
    chat.see("blocks: text image resource")
    expect(chips).to_have_count(0)
    chat.see("notes.txt")
    expect(chat.log.get_by_role("img", name="dot.png")).to_have_js_property("naturalWidth", 1)
    chat.press("Enlarge dot.png")
    expect(chat.dialog.get_by_role("img")).to_be_visible()


def test_dropped_and_pasted_files_go_by_path_to_an_agent_that_takes_none(desktop, server, client):
    chat = ChatPage(desktop, server, create_chat(server, client, env={"SCRIPTED_WITHOUT": "embeddedContext"}))
    chat.log.evaluate(HAND_OVER_FILE, "dragover")
    cover = chat.page.get_by_text("Drop files to attach them")
    cover.evaluate(HAND_OVER_FILE, "drop")
    expect(cover).to_be_hidden()
    chat.field.evaluate(HAND_OVER_FILE, "paste")
    expect(chat.button("Remove paste.txt")).to_be_visible()
    chat.press("Send")
    expect(chat.log.get_by_text("was sent as a path")).to_contain_text(["drop.txt", "paste.txt"])


def test_an_upload_shows_its_progress_and_can_be_cancelled(chat):
    chat.page.route("**/session.upload*", lambda route: None)  # Never answered.
    chat.field.fill("with a file")
    attach(chat, one_txt=b"1", two_txt=b"2")
    expect(chat.page.get_by_role("progressbar", name="Uploading one.txt")).to_be_visible()
    expect(chat.page.get_by_text(re.compile(r"1/2 · \d+%"))).to_be_visible()
    expect(chat.button("Send")).to_be_disabled()
    chat.press("Cancel upload")
    expect(chat.button("Send")).to_be_enabled()
    expect(chat.page.get_by_role("list", name="Attachments")).to_be_hidden()


def test_a_refused_message_comes_back_as_the_draft(desktop_chat):
    text = "too long " * 10_000 + "!"
    desktop_chat.send(text)
    expect(desktop_chat.page.get_by_role("alert")).to_be_visible()
    expect(desktop_chat.field).to_have_value(text)


def test_editing_the_queue(chat, server):
    chat.hold_turn()
    for text in ("one", "two", "three"):
        chat.send(text)
    chat.act_on_queued("three", "Move up")
    expect(queued(chat)).to_have_text(["one", "three", "two"])
    chat.device.check_accessibility()
    chat.act_on_queued("one", "Delete")
    expect(queued(chat)).to_have_text(["three", "two"])
    chat.act_on_queued("two", "Edit")
    chat.dialog.get_by_role("textbox").fill("four")
    chat.press("Save")
    expect(queued(chat)).to_have_text(["three", "four"])
    chat.act_on_queued("four", "Send now")
    chat.press("Stop and send")
    chat.see("echo: three")
    assert prompts(server) == ["@wait", "four", "three"]


def test_stopping_pauses_the_queue_until_it_is_resumed_or_cleared(chat, server):
    chat.hold_turn()
    chat.send("@wait")
    expect(chat.queue).to_contain_text("1 queued")
    chat.press("Stop")
    chat.see("Stopped")
    chat.send("never")
    expect(queued(chat)).to_have_text(["@wait", "never"])
    expect(chat.queue).to_contain_text("paused")
    chat.press("Resume")
    expect(chat.text("waiting")).to_have_count(2)
    chat.press("Stop")
    chat.press("Clear", chat.queue)
    chat.press("Clear", chat.dialog)
    expect(chat.queue).to_be_hidden()
    assert prompts(server) == ["@wait", "@wait"]


def test_steering_joins_the_running_turn(chat, client):
    chat.hold_turn()
    chat.field.fill("turn left")
    expect(chat.button("Steer")).to_be_visible()
    chat.press("Steer") if chat.device.is_phone else chat.field.press("Control+Enter")
    chat.see("echo: turn left")
    chat.see("turn left")
    assert client.values(chat.session_id)["turnBoundary"]["lastTurn"] == 1


def test_without_steering_the_same_keys_queue_the_message(desktop, server, client):
    chat = ChatPage(desktop, server, create_chat(server, client, env={"SCRIPTED_WITHOUT": "steering"}))
    chat.hold_turn()
    chat.field.fill("later")
    expect(chat.button("Steer")).to_be_hidden()
    chat.field.press("Control+Enter")
    expect(queued(chat)).to_have_text(["later"])
    chat.release()
    chat.see("echo: later")
