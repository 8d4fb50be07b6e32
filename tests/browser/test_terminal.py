"""The terminal pane, at desktop size and on a phone."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.relay import Relay
from tests.support.scripted import save_config
from tests.support.terminal_page import TerminalPage
from tests.support.terminals import Program
from tests.support.waiting import wait_for
from webmux_agents.terminal import queries


@pytest.fixture
def puppet(client, server):
    return Program.puppet(client, server.project)


def test_a_shell_comes_back_after_a_reload_with_no_stray_answers(device, server, client):
    program = Program.start(client, server.project, ["bash", "--norc"])
    terminal = TerminalPage(device, server, program)
    terminal.type("printf '\\e[31m%s\\e[m\\n' \"$(stty size) 中文\"\n")
    info = program.info()
    terminal.see(f"{info['rows']} {info['cols']} 中文")
    assert (info["cols"] < 60) == device.is_phone
    before = terminal.rows.inner_text()
    terminal.page.reload()
    terminal.see("中文")
    wait_for(lambda: terminal.rows.inner_text() == before)
    device.check_accessibility()


def test_the_page_answers_no_query_and_survives_hostile_output(desktop, server, puppet):
    terminal = TerminalPage(desktop, server, puppet)
    puppet.emit("\x1b[c\x9bc\x9b6n\x1b[999;999H\x1b[1Ja\x1b[2147483647b\x1b[2147483647S\x1b[Halive")
    terminal.see("alive")
    terminal.type("x")
    assert puppet.received("x") == "\x1b[?1;2cx"


def test_the_server_reports_the_colours_that_the_page_draws_with():
    theme = (Path(__file__).parents[2] / "static/terminal/theme.js").read_text()
    colours = re.findall(r'"#(\w{6})"', theme.partition("};")[0])
    assert colours[:2] == [queries.FOREGROUND, queries.BACKGROUND]
    assert tuple(colours[-16:]) == queries.ANSI_COLOURS


def test_the_toolbar_fits_320_pixels_while_another_device_has_control(desktop, new_device, server, puppet):
    TerminalPage(desktop, server, puppet)
    phone = new_device("phone", viewport={"width": 320, "height": 600})
    small = TerminalPage(phone, server, puppet, controls=False)
    for name in ("Take control", "Terminal menu"):
        expect(small.button(name)).to_be_in_viewport(ratio=1)
    small.button("Take control").tap()
    for name in ("Draft box", "Terminal menu"):
        expect(small.button(name)).to_be_in_viewport(ratio=1)


def test_a_second_device_resizes_nothing_until_it_types(desktop, phone, server, puppet):
    large = TerminalPage(desktop, server, puppet)
    size = puppet.info()["cols"]
    puppet.emit(f"\x1b[?1004h\x1b[?1003h\x1b[?1006hleft\x1b[{size - 4}Gright")
    small = TerminalPage(phone, server, puppet, controls=False)
    expect(small.button("Take control")).to_be_visible()
    small.viewport.tap()
    small.swipe((350, 400), (50, 400))
    assert small.viewport.evaluate("element => element.scrollLeft") > 200
    assert puppet.info()["cols"] == size

    small.type("x")
    wait_for(lambda: puppet.info()["cols"] < 60)
    puppet.received("x")
    large.button("Take control").click()
    wait_for(lambda: puppet.info()["cols"] == size)


def test_a_window_of_the_same_size_takes_control_with_a_click(new_device, server, puppet):
    TerminalPage(new_device(), server, puppet)
    puppet.emit("\x1b[?1000h\x1b[?1006hclick me")
    second = TerminalPage(new_device(), server, puppet)
    second.see("click me")
    second.press_cell(2, 0)
    assert puppet.received("m") == "\x1b[<0;3;1M\x1b[<0;3;1m"


def test_keys_older_than_30_seconds_are_not_sent_after_a_reconnect(desktop, server, puppet):
    desktop.allow_errors()
    with Relay(server) as relay:
        terminal = TerminalPage(desktop, server, puppet, url=relay.url)
        terminal.type("a")
        puppet.received("a")
        relay.cut()
        terminal.type("stale")
        terminal.page.evaluate("() => { const now = Date.now; Date.now = () => now() + 31_000 }")
        relay.restore()
        expect(terminal.page.get_by_text("was not sent")).to_be_visible()
        terminal.type("b")
        assert puppet.received("b") == "ab"


@pytest.mark.parametrize("failure", ["cut", "freeze"])
def test_nothing_is_lost_or_doubled_across_a_dead_link(desktop, server, puppet, failure):
    desktop.allow_errors()
    with Relay(server) as relay:
        terminal = TerminalPage(desktop, server, puppet, url=relay.url)
        puppet.emit("one\r\n")
        terminal.type("a")
        terminal.see("one")
        puppet.received("a")
        getattr(relay, failure)()
        terminal.type("bc")
        puppet.emit("two\r\n")
        relay.restore()
        terminal.see("two")
        terminal.type("d")
        assert puppet.received("d") == "abcd"
        assert terminal.rows.inner_text().split() == ["one", "two"]


def test_ctrl_c_ends_a_flood_and_the_scrollback_is_there(desktop, server, client):
    terminal = TerminalPage(desktop, server, Program.start(client, server.project, ["bash", "--norc"]))
    terminal.type("echo flooding; yes $((6*7))\n")
    terminal.see("4242")
    terminal.page.keyboard.press("Control+c")
    terminal.type("echo over$((1+1))\n")
    terminal.see("over2")
    terminal.viewport.hover()
    wait_for(lambda: terminal.page.mouse.wheel(0, -500) or terminal.button("Scroll to the end").is_visible())
    terminal.button("Scroll to the end").click()
    terminal.see("over2")


def test_search_finds_text_in_the_scrollback(device, server, puppet):
    terminal = TerminalPage(device, server, puppet)
    puppet.emit("needle one\r\n" + "hay\r\n" * 200 + "needle two\r\n" + "hay\r\n" * 200 + "end")
    terminal.see("end")
    device.press(terminal.button("Find"))
    field = terminal.page.get_by_role("textbox", name="Find")
    field.fill("needle")
    terminal.see("needle two")
    field.press("Enter")
    terminal.see("needle one")
    expect(terminal.page.get_by_role("search")).to_contain_text("1/2")
    device.check_accessibility()
    if device.is_phone:
        bar = terminal.page.get_by_role("search").bounding_box()
        assert bar["y"] + bar["height"] <= terminal.viewport.bounding_box()["y"], "it hides the first rows"
    field.fill("absent")
    expect(terminal.page.get_by_role("search")).to_contain_text("No match")
    field.press("Escape")
    expect(terminal.input).to_be_focused()


def test_the_page_keeps_as_much_scrollback_as_the_server(desktop, start_server):
    server = start_server("--scrollback", "8000")
    puppet = Program.puppet(server.client(), server.project)
    assert server.client().call("terminal/environment", agentId=puppet.session_id)["scrollback"] == 8000
    puppet.emit("needle\r\n" + "hay\r\n" * 2000 + "needle\r\n" + "hay\r\n" * 7000 + "end")
    puppet.follow(observe=True).see("end")
    terminal = TerminalPage(desktop, server, puppet)
    terminal.see("end")
    terminal.button("Find").click()
    terminal.page.get_by_role("textbox", name="Find").fill("needle")
    expect(terminal.page.get_by_role("search")).to_contain_text("1/1")


def test_links_stay_whole_when_wrapped(device, server, puppet):
    terminal = TerminalPage(device, server, puppet)
    terminal.page.evaluate("() => { window.opened = []; window.open = (url) => opened.push(url) }")
    cols = puppet.info()["cols"]
    soft, hard = (f"https://example.com/{kind}?".ljust(cols + 20, "a") for kind in ("soft", "hard"))
    puppet.emit(
        f"{soft}\r\n{hard[:cols]}\r\n{hard[cols:]}\r\n\x1b]8;;https://example.com/real\alabel\x1b]8;;\a"
    )
    terminal.see("label")
    for row in (1, 3, 4):
        terminal.press_cell(2, row)
    expect(terminal.page.get_by_role("dialog")).to_contain_text("https://example.com/real")
    device.press(terminal.button("Open"))
    wait_for(lambda: terminal.page.evaluate("opened") == [soft, hard, "https://example.com/real"])


def test_extra_shells_are_tabs(device, server, puppet, client):
    terminal = TerminalPage(device, server, puppet)
    puppet.emit("the main one")
    device.press(terminal.button("New shell"))
    expect(terminal.button("bash")).to_have_attribute("aria-current", "true")
    terminal.type("echo shell$((1+1))\n")
    terminal.see("shell2")
    device.press(terminal.button("Terminal menu"))
    device.press(terminal.button("Rename tab"))
    terminal.page.get_by_role("textbox", name="Name").fill("build")
    device.press(terminal.button("Save"))
    expect(terminal.button("build")).to_be_visible()
    device.press(terminal.button("Main"))
    terminal.see("the main one")
    device.press(terminal.button("build"))
    terminal.see("shell2")
    device.check_accessibility()
    terminal.type("exit\n")
    terminal.see("the main one")

    device.press(terminal.button("New shell"))
    expect(terminal.button("bash")).to_have_attribute("aria-current", "true")
    device.press(terminal.button("New shell"))
    device.press(terminal.button("Close bash 2"))
    device.press(terminal.page.get_by_role("dialog").get_by_role("button", name="Close").last)
    client.wait_for_values(puppet.session_id, lambda values: len(values["terminals"]) == 2)
    expect(terminal.button("bash 2")).to_have_count(0)


def test_the_text_size_changes_the_grid_and_stops_at_its_ends(device, server, puppet):
    terminal = TerminalPage(device, server, puppet)
    cols = puppet.info()["cols"]
    device.press(terminal.button("Terminal menu"))
    for _ in range(7):
        terminal.button("Smaller text").dispatch_event("click")
    expect(terminal.page.locator("output")).to_have_text("8")
    device.check_accessibility()
    wait_for(lambda: puppet.info()["cols"] > 1.3 * cols)


def test_keyboard_and_screen_reader_users(desktop, server, puppet):
    terminal = TerminalPage(desktop, server, puppet)
    expect(terminal.input).to_be_focused()
    terminal.page.keyboard.press("Control+Shift+ArrowUp")
    expect(terminal.button("Main")).to_be_focused()
    terminal.button("Terminal menu").click()
    terminal.page.get_by_role("switch", name="Screen reader mode").check()
    terminal.page.keyboard.press("Escape")
    puppet.emit("read me")
    expect(terminal.page.locator(".xterm-accessibility-tree")).to_contain_text("read me")
    terminal.type("ab\n.")
    assert puppet.received(".") == "ab\r."


def test_webgl_draws_where_there_is_a_graphics_chip_and_the_dom_takes_over(desktop, server, puppet):
    desktop.context.add_init_script("""
        const getContext = HTMLCanvasElement.prototype.getContext;
        HTMLCanvasElement.prototype.getContext = function (kind, options) {
          if (!options?.failIfMajorPerformanceCaveat) return getContext.call(this, kind, options);
          return { getExtension: () => null, getParameter: () => "a graphics chip" };
        };
    """)
    terminal = TerminalPage(desktop, server, puppet)
    if not terminal.page.evaluate("Boolean(document.createElement('canvas').getContext('webgl2'))"):
        pytest.skip("this Chromium cannot even emulate WebGL")
    expect(terminal.rows).to_have_count(0)
    puppet.emit("drawn")
    terminal.page.locator(".xterm-screen canvas").evaluate_all(
        "all => all.forEach(canvas => canvas.getContext('webgl2')"
        "?.getExtension('WEBGL_lose_context').loseContext())"
    )
    terminal.see("drawn")


def test_shells_open_beside_a_chat(desktop, server, client):
    session_id = client.call("session/create", agentPreset=save_config(server, client, mode="chat"))[
        "sessionId"
    ]
    page = desktop.open(server, f"/s/{session_id}")
    page.get_by_role("button", name="Shells", exact=True).click()
    expect(page.get_by_role("textbox", name="Terminal input")).to_be_focused()
    page.keyboard.type("echo beside$((1+1))\n")
    expect(page.locator(".xterm-rows")).to_contain_text("beside2")
    page.keyboard.type("exit\n")
    expect(page.get_by_text("No shell is open")).to_be_visible()
