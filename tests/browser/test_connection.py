import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.browser.pages import button, card, field, message_box, start_shell, terminal, timeline
from tests.support.relay import Relay
from tests.support.waiting import wait_for

LOST = "Connection lost"

NGINX_CONFIG = """
daemon off; master_process off; pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {
        listen 127.0.0.1:%d;
        location / { return 404; }
        location /tools/webmux/ {
            proxy_pass %s;
            proxy_http_version 1.1;
            proxy_set_header Host $http_host;
            proxy_set_header Upgrade $http_upgrade;
            proxy_set_header Connection $http_connection;
        }
    }
}
"""


@contextmanager
def nginx_in_front_of(server, directory):
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if program is None:
        pytest.skip("nginx is not installed")
    # A bound socket that does not listen keeps the port from other tests, and still lets nginx have it.
    with socket.socket() as reserved:
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        (directory / "nginx.conf").write_text(NGINX_CONFIG % (port, server.url))
        with subprocess.Popen([program, "-p", directory, "-c", "nginx.conf", "-e", "stderr"]) as process:
            try:
                wait_for((directory / "nginx.pid").exists, "nginx")
                yield f"http://127.0.0.1:{port}/tools/webmux/"
            finally:
                process.terminate()


def test_signing_in_and_out(rig, device):
    session_id = start_shell(rig, "Private")
    device.allow_errors()
    page = device.open(rig.server, f"/s/{session_id}", signed_in=False)
    expect(page.get_by_role("heading", name="Sign in to webmux")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)
    for wrong in ("wrong", "令牌"):
        field(page, "Access token").fill(wrong)
        device.press(button(page, "Sign in"))
        expect(page.get_by_role("alert")).to_have_text("That token is not valid.")
    device.check_accessibility()

    field(page, "Access token").fill(f" {rig.server.url}?token={rig.server.token} ")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Private")).to_be_visible()

    page.goto(f"{rig.server.url}#/settings/device")
    device.press(button(page, "Sign out"))
    expect(field(page, "Access token")).to_be_visible()
    assert rig.server.token not in page.evaluate("JSON.stringify(localStorage)")


def test_the_token_leaves_the_address_and_a_changed_one_asks_again(rig, desktop):
    session_id = start_shell(rig, "Private")
    page = desktop.open(rig.server, f"/s/{session_id}")
    expect(page.get_by_role("heading", name="Private")).to_be_visible()
    assert page.url == f"{rig.server.url}#/s/{session_id}"
    page.reload()
    expect(page.get_by_role("heading", name="Private")).to_be_visible()

    desktop.allow_errors()
    rig.server.env["WEBMUX_TOKEN"] = "a+new/token=with&signs"
    rig.restart()
    expect(page.get_by_role("alert")).to_have_text("That token is not valid.")
    page.goto(f"{rig.server.url}#token=a%2Bnew%2Ftoken%3Dwith%26signs")
    expect(page.get_by_role("heading", name="No sessions yet")).to_be_visible()
    assert page.url == rig.server.url


def test_a_server_without_a_token_needs_no_sign_in(start_server, desktop):
    page = desktop.open(start_server("--no-auth"))
    expect(page.get_by_role("heading", name="No sessions yet")).to_be_visible()


def test_a_silent_link_is_noticed_and_nothing_is_lost_or_doubled(rig, device):
    session = rig.talked("acp")
    device.allow_errors()
    with Relay(rig.server) as relay:
        page = device.open(rig.server, f"/s/{session.id}", url=relay.url)
        expect(timeline(page)).to_contain_text("echo: one")
        message_box(page).fill("into the void")
        relay.freeze()
        session.say("elsewhere")
        device.press(button(page, "Send"))
        expect(page.get_by_text(LOST)).to_be_visible()
        relay.cut()  # Or each of the browser's idle connections would have to time out in turn.
        relay.restore()
        answers = ["echo: one", "echo: elsewhere", "echo: into the void"]
        expect(timeline(page).get_by_text("echo:")).to_have_text(answers)
        expect(page.get_by_text(LOST)).to_have_count(0)
    assert len(rig.agent.journal("prompt")) == 3


def test_a_waking_page_reconnects_at_once_and_catches_up(rig, phone):
    closed, renamed = start_shell(rig, "Closed meanwhile"), start_shell(rig, "Old name")
    phone.allow_errors()
    with Relay(rig.server) as relay:
        phone.page.clock.install(time=0)
        phone.page.clock.pause_at(600)  # No timer can be what reconnects.
        page = phone.open(rig.server, url=relay.url)
        expect(page.locator(".card")).to_have_count(2)
        relay.cut()
        expect(page.get_by_text(LOST)).to_be_visible()
        rig.client.call("session/close", sessionId=closed)
        rig.client.call("session/rename", sessionId=renamed, title="New name")
        start_shell(rig, "Added")
        relay.restore()
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        expect(page.locator(".card-title")).to_have_text(["Added", "New name"])

        relay.freeze()
        relay.restore()
        page.clock.set_system_time(3600)  # The phone slept, and its timers with it.
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        page.clock.run_for(1300)
        expect(page.get_by_text(LOST)).to_be_visible()


def test_the_app_works_behind_nginx_under_a_sub_path(rig, device, tmp_path):
    session = rig.talked("tui", title="Proxied")
    with nginx_in_front_of(rig.server, tmp_path) as url:
        page = device.open(rig.server, url=url)
        device.press(card(page, "Proxied").get_by_role("link"))
        expect(terminal(page)).to_contain_text("echo: one")
        device.press(button(page, "Chat"))
        expect(timeline(page)).to_contain_text("echo: one")
        with page.expect_file_chooser() as chooser:
            device.press(button(page, "Attach files"))
        chooser.value.set_files({"name": "notes.txt", "mimeType": "text/plain", "buffer": b"notes"})
        expect(page.get_by_role("button", name="notes.txt")).to_be_visible()
        session.prompt("@markdown")
        expect(page.locator(".hljs-keyword").first).to_be_visible()
        assert page.evaluate("async () => (await navigator.serviceWorker.ready).scope") == url
        assert page.url == f"{url}#/s/{session.id}"
        page.close()
