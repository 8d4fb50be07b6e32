"""Permission requests and forms."""

from playwright.sync_api import expect

from tests.support.chat_page import ChatPage, create_chat


def test_a_request_takes_the_composers_place_and_keeps_the_draft(chat, client):
    chat.field.fill("still typing")
    client.prompt(chat.session_id, "@bash echo made")
    expect(chat.permission).to_contain_text("echo made")
    expect(chat.field).to_be_hidden()
    expect(chat.permission).to_be_focused()
    call = chat.log.get_by_role("button", name="echo made")
    expect(call).to_contain_text("Needs approval")
    expect(call.locator(".spinner")).to_have_count(0)
    expect(chat.button("Yes")).to_be_enabled()
    chat.page.keyboard.type(" more\n")
    chat.device.check_accessibility()
    chat.press("No")
    chat.see("tool rejected")
    expect(call).to_contain_text("Denied")
    expect(chat.field).to_have_value("still typing")


def test_two_devices_share_the_queue_and_the_first_answer_wins(desktop, phone, server, client):
    session_id = create_chat(server, client)
    here, there = ChatPage(desktop, server, session_id), ChatPage(phone, server, session_id)
    here.hold_turn()
    there.see("waiting")
    there.send("@bash")
    expect(here.queue).to_contain_text("@bash")
    here.release()
    expect(here.permission).to_be_visible()
    there.press("Yes")
    for chat in (here, there):
        chat.see("tool finished: made")
        expect(chat.log.get_by_role("button", name="echo made")).to_contain_text("Allowed")
        expect(chat.permission).to_be_hidden()


def test_approving_automatically_leaves_plans_to_the_user(chat, client):
    chat.choose_option("Permissions", "Approve automatically")
    client.wait_for_values(chat.session_id, lambda values: values["permissions"]["currentValue"] == "auto")
    chat.send("@bash")
    chat.see("tool finished: made")
    expect(chat.log).not_to_contain_text("Allowed")
    chat.send("@exitplan")
    expect(chat.permission).to_contain_text("Do the thing")
    chat.press("Yes, manually approve edits")
    chat.see("tool finished: plan approved")


def test_a_waiting_request_is_approved_on_the_change_to_automatic(chat):
    chat.send("@bash")
    expect(chat.permission).to_be_visible()
    chat.choose_option("Permissions", "Approve automatically")
    chat.see("tool finished: made")


def test_a_request_survives_a_reload_and_ends_with_its_turn(chat):
    chat.send("@bash")
    expect(chat.permission).to_be_visible()
    chat.page.reload()
    expect(chat.permission).to_be_visible()
    chat.press("Stop")
    chat.see("Stopped")
    expect(chat.field).to_be_visible()


def test_choices(chat):
    chat.send("@question")
    for role, name in (("radio", "Blue Cool"), ("checkbox", "S Small"), ("checkbox", "L Large")):
        chat.device.press(chat.form.get_by_role(role, name=name))
    chat.form.get_by_role("textbox", name="Other").first.fill("or green")
    expect(chat.button("Submit")).to_be_enabled()
    chat.device.check_accessibility()
    chat.press("Submit")
    expect(chat.log).to_contain_text("question_0=Blue question_0_custom=or green question_1=['S', 'L']")


def test_text_numbers_and_switches(chat):
    chat.send("@fields")
    name = chat.form.get_by_role("textbox", name="Name")
    chat.press("Submit")
    expect(name).to_be_focused()  # It is required.
    name.fill("Ada")
    chat.form.get_by_role("spinbutton", name="Count").fill("3")
    chat.device.press(chat.form.get_by_role("switch", name="Loud"))
    chat.press("Submit")
    chat.see("accept name='Ada' count=3 loud=True speed='slow'")


def test_a_half_filled_form_survives_leaving_and_a_reload(desktop_chat):
    chat, page = desktop_chat, desktop_chat.page
    chat.send("@fields")
    name = chat.form.get_by_role("textbox", name="Name")
    name.press_sequentially("Ada")
    page.get_by_role("link", name="All sessions").click()
    expect(chat.form).to_be_hidden()
    page.go_back()
    expect(name).to_have_value("Ada")
    chat.form.get_by_role("spinbutton", name="Count").press_sequentially("3")
    chat.form.get_by_role("switch", name="Loud").click()
    page.reload()
    expect(name).to_have_value("Ada")
    chat.press("Submit")
    chat.see("accept name='Ada' count=3 loud=True speed='slow'")
    page.wait_for_function("() => !JSON.stringify(localStorage).includes('Ada')")
    chat.send("@fields")
    expect(name).to_have_value("")


def test_a_form_with_an_unknown_field_can_only_be_declined_or_cancelled(desktop_chat):
    chat = desktop_chat
    for button, action in (("Decline", "decline"), ("Cancel", "cancel")):
        chat.send("@fields object")
        expect(chat.form.get_by_role("button")).to_have_text(["Cancel", "Decline"])
        chat.press(button)
        chat.see(action)
