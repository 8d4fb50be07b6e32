import re
import signal
import zipfile

from playwright.sync_api import expect

from tests.browser.pages import (
    button,
    card,
    choose,
    dialog,
    field,
    go,
    group,
    message_box,
    start_shell,
    terminal,
    timeline,
)
from tests.hybrid.rig import Rig
from tests.support.scripted import environment
from tests.support.waiting import wait_for

MARKUP = "<img src=x onerror=alert(1)>"


def test_sessions_are_listed_live_with_those_that_need_an_answer_first(rig, device):
    page = device.open(rig.server)
    expect(page.get_by_role("heading", name="No sessions yet")).to_be_visible()
    chat = rig.talked("acp", title="Asking")
    start_shell(rig, MARKUP, "echo server is up; exec cat")

    project = group(page, "project")
    expect(card(project, MARKUP)).to_contain_text("server is up")
    expect(card(project, "Asking")).to_contain_text("echo: one")
    chat.prompt("@bash")
    expect(page.locator(".group h2")).to_have_text(["Needs you", "project"])
    expect(card(group(page, "Needs you"), "Asking")).to_contain_text("Needs approval")
    expect(card(page, "Asking").locator(".card-preview")).to_have_text("echo made")
    device.check_accessibility()

    device.press(page.get_by_role("link", name="Asking"))
    device.press(button(page, "Yes"))
    page.go_back()
    expect(card(project, "Asking")).to_contain_text("Done")


def test_a_session_is_renamed_pinned_found_exported_archived_and_forked(rig, device):
    session = rig.talked("acp", title="First")
    session.say("a needle in here")
    start_shell(rig, "Other")
    page = device.open(rig.server)

    choose(device, "Actions for First", "Rename")
    field(page, "Title").fill("  ")
    page.keyboard.press("Enter")
    expect(dialog(page, "Rename")).to_contain_text("must not be blank")
    field(page, "Title").fill("结账")
    page.keyboard.press("Enter")
    choose(device, "Actions for 结账", "Pin")
    expect(card(group(page, "Pinned"), "结账")).to_be_visible()

    search = page.get_by_role("searchbox")
    search.fill("NEEDLE")
    expect(page.locator(".card mark")).to_have_text(["needle"])
    search.fill("oth")
    expect(page.locator(".card-title")).to_have_text(["Other"])
    search.fill("absent")
    expect(page.get_by_role("heading", name="Nothing matches “absent”")).to_be_visible()
    search.fill("")

    with page.expect_download() as download:
        choose(device, "Actions for 结账", "Export")
    assert rig.server.token not in download.value.url
    assert b"a needle in here" in zipfile.ZipFile(download.value.path()).read("session.v4.jsonl")

    choose(device, "Actions for 结账", "Archive")
    expect(card(page, "结账")).to_have_count(0)
    device.press(page.get_by_role("button", name="Archived"))
    choose(device, "Actions for 结账", "Unarchive")
    expect(card(group(page, "project"), "结账")).to_be_visible()

    choose(device, "Actions for 结账", "Fork")
    expect(timeline(page)).to_contain_text("echo: a needle in here")
    assert session.id not in page.url


def test_a_new_session_starts_in_the_chosen_directory_and_side_which_are_remembered(rig, device):
    rig.config()
    (rig.server.home / "code" / "shop").mkdir(parents=True)
    page = device.open(rig.server)
    device.press(button(page, "New session"))
    page.get_by_role("radio", name="Scripted").check()
    expect(button(page, "Start in terminal")).to_have_attribute("aria-pressed", "true")
    field(page, "Directory").fill("~")
    for name in ("Browse directories", "code", "shop", "Start in chat"):
        device.press(button(page, name))
    expect(field(page, "Directory")).to_have_value("~/code/shop/")
    field(page, "Title (optional)").fill("Mine")
    device.check_accessibility()
    device.press(button(page, "Start"))

    expect(message_box(page)).to_be_visible()
    (row,) = rig.client.call("session/list")["items"]
    assert row["cwd"] == str(rig.server.home / "code" / "shop")
    go(page, "/")
    page.reload()
    choose(device, "Actions for shop", "Rename")
    field(page, "Name").fill("Shop")
    page.keyboard.press("Enter")
    expect(card(group(page, "Shop"), "Mine")).to_be_visible()
    device.press(button(page, "New session"))
    expect(button(page, "Start in chat")).to_have_attribute("aria-pressed", "true")
    expect(field(page, "Directory")).to_have_value("~/code/shop")


def test_launch_configs_that_arrive_late_leave_the_focus_with_someone_typing(server, desktop):
    held = []
    desktop.page.route("**/launchConfigs/list", lambda route: held.append(route), times=1)
    page = desktop.open(server)
    button(page, "New session").click()
    field(page, "Directory").fill("~/co")
    wait_for(lambda: page.evaluate("1") and held, "the request")  # Playwright hears of it during a call.
    held[0].continue_()
    expect(page.get_by_role("radio", name="Shell")).to_be_visible()
    page.evaluate("async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame) }")
    page.keyboard.type("de")
    expect(field(page, "Directory")).to_have_value("~/code")


def test_an_existing_conversation_is_opened(rig, device):
    rig.conversation()
    page = device.open(rig.server)
    device.press(button(page, "New session"))
    page.get_by_role("radio", name="Scripted").check()
    device.press(button(page, "Open an existing conversation"))
    device.press(page.locator(".choice-list button"))
    device.press(button(page, "Start"))
    expect(terminal(page)).to_contain_text("echo: one")


def test_a_one_off_command_names_what_is_wrong_and_asks_before_making_a_directory(rig, desktop):
    page = desktop.open(rig.server)
    button(page, "New session").click()
    page.get_by_role("radio", name="One-off").check()
    problems = {"echo 'open": "not closed", "ls | wc": "without a shell", "claude —model x": "typographic"}
    for command, problem in {**problems, "no-such-program": "no-such-program"}.items():
        page.get_by_role("textbox", name="Command").fill(command)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(problem)

    page.get_by_role("textbox", name="Command").fill(r"""printf '<%s>' 'a b' "c\"d" e\ f '' """)
    field(page, "Directory").fill(' "~/new place" ')
    page.keyboard.press("Enter")
    expect(dialog(page, "Create this directory?")).to_be_visible()
    assert not (rig.server.home / "new place").exists()
    button(page, "Create").click()
    expect(terminal(page)).to_contain_text('<a b><c"d><e f><>')
    expect(page.locator(".session-heading")).to_contain_text("Exited")
    choose(desktop, "Session menu", "Close session")
    expect(page.get_by_role("heading", name="No sessions yet")).to_be_visible()


def test_a_closed_session_is_resumed_and_removed_with_its_draft(rig, device):
    session = rig.talked("acp", title="Work")
    page = device.open(rig.server, f"/s/{session.id}")
    message_box(page).fill("half a thought")
    choose(device, "Session menu", "Close session")
    device.press(button(dialog(page, "Close “Work”?"), "Close session"))

    recoverable = page.get_by_role("button", name="Recoverable")
    expect(recoverable).to_have_attribute("aria-expanded", "false")
    device.press(recoverable)
    device.press(button(card(page, "Work"), "Resume in chat"))
    expect(timeline(page)).to_contain_text("echo: one")
    expect(message_box(page)).to_have_value("half a thought")

    session.call("session/close")
    expect(page.get_by_text("This session is closed.")).to_be_visible()
    choose(device, "Session menu", "Remove")
    device.press(button(dialog(page, "Remove “Work”?"), "Remove"))
    expect(page.get_by_role("heading", name="No sessions yet")).to_be_visible()
    page.wait_for_function("() => !JSON.stringify(localStorage).includes('half a thought')")
    assert len(rig.agent.conversations()) == 1
    go(page, f"/s/{session.id}")
    expect(page.get_by_role("heading", name="This session no longer exists")).to_be_visible()


def test_after_a_crash_resuming_asks_about_a_deleted_config_and_a_missing_conversation(rig, desktop):
    rig.server.env |= environment(rig.server)  # The resumed agent goes without the config's variables.
    config = rig.config()
    other = rig.start("acp", config)
    other.say("another conversation")
    other.call("hybrid/remove")
    session = rig.talked("acp", config)
    rig.client.call("launchConfigs/delete", id=config)
    page = desktop.open(rig.server, f"/s/{session.id}")
    expect(timeline(page)).to_contain_text("echo: one")

    # The crash must not catch the page's own preloading halfway, which would call for a reload.
    for module in ("./terminal/pane.js", "./session/switching.js"):
        page.evaluate("(path) => import(path).then(Boolean)", module)
    expect(message_box(page)).to_be_visible()

    desktop.allow_errors()
    rig.agent.delete(session.conversation)
    rig.restart(signal.SIGKILL)
    expect(page.locator(".resume-bar")).to_contain_text("The server was restarted.")
    button(page, "Resume in terminal").click()
    button(dialog(page, "The launch config was deleted"), "Continue").click()
    dialog(page, "The conversation no longer exists").locator("li button").click()
    expect(terminal(page)).to_contain_text("echo: another conversation")


def test_an_unusable_stored_file_is_reported(server, desktop):
    server.stop()
    (server.state / "settings.json").write_text("{broken")
    page = desktop.open(server.start())
    expect(page.get_by_role("alert")).to_contain_text("settings.json")


def test_the_servers_usual_causes_are_told_in_chinese_and_an_agents_words_stay(server, new_device):
    server.stop()
    (server.state / "settings.json").write_text("{broken")
    page = new_device(locale="zh-CN").open(server.start())
    expect(page.get_by_role("alert")).to_contain_text("无法使用 settings.json：不是有效的 JSON")

    button(page, "新建会话").click()
    page.get_by_role("radio", name="临时命令").check()
    page.get_by_role("textbox", name="命令").fill("'no-such-$&-program'")
    page.keyboard.press("Enter")
    problem = dialog(page, "新建会话").get_by_role("alert")
    expect(problem).to_have_text("终端启动失败：找不到命令 no-such-$&-program，或它不可执行。")
    page.keyboard.press("Escape")

    session = Rig(server).start("acp")
    session.prompt("@crash")
    go(page, f"/s/{session.id}")
    expect(timeline(page)).to_contain_text(re.compile(r"Agent 已退出，退出码 \d+。\s*scripted crash"))
