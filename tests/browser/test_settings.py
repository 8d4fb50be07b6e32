import random
import shlex

from playwright.sync_api import expect

from tests.browser.pages import button, choose, dialog, field, go
from tests.support.scripted import BIN, environment
from tests.support.waiting import wait_for

HYBRID = "Hybrid mode (chat ↔ terminal)"


def saved_config(client, name):
    found = [it["id"] for it in client.call("launchConfigs/list")["items"] if it["name"] == name]
    return client.call("launchConfigs/get", id=found[0]) if found else None


def test_a_launch_config_is_made_with_the_servers_verdict_then_edited_and_deleted(server, client, device):
    page = device.open(server, "/settings")
    device.press(button(page, "Add config"))
    editor = page.get_by_role("dialog")
    field(page, "Name").fill("Mine")
    verdicts = {"vim": "Only for these commands", "claude --resume x": "--resume opens an existing"}
    for command, verdict in verdicts.items():
        field(page, "Command").fill(command)
        expect(editor).to_contain_text(verdict)
        expect(field(page, HYBRID)).to_be_disabled()
    field(page, "Command").fill(f'''{BIN}/claude --append-system-prompt "it's mine"''')
    field(page, HYBRID).check()
    field(page, "Load shell startup files").check()
    device.press(button(editor, "Wrench"))
    device.press(button(page, "Add variable"))
    field(page, "Variable name").fill("PATH")
    field(page, "Value").fill(environment(server)["PATH"])
    expect(field(page, "Value")).to_have_css("-webkit-text-security", "disc")
    device.check_accessibility()
    device.press(button(page, "Save"))

    expect(editor).to_have_count(0)
    config = saved_config(client, "Mine")
    agent = [f"{BIN}/claude", "--append-system-prompt", "it's mine"]
    assert config["cmd"] == ["bash", "-ic", 'exec -- "$@"', "webmux", *agent]
    assert config["icon"] == "wrench"
    assert (config["mode"], config["env"]) == ("hybrid", {"PATH": environment(server)["PATH"]})

    choose(device, "Actions for Mine", "Edit")
    field(page, "Name").fill("Shell")
    device.press(button(page, "Save"))
    expect(editor.get_by_role("alert")).to_have_text("Another launch config has that name.")
    device.press(button(editor, "Wrench"))
    field(page, "Name").fill("Renamed")
    device.press(button(page, "Save"))
    choose(device, "Actions for Renamed", "Use as default")
    expect(page.locator("li").filter(has_text="Renamed")).to_contain_text("Default")
    edited = saved_config(client, "Renamed")
    assert (edited["cmd"], edited["env"], edited.get("icon")) == (config["cmd"], config["env"], None)
    device.check_accessibility()

    choose(device, "Actions for Renamed", "Delete")
    device.press(button(dialog(page, "Delete “Renamed”?"), "Delete"))
    expect(button(page, "Actions for Renamed")).to_have_count(0)
    assert saved_config(client, "Renamed") is None


def test_a_configs_icon_is_one_of_ours_an_emoji_or_else_that_of_its_mode(server, client, desktop):
    for name, icon in {"Named": "wrench", "Emoji": "🦀", "Unknown": "constructor", "Plain": ""}.items():
        client.call("launchConfigs/save", name=name, cmd=["cat"], mode="terminal", icon=icon)
    page = desktop.open(server)
    button(page, "New session").click()

    def drawing(name):
        return page.locator(".tile").filter(has_text=name).locator(".icon").inner_html()

    assert drawing("Emoji") == "🦀"
    assert drawing("Named") != drawing("Plain") == drawing("Unknown")


def test_quick_commands_and_the_sleep_time_reach_the_other_device(server, desktop, phone):
    editing, watching = (device.open(server, "/settings/commands") for device in (phone, desktop))
    names = watching.locator(".settings-list strong")
    phone.press(button(editing, "Add command"))
    field(editing, "Text").fill("run the tests")
    phone.press(button(editing, "Save"))
    choose(phone, "Actions for run the tests", "Move up")
    expect(names).to_have_text(["/resume", "run the tests", "/new"])
    choose(desktop, "Actions for /resume", "Delete")
    expect(editing.locator(".settings-list strong")).to_have_text(["run the tests", "/new"])
    button(watching, "Undo").click()
    expect(names).to_have_text(["/resume", "run the tests", "/new"])
    desktop.check_accessibility()

    for page in (editing, watching):
        go(page, "/settings/launch")
    expect(editing.get_by_role("spinbutton")).to_have_value("30")
    editing.get_by_role("spinbutton").fill("0")
    editing.keyboard.press("Enter")
    expect(watching.get_by_role("spinbutton")).to_have_value("0")


def test_the_qr_code_carries_a_link_that_signs_a_phone_in(server, desktop, phone):
    page = desktop.open(server, "/settings/device")
    expect(page.get_by_text("A phone cannot reach this address")).to_be_visible()
    code = page.get_by_role("img", name="QR code")
    expect(code).to_have_count(0)
    page.set_viewport_size({"width": 1280, "height": 500})
    button(page, "Show QR code").click()
    expect(code).to_be_in_viewport(ratio=0.95)
    button(page, "Copy sign-in link").click()
    link = wait_for(lambda: page.evaluate("navigator.clipboard.readText()"))
    count_squares = """async (link) =>
        (await import("./vendor/qr.js")).encode(link, {ecc: "M"}).data.flat().filter(Boolean).length"""
    assert code.locator("path").get_attribute("d").count("M") == page.evaluate(count_squares, link)
    desktop.check_accessibility()

    scanned = phone.open(server, url=link, signed_in=False)
    expect(scanned.get_by_role("heading", name="No sessions yet")).to_be_visible()
    assert server.token not in scanned.url


def test_language_and_theme_follow_the_browser_until_chosen(server, new_device):
    page = new_device(locale="zh-CN", color_scheme="dark").open(server, "/settings/device")
    root = page.locator("html")
    expect(root).to_have_attribute("lang", "zh-CN")
    expect(root).to_have_css("color-scheme", "dark")
    button(page, "浅色").click()
    button(page, "English").click()
    expect(page.get_by_role("heading", name="This device")).to_be_visible()
    expect(root).to_have_attribute("lang", "en")
    expect(root).to_have_css("color-scheme", "light")


def test_any_argv_survives_the_editors_command_line_and_means_the_same_to_a_shell(server, desktop):
    generator, alphabet = random.Random(1), "ab -=/'\"\\$|~*\n\t“中😀"
    commands = [
        [
            "".join(generator.choices(alphabet, k=generator.randrange(6)))
            for _ in range(generator.randint(1, 4))
        ]
        for _ in range(500)
    ]
    round_trip = """async (commands) => {
      const {joinCommand, splitCommand} = await import("./settings/launch-command.js");
      return commands.map(joinCommand).map((line) => [line, splitCommand(line)]);
    }"""
    for argv, (line, words) in zip(
        commands, desktop.open(server).evaluate(round_trip, commands), strict=True
    ):
        assert words == shlex.split(line) == argv
