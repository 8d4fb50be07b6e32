"""What the timeline shows of a turn."""

import re

from playwright.sync_api import expect

from tests.scripted.behaviours.page import long_text
from tests.support.chat_page import ChatPage, create_chat


def clipboard(chat):
    return chat.page.evaluate("navigator.clipboard.readText()")


def test_each_kind_of_entry(chat):
    expect(chat.page.get_by_role("heading", name="Start a conversation")).to_be_visible()
    chat.send("@think")
    chat.see("Thought done.")
    expect(chat.text("Let me think.")).to_be_hidden()
    chat.press("Thought")
    chat.see("Let me think.")

    chat.send("@read")
    chat.see("tool finished: read")
    chat.press("Explored 3 items")
    chat.press("Read main.py")
    expect(chat.log.get_by_text("alpha")).to_be_visible()

    chat.send("@plan")
    chat.see("tool finished: planned")
    chat.press("Plan 0/2")
    expect(chat.dialog.get_by_role("listitem")).to_have_text(
        ["In progress: First step", "To do: Second step"]
    )
    chat.device.check_accessibility()
    chat.page.keyboard.press("Escape")

    chat.send("@notice Mind the gap.")
    chat.see("A warning Mind the gap.")
    chat.send("@compact")
    chat.press("Context compacted")
    chat.see("A summary.")
    chat.send("@hologram")
    chat.see("[unsupported content: hologram]")
    chat.send("@error")
    chat.see("The turn ended with an error")
    chat.device.check_accessibility()


def test_markdown_with_highlighted_code_to_copy(chat):
    chat.send("@markdown")
    expect(chat.log.get_by_role("heading", name="A short report")).to_be_visible()
    expect(chat.log.get_by_role("cell", name="precise work")).to_be_visible()
    link = chat.log.get_by_role("link", name="link")
    expect(link).to_have_attribute("href", "https://example.com/")
    expect(link).to_have_attribute("rel", "noopener noreferrer")
    expect(chat.log.locator(".hljs-keyword")).to_have_text(["def", "return"])
    chat.press("Copy", chat.log)
    assert clipboard(chat) == 'def greet(name):\n    return f"Hello, {name}!"'
    chat.press("Copy the answer")
    assert clipboard(chat).startswith("## A short report\n")
    chat.device.check_accessibility()


def test_a_diff_has_line_counts_and_opens_in_the_code_panel(chat):
    chat.send("@edit")
    chat.press("Yes")
    chat.see("tool finished: saved")
    call = chat.log.get_by_role("button", name="Edit notes.txt")
    expect(call).to_contain_text(re.compile(r"\+1\s*−1.*Allowed", re.DOTALL))
    chat.device.press(call)
    chat.see("BETA")
    chat.device.check_accessibility()
    chat.press("Open notes.txt in the code panel")
    expect(chat.page.locator(".diff:not([role=log] *)").get_by_text("BETA", exact=True)).to_be_visible()


def test_agent_output_runs_no_script_and_loads_nothing(desktop_chat):
    chat = desktop_chat
    chat.send("@feed")
    chat.feed(
        f"{'>' * 5000} deep\n\n"
        "<script>window.ran = true</script>\n\n"
        '<img src="x" onerror="window.ran = true"> <style>body { display: none }</style>\n\n'
        "![a chart](https://images.invalid/chart.png) ![inline](data:image/svg+xml,x)\n\n"
        "[press me](javascript:window.ran=true) and a Vec<String> in prose\n\n"
        'Inline <kbd onclick="window.ran = true">key</kbd> <code><img src=x onerror=window.ran=1//\n\n'
        "All said."
    )
    chat.feed("")
    expect(chat.log).to_contain_text("All said.")
    chat.wait_until_idle()
    expect(chat.log).to_contain_text("<script>window.ran = true</script>")
    expect(chat.log).to_contain_text("press me and a Vec<String> in prose")
    expect(chat.log).to_contain_text("<img src=x onerror=window.ran=1//")
    expect(chat.log.locator("img, script, style, [onclick], [onerror]")).to_have_count(0)
    expect(chat.log.get_by_role("link")).to_have_text(["a chart"])
    assert chat.page.evaluate("window.ran") is None


def test_long_code_is_whole_on_screen_and_in_the_clipboard(desktop_chat):
    chat, text = desktop_chat, long_text("code", 110)
    chat.send("@feed")
    chat.feed(text)
    chat.feed("")
    chat.see("The end.")
    code = text.split("```")[1].removeprefix("python\n")
    assert "".join(chat.log.locator("pre").all_text_contents()) == code
    chat.press("Copy", chat.log)
    assert clipboard(chat) == code.rstrip("\n")


def test_a_link_to_a_file_opens_it_in_the_code_panel(desktop_chat, server):
    (server.project / "my notes.txt").write_text("first\nthe second line\n")
    desktop_chat.send(f"@say See [the notes]({server.project}/my%20notes.txt:2).")
    desktop_chat.press("the notes")
    expect(desktop_chat.page.get_by_text("the second line")).to_be_visible()


def test_a_login_failure_leads_to_the_terminal(device, server, client):
    session_id = create_chat(server, client, "hybrid")
    chat = ChatPage(device, server, session_id)
    chat.send("@auth")
    chat.press("Switch to the terminal to log in")
    client.wait_for_values(session_id, lambda values: values["hybrid"]["side"] == "tui")
    expect(chat.log).to_be_hidden()


def test_a_crash_is_reported_after_the_agents_last_words(desktop_chat):
    desktop_chat.send("@crash")
    rows = desktop_chat.log.locator(".chat-row")
    expect(rows).to_contain_text(["About to crash.", "Interrupted", "scripted crash"])


def test_a_sleeping_chat_says_so_and_a_message_wakes_it(desktop_chat, client):
    chat = desktop_chat
    chat.send("before")
    chat.see("echo: before")
    client.call("settings/update", values={"chatIdleSleepMinutes": 0.002})
    expect(chat.page.get_by_text("Asleep. A message wakes the agent.")).to_be_visible()
    chat.send("after")
    chat.see("echo: after")
    chat.see("echo: before")


def test_a_closed_session_can_be_read_but_not_written_to(desktop_chat, client):
    desktop_chat.send("hello")
    desktop_chat.see("echo: hello")
    client.call("session/close", sessionId=desktop_chat.session_id)
    expect(desktop_chat.field).to_be_hidden()
    desktop_chat.see("echo: hello")


def test_in_chinese_and_dark_at_320_pixels(new_device, server, client):
    options = {"locale": "zh-CN", "color_scheme": "dark", "viewport": {"width": 320, "height": 568}}
    session_id = create_chat(server, client)
    chat = ChatPage(new_device("phone", **options), server, session_id)
    for prompt in ("@markdown", "@read", "@bash"):
        client.prompt(session_id, prompt)
    expect(chat.page.get_by_role("region", name="等待授权")).to_be_visible()
    expect(chat.button("已浏览 3 项")).to_be_attached()
    expect(chat.button("No")).to_be_enabled()
    expect(chat.button("No")).to_be_in_viewport(ratio=1)
    chat.device.check_accessibility()
    chat.press("No")
    expect(chat.button("发送")).to_be_in_viewport(ratio=1)
    assert chat.log.evaluate("log => log.scrollWidth <= log.clientWidth")
    chat.press("会话选项")
    expect(chat.dialog.get_by_role("combobox", name="模型", exact=True)).to_be_visible()
