"""The chat pane on a phone-sized screen, with the CPU slowed down four times."""

import statistics
import tempfile

from playwright.sync_api import Browser, expect, sync_playwright

from tests.scripted.behaviours.page import SECTION
from tests.support import probe_server
from tests.support.browser import Device, launch
from tests.support.chat_page import ChatPage, add_history, create_chat
from tests.support.server import Server
from tools.benchmarks.report import Report

SLOWDOWN = 4
TURNS = 2500
ROUNDS = 5
# Each is some 40 to 90 KB, and streams at up to 1,000 words a second.
ANSWERS = {"report": 150, "code": 1500, "list": 1200, "table": 1500, "paragraph": 2000}

# From the tap on a session in the list to the frame that shows its newest message.
OPEN = """async ({ sessionId, text }) => {
    const start = performance.now();
    location.hash = `/s/${sessionId}`;
    const headings = () => [...document.querySelectorAll("[role=log] h2")].map((it) => it.textContent);
    while (!headings().includes(text)) await new Promise(requestAnimationFrame);
    await new Promise((resolve) => setTimeout(resolve));
    return performance.now() - start;
}"""
# From the start of the navigation, as after a tap on a notification.
NOTE_NEWEST = """new MutationObserver((_, observer) => {
    if (!document.querySelector("[role=log] .markdown")) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => { window.newestShownAt = performance.now(); }));
}).observe(document, { subtree: true, childList: true })"""
SCROLL_BACK = """async (log, screens) => {
    let most = 0;
    for (let screen = 0; screen < screens; screen++) {
        log.scrollBy(0, -log.clientHeight);
        await new Promise(requestAnimationFrame);
        most = Math.max(most, document.querySelectorAll("*").length);
    }
    return most;
}"""
# Shifts right after a key are counted too, although the standard metric excuses them.
OBSERVE = """() => {
    window.seen = { longest: 0, shift: 0 };
    new PerformanceObserver((list) => {
        for (const { entryType, duration, value } of list.getEntries()) {
            if (entryType === "longtask") seen.longest = Math.max(seen.longest, duration);
            else seen.shift += value;
        }
    }).observe({ entryTypes: ["longtask", "layout-shift"] });
}"""


def _slow_down(device: Device) -> None:
    device.context.new_cdp_session(device.page).send("Emulation.setCPUThrottlingRate", {"rate": SLOWDOWN})


def _open_by_address(browser: Browser, server: Server, session_id: str) -> float:
    device = Device(browser, "phone")
    device.context.add_init_script(NOTE_NEWEST)
    _slow_down(device)
    page = device.open(server, f"/s/{session_id}")
    shown_at: float = page.wait_for_function("() => window.newestShownAt").json_value()
    device.context.close()
    return shown_at


def _open_long_chat(report: Report, browser: Browser, server: Server) -> None:
    client = server.client()
    session_id = create_chat(server, client)
    add_history(client, session_id, TURNS, SECTION)
    target = {"sessionId": session_id, "text": f"Part {TURNS}"}
    times: dict[str, list[float]] = {"first time on this device": [], "again": []}
    for _ in range(ROUNDS):
        device = Device(browser, "phone")
        page = device.open(server)
        _slow_down(device)
        for samples in times.values():
            page.evaluate("location.hash = '/'")
            expect(page.locator(f"a[href$='{session_id}']")).to_be_visible()
            samples.append(page.evaluate(OPEN, target))
        device.context.close()
    for occasion, samples in times.items():
        report.value(f"Open a 5,000-message chat, {occasion}", statistics.median(samples), "ms", at_most=500)
    cold = statistics.median(_open_by_address(browser, server, session_id) for _ in range(ROUNDS))
    report.value("Load the app at that chat's address, nothing cached", cold, "ms")

    chat = ChatPage(Device(browser, "phone"), server, session_id)
    expect(chat.text(target["text"])).to_be_visible()
    report.value("Elements in the page, newly opened", chat.page.locator("*").count(), "elements")
    most = chat.log.evaluate(SCROLL_BACK, 600)
    report.value("Most elements while scrolling back 600 screens", most, "elements", at_most=2000)
    chat.device.context.close()


def _type_while_streaming(report: Report, browser: Browser, server: Server, shape: str, parts: int) -> None:
    client = server.client()
    chat = ChatPage(Device(browser, "phone"), server, create_chat(server, client))
    _slow_down(chat.device)
    chat.send(f"@long {shape} {parts} 10")
    expect(chat.button("Stop")).to_be_visible()
    chat.field.focus()
    chat.page.evaluate(OBSERVE)
    while client.values(chat.session_id)["turnBoundary"]["openTurnStartSeq"] is not None:
        # Within one line: a field that grows moves what is above it, as it should.
        chat.page.keyboard.type("typing", delay=60)
        for _ in "typing":
            chat.page.keyboard.press("Backspace", delay=60)
    chat.wait_until_idle()
    seen = chat.page.evaluate("seen")
    work = f"Typing while a long {shape} streams"
    report.value(f"{work}: longest task (0 if under 50 ms)", seen["longest"], "ms", at_most=100)
    report.value(f"{work}: layout shift", seen["shift"], "", at_most=0)
    chat.device.context.close()


def run(report: Report) -> None:
    with (
        tempfile.TemporaryDirectory() as root,
        Server(root, command=probe_server.COMMAND) as server,
        sync_playwright() as playwright,
        launch(playwright) as browser,
    ):
        _open_long_chat(report, browser, server)
        for shape, parts in ANSWERS.items():
            _type_while_streaming(report, browser, server, shape, parts)
