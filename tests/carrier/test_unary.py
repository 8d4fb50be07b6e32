"""Sections 1.2, 2, 3 and 3.1 of the wire reference: status codes, envelopes and arguments."""

import email
import json

import pytest

from tests.support import raw

JSON = {"content-type": "application/json"}


def envelope(method="probe/echo", **overrides):
    payload = {"args": {"someText": "hi"}}
    return {"type": "client-request", "rpcId": "7", "method": method, "payload": payload, **overrides}


def post(client, body, path="api/probe/echo"):
    response = client.http.post(path, content=json.dumps(body), headers=JSON)
    assert (response.status_code, response.headers["content-type"]) == (200, "application/json")
    return response.json()


@pytest.mark.parametrize("method", ["GET", "PUT", "DELETE", "OPTIONS", "HEAD"])
def test_1_2_other_methods_than_post_are_404(client, method):
    assert client.http.request(method, "api/session/list").status_code == 404


@pytest.mark.parametrize("endpoint", ["session/nope", "nope", "session/list/more", "", "se ssion/list"])
def test_1_2_an_unknown_endpoint_is_404(client, endpoint):
    assert client.post(endpoint).status_code == 404


@pytest.mark.parametrize("content_type", ["text/plain", "application/x-www-form-urlencoded", ""])
def test_1_2_another_content_type_is_415_and_no_cors_header_is_sent(client, content_type):
    headers = {"content-type": content_type, "origin": "http://other.example"}
    response = client.http.post("api/session/nope", content="{", headers=headers)
    assert response.status_code == 415
    assert not [name for name in response.headers if name.startswith("access-control")]


def test_1_2_the_content_type_may_have_parameters_and_capitals(client):
    headers = {"content-type": "Application/JSON; charset=utf-8"}
    response = client.http.post("api/probe/echo", content="\ufeff" + json.dumps(envelope()), headers=headers)
    assert response.json()["result"]["ok"]


@pytest.mark.parametrize(
    "body", [b"", b"{", b"\xff\xfe", b"NaN", b"[1e999]", b"[" * 65 + b"]" * 65, b"[" * 10**5]
)
def test_1_2_a_body_that_is_not_json_is_400_even_for_an_unknown_endpoint(client, body):
    response = client.http.post("api/session/nope", content=body, headers=JSON)
    assert response.status_code == 400
    assert response.text.startswith("body is not JSON: ")


def test_1_2_a_crash_is_500_in_plain_text_and_the_server_goes_on(client):
    response = client.post("probe/crash")
    assert (response.status_code, response.text) == (500, "handler failure: it broke")
    assert response.headers["content-type"].startswith("text/plain")
    assert client.call("probe/echo", someText="still here")["someText"] == "still here"


def test_1_2_and_9_1_a_business_error_is_200(client):
    response = client.post("session/rename", sessionId="gone", title="x")
    assert response.status_code == 200
    assert response.json()["result"] == {
        "ok": False,
        "error": {
            "code": "session/not-found",
            "message": 'There is no session "gone"',
            "details": {"sessionId": "gone"},
        },
    }


@pytest.mark.parametrize(
    "payload", [{}, {"args": {}, "more": 1}, {"args": []}, {"args": None}, [], None, "x"]
)
def test_1_2_the_payload_is_exactly_args(client, payload):
    assert post(client, envelope(payload=payload))["result"]["error"]["code"] == "gateway/bad-request"


def test_2_the_response_echoes_the_rpc_id_and_ignores_extra_keys(client):
    assert post(client, envelope(rpcId="é\ud800", extra=1)) == {
        "type": "server-response",
        "rpcId": "é\ud800",
        "result": {"ok": True, "value": {"someText": "hi", "count": 0, "flag": False, "names": None}},
    }


def test_2_no_value_leaves_the_field_out(client):
    assert client.post("probe/nothing").json()["result"] == {"ok": True}
    assert client.post("session/projections", sessionId="gone").json()["result"] == {
        "ok": True,
        "value": None,
    }


@pytest.mark.parametrize(
    ("body", "rpc_id"),
    [
        (envelope(type="server-request"), "7"),
        (envelope(method="session/list"), "7"),
        (envelope(method=None), "7"),
        (envelope(rpcId=7), "invalid-request"),
        ([], "invalid-request"),
        (None, "invalid-request"),
    ],
)
def test_2_a_bad_envelope_is_a_bad_request(client, body, rpc_id):
    answer = post(client, body)
    assert answer["rpcId"] == rpc_id
    assert answer["result"]["error"]["code"] == "gateway/bad-request"
    assert answer["result"]["error"]["details"] == {}


def test_3_the_dotted_spelling_is_accepted(client):
    assert post(client, envelope("probe.echo"), "api/probe.echo")["result"]["ok"]
    assert post(client, envelope("probe/echo"), "api/probe.echo")["result"]["ok"]


def test_3_the_fields_match_exactly(client):
    error = client.refusal("probe/echo", other=1)
    assert (error.code, error.details) == ("gateway/arguments-invalid", {"endpoint": "probe/echo"})
    assert error.message == (
        "typert gateway: probe/echo: args fields do not match the descriptor: "
        'missing "someText"; unexpected "other"'
    )


@pytest.mark.parametrize(
    ("field", "value"),
    [("someText", 1), ("count", True), ("count", 1.5), ("flag", 0), ("names", None), ("names", ["a", 1])],
)
def test_3_a_field_of_the_wrong_type_is_named(client, field, value):
    error = client.refusal("probe/echo", **{"someText": "x", field: value})
    assert (error.code, error.details) == (
        "gateway/input-invalid",
        {"endpoint": "probe/echo", "field": field},
    )
    assert error.message == f'typert gateway: probe/echo: wire field "{field}" failed boundary validation'


def test_3_nested_arguments_are_flattened(client):
    assert client.call("probe/echo", request={"someText": "a"}, count=2)["count"] == 2
    assert client.call("session/list", _request={}) == client.call("session/list")
    assert (
        client.refusal("probe/echo", request={"someText": "a"}, someText="b").code
        == "gateway/arguments-invalid"
    )


def test_3_1_bytes_travel_as_multipart_attachments(client):
    response = client.post("probe/bytes")
    assert response.headers["content-type"].startswith("multipart/form-data; boundary=")
    message = email.message_from_bytes(
        f"content-type: {response.headers['content-type']}\r\n\r\n".encode() + response.content
    )
    metadata, *parts = message.get_payload()
    assert (metadata.get_param("name", header="content-disposition"), metadata.get_filename()) == (
        "metadata",
        None,
    )
    answer = json.loads(metadata.get_payload())
    assert answer["result"] == {"ok": True, "value": {"first": None, "list": [1, None, {"deep": None}]}}
    assert answer["attachments"] == [
        {"path": path, "codec": "bytes", "part": f"bytes-{index}"}
        for index, path in enumerate([["first"], ["list", 1], ["list", 2, "deep"]])
    ]
    assert [part.get_filename() for part in parts] == ["bytes-0", "bytes-1", "bytes-2"]
    assert {part.get_content_type() for part in parts} == {"application/octet-stream"}
    assert [part.get_payload(decode=True) for part in parts] == [b"\x00\xff\r\n--", b"two", b"three"]


def test_3_1_a_circular_result_is_an_internal_error(client):
    error = client.refusal("probe/circular")
    assert (error.code, error.message) == ("gateway/internal", "gateway: circular RPC result")


def call_bytes(server, text, **headers):
    body = json.dumps(envelope(payload={"args": {"someText": text}})).encode()
    headers |= {"authorization": f"Bearer {server.token}", "content_type": "application/json"}
    return raw.head("POST", "/api/probe/echo", content_length=len(body), **headers), body


def test_a_connection_is_kept_alive_and_takes_pipelined_requests(server):
    with raw.connect(server) as connection:
        connection.sendall(b"".join(call_bytes(server, "first")))
        assert b"first" in raw.read_response(connection)[1]
        connection.sendall(
            b"".join(call_bytes(server, "second") + call_bytes(server, "third", connection="close"))
        )
        rest = raw.read_until_closed(connection)
    assert 0 < rest.index(b"second") < rest.index(b"third")


def test_a_client_that_expects_100_continue_gets_it(server):
    head, body = call_bytes(server, "late", expect="100-continue")
    with raw.connect(server) as connection:
        connection.sendall(head)
        assert connection.recv(1000).startswith(b"HTTP/1.1 100 ")
        connection.sendall(body)
        assert b"late" in raw.read_response(connection)[1]


def test_a_chunked_body_and_a_large_answer_arrive_whole(client):
    body = json.dumps(envelope(payload={"args": {"someText": "长" * 10**6}})).encode()
    response = client.http.post("api/probe/echo", content=iter([body[:99], body[99:]]), headers=JSON)
    assert response.json()["result"]["value"]["someText"] == "长" * 10**6


@pytest.mark.parametrize(
    "request_bytes",
    [
        b"hello\r\n\r\n",
        b"GET / HTTP/1.1\r\n\r\n",
        b"\x16\x03\x01\x02\x00",
        raw.head("POST", "/", content_length="x"),
    ],
)
def test_a_malformed_request_is_400_with_its_cause(server, request_bytes):
    status, body = raw.exchange(server, request_bytes)
    assert status == 400
    assert body.startswith(b"malformed request: ")


def test_a_malformed_chunk_is_400(server):
    headers = {"authorization": f"Bearer {server.token}", "content_type": "application/json"}
    request = raw.head("POST", "/api/probe/echo", transfer_encoding="chunked", **headers) + b"zz\r\n"
    assert raw.exchange(server, request)[0] == 400
