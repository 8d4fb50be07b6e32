"""Well-typed values that make no sense, from clients and from agents, get a refusal and never a traceback."""

import json
import random
from types import UnionType
from typing import get_args, get_origin

import pytest

from tests.chat import rules
from webmux_wire import endpoints
from webmux_wire.endpoint import STREAMS, UNARY

endpoints.declare_all()

# No address and no absolute path: whatever succeeds stays in the test's directory.
TEXTS = [
    "",
    " ",
    "\0",
    "\ud800",
    "\udc80",
    "x" * 5000,
    "a/" * 3000,
    "-x",
    "~nobody-at-all",
    "*[%s{0}\n",
    "İß",
]
NUMBERS = [-1, 0, 1, 2**31, 2**63, 10**400]
KEYS = ["kind", "type", "text", "content", "sessionId", "range", "baseFile", "minMessages", "auth", "p256dh"]


def served(table):
    """Other tests in this process declare endpoints that only their own servers have."""
    return [(name, it) for name, it in table.items() if it.handler.__module__.startswith("webmux_wire.")]


def odd_values(annotation):
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is UnionType:
        return [value for option in arguments for value in odd_values(option)]
    if origin is list:
        return [[], *([value] for value in odd_values(arguments[0]))]
    if origin is dict:
        nested = [dict.fromkeys(KEYS, value) for value in (None, [], {}, "\ud800", -1)]
        return [{}, *nested, *({text: text} for text in TEXTS), *({"baseFile": text} for text in TEXTS)]
    return {str: TEXTS, int: NUMBERS, bool: [True, False]}.get(annotation, [])


def variations(endpoint, session, directory):
    """Arguments that work, as far as any do, with one field at a time made odd."""
    sensible = {
        **dict.fromkeys(("sessionId", "agentId", "workspaceFileScopeId"), session.id),
        "address": {"kind": "session", "sessionId": session.id},
        "agentPreset": session.preset,
        "id": "shell",
        "attachmentId": "a",
        "cols": 80,
        "rows": 24,
        "throughSeq": 0,
        "path": "file",
        "mode": "chat" if "cmd" in endpoint.fields else "queue",
        "cmd": ["true"],
        "cwd": str(directory),
        "content": [{"type": "text", "text": "hi"}],
        "action": {"kind": "remove"},
        "area": "untracked",
        "to": "acp",
        "side": "acp",
        "provider": session.preset,
        "values": {},
        "keys": {},
        "outcome": {},
    }
    base = {name: sensible.get(name, "word") for name, field in endpoint.fields.items() if field.required}
    if endpoint.name == "session/create":
        base = {"cmd": ["true"]}
    for name, field in endpoint.fields.items():
        values = odd_values(field.annotation)
        if name in ("cwd", "path"):
            values = values + [f"{directory}/{text}" for text in TEXTS]
        yield from ({**base, name: value} for value in values)


@pytest.fixture
def session(minimal, tmp_path):
    (tmp_path / "file").write_text("text\n")
    minimal.client.call("terminal/create", agentId=minimal.id, id="shell", cols=80, rows=24)
    minimal.client.open("terminal/follow", agentId=minimal.id, id="shell", attachmentId="a").next()
    return minimal


def check_error(error, context):
    assert error.keys() == {"code", "message", "details"} and "/" in error["code"], context
    assert error["message"] and isinstance(error["details"], dict), context


def test_9_1_every_call_answers_200_with_a_result_or_a_named_error(server, session, tmp_path):
    for name, endpoint in served(UNARY):
        for args in variations(endpoint, session, tmp_path):
            response, context = session.client.post(name, **args), f"{name} {args!a:.300}"
            assert response.status_code == 200, f"{context}: {response.text:.300}"
            if "json" in response.headers["content-type"] and not (result := response.json()["result"])["ok"]:
                check_error(result["error"], context)
            assert "Traceback" not in server.log, context


def test_9_3_every_stream_opens_or_fails_alone(server, session, tmp_path):
    for name, endpoint in served(STREAMS):
        for args in variations(endpoint, session, tmp_path):
            stream, context = session.client.open(name, **args), f"{name} {args!a:.300}"
            frame = stream.frame()
            assert frame["type"] in ("item", "error"), context
            if frame["type"] == "error":
                check_error(frame["error"], context)
            stream.cancel()
            assert "Traceback" not in server.log, context


MESSAGES = [
    {"sessionUpdate": "agent_message_chunk", "messageId": "m", "content": {"type": "text", "text": "hi"}},
    {"sessionUpdate": "agent_thought_chunk", "content": {"type": "image", "data": "R0lGODlhAQABAA=="}},
    {
        "sessionUpdate": "tool_call",
        "toolCallId": "t",
        "title": "ls",
        "kind": "execute",
        "status": "in_progress",
        "rawInput": {"command": "ls"},
        "locations": [{"path": "p", "line": 1}],
    },
    {
        "sessionUpdate": "tool_call_update",
        "toolCallId": "t",
        "status": "completed",
        "rawOutput": "x",
        "content": [
            {"type": "diff", "path": "p", "oldText": "a", "newText": "b"},
            {"type": "terminal", "terminalId": "none"},
            {"type": "content", "content": {"type": "resource_link", "uri": "u", "name": "n"}},
        ],
        "_meta": {"terminal_output": {"data": "out"}, "terminal_exit": {"exit_code": 1}},
    },
    {"sessionUpdate": "plan", "entries": [{"content": "c", "status": "pending"}]},
    {"sessionUpdate": "usage_update", "used": 1, "size": 2, "cost": {"amount": 1, "currency": "EUR"}},
    {"sessionUpdate": "available_commands_update", "availableCommands": [{"name": "n", "input": {}}]},
    {
        "sessionUpdate": "config_option_update",
        "configOptions": [
            {"id": "model", "type": "select", "currentValue": "a", "options": [{"value": "a", "name": "A"}]}
        ],
    },
    {"sessionUpdate": "session_info_update", "title": "t"},
    {"sessionUpdate": "compaction_update", "compactionId": "c", "status": "in_progress", "summary": [{}]},
    {"sessionUpdate": "notice", "title": "t", "severity": "warning"},
    {
        "id": 1,
        "method": "session/request_permission",
        "params": {
            "toolCall": {"toolCallId": "t", "kind": "edit"},
            "options": [{"optionId": "o", "kind": "k"}],
        },
    },
    {
        "id": 2,
        "method": "elicitation/create",
        "params": {
            "message": "m",
            "requestedSchema": {"properties": {"a": {"type": "array", "items": {"enum": ["x"]}}}},
        },
    },
    {"method": "$/cancel_request", "params": {"requestId": 2}},
    {"id": 3, "method": "terminal/output", "params": {"terminalId": "none"}},
]


def mutated(value, chance):
    if chance.random() < 0.1:
        return chance.choice(
            [None, True, -1, 1.5, 10**30, "", "\ud800", "\0", [], {}, [[]], [{}], {"type": []}]
        )
    if isinstance(value, dict):
        return {key: mutated(item, chance) for key, item in value.items() if chance.random() > 0.03}
    return [mutated(item, chance) for item in value] if isinstance(value, list) else value


def test_4_1_whatever_an_agent_sends_the_events_and_frames_keep_their_order(server, client, minimal):
    chance, follower = random.Random(5), client.follow(minimal.id, assistantStream=True)
    follower.next()
    for _ in range(30):
        messages = [mutated(chance.choice(MESSAGES), chance) for _ in range(40)]
        minimal.prompt("@send " + json.dumps([it for it in messages if isinstance(it, dict)]))
        end = follower.until(lambda item: item.get("event", {}).get("type") == "turn/end")
        assert end["event"]["data"]["reason"] == {"kind": "completed"}, server.log
        client.call("session/modelCatalog")
        minimal.call("session/cancel")  # Forms outlive their turn.
    rules.check_follow(follower.seen)
    rules.check_log(client.events(minimal.id))
    assert "Traceback" not in server.log, server.log
