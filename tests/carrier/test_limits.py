"""What is past a limit is refused quickly, by a server whose memory is capped."""

import json
import resource
import ssl
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import probe_server, raw
from tests.support.certificate import make_certificate
from tests.support.client import Client
from tests.support.command_line import webmux
from tests.support.server import Server
from tests.support.waiting import wait_for
from webmux_agents import jsontext
from webmux_agents.errors import Refusal
from webmux_wire import endpoints, limits
from webmux_wire.endpoint import UNARY
from webmux_wire.envelope import open_envelope
from webmux_wire.mux import parse_frame

MEMORY_CAP = 400 << 20


@pytest.fixture
def server(start_server):
    server = start_server()
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    return server


def start_with_limits(start_server, *arguments, **overrides):
    """A server whose limits are so low that a test can reach them."""
    settings = "".join(f"limits.{name} = {value};" for name, value in overrides.items())
    program = f"import sys, webmux; from webmux_wire import limits; {settings} sys.exit(webmux.main())"
    return start_server(*arguments, command=[sys.executable, "-c", program])


def resident_bytes(server):
    return int(Path(f"/proc/{server.process.pid}/statm").read_text().split()[1]) * resource.getpagesize()


def post_head(server, **headers):
    headers = {"authorization": f"Bearer {server.token}", "content_type": "application/json", **headers}
    return raw.head("POST", "/api/session/list", **headers)


@pytest.mark.parametrize("ending", [b"\r\n\r\n", b""])
def test_oversized_headers_are_431(server, ending):
    request = b"GET / HTTP/1.1\r\nhost: a\r\nx: " + b"x" * (limits.MAX_HEADER_BYTES + 1) + ending
    assert raw.exchange(server, request)[0] == 431


def test_a_body_declared_too_large_is_413_before_it_is_sent(server):
    status, body = raw.exchange(server, post_head(server, content_length=10**12))
    assert (status, body) == (413, b"the body is larger than 41943040 bytes")


def test_an_endless_body_is_413(server):
    with raw.connect(server) as connection:
        connection.sendall(post_head(server, transfer_encoding="chunked"))
        for _ in range(41):
            connection.sendall(b"100000\r\n" + b" " * (1 << 20) + b"\r\n")
        assert raw.read_response(connection)[0] == 413


def test_a_body_of_countless_small_values_is_refused_unparsed(client):
    body = b"[" + b"{}," * (13 << 20) + b"{}]"
    response = client.http.post(
        "api/session/list", content=body, headers={"content-type": "application/json"}
    )
    assert response.status_code == 413
    assert "commas and brackets" in response.text


def test_clients_without_the_token_hold_almost_nothing_and_crowd_out_nobody(server, client):
    client.http.get("vendor/xterm.js")
    before = resident_bytes(server)
    attempts = [
        b"GET / HTTP/1.1\r\nx: " + b"x" * (limits.MAX_HEADER_BYTES - 100),
        raw.head("POST", "/api/session/list", content_length=10**9) + b"x" * 200_000,
    ]
    with ExitStack() as connections:
        for number in range(2 * limits.MAX_ANONYMOUS_CONNECTIONS):
            with suppress(ConnectionError):
                connections.enter_context(raw.connect(server)).sendall(attempts[number % 2])
        assert server.client().call("session/list") == {"items": []}
        descriptors = Path(f"/proc/{server.process.pid}/fd")
        wait_for(lambda: len(list(descriptors.iterdir())) < limits.MAX_ANONYMOUS_CONNECTIONS + 30)
        assert resident_bytes(server) - before < 40 << 20


def test_tls_handshakes_that_never_end_count_as_connections_without_the_token(start_server, tmp_path):
    certificate, key = make_certificate(tmp_path)
    arguments = "--tls-cert", str(certificate), "--tls-key", str(key)
    server = start_with_limits(start_server, *arguments, HEADER_SECONDS=600)
    before, descriptors = resident_bytes(server), Path(f"/proc/{server.process.pid}/fd")
    with ExitStack() as connections:
        for _ in range(2 * limits.MAX_ANONYMOUS_CONNECTIONS):
            connections.enter_context(raw.connect(server))
        client = Client(server.url, server.token, ssl.create_default_context(cafile=certificate))
        connections.callback(client.close)
        assert client.call("session/list") == {"items": []}
        wait_for(lambda: len(list(descriptors.iterdir())) < limits.MAX_ANONYMOUS_CONNECTIONS + 30)
        assert resident_bytes(server) - before < 60 << 20
    wait_for(lambda: len(list(descriptors.iterdir())) < 30)


def test_a_connection_past_the_limit_is_503_until_one_closes(start_server):
    server = start_with_limits(start_server, MAX_CONNECTIONS=2)
    sockets = [server.client().socket() for _ in range(2)]
    assert raw.exchange(server, raw.upgrade(server)) == (503, b"the limit of 2 connections is reached")
    assert webmux(server, "ls").returncode == 0
    sockets[0].close()
    client = server.client()
    wait_for(lambda: client.post("session/list").status_code == 200)


def test_slow_headers_a_stalled_body_and_an_idle_connection_are_dropped(start_server):
    server = start_with_limits(start_server, HEADER_SECONDS=1, IDLE_SECONDS=1)
    with ExitStack() as stack:
        connections = [stack.enter_context(raw.connect(server)) for _ in range(3)]
        requests = [b"GET / HT", post_head(server, content_length=9), raw.head("GET", "/api/nope")]
        for connection, request in zip(connections, requests, strict=True):
            connection.sendall(request)
        assert [raw.read_until_closed(connection)[:8] for connection in connections[:2]] == [b"", b""]
        assert raw.read_until_closed(connections[2])[:12] in (b"HTTP/1.1 401", b"")


@pytest.mark.parametrize(
    ("limit", "endpoint", "code"),
    [
        ("sessions.MAX_SESSIONS", "session/create", "gateway/limit-reached"),
        ("terminal.terminals.MAX_PER_SERVER", "session/create", "terminal/limit-reached"),
        ("workspaces.MAX_WORKSPACES", "workspace/create", "gateway/limit-reached"),
    ],
)
def test_one_more_than_a_server_may_have_is_refused_until_one_goes(start_server, limit, endpoint, code):
    module = f"webmux_agents.{limit.rpartition('.')[0]}"
    program = f"import sys, webmux, {module}; webmux_agents.{limit} = 2; sys.exit(webmux.main())"
    server = start_server(command=[sys.executable, "-c", program])
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    client, is_session = server.client(), endpoint == "session/create"
    first, second, third = (
        {"cmd": ["cat"]} if is_session else {"path": str(path)}
        for path in (server.home, server.project, server.temp)
    )
    made = client.call(endpoint, **first)
    client.call(endpoint, **second)
    refusal = client.refusal(endpoint, **third)
    assert (refusal.code, refusal.details["limit"]) == (code, 2)
    assert len(client.call("session/list")["items"]) == (2 if is_session else 0)
    if is_session:
        client.call("session/close", sessionId=made["sessionId"])
    else:
        client.call("workspace/delete", workspaceId=made["workspace"]["workspaceId"])
    client.call(endpoint, **third)


def test_a_port_in_use_and_a_locked_state_directory_are_named(server, tmp_path):
    taken = webmux(Server(tmp_path / "other"), "--port", str(server.port))
    assert taken.returncode == 1
    assert taken.stderr == f"webmux: Cannot listen on 127.0.0.1:{server.port}: Address already in use\n"
    locked = webmux(server, "--port", "0")
    assert locked.returncode == 1
    assert f"{server.state} is locked by another webmux server" in locked.stderr
    assert webmux(server, "ls").returncode == 0


def test_tasks_and_descriptors_end_with_their_connections(start_server):
    server = start_server(command=probe_server.COMMAND)
    client, descriptors = server.client(), Path(f"/proc/{server.process.pid}/fd")

    def held():
        return client.call("probe/tasks"), len(list(descriptors.iterdir()))

    before = held()
    for _ in range(20):
        visitor = server.client()
        visitor.open("probe/count", to=1, then="hold").next()
        visitor.call("session/list")
        visitor.close()
    wait_for(lambda: held() <= before)


WORDS = "type streamId endpoint payload args value open item rpcId method client-request request sessionId"
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=4)
    | st.sampled_from(WORDS.split()),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS.split()), inner, max_size=5)
    ),
    max_leaves=12,
)


def mutated(valid):
    return st.dictionaries(st.sampled_from([*valid, "value"]), values, max_size=2).map(lambda it: valid | it)


@given(
    st.text()
    | values.map(json.dumps)
    | mutated({"type": "open", "streamId": "a", "endpoint": "e", "payload": {}}).map(json.dumps)
    | mutated({"type": "item", "streamId": 1}).map(json.dumps)
)
def test_any_frame_is_parsed_or_refused_with_a_reason(text):
    try:
        frame = parse_frame(text)
    except ValueError as error:
        assert str(error)
    else:
        assert frame["type"] in ("open", "item", "end", "cancel")
        assert jsontext.decode(jsontext.encode(frame["streamId"])) == frame["streamId"]


@given(st.data())
def test_any_envelope_is_bound_or_refused(data):
    endpoints.declare_all()
    endpoint = UNARY[data.draw(st.sampled_from(sorted(UNARY)))]
    args = data.draw(st.dictionaries(st.sampled_from([*endpoint.fields, "request"]), values))
    valid = {"type": "client-request", "rpcId": "1", "method": endpoint.name, "payload": {"args": args}}
    try:
        bound = open_envelope(endpoint, data.draw(values | st.just(valid) | mutated(valid)))
    except Refusal as refusal:
        assert refusal.code in ("gateway/bad-request", "gateway/arguments-invalid", "gateway/input-invalid")
    else:
        assert {field.parameter for field in endpoint.fields.values() if field.required} <= bound.keys()
        assert bound.keys() <= {field.parameter for field in endpoint.fields.values()}
