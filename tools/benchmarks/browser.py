"""The browser UI on a phone-sized screen, with Chromium's CPU slowed down four times."""

import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from tests.support.browser import Device, install_ui, launch
from tests.support.relay import Relay
from tests.support.server import Server
from tools.benchmarks import browser_chat
from tools.benchmarks.report import Report

CPU_SLOWDOWN = 4
ROUND_TRIP_SECONDS = 0.1
SESSIONS = 20
RUNS = 3

# Read when the first card is there, in the page, so that Playwright's own delays do not count.
NOTE_FIRST_SCREEN = """new MutationObserver((_, observer) => {
  if (!document.querySelector(".card")) return;
  observer.disconnect();
  const scripts = performance.getEntriesByType("resource").filter(({name}) => name.endsWith(".js"));
  const bytes = scripts.reduce((sum, {encodedBodySize}) => sum + encodedBodySize, 0);
  requestAnimationFrame(() => { window.firstScreen = {ms: performance.now(), bytes}; });
}).observe(document, {subtree: true, childList: true})"""


def _first_screen(page: Page) -> dict[str, float]:
    measured: dict[str, float] = page.wait_for_function("() => window.firstScreen").json_value()
    return measured


def _visits(browser: Browser, server: Server, url: str) -> tuple[dict[str, float], dict[str, float]]:
    """A device's first visit, and one after its service worker has the files."""
    device = Device(browser, "phone")
    device.context.add_init_script(NOTE_FIRST_SCREEN)
    device.context.new_cdp_session(device.page).send("Emulation.setCPUThrottlingRate", {"rate": CPU_SLOWDOWN})
    page = device.open(server, url=url)
    first = _first_screen(page)
    page.evaluate("navigator.serviceWorker.ready")
    for _ in range(2):
        page.reload(wait_until="networkidle")
    later = _first_screen(page)
    device.context.close()
    return first, later


def _measure_first_screen(report: Report, browser: Browser, root: Path) -> None:
    with Server(root, env=install_ui(root / "ui")) as server, Relay(server, ROUND_TRIP_SECONDS) as relay:
        client = server.client()
        for _ in range(SESSIONS):
            client.call("session/create", cmd=["cat"])
        firsts, laters = zip(*(_visits(browser, server, relay.url) for _ in range(RUNS)), strict=True)
    report.value("JavaScript for the first screen, gzip", firsts[0]["bytes"] / 1000, "KB", at_most=70)
    work = f"List of {SESSIONS} sessions on show, {ROUND_TRIP_SECONDS * 1000:.0f} ms round trips"
    for name, visits in (("first visit", firsts), ("later visits", laters)):
        report.value(f"{work}, {name}", statistics.median(visit["ms"] for visit in visits), "ms")


def run(report: Report) -> None:
    with (
        tempfile.TemporaryDirectory() as root,
        sync_playwright() as playwright,
        launch(playwright) as browser,
    ):
        _measure_first_screen(report, browser, Path(root))
    browser_chat.run(report)
