"""What holds on every page: loading, small screens, keyboards."""

import gzip
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.pages import (
    button,
    card,
    choose,
    dialog,
    field,
    go,
    message_box,
    start_shell,
    terminal,
    timeline,
)
from tests.support.browser import install_ui
from tests.support.waiting import wait_for
from tools.vendor import STATIC, ui_digest

LONG_TITLE = "Averyveryverylongtitle" * 3
STICKING_OUT = """() => [...document.querySelectorAll("a, button, input, h1, h2")]
    .filter((element) => element.checkVisibility() && element.getBoundingClientRect().right > innerWidth + 1)
    .map((element) => element.outerHTML)"""


def test_the_first_screen_preloads_exactly_its_modules_and_they_are_small(rig, desktop):
    start_shell(rig, "One")
    requested = set()
    desktop.page.on("request", lambda request: requested.add(urlsplit(request.url).path[1:]))
    desktop.page.clock.install(time=0)
    desktop.page.clock.pause_at(600)  # Later, timers fetch what the user is likely to open.
    page = desktop.open(rig.server)
    expect(card(page, "One")).to_be_visible()
    modules = {path for path in requested if path.endswith(".js")} - {"service-worker.js"}
    preloaded = page.locator("link[rel=modulepreload]").evaluate_all(
        "links => links.map((link) => link.getAttribute('href'))"
    )
    assert modules == {"main.js", *preloaded}
    assert sum(len(gzip.compress((STATIC / path).read_bytes())) for path in modules) <= 70_000


def test_an_installed_uis_files_are_kept_until_the_server_has_another_build(start_server, desktop, tmp_path):
    ui = tmp_path / "ui"
    page = desktop.open(start_server(env=install_ui(ui)))
    page.evaluate("navigator.serviceWorker.ready")
    page.reload()
    expect(page.get_by_role("heading", name="No sessions yet")).to_be_visible()
    wait_for(lambda: page.evaluate("caches.match('home/strings.js', {ignoreVary: true}).then(Boolean)"))

    strings = ui / "home" / "strings.js"
    strings.write_text(strings.read_text().replace("No sessions yet", "A newer build"))
    page.reload()
    expect(page.get_by_role("heading", name="No sessions yet")).to_be_visible()
    (ui / "build.txt").write_text(build := ui_digest(ui))
    page.reload()
    expect(page.get_by_role("heading", name="A newer build")).to_be_visible()
    wait_for(lambda: [name.split()[-1] for name in page.evaluate("caches.keys()")] == [build])


@pytest.mark.parametrize(("locale", "scheme"), [("en-US", "dark"), ("zh-CN", "light")])
def test_every_page_fits_320_pixels_and_passes_axe(rig, new_device, locale, scheme):
    session = rig.talked("acp", title=LONG_TITLE)
    viewport = {"width": 320, "height": 600}
    device = new_device("phone", locale=locale, color_scheme=scheme, viewport=viewport)
    page = device.open(rig.server)

    def check(landmark):
        expect(page.locator(landmark).first).to_be_visible()
        assert page.evaluate(STICKING_OUT) == []
        device.check_accessibility()

    check(".card")
    page.locator(".home-bar .primary").tap()
    check(".tile")
    pages = {
        "launch": ".settings-entry",
        "commands": "textarea",
        "notifications": ".toggle",
        "device": ".segmented",
    }
    for section, landmark in pages.items():
        go(page, f"/settings/{section}")
        check(landmark)
    go(page, f"/s/{session.id}")
    check("[role=log]")
    page.locator(".top-bar > button").last.tap()
    check("[role=menu]")


def test_menus_and_dialogs_work_by_keyboard_and_an_input_methods_enter_submits_nothing(rig, desktop):
    session_id = start_shell(rig, "Keys")
    page = desktop.open(rig.server)
    menu = button(page, "Actions for Keys")
    menu.press("Enter")
    expect(page.get_by_role("menuitem", name="Rename")).to_be_focused()
    page.keyboard.press("ArrowUp")
    expect(page.get_by_role("menuitem", name="Close session")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("menu")).to_have_count(0)
    expect(menu).to_be_focused()

    menu.press("Enter")
    page.get_by_role("menuitem", name="Rename").press("Enter")
    expect(field(page, "Title")).to_be_focused()
    # As Safari sends it: the composition is over, and only the key code tells.
    confirming = {"type": "keyDown", "key": "Enter", "windowsVirtualKeyCode": 229, "text": "\r"}
    page.context.new_cdp_session(page).send("Input.dispatchKeyEvent", confirming)
    field(page, "Title").fill("Typed")
    page.keyboard.press("Enter")
    expect(dialog(page, "Rename")).to_have_count(0)
    expect(button(page, "Actions for Typed")).to_be_focused()
    titles = [it["data"]["title"] for it in rig.client.events(session_id) if it["type"] == "session/title"]
    assert titles == ["Keys", "Typed"]


def test_the_sidebar_moves_between_sessions_and_a_panel_opens_beside_them(rig, desktop):
    chat, shell = rig.talked("acp", title="Chatting"), start_shell(rig, "Typing", "echo ready; exec cat")
    page = desktop.open(rig.server, f"/s/{shell}")
    expect(terminal(page)).to_contain_text("ready")
    sidebar = page.get_by_role("navigation", name="Sessions")
    sidebar.get_by_role("link", name="Chatting").click()
    expect(timeline(page)).to_contain_text("echo: one")
    assert page.url.endswith(chat.id)

    button(page, "Shells").click()
    panel = page.get_by_role("complementary", name="Shells")
    expect(terminal(panel)).to_contain_text("project")
    width = panel.bounding_box()["width"]
    page.get_by_role("separator", name="Panel width").press("ArrowLeft")
    expect(page.get_by_role("separator", name="Panel width")).to_have_attribute("aria-valuenow", "50")
    assert panel.bounding_box()["width"] > width
    desktop.check_accessibility()
    button(page, "Close panel").click()
    button(page, "Sidebar").click()
    expect(panel.or_(sidebar)).to_have_count(0)


def test_closing_a_panel_gives_the_focus_back(rig, device):
    page = device.open(rig.server, f"/s/{rig.talked('acp').id}")
    expect(message_box(page)).to_be_visible()
    opener = button(page, "Session menu" if device.is_phone else "Code")
    opener.press("Enter")
    if device.is_phone:
        page.get_by_role("menuitem", name="Code").press("Enter")
    button(page, "Close panel").press("Enter")
    expect(page.get_by_role("complementary", name="Code")).to_have_count(0)
    expect(opener).to_be_focused()


def test_the_current_sides_button_leaves_a_panel_that_covers_it(rig, phone):
    page = phone.open(rig.server, f"/s/{rig.talked('acp').id}")
    choose(phone, "Session menu", "Code")
    expect(page.get_by_role("complementary", name="Code")).to_be_visible()
    button(page, "Chat").tap()
    expect(page.get_by_role("complementary", name="Code")).to_have_count(0)


def test_two_tabs_share_a_draft(rig, desktop):
    session = rig.start("acp")
    first, second = desktop.open(rig.server, f"/s/{session.id}"), desktop.context.new_page()
    second.goto(first.url)
    expect(message_box(second)).to_be_visible()
    message_box(first).press_sequentially("typed quickly, and whole")
    for page in (second, first):
        expect(message_box(page)).to_have_value("typed quickly, and whole")


def test_a_pane_that_cannot_load_says_so_and_leaves_the_rest_working(rig, desktop):
    desktop.allow_errors()
    desktop.page.route("**/terminal/pane.js", lambda route: route.abort())
    page = desktop.open(rig.server, f"/s/{start_shell(rig, 'Shell', 'echo ready; exec cat')}")
    expect(page.get_by_role("heading", name="could not be shown")).to_be_visible()
    expect(button(page, "Session menu")).to_be_visible()
    page.unroute("**/terminal/pane.js")
    button(page, "Reload").click()
    expect(terminal(page)).to_contain_text("ready")
