"""Sections 1.3, 4 and 9.3 of the wire reference: frames, close codes, the uplink and the heartbeat."""

import json
import time

import pytest
from websockets.client import ClientProtocol
from websockets.exceptions import ConnectionClosed
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

from tests.support import raw
from tests.support.waiting import PATIENCE, wait_for


def open_frame(stream_id="a", endpoint="probe/count", **args):
    return json.dumps(
        {"type": "open", "streamId": stream_id, "endpoint": endpoint, "payload": {"args": args}}
    )


def receive(socket):
    return json.loads(socket.recv(PATIENCE))


def close_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        while True:
            socket.recv(PATIENCE)
    assert closed.value.rcvd.reason
    return closed.value.rcvd.code


def test_1_3_a_binary_frame_closes_with_1003(client):
    socket = client.socket()
    socket.send(b"{}")
    assert close_code(socket) == 1003


@pytest.mark.parametrize(
    "frame",
    [
        "not json",
        "",
        "[]",
        '{"type": [], "streamId": "a"}',
        '{"type": "ping", "streamId": "a"}',
        '{"type": "cancel"}',
        '{"type": "cancel", "streamId": ""}',
        '{"type": "cancel", "streamId": true}',
        '{"type": "cancel", "streamId": "a", "value": 1}',
        '{"type": "end", "streamId": "a", "more": 1}',
        '{"type": "item", "streamId": "a", "value": 1, "more": 1}',
        '{"type": "open", "streamId": "a", "endpoint": "$events"}',
        '{"type": "open", "streamId": "a", "endpoint": 1, "payload": {"args": {}}}',
        '{"type": "open", "streamId": "a", "endpoint": "$events", "payload": {"args": {}}, "more": 1}',
    ],
)
def test_1_3_and_4_a_frame_of_the_wrong_shape_closes_with_1008(client, frame):
    socket = client.socket()
    socket.send(frame)
    assert close_code(socket) == 1008


def test_1_3_opening_an_open_stream_again_closes_with_1008(client):
    socket = client.socket()
    socket.send(open_frame(to=0, then="hold"))
    socket.send(open_frame(to=0))
    assert close_code(socket) == 1008


def test_1_3_an_error_that_cannot_be_sent_closes_with_1011(client):
    socket = client.socket()
    socket.send(open_frame(to=0, then="unsendable"))
    assert close_code(socket) == 1011


def test_a_message_past_the_limit_closes_with_1009(client):
    socket = client.socket()
    socket.send(iter(["x" * (1 << 19)] * 3))
    assert close_code(socket) == 1009


def test_a_handshake_without_a_key_is_400(server):
    status, body = raw.exchange(server, raw.upgrade(server).replace(b"sec-websocket-key", b"other"))
    assert status == 400
    assert b"Sec-WebSocket-Key" in body


@pytest.mark.parametrize("stream_id", ["a", 7])
def test_4_items_then_end_and_the_id_is_free_again(client, stream_id):
    socket = client.socket()
    for _ in range(2):
        socket.send(open_frame(stream_id, to=1))
        assert receive(socket) == {
            "type": "item",
            "streamId": stream_id,
            "value": {"number": 0, "padding": ""},
        }
        assert receive(socket) == {"type": "end", "streamId": stream_id}


def test_4_and_9_3_a_failing_stream_sends_error_then_end_and_harms_no_other(client):
    other = client.open("probe/uplink")
    failing = client.open("probe/count", to=1, then="crash")
    assert failing.next()["number"] == 0
    error = {"code": "gateway/internal", "message": "it broke", "details": {}}
    assert failing.frame() == {"type": "error", "streamId": failing.id, "error": error}
    assert failing.frame() == {"type": "end", "streamId": failing.id}
    other.send("alive")
    assert other.next() == "alive"


def test_4_an_unknown_endpoint_is_unavailable(client):
    error = client.open("session/nope").error()
    assert (error.code, error.details) == ("gateway/invocation-unavailable", {"endpoint": "session/nope"})
    assert error.message == "typert gateway: session/nope: no active Remote method exports this endpoint"


@pytest.mark.parametrize(
    ("endpoint", "args"),
    [("probe/count", {}), ("probe/count", {"to": "1"}), ("$events", {"a": 1}), ("session/control", {"a": 1})],
)
def test_4_missing_extra_or_mistyped_arguments_are_invalid(client, endpoint, args):
    assert client.open(endpoint, **args).error().code == "gateway/arguments-invalid"


def test_4_a_payload_that_is_not_args_fails_only_its_stream(client):
    socket = client.socket()
    socket.send(json.dumps({"type": "open", "streamId": "a", "endpoint": "$events", "payload": {}}))
    assert receive(socket)["error"]["code"] == "gateway/arguments-invalid"


def test_4_the_dotted_and_nested_spellings_open_a_stream(client):
    assert len(client.open("probe.count", request={"to": 2}).rest()) == 2


def test_4_cancel_ends_the_handler_and_nothing_more_is_sent(client):
    barrier = client.open("probe/uplink")
    barrier.send(1)
    barrier.next()
    tasks = client.call("probe/tasks")
    stream = client.open("probe/count", to=1, then="hold")
    stream.next()
    stream.cancel()
    stream.send("for a stream that is gone")
    barrier.send(2)
    assert barrier.next() == 2
    assert stream.frames.empty()
    wait_for(lambda: client.call("probe/tasks") <= tasks)


def test_4_items_sent_right_after_open_wait_for_their_consumer_even_past_end(client):
    socket = client.socket()
    socket.send(open_frame(endpoint="probe/uplink", delay=0.2))
    socket.send('{"type": "item", "streamId": "a", "value": 1}')
    socket.send('{"type": "item", "streamId": "a"}')
    socket.send('{"type": "end", "streamId": "a"}')
    assert [receive(socket)["value"], receive(socket)["value"]] == [1, None]


def test_4_an_item_after_end_is_a_protocol_error(client):
    mux = client.mux()
    stream = mux.open("probe/uplink")
    mux.send({"type": "end", "streamId": stream.id})
    stream.send(1)
    error = stream.error()
    assert (error.code, error.details) == ("gateway/protocol", {"endpoint": "probe/uplink"})
    assert mux.open("probe/count", to=1).rest()


def test_4_the_inbox_counts_whole_frames_in_utf_8_bytes(client):
    socket = client.socket()
    socket.send(open_frame(to=0, then="hold"))
    empty = '{"type":"item","streamId":"a","value":""}'
    socket.send(empty.replace('""', '"' + "é" * ((262144 - 2 * len(empty)) // 2) + '"'))
    socket.send(empty)
    socket.send(open_frame("b", to=0))
    assert receive(socket) == {"type": "end", "streamId": "b"}
    socket.send(empty)
    error = receive(socket)["error"]
    assert (error["code"], error["details"]) == ("gateway/uplink-overflow", {"endpoint": "probe/count"})
    assert "262144" in error["message"]


def test_4_consumed_items_free_the_inbox(client):
    stream = client.open("probe/uplink")
    for _ in range(3):
        stream.send("x" * 200_000)
        assert len(stream.next()) == 200_000


def test_4_events_has_no_uplink(client):
    events = client.open("$events")
    events.next()
    for _ in range(3):
        events.send("x" * 200_000)
    client.call("probe/addSession", events=[])
    assert events.next()["event"] == "api-session/added"


@pytest.mark.parametrize("value", ["bad", float("nan"), [float("inf")]])
def test_4_an_item_that_the_codec_rejects_fails_its_stream(client, value):
    stream = client.open("probe/uplink")
    stream.send(value)
    error = stream.error()
    assert (error.code, error.details) == (
        "gateway/input-invalid",
        {"endpoint": "probe/uplink", "field": "uplink"},
    )
    assert error.message == 'typert gateway: probe/uplink: wire field "uplink" failed boundary validation'


def test_a_stream_past_the_limit_is_refused(client):
    streams = [client.open("probe/count", to=1, then="hold") for _ in range(257)]
    assert streams[-1].error().code == "gateway/limit-reached"
    assert streams[-2].next()["number"] == 0


def test_a_stream_that_falls_far_behind_is_ended(client):
    error = client.open("probe/count", to=60, padding=1 << 20, then="hold").error()
    assert "too far behind" in error.message


class SlowPeer:
    """A client that reads only when told to, through a small buffer."""

    def __init__(self, server):
        self.socket = raw.connect(server, receive_buffer=32 << 10)
        self.protocol = ClientProtocol(
            parse_uri(f"ws://localhost/api/remote.mux?token={server.token}"), max_size=None
        )
        self.protocol.send_request(self.protocol.connect())
        self.flush()
        self.frames = []
        self.read()

    def flush(self):
        self.socket.sendall(b"".join(self.protocol.data_to_send()))

    def send(self, text):
        self.protocol.send_text(text.encode())
        self.flush()

    def read(self):
        data = self.socket.recv(32 << 10)
        assert data, "the server closed the connection"
        self.protocol.receive_data(data)
        self.frames += [event for event in self.protocol.events_received() if isinstance(event, Frame)]
        self.flush()

    def has_seen(self, text):
        return any(text in bytes(frame.data[:60]) for frame in self.frames)


def test_a_backlog_on_one_stream_does_not_hold_up_another(server, client):
    peer = SlowPeer(server)
    with peer.socket:
        peer.send(open_frame("flood", to=400, padding=20_000))
        peer.send(open_frame("small", to=0))
        for _ in range(3):  # Each round trip takes the server's loop further, so both streams have run.
            client.call("probe/nothing")
        while not peer.has_seen(b'"small"'):
            peer.read()
        assert len(peer.frames) < 100


def test_1_3_a_silent_peer_is_pinged_then_dropped_and_a_slowly_draining_one_is_not(server):
    slow = SlowPeer(server)
    with slow.socket, raw.connect(server) as silent:
        slow.send(open_frame(to=1, padding=12 << 20))
        silent.sendall(raw.upgrade(server))
        silent.settimeout(0.05)
        received, deadline = b"", time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            slow.read()
            try:
                data = silent.recv(1000)
            except TimeoutError:
                continue
            if not data:
                break
            received += data
        else:
            pytest.fail("the silent peer was never dropped")
        assert received.partition(b"\r\n\r\n")[2] == bytes([0x80 | Opcode.PING, 0]) * 2
        assert not slow.has_seen(b'"end"')
        while not slow.has_seen(b'"end"'):
            slow.read()
