from playwright.sync_api import expect

from tests.browser.pages import button, choose, dialog, message_box, terminal, timeline
from tests.hybrid.rig import Rig
from tests.support.waiting import wait_for

# Notes how long each progress card stayed, and what the terminal showed at the moment it went.
WATCH_PROGRESS = """() => {
  window.covers = [];
  let since = null;
  new MutationObserver(() => {
    const isCovered = document.querySelector(".switch-cover") !== null;
    if (isCovered) since ??= performance.now();
    else if (since !== null) {
      const screen = document.querySelector(".xterm-rows")?.textContent;
      covers.push({ms: performance.now() - since, screen});
      since = null;
    }
  }).observe(document.body, {subtree: true, childList: true});
}"""


def step(page):
    return page.locator(".switch-card [aria-current=step]")


def test_one_conversation_moves_to_the_chat_and_back(rig, device):
    session = rig.start("tui")
    page = device.open(rig.server, f"/s/{session.id}")
    expect(terminal(page)).to_contain_text("model:")
    expect(button(page, "Chat")).to_have_attribute("title", "Send a first message to enable chat.")
    expect(button(page, "Chat")).to_be_disabled()
    button(page, "Chat").click(force=True)
    expect(page.locator(".toasts")).to_contain_text("Send a first message")
    session.say("one")

    page.evaluate(WATCH_PROGRESS)
    rig.agent.fail("session/load", "hang")
    device.press(button(page, "Chat"))
    expect(page.locator(".switch-card li")).to_have_text(["Interrupt", "Exit", "Start", "Load history"])
    expect(step(page)).to_have_text("Load history")
    device.check_accessibility()
    rig.agent.mend()
    expect(page.locator(".switch-card")).to_have_count(0)
    message_box(page).fill("two")
    device.press(button(page, "Send"))
    expect(timeline(page).get_by_text("echo:")).to_have_text(["echo: one", "echo: two"])
    expect(page.locator(".session-heading")).to_contain_text("Done")

    rig.agent.fail("tui-start", "hang")
    device.press(button(page, "Terminal"))
    expect(page.locator(".switch-card")).to_contain_text("Connect terminal")
    rig.agent.wait_for("fault", point="tui-start")
    rig.agent.mend()
    expect(page.locator(".switch-card")).to_have_count(0)
    assert page.evaluate("covers")[-1]["screen"].strip()
    expect(terminal(page)).to_contain_text("echo: two")
    assert page.locator(".pane").evaluate("pane => getComputedStyle(pane).animationName") == "none"
    assert rig.agent.second_writers() == []


def test_the_progress_stays_for_a_moment_and_the_new_pane_fades_in(rig, new_device):
    session = rig.talked("tui")
    page = new_device(reduced_motion="no-preference").open(rig.server, f"/s/{session.id}")
    page.evaluate(WATCH_PROGRESS)
    button(page, "Chat").click()
    page.wait_for_function("() => covers.length > 0")
    assert page.evaluate("covers[0].ms") > 350
    assert page.locator(".pane").evaluate("pane => getComputedStyle(pane).animationName") == "fade-in"
    expect(message_box(page)).to_be_focused()


def test_a_running_turn_is_confirmed_and_its_queue_returns_to_the_device_that_switched(rig, desktop, phone):
    session = rig.talked("acp")
    session.hold_turn()
    session.prompt("queued one")
    session.prompt("queued two")
    page, watching = (device.open(rig.server, f"/s/{session.id}") for device in (desktop, phone))
    expect(timeline(watching)).to_contain_text("waiting")

    button(page, "Terminal").click()
    button(dialog(page, "Switch to the terminal?"), "Cancel").click()
    assert session.values["status"] == "running"
    button(page, "Terminal").click()
    button(dialog(page, "Switch to the terminal?"), "Switch").click()

    draft = "textarea:not(.xterm-helper-textarea)"
    expect(page.locator(draft)).to_have_value("queued one\n\nqueued two")
    expect(watching.locator(".session-notices")).to_contain_text("2 queued messages were not sent")
    expect(terminal(watching)).to_contain_text("echo: one")
    expect(watching.locator(draft)).to_have_count(0)
    assert session.call("terminal/list")[0]["cols"] > 80, "the watching phone took the terminal's size"
    button(watching, "Put in draft").tap()
    expect(watching.locator(draft)).to_have_value("queued one\n\nqueued two")


def test_a_turn_that_does_not_stop_offers_to_wait_cancel_or_force(start_server, device):
    rig = Rig(start_server(command=Rig.COMMAND))
    session = rig.talked("tui")
    rig.agent.fail("tui-interrupt", "ignore", times=None)
    session.hold_turn()
    page = device.open(rig.server, f"/s/{session.id}")
    device.allow_errors()  # Moving the clock may also time the page's connections out.

    def answer(choice):
        expect(step(page)).to_have_text("Interrupt")
        rig.skip_until(lambda: session.hybrid["phase"] == "awaiting_choice", 1)
        device.press(button(page, choice))
        session.wait_until(lambda hybrid: hybrid["phase"] != "awaiting_choice")

    device.press(button(page, "Chat"))
    answer("Keep waiting")
    answer("Cancel")
    expect(page.locator(".switch-card")).to_have_count(0)
    expect(button(page, "Terminal")).to_have_attribute("aria-pressed", "true")
    device.press(button(page, "Chat"))
    answer("Force switch")
    expect(timeline(page)).to_contain_text("echo: one")


def test_a_failed_switch_goes_back_and_says_why_in_the_users_language(rig, device, new_device):
    session = rig.talked("tui")
    page = device.open(rig.server, f"/s/{session.id}")
    rig.agent.fail("session/load", "exit", times=None)
    device.press(button(page, "Chat"))
    expect(page.get_by_role("alert")).to_contain_text("scripted failure")
    expect(terminal(page)).to_contain_text("echo: one")
    device.press(button(page, "Dismiss"))
    expect(page.get_by_role("alert")).to_have_count(0)

    chinese = new_device(device.size, locale="zh-CN").open(rig.server, f"/s/{session.id}")
    expect(chinese.get_by_role("alert")).to_contain_text("切换失败")
    device.press(button(page, "Chat"))
    expect(page.get_by_role("alert")).to_contain_text("scripted failure")


def test_a_missing_connector_shows_its_install_command(rig, device):
    folder = rig.folder_with("claude")
    session = rig.start("tui", rig.save([folder / "claude"], PATH=f"{folder}:/usr/bin:/bin"))
    page = device.open(rig.server, f"/s/{session.id}")
    notices = page.locator(".session-notices")
    expect(notices).to_contain_text("(claude-agent-acp) is not installed")
    expect(button(page, "Chat")).to_be_disabled()
    expect(terminal(page)).to_contain_text("model:")
    device.check_accessibility()
    if device.is_phone:
        button(notices, "Install").tap()
    device.press(button(page, "Copy"))
    command = "npm install -g @agentclientprotocol/claude-agent-acp"
    wait_for(lambda: page.evaluate("navigator.clipboard.readText()") == command)

    page.reload()
    device.press(button(notices, "Dismiss"))
    button(page, "Chat").click(force=True)
    expect(page.get_by_role("dialog")).to_contain_text(command)


def test_one_of_several_candidates_is_chosen(rig, device):
    rig.agent.fail("tui-register", "ignore", times=None)
    session = rig.start("tui")
    session.viewer.see("model:")
    rig.conversation()
    session.say("mine")
    page = device.open(rig.server, f"/s/{session.id}")
    device.press(button(page, "Chat"))
    candidates = dialog(page, "Which conversation is this?").locator("li button")
    expect(candidates).to_have_count(2)
    device.press(candidates.first)
    expect(timeline(page)).to_contain_text("echo: mine")


def test_flags_without_effect_and_flags_not_kept_are_listed_until_dismissed(rig, desktop):
    session = rig.start("tui", rig.config(args=["--verbose", "one"]))
    page = desktop.open(rig.server, f"/s/{session.id}")
    notices = page.locator(".session-notices")
    button(page, "Chat").click()
    expect(notices).to_contain_text("No effect in chat: --verbose")
    button(page, "Terminal").click()
    dropped = notices.locator(".notice").filter(has_text="Not kept in the terminal: ")
    button(dropped, "Dismiss").click()
    page.reload()
    expect(terminal(page)).to_contain_text("echo: one")
    expect(dropped).to_have_count(0)


def test_ending_a_background_job_is_confirmed(rig, desktop):
    session = rig.talked("acp")
    session.call("chat/setPermissions", mode="auto")
    session.prompt("@bg sleep 601")
    page = desktop.open(rig.server, f"/s/{session.id}")
    expect(timeline(page)).to_contain_text("sleep 601")
    expect(page.locator(".session-heading")).to_contain_text("Done")
    expect(button(page, "Jobs")).to_have_attribute("title", "1 running")
    button(page, "Terminal").click()
    question = dialog(page, "Before you continue")
    expect(question).to_contain_text("sleep 601")
    button(question, "Continue").click()
    expect(terminal(page)).to_contain_text("echo: one")


def test_quick_commands_are_only_inserted_in_chat_and_sent_in_the_terminal(rig, device):
    commands = [{"name": "Greet", "body": "hello there", "enter": True}]
    rig.client.call("settings/update", values={"quickCommands": commands, "tempFolderPrompt": " in {dir}"})
    session = rig.talked("acp")
    page = device.open(rig.server, f"/s/{session.id}")
    expect(message_box(page)).to_be_visible()
    device.press(button(page, "Quick commands"))
    device.press(dialog(page, "Insert message").get_by_role("menuitem", name="Greet"))
    expect(message_box(page)).to_have_value("hello there")
    choose(device, "Quick commands", "Insert temp folder prompt")
    expect(message_box(page)).to_have_value(f"hello there in {session.call('uploads/folder')['path']}")
    message_box(page).fill("")

    device.press(button(page, "Terminal"))
    expect(terminal(page)).to_contain_text("echo: one")
    device.press(button(page.locator(".top-bar"), "Quick commands"))
    device.press(page.get_by_role("menuitem", name="Greet"))
    expect(terminal(page)).to_contain_text("echo: hello there")
    assert [entry["text"] for entry in rig.agent.journal("prompt")] == ["one", "hello there"]
