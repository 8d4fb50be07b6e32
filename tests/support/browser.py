"""Devices in Chromium. Each is a browser context that notes console errors and requests to other hosts."""

import os
import re
import shutil
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support.waiting import PATIENCE
from tools.vendor import MODULES, STATIC, ui_digest, vendor

SIZES = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 390, "height": 780}, "is_mobile": True, "has_touch": True},
}
# What is logged for a request that fails or is refused.
NETWORK_ERRORS = (
    r"Failed to load resource|WebSocket connection to .* failed|Failed to fetch dynamically imported"
)


def launch(playwright, *, whole=False):
    """The system's Chromium, else Playwright's own.

    Its headless shell draws no window around a page, and so is quicker. Notifications need it `whole`.
    """
    vendor(development=True)
    expect.set_options(timeout=PATIENCE * 1000)
    names = ([] if whole else ["chromium-headless-shell"]) + ["chromium", "chromium-browser"]
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    return playwright.chromium.launch(
        executable_path=path, channel="chromium" if whole and not path else None
    )


def install_ui(directory):
    """A copy of the UI as a wheel has it. Returns the server's environment for serving it."""
    shutil.copytree(STATIC, directory, ignore=shutil.ignore_patterns("node_modules"))
    (directory / "build.txt").write_text(ui_digest(directory))
    return {"MINIHARNESS_WEBUI_DIST": str(directory)}


class Device:
    def __init__(self, browser, size="desktop", **options):
        defaults = {
            "locale": "en-US",
            "reduced_motion": "reduce",
            "permissions": ["clipboard-read", "clipboard-write"],
        }
        self.context = browser.new_context(**{**defaults, **SIZES[size], **options})
        self.context.set_default_timeout(PATIENCE * 1000)
        self.size, self.is_phone = size, size == "phone"
        self.faults, self._allowed, self._hosts = [], [], set()
        self.context.on("console", self._logged)
        self.context.on("weberror", lambda event: self.faults.append(event.error.stack or str(event.error)))
        self.context.on("request", lambda request: self._requested(request.url))
        self.page = self.context.new_page()
        self.page.on("websocket", lambda socket: self._requested(socket.url))

    def open(self, server, route="", *, url=None, signed_in=True):
        """`route` is what follows the hash, such as `/s/<id>`. `url` is a proxy's address for the server."""
        url = url or server.url
        self._hosts.add(urlsplit(url).netloc)
        query = f"?token={server.token}" if signed_in and server.token else ""
        self.page.goto(f"{url}{query}#{route}" if route else f"{url}{query}")
        return self.page

    def press(self, locator):
        """With a finger on a phone, else with the mouse."""
        locator.tap() if self.is_phone else locator.click()

    def allow_errors(self, pattern=NETWORK_ERRORS):
        self._allowed.append(pattern)

    def check_accessibility(self):
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate((MODULES / "axe-core" / "axe.min.js").read_text())
        report = self.page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")
        serious = [
            f"{violation['id']}: {node['html'][:200]} {node['failureSummary']}"
            for violation in report["violations"]
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]
        assert not serious, "\n".join(serious)

    def unexpected_faults(self):
        return [fault for fault in self.faults if not any(re.search(p, fault) for p in self._allowed)]

    def _logged(self, message):
        if message.type == "error":
            self.faults.append(f"{message.text} ({message.location['url']})")

    def _requested(self, url):
        parts = urlsplit(url)
        if parts.scheme not in ("data", "blob") and parts.netloc not in self._hosts:
            self.faults.append(f"a request to another host: {url}")
