"""Where the real Codex needs care."""

import json

import pytest

from tests.support.bare_agent import BareTui
from tests.support.real_agents import only
from tests.support.real_session import exchanges

pytestmark = [pytest.mark.agents, only("codex")]


def last_policy(agent):
    """The sandbox, approval policy and reviewer that the last turn ran under."""
    (path,) = agent.home.glob(".codex/sessions/*/*/*/*.jsonl")
    entries = [json.loads(line) for line in path.read_text().splitlines()]
    turn = [entry["payload"] for entry in entries if entry["type"] == "turn_context"][-1]
    return turn["sandbox_policy"]["type"], turn["approval_policy"], turn["approvals_reviewer"]


def test_model_effort_and_mode_carry_over_both_ways(start, agent):
    session = start("acp", "--yolo", "-m", "gpt-6-sol", "-c", "model_reasoning_effort=high")
    request = session.say("first")
    assert (request.model, request.effort) == ("gpt-6-sol", "high")
    assert last_policy(agent) == ("danger-full-access", "never", "user")

    session.choose(model="gpt-6.1-sol", reasoning_effort="xhigh", mode="read-only")
    session.switch("tui")
    session.see("echo: first")
    request = session.say("second")
    assert (request.model, request.effort) == ("gpt-6.1-sol", "xhigh")
    assert last_policy(agent) == ("read-only", "on-request", "user")

    session.send("/permissions")
    session.see("Ask for approval")
    session.press("1")
    session.see("Permission selection requested")
    session.say("third")
    session.switch("acp")
    request = session.say("fourth")
    assert (request.model, request.effort) == ("gpt-6.1-sol", "xhigh")
    assert last_policy(agent) == ("workspace-write", "on-request", "user")
    assert session.values["permissions"]["currentValue"] == "ask"


def test_the_adapter_does_not_bring_its_auto_review(start, agent):
    agent.configure('sandbox_mode = "read-only"')
    session = start("acp")
    session.say("first")
    assert last_policy(agent) == ("read-only", "on-request", "user")
    session.switch("tui")
    session.see("echo: first")
    session.say("second")
    assert last_policy(agent) == ("read-only", "on-request", "user")


def test_the_reviewer_thread_is_not_taken_for_the_conversation(start):
    session = start("tui", "--approve-for-me")
    session.say("old")
    old = session.conversation
    session.send("/new")
    session.until(lambda values: values["hybrid"]["agentSessionId"] != old)
    session.say("fresh")
    session.switch("acp")
    assert session.say("in chat").typed == ["fresh", "in chat"]


def test_a_command_that_outlives_its_turn_does_not_hold_up_a_switch(start, server):
    session = start("tui", "--yolo")
    session.send("do:shell sleep 600")
    session.see("sleep 600 ")
    session.see("background terminal")
    session.wait(canSwitch=True)
    session.switch("acp", confirm=["jobs"])
    assert not [command for command in server.processes().values() if "sleep 600" in command]
    assert session.typed() == ["do:shell sleep 600"]


def test_an_open_popup_does_not_stop_a_switch(start):
    session = start("tui")
    session.start_slow_turn()
    session.press("/")
    session.see("/model")
    session.switch("acp")
    assert session.typed() == ["do:slow"]


def test_starting_mcp_servers_is_not_a_turn(start):
    session = start("acp", "-c", 'mcp_servers.slow={command="sleep",args=["3"],startup_timeout_sec=3}')
    session.switch("tui")
    session.until(lambda values: values["hybrid"]["agentSessionId"])
    session.switch("acp")
    assert session.hybrid["side"] == "acp"


def test_a_conversation_that_is_open_outside_is_refused_on_both_sides(start, agent):
    session = start("acp")
    session.say("first")
    session.call("session/close")
    with BareTui(agent, "resume", session.conversation) as outside:
        outside.see("echo: first")
        for side in ("acp", "tui"):
            assert session.refusal("hybrid/resume", side=side).code == "hybrid/occupied-external"
    session.call("hybrid/resume", side="acp")
    assert session.messages() == exchanges("first")


def test_a_failed_model_request_is_an_error(start):
    session = start("acp")
    session.send("do:status 400")
    session.until(lambda values: (values.get("attention") or {}).get("kind") == "error")
    assert session.events("turn/end")[-1]["data"]["reason"]["kind"] == "error"
    commands = {it["name"] for it in session.values["commands"]}
    assert "compact" in commands
    assert "logout" not in commands


def test_a_message_waiting_to_be_steered_in_takes_a_second_interrupt(start):
    session = start("tui")
    session.start_slow_turn("one")
    session.send("two do:slow")
    session.switch("acp")
    assert session.typed() == ["one do:slow", "two do:slow"]


def test_a_profile_and_its_restrictions_reach_the_chat(start, agent):
    settings = 'model = "gpt-6-sol"\nsandbox_mode = "read-only"'
    agent.write(".codex/careful.config.toml", settings)
    session = start("tui", "-p", "careful", "--disable", "shell_tool", "--search")
    session.say("first")
    assert session.switch("acp")["unsupported"] == ["--search"]
    request = session.say("second")
    assert (request.model, last_policy(agent)[0]) == ("gpt-6-sol", "read-only")
    session.say("do:shell echo ran", "tool finished: unsupported call")
