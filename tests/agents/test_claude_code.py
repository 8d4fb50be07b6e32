"""Where the real Claude Code needs care."""

import json

import pytest

from tests.support.bare_agent import BareTui
from tests.support.real_agents import only
from tests.support.real_session import exchanges
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.agents, only("claude")]


def test_model_effort_and_mode_carry_over_both_ways(start):
    session = start("acp", "--model", "opus", "--effort", "max", "--permission-mode", "acceptEdits")
    assert session.options.items() >= {"model": "opus", "effort": "max", "mode": "acceptEdits"}.items()
    session.choose(model="sonnet", effort="high", mode="plan")
    session.say("first")

    session.switch("tui")
    session.see("plan mode on")
    request = session.say("second")
    assert ("sonnet" in request.model, request.effort) == (True, "high")

    session.send("/effort low")
    session.see("Set effort level to low")
    session.press("\x1b[Z")
    session.see("auto mode on")
    session.switch("acp")
    assert (session.options["effort"], session.options["mode"]) == ("low", "auto")
    request = session.say("third")
    assert ("sonnet" in request.model, request.effort) == (True, "low")
    assert session.typed() == ["first", "second", "/effort low", "third"]


def test_a_model_chosen_in_the_terminal_beats_the_launch_flag(start):
    session = start("tui", "--model", "opus")
    session.send("/model sonnet")
    session.see("Set model to")
    session.say("first")
    session.switch("acp")
    assert "sonnet" in session.say("second").model


def test_restrictions_and_an_unlisted_model_reach_the_chat(start):
    denied = "--disallowedTools", "Bash", "Edit"
    session = start(
        "tui", *denied, "--model", "gateway-model", "--append-system-prompt", "Be brief.", "--ide"
    )
    session.say("first")
    assert session.switch("acp")["unsupported"] == ["--ide"]
    request = session.say("second")
    assert "Read" in request.tools
    assert not {"Bash", "Edit"} & set(request.tools)
    assert request.model == "gateway-model"


def test_an_open_permission_prompt_and_a_typed_ahead_message_do_not_stop_a_switch(start, agent):
    session = start("tui")
    session.start_slow_turn()
    session.send("do:shell touch made.txt")
    session.switch("acp")
    assert session.typed() == ["do:slow", "do:shell touch made.txt"]

    session.switch("tui")
    session.send("do:shell touch other.txt")
    session.see("Do you want to proceed?")
    session.switch("acp")
    assert session.options["mode"] == "default"
    assert not list(agent.project.glob("*.txt"))


def test_a_background_command_is_ended_only_after_a_confirmation(start, server, agent):
    session = start("tui", "--allowedTools", "Bash")
    session.send("do:background sleep 600")
    wait_for(lambda: any('"shell"' in it.read_text() for it in agent.home.glob(".claude/sessions/*.json")))
    session.wait(canSwitch=True)
    refusal = session.refusal("hybrid/switch", to="acp")
    assert refusal.code == "hybrid/confirmation-required"
    session.switch("acp", confirm=refusal.details["confirm"])
    assert not [command for command in server.processes().values() if "sleep 600" in command]


def test_left_on_an_empty_prompt_keeps_the_conversation_in_the_terminal(start):
    session = start("tui")
    session.say("first")
    conversation = session.conversation
    session.press("\x1b[D")
    session.say("second")
    session.switch("acp")
    assert (session.conversation, session.messages()) == (conversation, exchanges("first", "second"))


def test_a_cleared_conversation_switches_before_its_first_message(start):
    session = start("tui")
    session.say("first")
    old = session.conversation
    session.send("/clear")
    session.until(lambda values: values["hybrid"]["agentSessionId"] != old)
    session.switch("acp")
    assert session.say("second").typed[-1:] == ["second"]
    assert session.typed() == ["second"]


def test_clear_is_refused_in_chat_and_internal_commands_are_hidden(start, client):
    session = start("acp")
    commands = {it["name"] for it in session.until(lambda values: values.get("commands"))["commands"]}
    assert "compact" in commands
    assert not commands & {"login", "logout", "clear", "heapdump", "__remote-workflow"}
    content = [{"type": "text", "text": "/clear"}]
    assert (
        "/clear"
        in session.refusal("session/prompt", requestId="clearing", mode="queue", content=content).message
    )


def test_a_bypass_mode_that_is_not_on_offer_is_reported(start, agent):
    agent.write(".claude/settings.json", {"permissions": {"disableBypassPermissionsMode": "disable"}})
    session = start("acp", "--dangerously-skip-permissions")
    assert session.options["mode"] != "bypassPermissions"
    assert "bypassPermissions" in json.dumps(session.events("webmux/notice"))


def test_a_plan_is_never_approved_automatically(start):
    session = start("acp")
    session.call("chat/setPermissions", mode="auto")
    session.choose(mode="plan")
    session.send("do:call ExitPlanMode {}")
    assert session.request()["tool"]["kind"] == "switch_mode"
    session.answer("allow_once")
    session.rest()
    session.switch("tui")
    session.see("manual mode on")


def test_a_conversation_that_is_open_outside_is_refused(start, agent):
    session = start("tui")
    session.say("first")
    session.wait(canSwitch=True)
    registered = lambda: len(list(agent.home.glob(".claude/sessions/*.json")))  # noqa: E731
    with BareTui(agent, "--resume", session.conversation) as outside:
        outside.see("echo: first")
        wait_for(lambda: registered() == 2)
        assert session.refusal("hybrid/switch", to="acp").code == "hybrid/occupied-external"
    session.switch("acp")
    session.switch("tui")  # The connector's own child registers too, and does not count.


def test_resume_in_a_terminal_takes_the_conversation_of_an_idle_chat(start):
    holder = start("tui")  # /resume does not find a conversation that was held only in chat.
    holder.say("first")
    holder.switch("acp")
    taker = start("tui")
    taker.send(f"/resume {holder.conversation}")
    holder.wait(state="interrupted")
    taker.see("echo: first")
    assert taker.say("second").typed == ["first", "second"]
    taker.call("session/close")
    assert holder.say("third").typed == ["first", "second", "third"]
    assert holder.messages() == exchanges("first", "second", "third")


def test_resume_in_a_terminal_leaves_another_terminal_its_conversation(start):
    holder, intruder = start("tui"), start("tui")
    holder.say("first")
    intruder.say("own")
    holder.wait(canSwitch=True)
    intruder.wait(canSwitch=True)
    intruder.send(f"/resume {holder.conversation}")
    intruder.until(lambda values: "conversation_kept" in [it["code"] for it in values["hybrid"]["notices"]])
    intruder.see("echo: own")
    assert intruder.say("more").typed == ["own", "more"]
    assert holder.say("second").typed == ["first", "second"]


def test_a_model_flag_beats_the_model_variable_in_chat_too(start):
    session = start("acp", "--model", "gateway-large", env={"ANTHROPIC_MODEL": "gateway-small"})
    assert session.say("first").model == "gateway-large"
