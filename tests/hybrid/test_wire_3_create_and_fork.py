"""§3 of the wire reference: `session/create` and `session/fork`."""

import pytest

from tests.hybrid.rig import Session, exchanges
from tests.support.terminals import Program


def test_create_without_arguments_starts_the_default_preset_in_the_servers_directory(server, client):
    created = client.call("session/create")
    assert created["sessionId"].startswith("session-")
    assert created["agentPreset"] == "shell"
    assert client.call("session/list")["items"][0]["cwd"] == str(server.project)


def test_a_client_that_knows_only_the_reference_gets_a_chat(rig):
    config = rig.config()
    created = rig.client.call("session/create", cwd=str(rig.server.root / "made" / "here"))
    assert created["agentPreset"] == config
    session = Session(rig, created["sessionId"])
    assert rig.client.call("session/list")["items"][0]["agentAvailable"]
    session.say("one")
    rig.restart()
    session.say("two")
    assert session.messages() == exchanges("one", "two")


def test_create_with_a_session_id_is_idempotent_even_at_the_same_moment(rig):
    arguments = {"sessionId": "mine/../1", "agentPreset": rig.config()}
    calls = [rig.later("session/create", **arguments) for _ in range(3)]
    assert [call.result() for call in calls] == [arguments] * 3
    assert rig.client.call("session/create", sessionId="mine/../1") == arguments
    assert len(rig.agent.journal("start")) == 1


def test_create_conflicts(server, client):
    client.call("session/create", sessionId="s")
    refusal = client.refusal("session/create", sessionId="s", cwd="/")
    assert refusal.code == "session/conflict"
    assert refusal.details == {"sessionId": "s", "requestedCwd": "/", "existingCwd": str(server.project)}
    refusal = client.refusal("session/create", sessionId="s", agentPreset="claudecode")
    assert refusal.code == "agent-preset/conflict"
    assert refusal.details == {"sessionId": "s", "requestedPreset": "claudecode", "existingPreset": "shell"}


def test_create_refuses_bad_arguments_and_keeps_no_session(server, client):
    (server.project / "file").touch()
    for arguments, code in [
        ({"cwd": "relative"}, "gateway/bad-request"),
        ({"cwd": "/a\0b"}, "gateway/bad-request"),
        ({"cwd": "/tmp/\ud800"}, "gateway/bad-request"),
        ({"cwd": str(server.project / "file")}, "gateway/bad-request"),
        ({"cwd": "/", "workspaceId": "w"}, "gateway/bad-request"),
        ({"sessionId": ""}, "gateway/bad-request"),
        ({"startSide": "chat"}, "gateway/bad-request"),
        ({"cmd": ["sh"], "agentPreset": "shell"}, "gateway/bad-request"),
        ({"env": {}}, "gateway/bad-request"),
        ({"agentSessionId": "abc"}, "gateway/bad-request"),
        ({"workspaceId": "w"}, "workspace/not-found"),
        ({"agentPreset": "nothing"}, "agent-preset/not-found"),
        ({"cmd": []}, "agent-preset/invalid"),
        ({"cmd": ["no-such-command"]}, "terminal/start-failed"),
    ]:
        assert client.refusal("session/create", **arguments).code == code, arguments
    assert client.call("session/list")["items"] == []


def test_create_in_a_workspace(server, client):
    workspace = client.call("workspace/create", path=str(server.home))["workspace"]
    session_id = client.call("session/create", workspaceId=workspace["workspaceId"], title="Named")[
        "sessionId"
    ]
    [row] = client.call("session/list")["items"]
    assert (row["cwd"], row["projections"]["values"]["title"]) == (str(server.home), "Named")
    assert client.open("workspace/follow").next()["value"]["items"][0]["sessionIds"] == [session_id]


@pytest.mark.parametrize("inherit", [True, False])
def test_a_one_off_terminal_stays_listed_as_exited_until_it_is_closed(server, client, inherit):
    command = ["/bin/sh", "-c", 'echo "[$MINE|$TMPDIR|$TERM_PROGRAM]"']
    program = Program.start(client, server.project, command, env={"MINE": "1"}, inheritEnv=inherit, cols=500)
    values = client.wait_for_values(program.session_id, lambda values: values.get("status") == "exited")
    assert "hybrid" not in values
    program.follow().see(f"[1|{server.temp if inherit else ''}|webmux]")
    client.call("session/close", sessionId=program.session_id)
    assert client.call("session/list")["items"] == []
    assert client.refusal("session/close", sessionId=program.session_id).code == "session/not-found"


def test_a_fork_has_the_history_and_then_a_life_of_its_own(rig):
    parent = rig.talked("acp")
    parent.call("chat/setOption", configId="effort", value="low")
    child = Session(rig, parent.call("session/fork")["sessionId"])
    header = rig.client.follow(child.id).next()["header"]
    assert (header["isSeeded"], header["parentSession"]) == (True, parent.id)
    assert [event["type"] for event in rig.client.events(child.id)].count("session/end-seed") == 1
    assert child.conversation != parent.conversation
    parent.say("two")
    child.say("three")
    assert rig.agent.journal("prompt")[-1]["effort"] == "low"
    assert parent.messages() == exchanges("one", "two")
    assert child.messages() == rig.agent.messages(child.conversation) == exchanges("one", "three")
    child.switch("tui")


def test_a_fork_is_unavailable_before_the_end_of_the_last_turn(rig):
    session = rig.start("acp")
    assert session.refusal("session/fork").code == "session/fork-unavailable"
    session.say("one")
    end = next(event["seq"] for event in rig.client.events(session.id) if event["type"] == "turn/end")
    refusal = session.refusal("session/fork", atSeq=end - 1)
    assert (refusal.code, refusal.details) == ("session/fork-unavailable", {"sessionId": session.id})
    assert rig.client.refusal("session/fork", sessionId="nobody").code == "session/not-found"
    session.call("session/fork", atSeq=end)
    session.switch("tui")
    assert session.refusal("session/fork").code == "session/fork-unavailable"


def test_a_fork_is_unavailable_where_the_agent_cannot_fork_or_the_copy_does_not_open(rig):
    unable, unlucky = rig.talked("acp", rig.config(env={"SCRIPTED_WITHOUT": "fork"})), rig.talked("acp")
    rig.agent.fail("session/load", "error")
    for session in (unable, unlucky):
        assert session.refusal("session/fork").code == "session/fork-unavailable"
    assert len(rig.client.call("session/list")["items"]) == 2
