import base64
import json
import os
import queue
import stat
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import http_ece
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from py_vapid import Vapid

from tests.support.history import event
from tests.support.server import REPOSITORY
from tests.support.waiting import PATIENCE, wait_for


def encoded(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


class Device:
    """A browser and its push service, on loopback."""

    def __init__(self):
        self.key, self.secret = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        self.status, self.received = 201, queue.Queue()
        device = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                device.received.put((self.headers, self.rfile.read(int(self.headers["content-length"] or 0))))
                self.send_response(device.status)
                self.send_header("location", "/elsewhere")
                self.end_headers()

            do_GET = do_POST

            def log_message(self, *arguments):
                pass

        self.service = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.service.serve_forever, args=(0.02,), daemon=True).start()
        self.origin = f"http://127.0.0.1:{self.service.server_port}"
        self.endpoint = f"{self.origin}/push/device-secret"
        point = self.key.public_key().public_bytes(
            serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
        )
        self.keys = {"p256dh": encoded(point), "auth": encoded(self.secret)}

    def next(self):
        self.headers, body = self.received.get(timeout=PATIENCE)
        self.claims = json.loads(base64.urlsafe_b64decode(self.headers["authorization"].split(".")[1] + "=="))
        return json.loads(http_ece.decrypt(body, private_key=self.key, auth_secret=self.secret))


@pytest.fixture
def subscribe():
    devices = []

    def subscribe(client, **args):
        devices.append(device := Device())
        client.call("push/subscribe", endpoint=device.endpoint, keys=device.keys, **args)
        return device

    yield subscribe
    for device in devices:
        device.service.shutdown()
        device.service.server_close()


def attend(client, session, *kinds, since=1):
    values = [kind and {"kind": kind, "source": "agent", "since": since} for kind in kinds]
    client.call(
        "probe/append", sessionId=session, events=[event("webmux/state", attention=it) for it in values]
    )


def test_a_push_is_signed_received_and_decrypted_after_a_restart(server, client, subscribe):
    key, device = (
        client.call("push/status")["publicKey"],
        subscribe(client, language="zh-CN", origin="https://box.example.org:8443"),
    )
    assert stat.S_IMODE((server.state / "push.json").stat().st_mode) == 0o600
    client = server.restart(9)
    status = client.call("push/status", endpoint=device.endpoint)
    assert status == {"available": True, "publicKey": key, "devices": 1, "subscribed": True}
    session = client.call("probe/session", sessionId="a b")
    client.call("session/rename", sessionId=session, title="修复 login")
    attend(client, session, "permission")
    assert device.next() == {
        "sessionId": "a b",
        "kind": "permission",
        "since": 1,
        "title": "修复 login",
        "url": "./#/s/a%20b",
        "language": "zh-CN",
    }
    headers = device.headers
    assert (headers["ttl"], headers["urgency"], headers["content-encoding"]) == ("86400", "high", "aes128gcm")
    assert Vapid.verify(headers["authorization"])
    assert headers["authorization"].endswith(f",k={key}")
    assert (device.claims["aud"], device.claims["sub"]) == (device.origin, "https://box.example.org")


def test_the_contact_is_the_pages_site_only_if_that_has_a_public_name(client, subscribe):
    for origin in ("http://localhost:7681", "https://box", "https://box.local", "https://10.0.0.2", "null"):
        device = subscribe(client, origin=origin)
        client.call("push/test", endpoint=device.endpoint)
        device.next()
        assert device.claims["sub"] == "mailto:webmux@example.com"


def test_a_program_that_asks_a_question_in_a_terminal_is_pushed(client, subscribe):
    device = subscribe(client)
    asking = r"printf '\033]7501;state=blocked:kind=question\007'; cat"
    session = client.call("session/create", cmd=["sh", "-c", asking])["sessionId"]
    assert device.next().items() >= {"sessionId": session, "kind": "question"}.items()


def test_bells_and_signals_that_clear_at_once_are_not_pushed_and_the_title_can_be_hidden(client, subscribe):
    device, (ringing, cleared, done) = subscribe(client), [client.call("probe/session") for _ in range(3)]
    client.call("settings/update", values={"pushShowTitle": False})
    client.call("session/rename", sessionId=done, title="private")
    attend(client, ringing, "bell")
    attend(client, cleared, "question", None)
    attend(client, done, "done", "done")
    assert device.next() == {"sessionId": done, "kind": "done", "since": 1, "url": f"./#/s/{done}"}
    assert device.headers["urgency"] == "normal"
    attend(client, done, "error")
    assert device.next()["kind"] == "error"


def test_only_a_device_that_looks_at_that_session_stays_silent(client, subscribe):
    desk, phone = subscribe(client), subscribe(client)
    shown, other = client.call("probe/session"), client.call("probe/session")
    looking = client.open("push/looking", sessionId=shown, endpoint=desk.endpoint)
    assert looking.next() == {"type": "looking"}
    attend(client, shown, "done")
    assert phone.next()["sessionId"] == shown
    attend(client, other, "done")
    assert desk.next()["sessionId"] == other
    looking.cancel()
    client.open("settings/follow").next()
    attend(client, shown, "done", since=2)
    assert desk.next()["since"] == 2


def test_failures_are_named_redirects_are_not_followed_and_gone_unsubscribes(server, client, subscribe):
    device = subscribe(client)
    client.call("push/test", endpoint=device.endpoint)
    assert device.next()["kind"] == "test"
    device.status = 302
    error = client.refusal("push/test", endpoint=device.endpoint)
    assert (error.code, "302" in error.message, device.received.qsize()) == ("push/failed", True, 1)
    device.status = 410
    attend(client, client.call("probe/session"), "error")
    wait_for(lambda: client.call("push/status")["devices"] == 0, "the subscription to end")
    assert "device-secret" not in server.log


def test_bad_subscriptions_and_the_33rd_are_refused(client, subscribe):
    device = subscribe(client)
    for endpoint in (
        "file:///x",
        device.endpoint.replace("http", "ftp"),
        f"{device.endpoint}\r\nx: y",
        "https://",
    ):
        assert (
            client.refusal("push/subscribe", endpoint=endpoint, keys=device.keys).code
            == "gateway/bad-request"
        )
    for keys in ({}, device.keys | {"p256dh": "AAAA"}, device.keys | {"auth": "é"}):
        assert (
            client.refusal("push/subscribe", endpoint=device.endpoint, keys=keys).code
            == "gateway/bad-request"
        )
    for number in range(31):
        client.call("push/subscribe", endpoint=f"{device.endpoint}{number}", keys=device.keys)
    assert client.refusal("push/subscribe", endpoint=f"{device.endpoint}x", keys=device.keys).details == {
        "limit": 32
    }
    client.call("push/unsubscribe", endpoint=device.endpoint)
    assert client.call("push/status", endpoint=device.endpoint)["subscribed"] is False


def test_without_the_extra_the_status_says_how_to_get_it(start_server, tmp_path):
    (tmp_path / "http_ece.py").write_text("raise ModuleNotFoundError")
    client = start_server(env={"PYTHONPATH": f"{tmp_path}:{REPOSITORY}"}).client()
    status = client.call("push/status")
    assert (status["available"], status["reason"]) == (False, "extra-missing")
    assert "pip install" in status["message"]
    assert client.refusal("push/subscribe", endpoint="https://", keys={}).code == "push/unavailable"
