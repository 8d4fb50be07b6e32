import json

import pytest
from playwright.sync_api import expect

from tests.browser.pages import button, field, go, start_shell, timeline
from tests.files.test_push import Device as PushService
from tests.support.browser import launch
from tests.support.waiting import wait_for

PUSH = "Push notifications on this device"
NOTIFYING = {"permissions": ["notifications"]}

# Chromium would subscribe at its maker's push service. This gives the page one on loopback.
LOOPBACK_SUBSCRIPTION = """{
  const details = %s;
  const subscription = {...details, options: {}, toJSON: () => details,
    unsubscribe: async () => sessionStorage.removeItem("subscribed")};
  PushManager.prototype.getSubscription = async () => sessionStorage.subscribed ? subscription : null;
  PushManager.prototype.subscribe = async () => (sessionStorage.subscribed = true) && subscription;
}"""
HIDE = """() => {
  Object.defineProperty(document, "hidden", {value: true});
  document.dispatchEvent(new Event("visibilitychange"));
}"""


# Chromium drops a notification that is asked about while it is being shown, so tests wait for this first.
NOTE_SHOWING = """() => {
  const prototype = ServiceWorkerRegistration.prototype, show = prototype.showNotification;
  prototype.showNotification = async function (...details) {
    await show.apply(this, details);
    self.hasShown = true;
  };
}"""


@pytest.fixture(scope="module")
def browser(playwright):
    with launch(playwright, whole=True) as chromium:
        yield chromium


def notifications(page):
    return page.evaluate("""async () => (await (await navigator.serviceWorker.ready).getNotifications())
        .map(({title, body, data}) => [title, body, data.link])""")


def deliver(page, server, message):
    """Hands a decrypted push to the service worker, as the browser does."""
    (worker,) = wait_for(lambda: page.evaluate("1") and page.context.service_workers)
    worker.evaluate(NOTE_SHOWING)
    devtools, registrations = page.context.new_cdp_session(page), []
    devtools.on(
        "ServiceWorker.workerRegistrationUpdated", lambda it: registrations.extend(it["registrations"])
    )
    devtools.send("ServiceWorker.enable")
    wait_for(lambda: page.evaluate("1") and registrations)
    push = {"registrationId": registrations[0]["registrationId"], "data": json.dumps(message)}
    devtools.send("ServiceWorker.deliverPushMessage", {"origin": server.url.rstrip("/"), **push})
    wait_for(lambda: worker.evaluate("self.hasShown"))


def test_another_session_calls_in_the_tab_and_in_the_page(rig, device):
    other = rig.talked("acp", title="Other")
    page = device.open(rig.server, f"/s/{start_shell(rig, 'Here')}")
    expect(page).to_have_title("(1) Here · webmux")
    expect(page.locator("link[rel=icon]")).to_have_attribute("href", "icons/icon-alert.svg")

    other.prompt("@bash")
    expect(page.locator(".toasts")).to_contain_text("Other: Needs approval")
    device.press(button(page, "Open"))
    expect(page).to_have_title("(1) Other · webmux")
    device.press(button(page, "Yes"))
    expect(page.locator(".session-heading")).to_contain_text("Done")
    expect(page).to_have_title("Other · webmux")
    expect(page.locator("link[rel=icon]")).to_have_attribute("href", "icons/icon.svg")


def test_a_push_is_shown_unless_the_device_is_looking_at_that_session(rig, new_device):
    watched, other = rig.talked("acp", title="Watched"), rig.talked("acp", title="Other")
    service, phone = PushService(), new_device("phone", **NOTIFYING)
    phone.context.add_init_script(
        LOOPBACK_SUBSCRIPTION % json.dumps({"endpoint": service.endpoint, "keys": service.keys})
    )

    with service.service:
        page = phone.open(rig.server, "/settings/notifications")
        field(page, "Done").uncheck()
        wait_for(lambda: "done" not in rig.client.call("settings/get")["pushKinds"])
        field(page, PUSH).check()
        button(page, "Send a test").tap()
        assert service.next()["kind"] == "test"
        phone.check_accessibility()

        go(page, f"/s/{watched.id}")
        expect(timeline(page)).to_contain_text("echo: one")
        watched.prompt("@question")
        expect(page.locator(".session-heading")).to_contain_text("Needs an answer")
        other.prompt("@bash")
        message = service.next()
        assert message["sessionId"] == other.id
        deliver(page, rig.server, message)
        assert notifications(page) == [["Other", "Needs approval", f"#/s/{other.id}"]]

        go(page, f"/s/{other.id}")
        wait_for(lambda: notifications(page) == [])
        go(page, "/settings/notifications")
        page.reload()
        expect(field(page, PUSH)).to_be_checked()
        field(page, PUSH).uncheck()
        wait_for(lambda: rig.client.call("push/status")["devices"] == 0)
        service.service.shutdown()


def test_without_the_extra_settings_say_how_to_get_it_and_a_hidden_page_notifies(rig, new_device, tmp_path):
    (tmp_path / "py_vapid.py").write_text("raise ImportError")
    rig.server.env["PYTHONPATH"] += f":{tmp_path}"
    rig.restart()
    session = rig.start("acp", title="Hidden")
    page = new_device(**NOTIFYING).open(rig.server, "/settings/notifications")
    expect(page.get_by_text("pip install py-vapid http-ece")).to_be_visible()
    expect(field(page, PUSH)).to_be_disabled()

    assert notifications(page) == []
    page.evaluate(NOTE_SHOWING)
    page.evaluate(HIDE)
    session.prompt("@error")
    page.wait_for_function("() => self.hasShown")
    assert notifications(page) == [["Hidden", "Turn failed", f"#/s/{session.id}"]]


def test_the_app_can_be_installed(server, desktop):
    page = desktop.open(server)
    page.evaluate("navigator.serviceWorker.ready")
    devtools = page.context.new_cdp_session(page)
    assert devtools.send("Page.getAppManifest")["errors"] == []
    obstacles = devtools.send("Page.getInstallabilityErrors")["installabilityErrors"]
    assert {obstacle["errorId"] for obstacle in obstacles} <= {"in-incognito"}
