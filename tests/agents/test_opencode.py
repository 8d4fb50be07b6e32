"""Where the real OpenCode needs care."""

import pytest

from tests.support.bare_agent import BareConnector
from tests.support.real_agents import only
from tests.support.real_session import exchanges

pytestmark = [pytest.mark.agents, only("opencode")]


def test_model_effort_and_mode_carry_over_both_ways(start):
    session = start("acp")
    session.say("first")
    session.choose(model="mock/mock-2", effort="high", mode="plan")
    session.switch("tui")
    session.see("Plan · mock-2")
    request = session.say("second")
    assert (request.model, request.effort) == ("mock-2", "high")

    session.press("\x1b[Z")
    session.see("┃ Build ·")
    session.switch("acp")
    assert session.options == {"model": "mock/mock-2", "effort": "high", "mode": "build"}


def test_auto_is_carried_out_by_the_chat_and_ends_when_the_user_says_so(start, agent):
    session = start("acp", "--auto")
    session.say("do:shell touch first.txt", "tool finished")
    assert (agent.project / "first.txt").exists()

    session.call("chat/setPermissions", mode="ask")
    session.switch("tui")
    session.see("tool finished")
    session.send("do:shell touch second.txt")
    session.until(lambda values: values["status"] == "waiting")
    session.switch("acp")
    assert not (agent.project / "second.txt").exists()


def test_a_typed_ahead_message_takes_a_second_interrupt_and_warming_leaves_no_trace(start, agent, client):
    session = start("tui")
    session.start_slow_turn("one")
    session.send("two do:slow")
    session.switch("acp")
    assert session.typed() == ["one do:slow", "two do:slow"]
    listed = client.call(
        "hybrid/conversations", agentPreset=session.values["agentPreset"], cwd=str(agent.project)
    )
    assert [item["agentSessionId"] for item in listed["items"]] == [session.conversation]
    assert not session.values["capabilities"]["steering"]


def test_a_conversation_picked_in_the_terminal_is_followed_without_a_turn(start):
    session = start("tui")
    session.say("old")
    session.see("Mock title")
    session.wait(canSwitch=True)
    old = session.conversation
    session.send("/new")
    session.wait(canSwitch=False)
    session.send("/sessions")
    session.see("Sessions")
    session.press("\r")
    session.see("echo: old")
    session.switch("acp")
    assert (session.conversation, session.messages()) == (old, exchanges("old"))


def test_a_deleted_conversation_does_not_resume_as_an_empty_one(start, agent):
    session = start("acp")
    session.say("first")
    session.call("session/close")
    with BareConnector(agent) as connector:
        connector.initialize()
        connector.call("session/delete", sessionId=session.conversation)
    for side in ("tui", "acp"):
        assert session.refusal("hybrid/resume", side=side).code == "hybrid/session-missing"
