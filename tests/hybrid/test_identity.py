"""Which conversation a TUI has, and who else may have it."""

import os
import pty
import subprocess
from contextlib import contextmanager

import pytest

from tests.hybrid.rig import exchanges
from tests.support.scripted import BIN, config_directory, environment
from tests.support.terminals import Program
from tests.support.waiting import wait_for


def reason(session):
    refusal = session.refusal("hybrid/switch", to="acp")
    assert refusal.code == "hybrid/not-eligible"
    return refusal.details["reason"]


@contextmanager
def outside_tui(rig, conversation_id):
    """The agent in a terminal that webmux knows nothing about."""
    rig.allows_second_writer = True
    master, slave = pty.openpty()
    command, env = [BIN / "claude", "--resume", conversation_id], environment(rig.server)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
    with subprocess.Popen(command, cwd=rig.server.project, env=env, **streams) as process:
        try:
            record = config_directory(rig.server) / "sessions" / f"{process.pid}.json"
            wait_for(lambda: record.exists() and conversation_id in record.read_text())
            yield
        finally:
            process.kill()  # Which leaves a stale registration.
            os.close(master)
            os.close(slave)


def test_a_conversation_is_not_switchable_before_its_first_message(rig):
    session = rig.start("tui")
    session.wait(canSwitch=False, reason="not_listed")
    assert session.conversation
    assert reason(session) == "not_listed"
    assert session.history("side") == ["switching", "tui"]
    session.say("one")
    session.wait(canSwitch=True, reason=None)


def test_the_chat_follows_new_and_resume_in_the_terminal(rig):
    session = rig.talked("tui")
    first = session.conversation
    session.switch("acp")
    session.switch("tui")
    session.send("/new")
    second = session.wait_until(lambda hybrid: hybrid["agentSessionId"] != first)["agentSessionId"]
    assert session.notice("conversation_changed")["params"] == {"from": first, "to": second}
    session.say("two")
    session.switch("acp")
    assert session.messages() == exchanges("one", "two")
    assert [event["type"] for event in rig.client.events(session.id)].count("webmux/boundary") == 1
    session.switch("tui")
    session.send(f"/resume {first}")
    session.wait(agentSessionId=first, canSwitch=True)
    wait_for(lambda: rig.records()[session.id]["replacedIds"] == [first, second])


def test_a_detour_through_another_conversation_doubles_nothing(rig):
    session = rig.talked("acp")
    first = session.conversation
    session.switch("tui")
    session.send("/new")
    session.wait_until(lambda hybrid: hybrid["agentSessionId"] != first)
    session.send(f"/resume {first}")
    session.wait(agentSessionId=first)
    session.switch("acp")
    assert session.messages() == exchanges("one")


def test_without_a_registration_the_one_changed_conversation_is_taken(rig):
    older = rig.conversation()
    os.utime(rig.agent.directory / "conversations" / f"{older}.jsonl", (1, 1))
    rig.agent.fail("tui-register", "ignore")
    session = rig.start("tui")
    assert reason(session) == session.hybrid["reason"] == "no_session_id"
    session.say("mine")
    assert session.wait(canSwitch=True)["agentSessionId"] != older
    session.switch("acp")
    assert session.messages() == exchanges("mine")


def test_among_several_changed_conversations_the_user_chooses(rig):
    rig.agent.fail("tui-register", "ignore")
    session = rig.start("tui")
    mine = rig.agent.wait_for("open", side="tui")["conversation"]
    other, taken = rig.conversation(), rig.talked("acp").conversation
    session.say("mine")
    refusal = session.refusal("hybrid/switch", to="acp")
    assert refusal.code == "hybrid/session-ambiguous"
    assert [(it["agentSessionId"], it["title"]) for it in refusal.details["candidates"]] == [
        (mine, "mine"),
        (other, "one"),
    ]
    assert session.hybrid["canSwitch"]
    assert session.refusal("hybrid/switch", to="acp", agentSessionId=taken).code == "hybrid/session-ambiguous"
    session.switch("acp", agentSessionId=mine)
    assert session.messages() == exchanges("mine")


def test_a_resumed_terminal_can_switch_back_at_once_even_without_a_registration(rig):
    session = rig.talked("acp")
    rig.agent.fail("tui-register", "ignore")
    session.switch("tui")
    assert session.hybrid["canSwitch"]
    session.switch("acp")
    assert session.messages() == exchanges("one")


def test_an_agent_under_a_script_of_its_own_is_not_the_root(rig):
    script = rig.folder_with() / "claude"
    script.write_text(f'#!/bin/sh\n{BIN}/claude "$@"\necho done\n')
    script.chmod(0o755)
    session = rig.start("tui", rig.save([script]))
    session.say("one")
    session.wait(canSwitch=False, reason="not_root")
    assert reason(session) == "not_root"


def test_a_conversation_that_another_session_has_is_occupied(rig):
    holder = rig.talked("acp")
    refusal = rig.client.refusal(
        "session/create", agentPreset=rig.config(), agentSessionId=holder.conversation, startSide="tui"
    )
    assert refusal.details == {"reason": "occupied"}


def test_an_idle_chat_gives_its_conversation_to_a_terminal_that_resumes_it(rig):
    rig.allows_second_writer = True  # Until the move is seen.
    holder, session = rig.talked("acp"), rig.start("tui")
    connector = rig.agent.wait_for("open", side="acp")["pid"]
    session.send(f"/resume {holder.conversation}")
    error = holder.wait(state="interrupted")["error"]
    assert (error["code"], error["details"]) == ("hybrid/taken-over", {"sessionId": session.id})
    assert connector not in rig.alive("acp")
    assert holder.prompt_refusal().details == {"reason": "occupied"}
    assert holder.refusal("hybrid/resume", side="acp").details == {"reason": "occupied"}
    session.say("two")
    session.wait(agentSessionId=holder.conversation, canSwitch=True)
    session.call("session/close")
    holder.say("three")
    assert holder.messages() == rig.agent.messages(holder.conversation) == exchanges("one", "two", "three")


@pytest.mark.parametrize("side", ["tui", "acp"])
def test_a_terminal_that_resumes_a_conversation_in_use_returns_to_its_own(rig, side):
    rig.allows_second_writer = True  # Until the move is seen.
    holder, session = rig.talked(side), rig.talked("tui")
    own, release = session.conversation, side == "acp" and holder.hold_turn()
    session.send(f"/resume {holder.conversation}")
    wait_for(lambda: session.notice("conversation_kept"))
    assert holder.conversation not in session.history("agentSessionId")
    session.say("two")
    assert rig.agent.messages(own) == exchanges("one", "two")
    assert holder.history("state") == ["active"]
    if release:
        assert holder.values["status"] == "running"
        release.touch()


def test_two_devices_cannot_open_one_conversation_at_the_same_time(rig):
    arguments = {"agentPreset": rig.config(), "agentSessionId": rig.conversation()}
    calls = [rig.later("session/create", **arguments, startSide=side) for side in ("tui", "acp", "acp")]
    assert sorted(isinstance(call.result(), dict) for call in calls) == [False, False, True]


def test_a_conversation_that_a_plain_terminal_reports_is_occupied_while_that_program_runs(rig):
    session = rig.talked("tui")
    event = f'{{"v":1,"agent":"omp","event":"session_start","session_id":"{session.conversation}"}}'
    plain = Program.puppet(rig.client, rig.server.project)
    plain.emit(f"\x1b]777;notify;warp://cli-agent;{event}\x07")
    session.wait(reason="occupied")
    rig.client.call("session/close", sessionId=plain.session_id)
    session.wait(canSwitch=True)


def test_an_idle_chat_gives_its_conversation_to_a_plain_terminal_that_reports_it(rig):
    session = rig.talked("acp")
    event = f'{{"v":1,"agent":"omp","event":"session_start","session_id":"{session.conversation}"}}'
    Program.puppet(rig.client, rig.server.project).emit(f"\x1b]777;notify;warp://cli-agent;{event}\x07")
    assert session.wait(state="interrupted")["error"]["code"] == "hybrid/taken-over"


def test_a_conversation_that_is_open_outside_webmux_is_refused(rig):
    session = rig.talked("tui")
    with outside_tui(rig, session.conversation):
        assert session.refusal("hybrid/switch", to="acp").code == "hybrid/occupied-external"
        assert session.history("side") == ["switching", "tui"]
        session.call("session/close")
        for side in ("tui", "acp"):
            assert session.refusal("hybrid/resume", side=side).code == "hybrid/occupied-external"
    session.call("hybrid/resume", side="acp")


def test_conversations_begun_anywhere_are_listed_over_all_pages(rig):
    config, held = rig.config(), rig.talked("acp")
    folder = rig.agent.directory / "conversations"
    for number in range(30):
        (folder / f"copy-{number}.jsonl").write_bytes((folder / f"{held.conversation}.jsonl").read_bytes())
    link = rig.server.home / "link"
    link.symlink_to(rig.server.project)
    items = rig.client.call("hybrid/conversations", agentPreset=config, cwd=str(link))["items"]
    assert len(items) == 31
    assert [it["updatedAt"] for it in items] == sorted((it["updatedAt"] for it in items), reverse=True)
    assert {it["agentSessionId"]: it["sessionId"] for it in items if "sessionId" in it} == {
        held.conversation: held.id
    }
    assert rig.client.call("hybrid/conversations", agentPreset=config, cwd="/")["items"] == []
    wait_for(lambda: len(rig.alive("acp")) == 1)


@pytest.mark.parametrize("side", ["tui", "acp"])
def test_an_existing_conversation_opens_on_either_side(rig, side):
    conversation = rig.conversation()
    session = rig.start(side, agentSessionId=conversation)
    session.say("two")
    assert rig.agent.messages(conversation) == exchanges("one", "two")
    if side == "tui":
        session.switch("acp")
    assert session.messages() == exchanges("one", "two")


@pytest.mark.parametrize(
    ("conversation", "code"), [("no-such", "hybrid/session-missing"), ("--print", "gateway/bad-request")]
)
def test_an_unknown_conversation_does_not_open(rig, conversation, code):
    arguments = {"agentPreset": rig.config(), "agentSessionId": conversation, "startSide": "tui"}
    assert rig.client.refusal("session/create", **arguments).code == code
    assert rig.agent.journal("start", side="tui") == []
