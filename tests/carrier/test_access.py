"""Section 1.1 of the wire reference, and who else gets in: --no-auth, TLS, the token's life."""

import re
import socket
import ssl
import stat
import subprocess

import httpx
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support import raw
from tests.support.certificate import make_certificate
from tests.support.client import Client
from tests.support.command_line import webmux
from tests.support.server import WEBMUX, Server
from tests.support.waiting import PATIENCE, wait_for
from webmux_wire import endpoints
from webmux_wire.endpoint import ROUTES, UNARY

UNAUTHORIZED = (401, b'{"error":"unauthorized"}')


def list_request(target="/api/session/list", **headers):
    body = b'{"type":"client-request","rpcId":"1","method":"session/list","payload":{"args":{}}}'
    return (
        raw.head("POST", target, content_type="application/json", content_length=len(body), **headers) + body
    )


def test_1_1_nothing_under_api_works_without_the_token(server):
    endpoints.declare_all()
    targets = [*ROUTES, *(("POST", f"/api/{name}") for name in UNARY)]
    targets += [("GET", "/api/nope"), ("GET", "/%61pi/session.export"), ("GET", "/api/server.access")]
    assert len(targets) > 10
    with httpx.Client(base_url=server.url, trust_env=False) as anonymous:
        for method, path in targets:
            assert anonymous.request(method, path, json={}).status_code == 401, path


@pytest.mark.parametrize(
    "authorization", ["", "Bearer", "Bearer wrong", "Bearer é", "Basic {token}", "{token}"]
)
def test_1_1_a_wrong_token_is_401_for_calls_and_upgrades(server, authorization):
    authorization = authorization.format(token=server.token)
    assert raw.exchange(server, list_request(authorization=authorization)) == UNAUTHORIZED
    assert raw.exchange(server, raw.upgrade(server, authorization=authorization)) == UNAUTHORIZED


def test_1_1_either_carrier_of_the_token_is_enough(server):
    right, wrong = server.token, "%FF"
    for header, query in [(right, wrong), (wrong, right)]:
        request = list_request(f"/api/session/list?token={query}", authorization=f"bearer {header}")
        assert raw.exchange(server, request)[0] == 200
    with connect(f"ws://127.0.0.1:{server.port}/api/remote.mux?token={right}", proxy=None) as websocket:
        assert websocket.ping().wait(PATIENCE)


@pytest.mark.parametrize("variable", ["WEBMUX_TOKEN", "MINIHARNESS_WEB_TOKEN"])
def test_1_1_the_environment_sets_the_token_and_it_is_never_printed(start_server, variable):
    server = start_server("--verbose", env={variable: "open sesame"})
    assert raw.exchange(server, list_request("/api/session/list?token=open+sesame"))[0] == 200
    assert raw.exchange(server, list_request("/api/session/list?token=sesame")) == UNAUTHORIZED
    assert "sesame" not in server.link + server.log
    assert not (server.state / "token").exists()
    refused = webmux(server, "token", "--rotate")
    assert refused.returncode == 1
    assert "comes from its environment" in refused.stderr


def test_1_1_no_auth_refuses_to_listen_beyond_loopback(tmp_path):
    refused = webmux(Server(tmp_path), "--no-auth", "--host", "0.0.0.0", "--port", "0")
    assert refused.returncode == 2
    assert "--no-auth works on a loopback address only" in refused.stderr


def test_no_auth_admits_its_own_pages_and_no_other_site(start_server):
    server = start_server("--no-auth")
    own = f"localhost:{server.port}"
    for headers in [{}, {"host": own, "origin": f"http://{own}"}, {"host": "[::1]:1"}, {"host": "127.0.0.1"}]:
        assert raw.exchange(server, list_request(**headers))[0] == 200
    for headers in [
        {"host": own, "origin": "http://other.example"},
        {"host": own, "origin": "http://localhost:1"},
        {"host": own, "origin": "null"},
        {"host": "rebound.example", "origin": "http://rebound.example"},
        {"host": "localhost.rebound.example"},
        {"host": "["},
        {"sec_fetch_site": "cross-site"},
    ]:
        assert raw.exchange(server, list_request(**headers))[0] == 403, headers
        assert raw.exchange(server, raw.upgrade(server, **headers))[0] == 403, headers


def test_the_token_is_generated_once_and_the_state_is_private(start_server):
    server = start_server()
    first = server.token
    server.restart()
    assert server.token == first
    assert len(first) >= 32
    for path in (server.state, server.state / "token", server.state / "webmux.sock"):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    assert first not in server.log


def test_a_token_file_saved_on_windows_works_and_an_ambiguous_one_is_refused(start_server):
    server = start_server()
    (server.state / "token").write_bytes(b"\xef\xbb\xbf\r\nmy-token \r\n\r\n")
    server.restart().call("session/list")
    assert server.token == "my-token"
    server.stop()
    (server.state / "token").write_text("one\ntwo\n")
    assert "must hold one word" in webmux(server, "--port", "0").stderr


def test_the_token_stays_out_of_a_log_that_others_can_read(tmp_path):
    server, log = Server(tmp_path), tmp_path / "output.log"
    log.touch()
    log.chmod(0o644)
    with log.open("w") as output:
        process = subprocess.Popen([*WEBMUX, "--port", "0"], env=server.env, stdout=output, stderr=output)
    try:
        wait_for(lambda: "`webmux token`" in log.read_text())
        assert webmux(server, "token").stdout.strip() not in log.read_text()
    finally:
        process.terminate()
        process.wait()


def test_rotation_drops_open_connections_and_the_old_token(start_server):
    server = start_server()
    websocket = server.client().socket()
    with raw.connect(server) as kept_alive:
        kept_alive.sendall(list_request(authorization=f"Bearer {server.token}"))
        assert raw.read_response(kept_alive)[0] == 200
        assert webmux(server, "token").stdout == f"{server.token}\n"
        rotated = webmux(server, "token", "--rotate").stdout.strip()
        assert raw.read_until_closed(kept_alive) == b""
    with pytest.raises(ConnectionClosed):
        websocket.recv(PATIENCE)
    assert raw.exchange(server, list_request(authorization=f"Bearer {server.token}")) == UNAUTHORIZED
    assert raw.exchange(server, list_request(authorization=f"Bearer {rotated}"))[0] == 200
    server.restart()
    assert server.token == rotated


def test_the_token_can_be_shown_and_rotated_with_no_server(tmp_path):
    server = Server(tmp_path)
    first, again = webmux(server, "token").stdout, webmux(server, "token").stdout
    assert first == again != webmux(server, "token", "--rotate").stdout
    assert re.fullmatch(r"[\w-]{32}\n", first)


def test_the_token_is_not_handed_out_over_the_network(client):
    assert client.http.get("api/server.access").status_code == 404


def test_tls_serves_calls_and_streams(start_server, tmp_path):
    certificate, key = make_certificate(tmp_path)
    server = start_server("--tls-cert", str(certificate), "--tls-key", str(key))
    assert server.url.startswith("https://")
    with socket.create_connection(("127.0.0.1", server.port)) as plain:
        plain.sendall(list_request())
        assert b"HTTP" not in raw.read_until_closed(plain)
    client = Client(server.url, server.token, ssl.create_default_context(cafile=certificate))
    try:
        assert client.call("session/list") == {"items": []}
        assert client.open("$events").next()["type"] == "ready"
        assert client.http.post("api/session/list", content=b"x" * (4 << 20)).status_code == 415
    finally:
        client.close()
    assert "no certificate" in webmux(server, "--tls-cert", str(key)).stderr
    assert "No such file" in webmux(server, "--tls-cert", "none.pem").stderr


@pytest.mark.parametrize(
    ("arguments", "warns"), [([], True), (["--public-url", "https://mux.example/a"], False)]
)
def test_listening_beyond_loopback_warns_unless_a_proxy_adds_tls(start_server, arguments, warns):
    server = start_server("--host", "0.0.0.0", *arguments)
    assert ("WARNING" in server.log) == warns
    assert server.link.startswith("http://localhost:" if warns else "https://mux.example/a/?token=")
