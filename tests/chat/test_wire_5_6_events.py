"""§4.3, §4.4, §5 and §6 of the wire reference: `$events`, its results, and the approval bridge."""

import pytest

from tests.chat.driver import Answerer

ALLOW = {"kind": "result", "value": "allowed-once"}


@pytest.fixture
def answerer(chat):
    return Answerer(chat.client, chat)


def decided(chat):
    chat.wait_until_idle()
    return [data["outcome"] for data in chat.data("approval/decided")]


def test_4_3_takes_no_arguments_and_opens_with_ready(chat, shared_server):
    client = chat.client
    assert client.open("$events", since=0).error().code == "gateway/arguments-invalid"
    first, second = client.open("$events").next(), client.open("$events").next()
    assert first == {
        "type": "ready",
        "clientId": first["clientId"],
        "host": {"home": str(shared_server.home)},
    }
    assert first["clientId"] != second["clientId"]


def test_4_3_emits_status_activity_and_error(chat, answerer):
    chat.prompt("@error")
    emits = [(item["event"], *item["args"]) for item in answerer.until_idle()[1:]]
    (sent,) = [event["time"] for event in chat.events() if event["type"] == "user/message"]
    assert emits == [
        ("api-session/status", chat.id, True),
        ("api-session/activity", chat.id, sent),
        ("api-session/error", chat.id, "Internal error: API Error: 400 scripted failure"),
        ("api-session/status", chat.id, False),
    ]


def test_4_3_an_approval_goes_to_all_and_the_first_result_cancels_it_for_the_others(chat, answerer):
    other = Answerer(chat.client, chat)
    chat.prompt("@bash")
    question = answerer.question()
    (asked,) = chat.data("approval/asked")
    request = {"toolName": "Bash", "callId": chat.data("tool/call")[0]["callId"], "reason": "echo made"}
    frame = {"type": "waterfall", "event": "approval/request", "agentId": chat.id, "request": request}
    assert question == other.question() == {**frame, "eventId": question["eventId"]}
    assert asked == {"id": asked["id"], **request} and asked["id"] != question["eventId"]
    assert answerer.send(question, ALLOW) is None
    assert other.send(question, {"kind": "result", "value": "rejected"}) is None
    cancel = {"type": "cancel", "eventId": question["eventId"]}
    assert cancel in other.until_idle() and cancel not in answerer.until_idle()
    assert chat.data("approval/decided") == [{"id": asked["id"], "outcome": "allowed-once"}]
    assert chat.outline()[-1] == "agent: tool finished: made"


def test_4_4_a_pending_waterfall_outlives_its_clients_and_emits_are_not_replayed(chat, answerer):
    chat.prompt("@bash")
    question = answerer.question()
    answerer.stream.cancel()
    again = Answerer(chat.client, chat)
    assert again.stream.next() == question
    again.send(question, ALLOW)
    assert decided(chat) == ["allowed-once"]


def test_5_a_malformed_result_is_a_bad_request_and_an_unknown_client_internal(chat, answerer):
    chat.prompt("@bash")
    good = {"clientId": answerer.id, "eventId": answerer.question()["eventId"], "outcome": ALLOW}
    outcomes = [
        {},
        "next",
        {"kind": "next", "value": 1},
        {"kind": "rejected"},
        {"kind": "rejected", "error": {}},
    ]
    wrong = [{"outcome": outcome} for outcome in outcomes] + [{"eventId": ""}, {"clientId": 1}, {"more": 1}]
    for args in [*(good | change for change in wrong), {"clientId": answerer.id}]:
        assert chat.client.refusal("$events/result", **args).code == "gateway/bad-request"
    assert chat.client.refusal("$events/result", **good | {"clientId": "nobody"}).code == "gateway/internal"
    assert chat.client.post("$events/result", **good | {"eventId": "settled"}).json()["result"] == {
        "ok": True
    }
    assert chat.values["requests"]


def test_5_next_yields_to_the_other_clients_until_none_is_left(chat, answerer):
    other = Answerer(chat.client, chat)
    for last_outcome in (ALLOW, {"kind": "next"}):
        chat.prompt("@bash")
        question = answerer.question()
        answerer.send(question, {"kind": "next"})
        answerer.send(question, ALLOW)
        assert chat.request()
        other.send(question, last_outcome)
        chat.wait_until_idle()
    assert decided(chat) == ["allowed-once", "unavailable"]


def test_6_only_allowed_once_lets_the_tool_run(chat, answerer, tmp_path):
    cases = [
        ({"kind": "result", "value": "rejected"}, "rejected"),
        ({"kind": "result", "value": {"kind": "rejected", "sessionId": chat.id}}, "rejected"),
        ({"kind": "result", "value": "cancelled"}, "cancelled"),
        ({"kind": "result", "value": "unavailable"}, "unavailable"),
        *[
            ({"kind": "result", "value": it}, "unavailable")
            for it in ("allow", True, ["allowed-once"], {"kind": []})
        ],
        ({"kind": "result"}, "unavailable"),
        ({"kind": "rejected", "error": {"name": "Error", "message": "no dialog"}}, "unavailable"),
        ({"kind": "result", "value": {"kind": "allowed-once", "sessionId": chat.id}}, "allowed-once"),
    ]
    for outcome, _ in cases:
        assert not (tmp_path / "ran").exists()
        chat.prompt("@bash touch ran")
        answerer.send(answerer.question(), outcome)
        answerer.until_idle()
    assert decided(chat) == [logged for _, logged in cases]
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize("endpoint", ["session/cancel", "session/close"])
def test_6_an_approval_is_cancelled_with_its_turn(chat, answerer, endpoint):
    chat.prompt("@bash")
    question = answerer.question()
    chat.call(endpoint)
    assert {"type": "cancel", "eventId": question["eventId"]} in answerer.until_idle()
    assert decided(chat) == ["cancelled"]


def test_4_3_a_form_is_asked_as_user_questions(chat, answerer):
    chat.prompt("@question")
    answers = [
        {"id": "question_0", "selected": ["Blue"], "custom": "navy"},
        {"id": "question_1", "selected": ["S", "L"]},
    ]
    question = answerer.answer({"answers": answers})
    colour, sizes = question["request"]["questions"]
    assert question["event"] == "user-questions/request" and sizes["multiSelect"] is True
    assert colour == {
        "id": "question_0",
        "question": "Which colour?",
        "header": "Colour",
        "detail": "Please answer the following questions.",
        "options": [{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cool"}],
    }
    chat.wait_for_line("agent: tool finished: question_0=Blue question_0_custom=navy question_1=['S', 'L']")


def test_4_3_answers_that_do_not_fit_cancel_the_form(chat, answerer):
    for value in (
        "yes",
        {"answers": [{"id": "question_0", "selected": ["Green"]}]},
        {"answers": [{"id": "x"}]},
    ):
        chat.prompt("@question")
        answerer.answer(value)
        answerer.until_idle()
    assert [data["action"] for data in chat.data("webmux/form")] == ["cancel"] * 3
