"""The chat on each real agent, against the mock model. One start of an agent serves all the checks."""

import copy
import json

import pytest

from tests.chat import rules
from tests.chat.driver import Answerer, ChatSession
from tests.chat.samples import image_part
from tests.support import real_agents
from tests.support.mock_model import question_call

pytestmark = pytest.mark.agents
agent, model = real_agents.agent, real_agents.model


def run_command(chat, agent, command):
    if agent.name == "codex":  # It asks only for a command that is to leave its sandbox.
        arguments = {"cmd": command, "sandbox_permissions": "require_escalated", "justification": "A test"}
        chat.prompt(f"do:call exec_command {json.dumps(arguments)}")
    else:
        chat.prompt(f"do:shell {command}")


def check_permissions(chat, agent):
    answerer = Answerer(chat.client, chat)
    for name, value in (("refused", "rejected"), ("allowed", "allowed-once")):
        run_command(chat, agent, f"touch {name}")
        assert f"touch {name}" in json.dumps(chat.request()["tool"])
        answerer.answer(value)
        chat.wait_until_idle()
    chat.call("chat/setPermissions", mode="auto")
    run_command(chat, agent, "touch unasked")
    chat.wait_until_idle()
    chat.call("chat/setPermissions", mode="ask")
    assert [data["outcome"] for data in chat.data("approval/decided")] == ["rejected", "allowed-once"]
    made = [(agent.project / name).exists() for name in ("refused", "allowed", "unasked")]
    assert made == [False, True, True]


def check_form(chat, agent):
    answerer = Answerer(chat.client, chat)
    if agent.name == "codex":  # It asks only in plan mode, and newer versions do not list the tool.
        chat.call("chat/setOption", configId="collaboration_mode", value="plan")
        call = question_call(["request_user_input"])
        chat.prompt(f"do:call {call.name} {json.dumps(call.arguments)}")
    else:
        chat.prompt("do:question")
    asked = answerer.question()
    (question,) = asked["request"]["questions"]
    assert "Which colour?" in (question["question"], question["detail"])
    answerer.send(
        asked, {"kind": "result", "value": {"answers": [{"id": question["id"], "selected": ["Blue"]}]}}
    )
    chat.wait_until_idle()
    # Not the last request: an agent may make others of its own after a turn.
    assert any("Blue" in (request.tool_output or "") for request in agent.model.turns)
    if agent.name == "codex":
        chat.call("chat/setOption", configId="collaboration_mode", value="default")


def check_cancel_and_queue(chat, agent):
    follower = chat.start_streaming("do:slow")
    chat.prompt("queued second")
    chat.prompt("queued first")
    chat.update("queued first", "up")
    chat.call("session/cancel")
    assert chat.wait_until_idle()["queue"]["paused"]
    assert chat.outline()[-1] == "end: aborted" and chat.outline()[-2].startswith("agent: word0")
    chat.call("chat/resumeQueue")
    follower.until(lambda item: "echo: queued second" in str(item.get("event")))
    chat.wait_until_idle()
    rules.check_follow(follower.seen)
    assert agent.model.request_for("queued second").typed[-1] == "queued second"
    assert [line for line in chat.outline()[-4:] if line.startswith("user")] == [
        "user: queued first",
        "user: queued second",
    ]

    run_command(chat, agent, "touch never")
    chat.request()
    chat.call("session/cancel")
    assert not chat.wait_until_idle()["requests"] and not (agent.project / "never").exists()


def check_attachments(chat, agent):
    outline = chat.say("look at these", image_part(), chat.upload("notes.txt", b"the secret is rhubarb"))
    assert not [line for line in outline if line.startswith(("end", "notice"))]
    body = json.dumps([request.body for request in agent.model.turns])
    assert "the secret is rhubarb" in body and ("data:image/" in body or '"media_type": "image/' in body)


def check_steering(chat, agent):
    assert chat.values["capabilities"]["steering"] == (agent.name in ("claude", "codex"))
    turns = len(chat.data("turn/start"))
    chat.start_streaming("do:slow")
    chat.prompt("change course", mode="steer")
    if chat.values["capabilities"]["steering"]:
        chat.wait_for_line("user: change course")
    agent.model.release()
    chat.wait_until_idle()
    assert chat.outline()[-1] == "agent: echo: change course"
    assert max("".join(request.typed).count("change course") for request in agent.model.turns) == 1
    assert len(chat.data("turn/start")) - turns == (1 if chat.values["capabilities"]["steering"] else 2)


def check_login_failure(chat, agent):
    assert chat.say("do:status 401")[-1] == "end: auth_required"


def check_reload(chat, agent):
    """The replay of all the above is recognised."""
    assert chat.say("last words") == ["agent: echo: last words"]
    before = chat.outline()
    chat.call("session/close")
    chat.call("hybrid/resume", side="acp")
    assert [line for line in chat.outline()[len(before) :] if not line.startswith("notice")] == []
    assert chat.outline()[: len(before)] == before


def check_compaction(chat, agent):
    chat.say("/compact")
    check_reload(chat, agent)


def check_fork(chat, agent):
    child = copy.copy(chat)
    child.id = chat.call("session/fork")["sessionId"]
    assert child.say("in the fork")[-1] == "agent: echo: in the fork"
    assert "last words" in agent.model.request_for("in the fork").typed
    assert [line for line in child.outline() if not line.startswith("notice")][:-2] == [
        line for line in chat.outline() if not line.startswith("notice")
    ]
    child.call("session/close")
    assert chat.say("in the parent")[-1] == "agent: echo: in the parent"
    assert "in the fork" not in agent.model.request_for("in the parent").typed


def test_the_chat_works(server, client, agent):
    chat = ChatSession(client, agent.save_config(client), agent.project)
    if agent.name == "codex":
        chat.call("chat/setOption", configId="mode", value="read-only")
    assert chat.say("hello")[-1] == "agent: echo: hello"
    check_permissions(chat, agent)
    check_form(chat, agent)
    check_cancel_and_queue(chat, agent)
    check_attachments(chat, agent)
    check_steering(chat, agent)
    check_login_failure(chat, agent)
    check_reload(chat, agent)
    check_fork(chat, agent)
    check_compaction(chat, agent)
    chat.call("session/close")
    assert not server.processes()
