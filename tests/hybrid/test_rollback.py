"""Switching, when a step fails."""

import shutil

import pytest

from tests.hybrid.rig import exchanges
from tests.support.waiting import wait_for


@pytest.mark.parametrize(
    ("point", "action"),
    [("acp-start", "exit"), ("initialize", "error"), ("session/load", "error"), ("session/load", "exit")],
)
def test_a_failed_switch_to_the_chat_goes_back_to_the_terminal_and_says_why(rig, point, action):
    session = rig.talked("acp")
    rig.agent.fail(point, action, times=None)
    session.switch("tui")
    refusal = session.refusal("hybrid/switch", to="acp")
    assert (refusal.code, refusal.details["side"], refusal.details["state"]) == (
        "hybrid/switch-failed",
        "tui",
        "active",
    )
    assert f"scripted failure at {point}" in refusal.message
    assert session.hybrid["error"]["message"] == refusal.message
    session.say("two")
    rig.agent.mend()
    session.switch("acp")
    assert session.messages() == exchanges("one", "two")
    assert "error" not in session.hybrid


def test_a_load_that_hangs_times_out(rig):
    session = rig.talked("tui")
    rig.agent.fail("session/load", "hang")
    switching = session.later("hybrid/switch", to="acp")
    rig.agent.wait_for("fault", point="session/load")
    rig.skip(120)
    assert switching.result().details["cause"]["code"] == "agent/timeout"
    session.say("two")


def test_a_failed_switch_to_the_terminal_goes_back_to_the_chat_with_its_queue(rig):
    session = rig.talked("acp")
    session.hold_turn()
    session.prompt("queued")
    rig.agent.fail("tui-start")
    refusal = session.refusal("hybrid/switch", to="tui")
    assert "scripted failure at tui-start" in refusal.message
    session.wait(side="acp", state="active", dormant=False)
    assert session.history("phase")[-3:] == ["starting", "rolling_back", None]
    assert (len(session.values["inbox"]["next-turn"]), session.values["mainTerminal"]) == (1, None)
    session.call("chat/resumeQueue")
    wait_for(lambda: session.messages()[-2:] == exchanges("queued"))


@pytest.mark.parametrize(("side", "other"), [("tui", "acp"), ("acp", "tui")])
def test_a_failed_rollback_interrupts_the_session(rig, side, other):
    session = rig.talked(side)
    for point in ("tui-start", "session/load", "session/resume"):
        rig.agent.fail(point, times=None)
    refusal = session.refusal("hybrid/switch", to=other)
    assert refusal.details["state"] == "interrupted"
    assert "Going back failed too" in refusal.message
    assert (session.hybrid["state"], session.hybrid["side"], rig.server.processes()) == (
        "interrupted",
        side,
        {},
    )
    rig.agent.mend()
    session.call("hybrid/resume", side="acp")
    assert session.messages() == exchanges("one")


@pytest.mark.parametrize(("side", "other"), [("tui", "acp"), ("acp", "tui")])
def test_a_side_that_ignores_sigterm_is_killed_before_the_other_opens(rig, side, other):
    rig.agent.fail(f"{side}-exit", "ignore", times=None)
    session = rig.talked(side)
    old = rig.agent.journal("open", side=side)[-1]["pid"]
    switching = session.later("hybrid/switch", to=other)
    rig.agent.wait_for("fault", point=f"{side}-exit", pid=old)
    rig.agent.mend()
    rig.skip(5)
    assert switching.result()["side"] == other
    assert old not in rig.server.processes()


def test_a_working_directory_that_disappears_refuses_the_switch_and_harms_nothing(rig):
    directory = rig.server.home / "fleeting"
    session = rig.talked("acp", cwd=str(directory))
    shutil.rmtree(directory)
    refusal = session.refusal("hybrid/switch", to="tui")
    assert (refusal.code, refusal.details) == ("hybrid/directory-missing", {"cwd": str(directory)})
    session.say("two")
    session.call("session/close")
    assert session.refusal("hybrid/resume", side="acp").code == "hybrid/directory-missing"
    directory.mkdir()
    session.call("hybrid/resume", side="acp")
    assert session.messages() == exchanges("one", "two")


def test_a_session_that_fails_to_start_is_not_kept_and_shows_the_connectors_output(rig):
    connector = rig.folder_with("claude") / "claude-agent-acp"
    connector.write_text(
        '#!/bin/sh\necho "SyntaxError: needs Node 22, and the key is $API_KEY" >&2\nexit 1\n'
    )
    connector.chmod(0o755)
    config = rig.save(["claude"], PATH=f"{connector.parent}:/usr/bin:/bin", API_KEY="sk-very-secret")
    refusal = rig.client.refusal("session/create", agentPreset=config)
    assert refusal.code == "agent/start-failed"
    assert "needs Node 22, and the key is $API_KEY" in refusal.message
    assert "sk-very-secret" not in str(refusal)
    assert rig.client.call("session/list")["items"] == []
    wait_for(lambda: rig.records() == {})
