"""The server stops, is killed, or finds its files damaged."""

import json
import os
import signal
import subprocess

import pytest

from tests.hybrid.rig import exchanges
from tests.support.waiting import wait_for

SKIP_APPROVALS = {"args": ["--dangerously-skip-permissions"], "env": {"IS_SANDBOX": "1"}}
STUBBORN = ["sh", "-c", "trap '' HUP TERM; echo ready; sleep 765"]


@pytest.fixture
def rig(start_rig):
    return start_rig()


def stubborn_terminal(rig):
    rig.client.call("session/create", cmd=STUBBORN)
    wait_for(lambda: "sleep 765 " in rig.server.processes().values())


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_after_a_restart_nothing_runs_and_every_session_resumes(rig, signal_number):
    config = rig.config(**SKIP_APPROVALS)
    stubborn_terminal(rig)
    terminal, chat, closed = (rig.talked(side, config) for side in ("tui", "acp", "acp"))
    closed.call("session/close")
    terminal.start_background_command()
    chat.hold_turn()
    chat.prompt("queued")
    wait_for(lambda: rig.records()[chat.id]["activity"] == "turn")
    for point in ("tui-exit", "acp-exit"):
        rig.agent.fail(point, "ignore", times=None)
    rig.restart(signal_number)
    assert rig.server.processes() == {}
    rig.agent.mend()
    assert {row["sessionId"] for row in rig.client.call("session/list")["items"]} == {
        *(terminal.id, chat.id, closed.id)
    }
    assert [(it.hybrid["state"], it.hybrid["side"]) for it in (terminal, chat, closed)] == [
        *(("interrupted", "tui"), ("interrupted", "acp"), ("closed", "acp"))
    ]
    assert terminal.values["mainTerminal"] is None
    wait_for(lambda: rig.records()[chat.id]["state"] == "interrupted")
    assert rig.records()[chat.id]["activity"] == "turn"
    terminal.call("hybrid/resume", side="acp")
    assert terminal.messages()[:2] == exchanges("one")
    chat.call("hybrid/resume", side="acp")
    assert chat.values["queue"]["paused"]
    assert chat.switch("tui")["draft"] == "queued"


def test_shutdown_kills_what_ignores_it_without_waiting_for_the_usual_grace(rig):
    stubborn_terminal(rig)
    rig.talked("tui")
    rig.talked("acp").hold_turn()
    for point in ("tui-exit", "acp-exit", "session/cancel", "session/close"):
        rig.agent.fail(point, "ignore", times=None)
    assert rig.server.stop() == 0
    assert rig.server.processes() == {}


@pytest.mark.parametrize(
    ("side", "point"),
    [
        *(("tui", point) for point in ("tui-exit", "session/load")),
        *(("acp", point) for point in ("session/close", "acp-exit", "tui-start")),
    ],
)
@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_a_server_that_ends_in_the_middle_of_a_switch_leaves_nothing(rig, side, point, signal_number):
    session = rig.talked(side)
    rig.agent.fail(point, "hang")
    session.later("hybrid/switch", to="acp" if side == "tui" else "tui")
    rig.agent.wait_for("fault", point=point)
    rig.server.process.send_signal(signal_number)
    if signal_number == signal.SIGTERM:
        rig.agent.mend()
    rig.restart(signal_number)
    assert rig.server.processes() == {}
    assert (session.hybrid["state"], session.hybrid["phase"]) == ("interrupted", None)
    rig.agent.mend()
    session.call("hybrid/resume", side="acp")
    assert session.messages() == exchanges("one")


def test_the_sweep_spares_a_reused_pid_another_servers_agents_and_what_a_user_detached(start_rig):
    rig, neighbour = start_rig(), start_rig()
    theirs = neighbour.talked("acp")
    rig.client.call("session/create", cmd=["sh", "-c", "setsid sleep 876 & wait"])
    wait_for(lambda: "sleep 876 " in rig.server.processes().values())
    rig.start("acp")
    rig.server.stop(signal.SIGKILL)
    with subprocess.Popen(["sleep", "60"], start_new_session=True) as bystander:
        try:
            path = rig.server.state / "hybrid-sessions.json"
            path.write_text(json.dumps({**json.loads(path.read_text()), "roots": {"x": [bystander.pid, 1]}}))
            rig.server.start()
            assert bystander.poll() is None
        finally:
            bystander.kill()
    assert list(rig.server.processes().values()) == ["sleep 876 "]
    theirs.say("two")
    assert True not in theirs.history("dormant")


@pytest.mark.parametrize("damage", ["{broken", '{"version": 2}', '{"version": 1, "sessions": [{"id": 1}]}'])
def test_damaged_records_disable_only_hybrid_sessions_and_stay_untouched(rig, damage):
    config = rig.config()
    session = rig.talked("acp", config)
    rig.agent.fail("acp-exit", "ignore", times=None)
    rig.server.stop(signal.SIGKILL)
    path = rig.server.state / "hybrid-sessions.json"
    path.write_text(damage)
    rig.client = rig.server.start().client()
    assert rig.server.processes() == {}
    rig.agent.mend()
    for refusal in (
        rig.client.refusal("session/create", agentPreset=config),
        session.refusal("hybrid/resume", side="acp"),
        session.prompt_refusal(),
    ):
        assert refusal.code == "storage/unavailable"
        assert refusal.message in rig.client.call("server/info")["problems"]
    assert session.messages() == exchanges("one")
    rig.client.call("session/create", agentPreset="shell")
    rig.server.stop()
    assert path.read_text() == damage
    os.unlink(path)
    rig.client = rig.server.start().client()
    session.say("the record is rebuilt")
    assert rig.agent.messages(session.conversation) == exchanges("one", "the record is rebuilt")
