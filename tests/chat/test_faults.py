"""Real processes that misbehave, and a server that is killed."""

import signal

import pytest

from tests.chat.driver import ChatSession
from tests.support.scripted import BIN, Scripted, environment, save_config


def notices(chat):
    return [notice["text"] for notice in chat.data("webmux/notice")]


def test_garbage_a_50_mb_line_and_a_flood_on_stderr_cost_a_notice_at_most(chat):
    assert chat.say("@garbage") == ["notice: line-invalid", "agent: after the garbage"]
    assert chat.say("@hugeline") == ["notice: line-too-long", "agent: after the long line"]
    assert chat.say("@noise") == ["agent: after the noise"]
    assert notices(chat)[0].endswith("It began: not json") and "over 32 MiB" in notices(chat)[1]


@pytest.mark.parametrize(
    ("prompt", "cause"),
    [
        ("@crash", "The agent exited with status 1\nscripted crash"),
        ("@hangup", "The agent closed its output"),
    ],
)
def test_an_agent_that_dies_in_mid_turn_says_why_and_harms_no_other(open_chat, prompt, cause):
    chat, other = open_chat(), open_chat()
    assert chat.say(prompt)[-2:] == ["end: interrupted", "notice: agent-exited"]
    assert notices(chat) == [cause] and chat.values["attention"]["kind"] == "error"
    assert chat.say("again") == other.say("again") == ["agent: echo: again"]


def test_an_agent_that_dies_in_mid_request_fails_that_request(chat):
    chat.agent.fail("session/set_config_option")
    error = chat.refusal("chat/setOption", configId="model", value="opus")
    assert error.code == "agent/exited" and "scripted failure at session/set_config_option" in error.message


def test_an_agent_that_ignores_sigterm_is_killed(server, client):
    chat = ChatSession(client, save_config(server, client, "chat"), server.project)
    Scripted(server).fail("acp-exit", "ignore", times=None)
    chat.call("session/close")
    assert not server.processes()


def test_a_failed_start_shows_the_agents_stderr(server, client):
    command = ["/bin/sh", "-c", "echo 'needs Node 22' >&2; exit 3"]
    preset = client.call("launchConfigs/save", name="Old", cmd=command, mode="chat")["id"]
    error = client.refusal("session/create", agentPreset=preset)
    assert error.code == "agent/start-failed" and "exited with status 3\nneeds Node 22" in error.message


def test_what_a_start_up_file_prints_stays_out_of_the_chat(server, client):
    (server.home / ".bashrc").write_text(
        """echo Welcome; echo '{"id": 1, "result": {}}'; printf '\\033]0;{x}\\007'"""
    )
    command = ["bash", "-ic", 'exec -- "$@"', "webmux", str(BIN / "claude-agent-acp")]
    preset = client.call(
        "launchConfigs/save", name="Wrapped", cmd=command, env=environment(server), mode="chat"
    )["id"]
    chat = ChatSession(client, preset, server.project)
    chat.say("hello")
    assert chat.outline() == ["user: hello", "agent: echo: hello"]


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGTERM])
def test_accepted_messages_outlive_the_server_and_are_sent_once(server, client, signal_number):
    chat = ChatSession(client, save_config(server, client, "chat"), server.project)
    chat.prompt("@bash", requestId="first")
    chat.request()
    chat.prompt("queued", requestId="second")
    chat.client = server.restart(signal_number)
    values = chat.values
    assert values["queue"]["paused"] and not values["requests"] and list(chat.queue()) == ["queued"]
    assert chat.outline()[:2] == ["user: @bash", "approval: cancelled"] and len(chat.data("turn/end")) == 1
    chat.prompt("@bash", requestId="first")
    chat.prompt("queued", requestId="second")
    chat.say("new")
    assert [entry["text"] for entry in Scripted(server).journal("prompt")] == ["@bash", "queued", "new"]
    assert [line for line in chat.outline() if line.startswith("user")] == [
        "user: @bash",
        "user: queued",
        "user: new",
    ]
