"""Long histories, a reader's place, and links that fail."""

import re

import pytest
from playwright.sync_api import expect

from tests.scripted.behaviours.page import long_text
from tests.support import probe_server
from tests.support.chat_page import ChatPage, add_history, create_chat
from tests.support.relay import Relay
from tests.support.scripted import Scripted
from tests.support.waiting import wait_for

# Scrolls in steps until `text` is in the page, and tells how far the rows on screen strayed from the steps.
SCROLL_UNTIL = """async (log, { step, text }) => {
    let [stray, mostRows] = [0, 0];
    while (![...log.querySelectorAll("p")].some((it) => it.textContent === text)) {
        const { top, bottom } = log.getBoundingClientRect();
        const rows = [...log.querySelectorAll(".chat-row")];
        log.scrollBy(0, step);
        const row = rows.find((it) => it.getBoundingClientRect().top > (top + bottom) / 2);
        const before = row.getBoundingClientRect().top;
        for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
        stray = Math.max(stray, Math.abs(row.getBoundingClientRect().top - before));
        mostRows = Math.max(mostRows, rows.length);
    }
    return { stray, mostRows };
}"""


@pytest.fixture
def server(start_server):
    return start_server(command=probe_server.COMMAND)


@pytest.fixture
def session_id(server, client):
    return create_chat(server, client)


@pytest.fixture
def relay(server):
    with Relay(server) as relay:
        yield relay


def question_numbers(chat):
    return [int(number) for number in re.findall(r"question (\d+)", chat.log.text_content())]


def test_the_chats_modules_are_asked_for_together_and_older_pages_wait(phone, server, client, session_id):
    add_history(client, session_id, 50)
    requested = []
    phone.page.on("request", lambda request: requested.append(request.url))
    chat = ChatPage(phone, server, session_id)
    chat.see("answer 50")
    preloaded = chat.page.locator("link[rel=modulepreload]").evaluate_all("all => all.map((it) => it.href)")
    others = {url for url in requested if url.endswith(".js")} - set(preloaded)
    assert {url.rpartition("/")[2] for url in others} <= {"main.js", "service-worker.js"}
    assert not [url for url in requested if url.endswith("session/page")]


def test_what_happens_while_the_chats_code_loads_is_shown_once(desktop, server, client, session_id):
    add_history(client, session_id, 1)
    held, frames = [], []
    desktop.page.route("**/chat/pane.js", lambda route: held.append(route))
    desktop.page.on("websocket", lambda socket: socket.on("framereceived", lambda it: frames.append(it)))
    page = desktop.open(server, f"/s/{session_id}")

    def has_received(text):
        page.evaluate("0")  # Lets Playwright deliver its events.
        return held and any(text in frame and '"event"' in frame for frame in frames)

    wait_for(lambda: has_received("answer 1"))
    client.prompt(session_id, "meanwhile")
    wait_for(lambda: has_received("echo: meanwhile"))
    held[0].continue_()
    expect(page.get_by_role("log").locator("p")).to_have_text(
        ["question 1", "answer 1", "meanwhile", "echo: meanwhile"]
    )


def test_a_chat_opens_although_an_outage_cut_its_preloading_short(desktop, server, client, session_id, relay):
    add_history(client, session_id, 1)
    desktop.allow_errors()
    loads = []
    desktop.page.on("domcontentloaded", lambda page: loads.append(page))
    # As in the browsers that remember a failed import.
    desktop.page.route("**/chat/pane.js", lambda route: route.continue_() if loads[1:] else route.abort())
    with desktop.page.expect_event("requestfailed"):
        page = desktop.open(server, url=relay.url)
    relay.cut()
    expect(page.get_by_text("Connection lost")).to_be_visible()
    relay.restore()
    expect(page.get_by_text("Connection lost")).to_be_hidden()
    page.locator(f"a[href$='{session_id}']").click()
    expect(page.get_by_role("log")).to_contain_text("answer 1")


def test_scrolling_through_a_long_history_keeps_the_page_small_and_still(device, server, client, session_id):
    add_history(client, session_id, 150)
    chat = ChatPage(device, server, session_id)
    expect(chat.text("answer 150")).to_be_in_viewport()
    for step, text in ((-600, "question 1"), (600, "question 100")):
        seen = chat.log.evaluate(SCROLL_UNTIL, {"step": step, "text": text})
        assert seen["stray"] <= 1.5
        assert seen["mostRows"] < 120
        numbers = question_numbers(chat)
        assert numbers == list(range(numbers[0], numbers[-1] + 1))
    chat.press("Jump to the latest message")
    expect(chat.text("answer 150")).to_be_in_viewport()


def test_streaming_moves_only_the_view_of_someone_at_the_end(device, server, client, session_id):
    add_history(client, session_id, 30)
    chat = ChatPage(device, server, session_id)
    chat.send("@feed")
    chat.feed(long_text("report", 20) + "\n\nFirst half.\n\n")
    expect(chat.text("First half.")).to_be_in_viewport()
    chat.scroll_by(-200)
    place = chat.text("First half.").bounding_box()
    chat.feed("Second half.\n\n" + long_text("report", 20) + "\n\nAll done.")
    chat.feed("")
    expect(chat.text("Second half.")).to_be_attached()
    chat.wait_until_idle()
    assert chat.text("First half.").bounding_box() == pytest.approx(place, abs=1)
    chat.send("hello")
    expect(chat.text("echo: hello")).to_be_in_viewport()


def test_a_rewind_hides_the_range_that_it_replaced(desktop, server, client):
    session_id = create_chat(server, client, "hybrid")
    chat = ChatPage(desktop, server, session_id)
    for text in ("kept", "regretted"):
        chat.send(text)
        chat.see(f"echo: {text}")
    chat.wait_until_idle()
    client.call("hybrid/switch", sessionId=session_id, to="tui")
    terminal = {
        "agentId": session_id,
        "id": client.values(session_id)["mainTerminal"],
        "attachmentId": "test",
    }
    client.open("terminal/follow", **terminal).next()
    client.call("terminal/write", **terminal, data="/rewind\rinstead\r")
    Scripted(server).wait_for("prompt", text="instead")
    client.wait_for_values(session_id, lambda values: values["hybrid"]["canSwitch"])
    client.call("hybrid/switch", sessionId=session_id, to="acp")
    chat.see("instead")
    chat.see("The conversation was rewound")
    chat.see("echo: kept")
    expect(chat.log).not_to_contain_text("regretted")


def test_a_dropped_link_loses_and_doubles_nothing(device, server, client, session_id, relay):
    chat = ChatPage(device, server, session_id, url=relay.url)
    chat.send("@feed")
    chat.feed("one ")
    chat.see("one")
    device.allow_errors()
    relay.cut()
    chat.feed("two ")
    chat.send("written offline")
    expect(chat.queue).to_contain_text("Waiting for the connection")
    relay.restore()
    chat.see("one two")
    chat.feed("three")
    chat.feed("")
    chat.see("echo: written offline")
    expect(chat.log.locator("p")).to_have_text(
        ["@feed", "one two three", "written offline", "echo: written offline"]
    )


def test_a_reader_keeps_their_place_when_much_was_missed(desktop, server, client, session_id, relay):
    add_history(client, session_id, 20)
    chat = ChatPage(desktop, server, session_id, url=relay.url)
    chat.see("answer 20")
    chat.scroll_by(-300)
    place = chat.text("answer 16").bounding_box()
    desktop.allow_errors()
    relay.cut()
    for number in range(21, 46):
        client.prompt(session_id, f"@say question {number}")
    client.wait_for_values(session_id, lambda values: values["turnBoundary"]["lastTurn"] == 45)
    relay.restore()
    expect(chat.text("question 21")).to_be_attached()
    assert chat.text("answer 16").bounding_box() == pytest.approx(place, abs=1)
    chat.log.evaluate(SCROLL_UNTIL, {"step": 500, "text": "question 45"})
    numbers = sorted(set(question_numbers(chat)))
    assert numbers == list(range(numbers[0], 46))


@pytest.mark.parametrize("then", ["waits", "reloads"])
def test_a_send_whose_answer_was_lost_is_repeated_under_its_id(desktop, server, session_id, then):
    chat, request_ids = ChatPage(desktop, server, session_id), []
    desktop.allow_errors()

    def lose_the_first_answer(route):
        request_ids.append(route.request.post_data_json["payload"]["args"]["requestId"])
        if len(request_ids) > 1:
            route.continue_()
            return
        route.fetch()
        if then == "waits":
            route.abort()

    chat.page.route("**/session/prompt", lose_the_first_answer)
    chat.send("only once")
    chat.see("echo: only once")
    if then == "reloads":
        chat.page.reload()
    wait_for(lambda: chat.page.evaluate("true") and len(request_ids) == 2, lambda: "a second request")
    chat.send("next")
    chat.see("echo: next")
    chat.see("only once")
    assert request_ids[0] == request_ids[1] != request_ids[2]
    assert [entry["text"] for entry in Scripted(server).journal("prompt")] == ["only once", "next"]


def test_a_message_unacknowledged_for_half_an_hour_returns_to_the_draft(desktop, server, session_id):
    chat = ChatPage(desktop, server, session_id)
    desktop.allow_errors()
    chat.page.route("**/session/prompt", lambda route: route.abort())
    chat.send("from long ago")
    chat.see("from long ago")
    chat.page.add_init_script("const now = Date.now; Date.now = () => now() + 31 * 60_000")
    chat.page.reload()
    expect(chat.field).to_have_value("from long ago")
    expect(chat.text("from long ago")).to_have_count(0)
    assert Scripted(server).journal("prompt") == []
