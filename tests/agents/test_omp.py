"""Where the real omp needs care."""

import pytest

from tests.support.real_agents import only
from tests.support.real_session import exchanges
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.agents, only("omp")]


def test_model_thinking_and_mode_carry_over_both_ways(start):
    session = start("acp", "--model", "mock/mock-1", "--thinking", "minimal")
    assert session.say("first").effort == "minimal"
    session.choose(model="mock/mock-2", thinking="low", mode="plan")
    session.switch("tui")
    session.see("Plan mode enabled")
    session.see("mock-2")

    session.press("\x1b[Z")
    wait_for(lambda: any('"medium"' in it.read_text() for it in session.agent.home.glob(".omp/**/*.jsonl")))
    session.switch("acp")
    assert session.options == {"model": "mock/mock-2", "thinking": "medium", "mode": "plan"}

    session.choose(mode="default")
    request = session.say("second")
    assert (request.model, request.effort) == ("mock-2", "medium")
    assert session.messages() == exchanges("first", "second")


def test_a_conversation_can_switch_once_its_first_reply_is_over_also_in_the_home_directory(start, agent):
    session = start("tui", cwd=str(agent.home))
    session.start_slow_turn()
    session.wait(reason="not_listed")
    session.press("\x1b")
    session.switch("acp")
    assert session.typed() == ["do:slow"]
    assert not session.values["capabilities"]["steering"]


def test_an_approval_that_comes_as_a_form_is_a_permission_request(start, agent):
    session = start("acp", "--approval-mode", "always-ask")
    session.send('do:call write {"path": "asked.txt", "content": "x"}')
    assert session.request()["kind"] == "permission"
    session.call("chat/setPermissions", mode="auto")
    wait_for((agent.project / "asked.txt").exists)


def test_auto_approve_can_be_turned_off_on_both_sides(start, agent):
    session = start("acp", "--auto-approve")
    session.say("do:shell touch first.txt", "tool finished")
    session.call("chat/setPermissions", mode="ask")
    session.send("do:shell touch second.txt")
    session.request()
    session.switch("tui")
    session.send("do:shell touch third.txt")
    session.until(lambda values: values["status"] == "waiting")
    session.switch("acp")
    assert [path.name for path in agent.project.glob("*.txt")] == ["first.txt"]


def test_a_bad_key_is_a_login_error(start):
    session = start("acp")
    session.send("do:status 401")
    (ending,) = wait_for(lambda: session.events("turn/end"))
    assert ending["data"]["reason"]["error"]["code"] == "auth_required"
