"""What the session's page keeps and shows around its two sides."""

from playwright.sync_api import expect

from tests.browser.pages import button, message_box, terminal, timeline
from tests.hybrid.rig import Rig
from tests.support.chat_page import ChatPage


def test_attachments_and_an_upload_under_way_outlast_a_switch_but_not_a_reload(rig, desktop):
    session, held = rig.talked("acp"), []
    page = desktop.open(rig.server, f"/s/{session.id}")
    page.route("**/session.upload*slow.txt*", lambda route: held.append(route))
    with page.expect_file_chooser() as chooser:
        button(page, "Attach files").click()
    chooser.value.set_files(
        [{"name": it, "mimeType": "", "buffer": b"1"} for it in ("quick.txt", "slow.txt")]
    )
    expect(page.get_by_role("progressbar", name="Uploading slow.txt")).to_be_visible()
    button(page, "Terminal").click()
    expect(terminal(page)).to_contain_text("echo: one")
    with page.expect_response("**/session.upload*slow.txt*"):
        held[0].continue_()
    button(page, "Chat").click()
    chips = page.get_by_role("list", name="Attachments").get_by_role("listitem")
    expect(chips).to_contain_text(["quick.txt", "slow.txt"])
    page.reload()
    expect(message_box(page)).to_be_visible()
    expect(chips).to_have_count(0)


def test_models_of_one_name_show_their_providers_in_a_row_that_never_wraps(rig, desktop):
    long_name = "a-provider-with-a-very-long-name/mini"
    program = (
        f"from tests.scripted import acp; acp.MODELS.update({{'other/mini': 'mini', '{long_name}': 'mini'}})"
    )
    config = rig.save(["python3", "-c", f"{program}; acp.main([])"], mode="chat")
    chat = ChatPage(desktop, rig.server, rig.start("acp", config).id)
    chat.page.get_by_role("button", name="Model: ").click()
    expect(chat.page.get_by_role("menuitemradio", name="mini")).to_have_text(["other/mini", long_name])
    chat.page.get_by_role("menuitemradio", name=long_name).click()
    expect(chat.button(f"Model: {long_name}")).to_have_attribute("title", f"Model: {long_name}")
    row = chat.page.get_by_role("group", name="Session options")
    tops, scrolled = row.evaluate("""row => {
        row.style.maxWidth = "120px";
        row.scrollLeft = 20;
        const buttons = [...row.querySelectorAll("button")];
        return [buttons.map(it => it.getBoundingClientRect().top), row.scrollLeft];
    }""")
    assert (len(tops) > 3, len(set(tops)), scrolled) == (True, 1, 20)


def test_a_narrow_screen_shows_the_sides_as_icons(rig, device):
    page = device.open(rig.server, f"/s/{rig.start('acp').id}")
    for side in ("Chat", "Terminal"):
        expect(button(page, side).locator("svg")).to_be_visible()
        expect(button(page, side).get_by_text(side)).to_be_visible(visible=not device.is_phone)


def test_another_device_cannot_send_during_a_switch(rig, desktop):
    session = rig.talked("tui")
    page = desktop.open(rig.server, f"/s/{session.id}")
    expect(terminal(page)).to_contain_text("echo: one")
    page.locator(".xterm").click()
    rig.agent.fail("session/load", "hang")
    switching = session.later("hybrid/switch", to="acp")
    expect(page.locator(".switch-card [aria-current=step]")).to_have_text("Load history")
    page.keyboard.type("too early\n")
    rig.agent.mend()
    assert switching.result()["side"] == "acp"
    expect(page.locator(".switch-card")).to_have_count(0)
    message_box(page).fill("two")
    button(page, "Send").click()
    expect(timeline(page)).to_contain_text("echo: two")
    assert [entry["text"] for entry in rig.agent.journal("prompt")] == ["one", "two"]


def test_a_connector_that_gets_installed_is_offered_without_a_reload(start_server, desktop):
    rig = Rig(start_server(command=Rig.COMMAND))
    path = rig.path_with("claude")
    session = rig.start("tui", rig.save(["claude"], PATH=path))
    session.say("one")
    page = desktop.open(rig.server, f"/s/{session.id}")
    desktop.allow_errors()  # Moving the clock may also time the page's connections out.
    notices = page.get_by_text("(claude-agent-acp) is not installed")
    expect(notices).to_be_visible()
    rig.folder_with("claude-agent-acp")
    rig.skip_until(lambda: session.hybrid["reason"] != "connector_missing", 5)
    expect(notices).to_have_count(0)
    expect(button(page, "Chat")).to_be_enabled()
