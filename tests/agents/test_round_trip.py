"""Terminal → chat → terminal on every real agent."""

import pytest

from tests.support.real_agents import only
from tests.support.real_session import exchanges

pytestmark = pytest.mark.agents


def test_one_conversation_moves_between_idle_sides(start):
    session = start("tui")
    session.say("first")
    session.switch("acp")
    conversation = session.conversation
    assert session.messages() == exchanges("first")

    session.say("second")
    session.switch("tui")
    session.see("echo: first")
    session.see("echo: second")
    session.say("third")
    session.switch("acp")

    request = session.say("fourth")
    assert request.typed == ["first", "second", "third", "fourth"]
    assert request.replies == ["echo: first", "echo: second", "echo: third"]
    assert session.messages() == exchanges("first", "second", "third", "fourth")
    assert session.conversation == conversation
    assert {it["data"]["code"] for it in session.events("webmux/notice")} <= {"agent"}
    assert not session.hybrid["notices"]
    assert "..." not in session.values["title"]


def test_a_switch_interrupts_a_turn_on_either_side(start):
    session = start("tui")
    session.say("first")
    session.start_slow_turn("terminal")
    session.switch("acp")
    conversation = session.conversation

    session.start_slow_turn("chat")
    session.send("queued")
    assert session.switch("tui")["draft"] == "queued"
    session.see("chat do:slow")
    request = session.say("last")
    session.switch("acp")

    expected = ["first", "terminal do:slow", "chat do:slow", "last"]
    assert "\n".join(request.typed).split() == " ".join(expected).split()
    assert session.typed() == expected
    assert session.conversation == conversation
    assert not session.values.get("replaced")


@only("claude", "opencode")  # The others replay no interrupted text.
@pytest.mark.parametrize("ending", ["close", "restart"])
def test_a_reply_that_is_cut_off_in_the_terminal_is_kept(start, server, ending):
    session = start("tui")
    session.say("first")
    session.start_slow_turn()
    if ending == "close":
        session.call("session/close")
    else:
        session.client = server.restart()
    session.call("hybrid/resume", side="acp")
    role, text = session.messages()[-1]
    assert (role, text.split()[:2]) == ("agent", ["word0", "word1"])


def test_the_chat_follows_a_new_conversation(start):
    session = start("tui")
    session.say("old")
    session.switch("acp")
    old = session.conversation
    session.switch("tui")
    session.see("echo: old")

    session.send("/new")
    session.until(lambda values: values["hybrid"]["agentSessionId"] != old)
    session.say("fresh")
    assert "conversation_changed" in [notice["code"] for notice in session.hybrid["notices"]]
    session.switch("acp")
    session.say("in chat")
    session.switch("tui")
    session.see("echo: in chat")

    assert session.say("last").typed == ["fresh", "in chat", "last"]
    assert session.conversation not in (None, old)
    assert session.messages() == exchanges("old", "fresh", "in chat")


def test_an_empty_chat_can_visit_the_terminal(start):
    session = start("acp")
    session.switch("tui")
    session.switch("acp")
    session.switch("tui")
    session.settle()
    session.say("first")
    session.switch("acp")
    assert session.say("second").typed == ["first", "second"]
    assert session.messages() == exchanges("first", "second")
