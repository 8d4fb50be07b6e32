"""The terminal pane as a user of a browser works it."""

import time

from playwright.sync_api import expect

from tests.support.waiting import wait_for


class TerminalPage:
    def __init__(self, device, server, program, *, controls=True, **options):
        self.device, self.program = device, program
        self.page = device.open(server, f"/s/{program.session_id}", **options)
        self.cdp = device.context.new_cdp_session(self.page)
        self.pane = self.page.locator(".terminal-pane")
        self.viewport = self.pane.locator(".terminal-screen:not([hidden]) .terminal-viewport")
        self.rows = self.viewport.locator(".xterm-rows")
        self.input = self.viewport.locator("textarea")
        expect(self.viewport).to_be_visible()
        if controls:
            wait_for(lambda: program.info()["rows"] != 24, "the page to size the terminal")
            expect(self.button("Take control")).to_have_count(0)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def see(self, text):
        expect(self.rows).to_contain_text(text)

    def type(self, text):
        self.input.focus()
        self.page.keyboard.type(text)

    def compose(self, *steps):
        for text in steps:
            self.cdp.send(
                "Input.dispatchKeyEvent",
                {"type": "rawKeyDown", "key": "Process", "windowsVirtualKeyCode": 229},
            )
            self.cdp.send(
                "Input.imeSetComposition",
                {"text": text, "selectionStart": len(text), "selectionEnd": len(text)},
            )

    def commit(self, text):
        self.cdp.send(
            "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Process", "windowsVirtualKeyCode": 229}
        )
        self.cdp.send("Input.insertText", {"text": text})

    def clipboard(self):
        return self.page.evaluate("navigator.clipboard.readText()")

    def set_clipboard(self, text):
        self.page.evaluate("text => navigator.clipboard.writeText(text)", text)

    def point(self, column, row):
        """The middle of a cell."""
        box, info = self.viewport.locator(".xterm-screen").bounding_box(), self.program.info()
        return (
            box["x"] + (column + 0.5) * box["width"] / info["cols"],
            box["y"] + (row + 0.5) * box["height"] / info["rows"],
        )

    def press_cell(self, column, row):
        press = self.page.touchscreen.tap if self.device.is_phone else self.page.mouse.click
        press(*self.point(column, row))

    def swipe(self, start, end, steps=10):
        """It carries its own times, so that a slow machine does not turn it into a long press."""
        began = time.time()
        self._touch("touchStart", start, timestamp=began)
        for step in range(1, steps + 1):
            point = [a + (b - a) * step / steps for a, b in zip(start, end, strict=True)]
            self._touch("touchMove", point, timestamp=began + step / 100)
        self._touch("touchEnd", timestamp=began + steps / 100)

    def hold(self, target, until, drag_to=None):
        """Keep a finger on a point or an element until a fact holds."""
        if not isinstance(target, tuple):
            target.scroll_into_view_if_needed()
            box = target.bounding_box()
            target = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        self._touch("touchStart", target)
        wait_for(until)
        if drag_to:
            self._touch("touchMove", drag_to)
        self._touch("touchEnd")

    def cover_with_keyboard(self, height):
        """Headless Chromium has no on-screen keyboard, so this does to the visual viewport what one would."""
        self.page.evaluate(
            """height => {
              const value = innerHeight - height;
              Object.defineProperty(visualViewport, "height", { value, configurable: true });
              visualViewport.dispatchEvent(new Event("resize"));
            }""",
            height,
        )

    def _touch(self, kind, *points, **options):
        touches = [{"x": x, "y": y} for x, y in points]
        self.cdp.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches, **options})
