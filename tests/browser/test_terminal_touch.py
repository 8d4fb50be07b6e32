"""The terminal under a finger."""

import pytest
from playwright.sync_api import expect

from tests.support.terminal_page import TerminalPage
from tests.support.terminals import Program
from tests.support.waiting import wait_for


@pytest.fixture
def puppet(client, server):
    return Program.puppet(client, server.project)


@pytest.fixture
def terminal(phone, server, puppet):
    return TerminalPage(phone, server, puppet)


def test_the_soft_keys(terminal, puppet):
    def tap(*names):
        for name in names:
            terminal.button(name).tap()

    tap("/", "@", "#", "!", "Esc", "Tab", "Up", "Home", "End", "PgUp", "PgDn", "Ctrl+C", "Ctrl+R")
    puppet.received("/@#!\x1b\t\x1b[A\x1b[H\x1b[F\x1b[5~\x1b[6~\x03\x12")
    tap("Shift", "Tab", "Tab", "Ctrl", "Left", "Alt")
    terminal.type("bb")
    tap("Ctrl")
    terminal.type("aa")
    puppet.received("\x1b[Z\t\x1b[1;5D\x1bbb\x01a")
    puppet.emit("\x1b[?1happlication")
    terminal.see("application")
    terminal.set_clipboard("pasted")
    tap("Down", "Paste")
    puppet.received("\x1bOBpasted")


def test_a_long_press_locks_shift_and_repeats_an_arrow(terminal, puppet):
    shift = terminal.button("Shift")
    terminal.hold(shift, until=lambda: shift.get_attribute("aria-pressed") == "true")
    terminal.type("ab")
    shift.tap()
    terminal.type("c")
    puppet.received("ABc")
    terminal.hold(terminal.button("Left"), until=lambda: puppet.received().count("\x1b[D") >= 3)


def test_the_bar_fits_320_pixels(new_device, server, puppet):
    terminal = TerminalPage(new_device("phone", viewport={"width": 320, "height": 560}), server, puppet)
    menu = terminal.pane.get_by_role("button", name="Quick commands").bounding_box()
    assert menu["x"] + menu["width"] <= 320
    assert terminal.page.evaluate("document.documentElement.scrollWidth") == 320


def test_only_the_toggle_raises_the_keyboard_which_resizes_nothing(terminal, puppet):
    rows = puppet.info()["rows"]
    puppet.emit("\r\n" * rows + "prompt")
    terminal.viewport.tap()
    expect(terminal.input).to_have_attribute("inputmode", "none")
    terminal.button("Keyboard").tap()
    expect(terminal.input).to_have_attribute("inputmode", "text")
    expect(terminal.input).to_be_focused()
    for name in ("autocorrect", "autocapitalize"):
        expect(terminal.input).to_have_attribute(name, "off")

    terminal.cover_with_keyboard(300)
    expect(terminal.rows.get_by_text("prompt")).to_be_in_viewport(ratio=0.9)
    bar = terminal.button("Esc").bounding_box()
    assert bar["y"] + bar["height"] <= terminal.page.viewport_size["height"] - 300
    terminal.button("Esc").tap()
    puppet.received("\x1b")
    expect(terminal.input).to_be_focused()
    assert puppet.info()["rows"] == rows
    terminal.cover_with_keyboard(0)
    expect(terminal.button("Keyboard")).to_have_attribute("aria-pressed", "false")


def test_a_finger_scrolls_the_history_and_not_the_page(terminal, puppet):
    puppet.emit("".join(f"line {number}.\r\n" for number in range(60)))
    terminal.see("line 59.")
    expect(terminal.rows).not_to_contain_text("line 0.")
    terminal.swipe((200, 200), (200, 650))
    terminal.see("line 0.")
    assert terminal.page.evaluate("visualViewport.pageTop") == 0
    expect(terminal.viewport).to_have_css("touch-action", "none")
    terminal.button("Scroll to the end").tap()
    terminal.see("line 59.")
    assert puppet.received() == ""


@pytest.mark.parametrize(("modes", "sent"), [("", "\x1b[A"), ("\x1b[?1000h\x1b[?1006h", "\x1b[<64;")])
def test_in_a_full_screen_program_a_finger_is_the_wheel(terminal, puppet, modes, sent):
    puppet.emit(f"\x1b[?1049h{modes}full screen")
    terminal.see("full screen")
    terminal.swipe((200, 300), (200, 500))
    wait_for(lambda: puppet.received().count(sent) >= 8)


def test_a_long_press_selects_a_word_and_dragging_extends_it(terminal, puppet):
    puppet.emit("\x1b[?1000hsee src/中文.py now\r\nsecond line")
    terminal.see("second line")
    copy = terminal.button("Copy")
    terminal.hold(terminal.point(6, 0), until=copy.is_visible)
    assert copy.bounding_box()["y"] > terminal.point(0, 5)[1], "the buttons hide what is selected"
    copy.tap()
    wait_for(lambda: terminal.clipboard() == "src/中文.py")
    terminal.hold(terminal.point(6, 0), until=copy.is_visible, drag_to=terminal.point(5, 1))
    copy.tap()
    wait_for(lambda: terminal.clipboard() == "src/中文.py now\nsecond")
