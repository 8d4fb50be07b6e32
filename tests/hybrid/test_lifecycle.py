"""Sleep, crashes, closing, resuming and removing."""

import json
import os
import signal

import pytest

from tests.hybrid.rig import exchanges
from tests.support.waiting import wait_for

HALF_AN_HOUR = 30 * 60


def fall_asleep(rig, session):
    rig.skip(HALF_AN_HOUR)
    session.wait(dormant=True, state="active", side="acp")
    wait_for(lambda: rig.alive("acp") == [])


def crash(rig, session):
    """Returns once the session has noticed."""
    count = session.history("dormant").count(True)
    os.kill(rig.alive("acp")[0], signal.SIGKILL)
    wait_for(lambda: session.history("dormant").count(True) > count)


def test_an_idle_chat_sleeps_and_a_message_wakes_it_with_its_options(rig):
    session = rig.talked("acp")
    session.call("chat/setOption", configId="effort", value="low")
    wait_for(lambda: rig.requests("session/list"))
    rig.skip(HALF_AN_HOUR - 120)
    assert not session.hybrid["dormant"]
    fall_asleep(rig, session)
    assert session.messages() == exchanges("one")
    session.say("two")
    assert rig.agent.journal("prompt")[-1]["effort"] == "low"
    assert (len(rig.requests("session/resume")), rig.requests("session/load")) == (1, [])
    assert rig.agent.messages(session.conversation) == exchanges("one", "two")


def test_opening_a_sleeping_chat_wakes_it_by_load_where_there_is_no_resume(rig):
    session = rig.talked("acp", rig.config(env={"SCRIPTED_WITHOUT": "resume"}))
    fall_asleep(rig, session)
    rig.client.follow(session.id)
    session.wait(dormant=False)
    assert len(rig.requests("session/load")) == 1
    assert session.messages() == exchanges("one")


def test_the_sleep_setting_applies_at_once_and_zero_means_never(rig):
    session = rig.start("acp")
    rig.client.call("settings/update", values={"chatIdleSleepMinutes": 0})
    rig.skip(10 * HALF_AN_HOUR)
    assert not session.hybrid["dormant"]
    rig.client.call("settings/update", values={"chatIdleSleepMinutes": 5})
    session.wait(dormant=True)
    session.say("an empty chat wakes too")


@pytest.mark.parametrize("work", ["turn", "request", "paused queue", "job"])
def test_a_chat_with_work_does_not_sleep(rig, work):
    session = rig.talked("acp")
    if work == "turn":
        session.hold_turn()
    elif work == "paused queue":
        session.hold_turn()
        session.prompt("later")
        session.call("session/cancel")
        rig.client.wait_for_values(session.id, lambda values: values["status"] == "idle")
    elif work == "request":
        session.prompt("@bash")
        rig.client.wait_for_values(session.id, lambda values: values.get("requests"))
    else:
        session.call("chat/setPermissions", mode="auto")
        session.start_background_command()
    rig.skip(2 * HALF_AN_HOUR)
    assert True not in session.history("dormant")


def test_a_sleeping_chat_switches_without_waking(rig):
    session = rig.talked("acp")
    fall_asleep(rig, session)
    session.switch("tui")
    assert len(rig.agent.journal("start", side="acp")) == 1
    session.viewer.see("echo: one")


def test_an_agent_that_cannot_reopen_never_sleeps_and_starts_anew_after_a_crash(rig):
    session = rig.talked("acp", rig.config("chat", env={"SCRIPTED_WITHOUT": "loadSession resume list"}))
    first = session.conversation
    rig.skip(2 * HALF_AN_HOUR)
    assert not session.hybrid["dormant"]
    crash(rig, session)
    session.say("two")
    assert session.conversation != first


def test_a_crash_interrupts_the_turn_and_the_chat_reconnects(rig):
    session = rig.talked("acp")
    session.hold_turn()
    rig.agent.fail("session/resume", "hang")
    crash(rig, session)
    session.prompt("meanwhile")
    rig.agent.mend()
    wait_for(lambda: session.messages()[-2:] == exchanges("meanwhile"))
    ends = [
        event["data"]["reason"]["kind"]
        for event in rig.client.events(session.id)
        if event["type"] == "turn/end"
    ]
    assert ends[:2] == ["completed", "interrupted"]


def test_the_third_crash_within_five_minutes_interrupts_the_session(rig):
    session = rig.talked("acp")
    for pause in (0, 301, 0):
        crash(rig, session)
        session.wait(dormant=False, state="active")
        rig.skip(pause)
    crash(rig, session)
    session.wait(dormant=False, state="active")
    crash(rig, session)
    assert "3 times" in session.wait(state="interrupted")["error"]["message"]
    assert rig.server.processes() == {}
    session.say("a message wakes it")


def test_a_failed_reconnect_interrupts_the_session_and_keeps_the_queue(rig):
    session = rig.talked("acp")
    fall_asleep(rig, session)
    rig.agent.fail("acp-start")
    session.prompt("waiting")
    assert "scripted failure at acp-start" in session.wait(state="interrupted")["error"]["message"]
    assert session.values["queue"]["paused"]
    session.say("two")
    assert session.messages() == exchanges("one", "waiting", "two")


@pytest.mark.parametrize("ending", ["/exit", "kill"])
def test_a_terminal_that_exits_is_interrupted_and_not_restarted(rig, ending):
    session = rig.talked("tui", rig.config(args=["--dangerously-skip-permissions"]))
    session.start_background_command()
    if ending == "kill":
        os.kill(rig.alive("tui")[0], signal.SIGKILL)
    else:
        session.send(ending)
    hybrid = session.wait(state="interrupted", side="tui", canSwitch=False)
    assert hybrid["error"]["details"] == {"exitCode": 137 if ending == "kill" else 0}
    assert (rig.server.processes(), session.values["status"]) == ({}, "exited")
    assert session.prompt_refusal().details == {"reason": "wrong_side"}
    session.call("hybrid/resume", side="tui")
    session.say("two")


@pytest.mark.parametrize("ending", ["close", "restart"])
def test_ending_in_mid_turn_lets_the_terminal_save_its_reply(rig, ending):
    session = rig.talked("tui")
    session.hold_turn()
    if ending == "close":
        session.call("session/close")
    else:
        rig.restart()
    assert rig.agent.journal("interrupt")


def test_closing_the_main_terminal_interrupts_the_session(rig):
    session = rig.talked("tui")
    rig.client.call("terminal/close", agentId=session.id, id=session.values["mainTerminal"])
    session.wait(state="interrupted")
    session.call("hybrid/resume", side="acp")
    assert session.messages() == exchanges("one")


@pytest.mark.parametrize("before", ["tui", "acp"])
@pytest.mark.parametrize("after", ["tui", "acp"])
def test_a_closed_session_resumes_on_either_side(rig, before, after):
    session = rig.talked(before)
    session.call("session/close")
    session.call("session/close")
    assert (session.hybrid["state"], session.values["status"], rig.server.processes()) == (
        "closed",
        "exited",
        {},
    )
    assert session.prompt_refusal().details == {"reason": "closed"}
    assert session.refusal("hybrid/switch", to=after).code == "hybrid/wrong-side"
    assert session.call("hybrid/resume", side=after)["side"] == after
    session.say("two")
    assert rig.agent.messages(session.conversation) == exchanges("one", "two")


@pytest.mark.parametrize("side", ["tui", "acp"])
def test_a_session_that_never_had_a_message_resumes_with_a_new_conversation(rig, side):
    session = rig.start("tui")
    assert session.conversation
    session.call("session/close")
    session.call("hybrid/resume", side=side)
    session.say("one")


def test_removing_deletes_the_record_and_the_log_but_not_the_conversation(rig):
    session = rig.talked("tui")
    conversation = session.conversation
    session.call("hybrid/remove")
    assert (rig.client.call("session/list")["items"], rig.server.processes()) == ([], {})
    assert list((rig.server.state / "sessions").iterdir()) == []
    wait_for(lambda: rig.records() == {})
    assert rig.agent.messages(conversation) == exchanges("one")
    assert session.refusal("hybrid/resume", side="tui").code == "session/not-found"


@pytest.mark.parametrize("side", ["tui", "acp"])
def test_for_a_missing_conversation_others_are_offered(rig, side):
    other, session = rig.conversation(), rig.talked("tui")
    session.call("session/close")
    rig.agent.delete(session.conversation)
    folder = rig.agent.directory / "conversations"
    for number in range(25):
        (folder / f"old-{number}.jsonl").write_bytes((folder / f"{other}.jsonl").read_bytes())
        os.utime(folder / f"old-{number}.jsonl", (number + 1, number + 1))
    refusal = session.refusal("hybrid/resume", side=side)
    assert (refusal.code, len(refusal.details["candidates"])) == ("hybrid/session-missing", 20)
    assert refusal.details["candidates"][0]["agentSessionId"] == other
    assert session.hybrid["state"] == "closed"
    session.call("hybrid/resume", side=side, agentSessionId=other)
    session.say("two")
    assert rig.agent.messages(other) == exchanges("one", "two")


def test_a_resume_takes_the_command_from_the_record_and_the_environment_from_the_config(rig):
    config = rig.config(args=["--model", "opus"], env={"TOKEN": "old"})
    session = rig.talked("acp", config)
    session.call("session/close")
    env = rig.client.call("launchConfigs/get", id=config)["env"] | {"TOKEN": "new"}
    rig.client.call("launchConfigs/save", id=config, name="Edited", cmd=["claude"], mode="hybrid", env=env)
    session.call("hybrid/resume", side="tui")
    started = rig.agent.journal("start", side="tui")[0]
    assert (started["arguments"][:2], started["env"]["TOKEN"]) == (["--model", "opus"], "new")


def test_editing_a_config_does_not_part_the_sides_of_a_running_session(rig):
    config = rig.config()
    session = rig.talked("tui", config)
    env = {"CLAUDE_CONFIG_DIR": str(rig.server.home / "elsewhere")}
    rig.client.call("launchConfigs/save", id=config, name="Edited", cmd=["claude"], mode="hybrid", env=env)
    session.switch("acp")
    assert session.messages() == exchanges("one")


def test_a_deleted_config_spares_running_sessions_and_resumes_without_its_environment(rig):
    config = rig.config(env={"TOKEN": "secret"})
    session = rig.talked("acp", config)
    rig.client.call("launchConfigs/delete", id=config)
    session.switch("tui")
    assert rig.agent.journal("start", side="tui")[-1]["env"]["TOKEN"] == "secret"
    session.call("session/close")
    assert session.refusal("hybrid/resume", side="tui").code == "hybrid/config-missing"
    session.call("hybrid/resume", side="tui", confirmWithoutEnv=True)
    session.viewer.see("echo: one")
    assert "TOKEN" not in rig.agent.journal("start", side="tui")[-1]["env"]


def test_secrets_stay_in_the_launch_config(start_rig):
    rig = start_rig()
    config = rig.config(env={"API_KEY": "sk-very-secret"})
    session = rig.talked("tui", config)
    tui = rig.alive("tui")[0]
    registration = json.loads((rig.agent.directory.parent / "sessions" / f"{tui}.json").read_text())
    session.switch("acp")
    session.say("a private message")
    calls = [rig.client.call(name) for name in ("launchConfigs/list", "agentPresets/list", "session/list")]
    calls += [rig.client.call("agentPresets/read", agentPreset=config), rig.client.events(session.id)]
    rig.server.stop()
    files = [
        path for path in rig.server.state.rglob("*") if path.is_file() and path.name != "launch-configs.json"
    ]
    everything = json.dumps(calls) + rig.server.log + "".join(path.read_text() for path in files)
    for secret in ("sk-very-secret", registration["pidDomain"], f"sessions/{tui}.json"):
        assert secret not in everything
    records = rig.server.state / "hybrid-sessions.json"
    assert records.stat().st_mode & 0o777 == 0o600
    assert "private message" not in records.read_text()
    assert rig.server.token not in records.read_text() + json.dumps(rig.agent.journal("start"))
