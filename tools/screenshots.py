"""Makes the README's pictures in docs/images/: one conversation in the terminal and in the chat.

The agent is the real Claude Code (see tools/install_agents.py); its model is a mock with a fixed script.
It needs Debian's fonts-inter, and fonts-symbola and fonts-noto-cjk for the marks that the agent draws.

    tools/offline python -m tools.screenshots
"""

import base64
import tempfile
from pathlib import Path

from playwright.sync_api import Browser, Page, expect, sync_playwright

from tests.support.browser import Device, launch
from tests.support.mock_model import MockModel, Request
from tests.support.model_apis import ToolCall
from tests.support.real_agents import Claude
from tests.support.server import REPOSITORY, Server

IMAGES = REPOSITORY / "docs" / "images"
DESKTOP, PHONE = {"width": 1120, "height": 700}, {"width": 390, "height": 780}
# Inter, where it is installed, stands in for the system fonts of a Mac or a phone.
FONT = "document.documentElement.style.setProperty('--font', 'Inter, system-ui')"

CART = """def total(items, discount=0.0):
    amount = sum(item.price * item.count for item in items)
    return int(amount * (1 - discount))
"""
QUESTION = "Discounted totals are sometimes a cent too low. Find out why and fix it."
ANSWER = """`int()` cuts off the fraction, so 1799.9 cents became 1799. \
The total is now **rounded**:

```python
return round(amount * (1 - discount))
```

Shall I add a test for it?"""
LAST_WORDS = "add a test for it"

FRAME = """<body style="margin: 0">
<div style="display: inline-flex; align-items: end; gap: 28px; padding: 2px">
  <img src="data:image/png;base64,{desktop}" width="1120"
    style="border-radius: 12px; outline: 1px solid #8886">
  <img src="data:image/png;base64,{phone}" width="338"
    style="border-radius: 30px; border: 7px solid #30353b">
</div>"""


class ScriptedModel(MockModel):
    def __init__(self, project: Path) -> None:
        super().__init__()
        path = str(project / "cart.py")
        edit = {"file_path": path, "old_string": "return int(", "new_string": "return round("}
        self._replies = iter([ToolCall("Read", {"file_path": path}), ToolCall("Edit", edit), [ANSWER]])

    def reply(self, request: Request) -> object:
        return next(self._replies, [""]) if request.is_turn else super().reply(request)


def _start_sessions(server: Server, project: Path, model: MockModel) -> str:
    client = server.client()
    agent = Claude(server.home, project, model)
    for preset in client.call("launchConfigs/list")["items"]:
        client.call("launchConfigs/delete", id=preset["id"])
    command = ["claude", "--permission-mode", "acceptEdits"]
    config = client.call("launchConfigs/save", name="Claude Code", cmd=command, mode="hybrid", env=agent.env)
    for title, directory in (("dev server", project), ("shell", project.with_name("dotfiles"))):
        client.call("session/create", cmd=["cat"], title=title, cwd=str(directory))
    details = {"cwd": str(project), "startSide": "acp", "title": "Fix rounding in the cart"}
    session_id: str = client.call("session/create", agentPreset=config["id"], **details)["sessionId"]
    client.prompt(session_id, QUESTION)
    return session_id


def _picture(page: Page) -> str:
    page.evaluate(FONT)
    page.mouse.move(0, 0)
    page.wait_for_timeout(1500)  # Highlighting, and the TUI's redraw at its new size.
    return base64.b64encode(page.screenshot()).decode()


def _save_side_by_side(browser: Browser, name: str, desktop: str, phone: str) -> None:
    page = browser.new_page(viewport={"width": 1600, "height": 800})
    page.set_content(FRAME.format(desktop=desktop, phone=phone))
    devtools = page.context.new_cdp_session(page)
    devtools.send("Emulation.setDefaultBackgroundColorOverride", {"color": {"r": 0, "g": 0, "b": 0, "a": 0}})
    clip = {**(page.locator("div").bounding_box() or {}), "scale": 1.5}
    shot = devtools.send("Page.captureScreenshot", {"format": "webp", "quality": 85, "clip": clip})
    (IMAGES / f"{name}.webp").write_bytes(base64.b64decode(shot["data"]))
    page.close()


def _take_pictures(browser: Browser, server: Server, session_id: str) -> None:
    def open_on(size: str, viewport: dict[str, int]) -> Page:
        device = Device(browser, size, viewport=viewport, device_scale_factor=2)
        return device.open(server, f"/s/{session_id}")

    desktop, phone = open_on("desktop", DESKTOP), open_on("phone", PHONE)
    for page in (desktop, phone):
        expect(page.get_by_role("log")).to_contain_text(LAST_WORDS)
        expect(page.locator(".session-heading")).to_contain_text("Done")
        page.get_by_role("log").get_by_role("button", name="Edit").click()
    desktop_chat, phone_chat = _picture(desktop), _picture(phone)

    desktop.get_by_role("button", name="Terminal", exact=True).click()
    expect(desktop.locator(".xterm-rows")).to_contain_text(LAST_WORDS)
    desktop_terminal = _picture(desktop)
    desktop.close()
    phone.get_by_role("button", name="Esc").tap()  # Typing takes control, and with it the size.
    phone_terminal = _picture(phone)

    _save_side_by_side(browser, "terminal-and-chat", desktop_terminal, phone_chat)
    _save_side_by_side(browser, "chat-and-terminal", desktop_chat, phone_terminal)


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as root, Server(root) as server:
        project = server.home / "shop"
        project.mkdir()
        (project / "cart.py").write_text(CART)
        with ScriptedModel(project) as model, sync_playwright() as playwright, launch(playwright) as browser:
            _take_pictures(browser, server, _start_sessions(server, project, model))


if __name__ == "__main__":
    main()
