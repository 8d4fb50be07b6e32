import os
import re
import struct
import zlib

import pytest
from playwright.sync_api import expect

from tests.support.relay import Relay
from tests.support.repository import Repository
from tests.support.scripted import save_config
from tests.support.waiting import wait_for

PROGRAM = "".join(f"value_{number} = {number}\n" for number in range(1, 41))


def png(width, height):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes((width + 1) * height)))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


@pytest.fixture
def repository(server):
    repository = Repository(server.project)
    repository.commit({"src/app.py": PROGRAM, "README.md": "# Title\n\nSee [the app](src/app.py#L30).\n"})
    return repository


@pytest.fixture
def session(server, client, repository):
    preset = save_config(server, client, "chat")
    session = client.call("session/create", agentPreset=preset, cwd=str(server.project))["sessionId"]
    client.call("chat/setPermissions", sessionId=session, mode="auto")
    return session


class Panel:
    def __init__(self, device, name):
        self.device, self.page, self.name = device, device.page, name
        self.root = self.page.get_by_role("complementary", name=name)

    def show(self):
        if self.device.is_phone:
            self.device.press(self.page.get_by_role("button", name="Session menu"))
        self.device.press(
            self.page.get_by_role("menuitem" if self.device.is_phone else "button", name=self.name)
        )
        return self

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=isinstance(name, str))

    def press(self, *names):
        for name in names:
            self.device.press(self.button(name))

    def row(self, name):
        return self.root.locator(".files-row", has=self.page.get_by_text(name, exact=True))

    def choose(self, *names):
        for name in names:
            self.device.press(self.row(name))

    def line(self, number):
        return self.root.locator(f'[data-line="{number}"]')

    def press_number(self, number):
        self.device.press(self.line(number).get_by_text(str(number), exact=True).first)


def opened(device, server, session, name="Code", **options):
    device.open(server, f"/s/{session}", **options)
    return Panel(device, name).show()


def message_field(page):
    return page.get_by_role("textbox", name="Message", exact=True)


def test_the_tree_and_the_viewer_are_live_and_lines_go_to_the_draft(device, server, session, repository):
    panel = opened(device, server, session)
    panel.choose("src")
    expect(panel.row(".git")).to_have_count(0)
    expect(panel.row("app.py")).to_be_visible()
    repository.write({"src/new.py": ""})
    expect(panel.row("new.py").get_by_role("img", name="added")).to_be_visible()
    device.check_accessibility()

    panel.choose("app.py")
    expect(panel.line(2).locator(".hljs-number")).to_have_text("2")
    repository.write({"src/app.py": PROGRAM.replace("= 3\n", "= 'edited'\n")})
    expect(panel.line(3)).to_contain_text("'edited'")
    panel.press_number(5)
    panel.press_number(3)
    expect(panel.root.locator("[data-selected]")).to_have_count(3)
    device.check_accessibility()
    panel.press("Insert")
    expect(message_field(device.page)).to_have_value("src/app.py:3-5 ")


def test_a_wrapped_line_goes_on_at_its_indentation(phone, server, session, repository):
    repository.write({"wrapped.txt": f"top\n        {'word ' * 30}\n\t\t{'word ' * 30}\n"})
    panel = opened(phone, server, session)
    panel.choose("wrapped.txt")
    first_column = """(code) => {
      const range = new Range(), text = code.firstChild;
      const lefts = [...text.data.matchAll(/\\w/g)].map(({index}) => {
        range.setStart(text, index), range.setEnd(text, index + 1);
        return range.getBoundingClientRect().left;
      });
      return [lefts[0], Math.min(...lefts)];
    }"""
    top, spaces, tabs = (panel.line(n).locator("code").evaluate(first_column) for n in (1, 2, 3))
    assert [*spaces, *tabs] == pytest.approx([spaces[0]] * 4, abs=1)
    assert spaces[0] > top[0] + 40


def test_changes_and_their_diffs(device, server, session, repository):
    panel = opened(device, server, session)
    panel.press("Changes")
    expect(panel.root.get_by_text("No changes")).to_be_visible()
    repository.write({"src/app.py": PROGRAM.replace("value_20 ", "renamed "), "notes.txt": "new\n"})
    repository.git("add", "notes.txt")
    expect(panel.root.get_by_role("list", name="Staged", exact=True)).to_contain_text("notes.txt")
    expect(panel.button("Changes (2)")).to_be_visible()
    device.check_accessibility()

    panel.choose("app.py")
    removed, added = panel.root.locator(".diff-line.removed"), panel.root.locator(".diff-line.added")
    expect(removed).to_contain_text("value_20 = 20")
    expect(added).to_contain_text("renamed = 20")
    panel.press("Side by side")
    expect(panel.root.locator(".diff.split")).to_be_visible()
    assert removed.bounding_box()["y"] == added.bounding_box()["y"]
    panel.press_number(20)
    expect(panel.root.get_by_role("status")).to_have_text("app.py:20")
    device.check_accessibility()
    repository.commit({})
    expect(panel.root.get_by_text("The text is the same on both sides")).to_be_visible()


def test_path_search_previews_and_the_temp_folder(device, server, client, session):
    client.http.post(
        "api/session.upload", params={"sessionId": session, "name": "shot.png"}, content=png(30, 20)
    )
    panel = opened(device, server, session)
    expect(panel.row("src")).to_be_visible()
    panel.root.get_by_role("searchbox").fill("app")
    expect(panel.root.get_by_role("button", name="README.md")).to_be_hidden()
    panel.root.get_by_role("searchbox").fill("rdme")
    panel.root.get_by_role("searchbox").press("Enter")
    expect(panel.root.get_by_role("heading", name="Title")).to_be_visible()
    device.check_accessibility()
    panel.press("the app")
    expect(panel.line(30)).to_have_attribute("data-selected", "")
    expect(panel.line(30)).to_be_in_viewport()
    panel.press("Close app.py", "Preview")
    expect(panel.line(1)).to_contain_text("# Title")

    panel.press("Browse", "Temp")
    panel.choose("uploads", "shot.png")
    expect(panel.root.get_by_text("30 × 20")).to_be_visible()
    device.check_accessibility()
    with device.page.expect_download() as download:
        panel.press("Download")
    assert (download.value.suggested_filename, download.value.path().read_bytes()) == (
        "shot.png",
        png(30, 20),
    )


def test_a_diff_opens_from_the_chat(device, server, client, session):
    page = device.open(server, f"/s/{session}")
    client.prompt(session, "@edit src/app.py")
    expect(page.get_by_text("tool finished")).to_be_visible()
    device.press(page.get_by_role("log").get_by_role("button", name=re.compile("Edit")).first)
    device.press(page.get_by_role("log").get_by_role("button", name=re.compile("code panel", re.I)).first)
    panel = Panel(device, "Code")
    expect(panel.root.locator(".diff-line.added")).to_contain_text("BETA")
    panel.press("Open the file")
    expect(panel.line(1)).to_contain_text("value_1 = 1")


def test_names_and_contents_stay_text(desktop, server, session, repository):
    name, script = "<img src=x onerror=alert(1)> $(id)'.txt", "<script>window.ran = 1</script>"
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="7">{script}</svg>'
    repository.write({name: script, "picture.svg": svg, "data.bin": b"\0\1"})
    (repository.path / "link.md").symlink_to("README.md")
    panel = opened(desktop, server, session)
    panel.choose(name)
    expect(panel.line(1)).to_contain_text(script)
    panel.press("Insert the path")
    expect(message_field(desktop.page)).to_have_value("'<img src=x onerror=alert(1)> $(id)'\\''.txt' ")
    for file, shown in (("picture.svg", "9 × 7"), ("data.bin", "cannot be shown"), ("link.md", "Title")):
        panel.press("Browse")
        panel.choose(file)
        expect(panel.root.get_by_text(shown)).to_be_visible()
    assert desktop.page.evaluate("window.ran") is None


def test_limits_of_tabs_lines_and_rows(desktop, server, session, repository):
    repository.write({f"many/{number}.txt": "x" for number in range(301)} | {"long.txt": "line\n" * 20_001})
    desktop.page.set_viewport_size({"width": 2200, "height": 900})
    panel = opened(desktop, server, session)
    panel.choose("long.txt")
    expect(panel.root.get_by_text("Only the first 20000 lines are shown.")).to_be_attached()
    panel.choose("many")
    panel.press("Show more (1 left)")
    expect(panel.row("300.txt")).to_be_attached()
    panel.row("0.txt").focus()
    for _ in range(20):
        desktop.page.keyboard.press("Enter")
        desktop.page.keyboard.press("ArrowDown")
    tabs = panel.root.get_by_role("list", name="Open files").get_by_role("listitem")
    expect(tabs).to_have_text([f"{number}.txt" for number in range(20)])


def test_lines_are_selected_by_keyboard_and_by_dragging_and_reach_a_terminal(
    desktop, server, client, repository
):
    typed = server.root / "typed"
    command = ["sh", "-c", f"echo ready; head -n 1 > {typed}"]
    session = client.call("session/create", cmd=command, cwd=str(server.project / "src"))["sessionId"]
    panel = opened(desktop, server, session)
    panel.choose("src", "app.py")
    expect(panel.line(1).locator(".hljs-number")).to_be_visible()
    panel.line(2).locator("code").drag_to(panel.line(4).locator("code"))
    expect(panel.root.get_by_role("status")).to_have_text("app.py:2-4")
    for key in ("ArrowDown", "Shift+ArrowDown", "Shift+ArrowDown"):
        desktop.page.keyboard.press(key)
    expect(panel.root.get_by_role("status")).to_have_text("app.py:5-7")
    desktop.page.keyboard.press("Enter")
    wait_for(lambda: "app.py:5-7" in client.call("terminal/previews")[session], "the lines in the terminal")
    assert typed.read_text() == "", "Enter was not pressed"


def test_what_changed_during_a_dropped_link_shows_afterwards(desktop, server, session, repository):
    desktop.allow_errors()
    with Relay(server) as relay:
        panel = opened(desktop, server, session, url=relay.url)
        panel.choose("src", "app.py")
        expect(panel.line(1)).to_be_visible()
        relay.cut()
        repository.write({"src/app.py": "after the drop\n"})
        relay.restore()
        expect(panel.line(1)).to_contain_text("after the drop")


def test_a_job_shows_its_output_and_can_be_stopped(device, server, client, session):
    panel = opened(device, server, session, "Jobs")
    expect(panel.root.get_by_text("No jobs yet")).to_be_visible()
    os.mkfifo(server.project / "gate")
    client.prompt(session, r"@terminal printf '10%%\r\033[32m100%%\033[0m\n'; cat gate; sleep 6009")
    output = panel.root.get_by_role("group", name="Output of")
    expect(output).to_have_text("100%")
    (server.project / "gate").write_text("<b>more</b>\n")
    expect(output).to_have_text("100% <b>more</b>")
    device.check_accessibility()
    panel.press(re.compile("^Stop "))
    device.press(device.page.get_by_role("dialog").get_by_role("button", name="Stop", exact=True))
    expect(panel.root.get_by_text("Stopped")).to_be_visible()
    assert not [command for command in server.processes().values() if "6009" in command]


def test_the_job_count_leaves_out_a_command_that_awaits_approval(desktop, server, client, session):
    client.call("chat/setPermissions", sessionId=session, mode="ask")
    panel = opened(desktop, server, session, "Jobs")
    jobs = desktop.page.get_by_role("button", name="Jobs", exact=True)
    client.prompt(session, "@bash sleep 6010")
    expect(panel.root.get_by_text("Awaiting approval")).to_be_visible()
    approve = desktop.page.get_by_role("button", name="Yes", exact=True)
    expect(approve).to_be_enabled()
    expect(jobs).to_have_attribute("title", "Jobs")
    approve.click()
    expect(jobs).to_have_attribute("title", "1 running")
