"""`python -m tests.support.first_terminal ROOT COMMAND...`: start an installed webmux and use it in Chromium.

A program of its own, so that the server and the browser can share a network namespace with only loopback.
"""

import sys

from playwright.sync_api import expect, sync_playwright

from tests.support.browser import Device, launch
from tests.support.server import Server

root, *command = sys.argv[1:]
server = Server(root, command=command)
del server.env["PYTHONPATH"]
with server, sync_playwright() as playwright, launch(playwright) as chromium:
    device = Device(chromium)
    page = device.open(server)
    page.get_by_role("button", name="New session").first.click()
    page.get_by_role("radio", name="Shell").check(force=True)
    page.get_by_role("button", name="Start", exact=True).click()
    rows = page.locator(".xterm-rows")
    expect(rows).to_contain_text("project")
    page.locator(".xterm textarea").focus()
    page.keyboard.type("echo $((6 * 7))nd\n")
    expect(rows).to_contain_text("42nd")
    assert device.unexpected_faults() == []
    assert server.client().call("server/info")["problems"] == []
    device.context.close()
assert "Traceback" not in server.log, server.log
