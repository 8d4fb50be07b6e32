"""Switching, when all goes well."""

import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from tests.hybrid.rig import exchanges
from tests.support.scripted import BIN
from tests.support.waiting import wait_for


def test_one_conversation_moves_to_the_chat_and_back(rig):
    session = rig.talked("tui")
    conversation = session.conversation
    assert session.switch("acp") == {"side": "acp", "draft": "", "dropped": [], "unsupported": []}
    assert (session.values["mainTerminal"], rig.alive("tui")) == (None, [])
    session.say("two")
    assert session.switch("tui")["side"] == "tui"
    session.viewer.see("echo: two")
    session.say("three")
    assert session.hybrid["unsynced"]
    session.switch("acp")
    assert session.messages() == exchanges("one", "two", "three")
    assert not session.hybrid["unsynced"]
    assert set(session.history("agentSessionId")) == {None, conversation}
    session.call("session/close")
    assert rig.server.processes() == {}


def test_the_phases_of_both_directions_are_published_in_order(rig):
    session = rig.talked("tui")
    session.switch("acp")
    session.switch("tui")
    assert session.history("phase") == [
        *("starting", None),
        *("interrupting", "stopping", "starting", "loading", None),
        *("cancelling", "stopping", "starting", None),
    ]
    assert session.history("side") == ["switching", "tui", "switching", "acp", "switching", "tui"]


def test_an_idle_terminal_gets_no_interrupt_key(rig):
    session = rig.talked("tui")
    rig.client.wait_for_values(session.id, lambda values: values["attention"])
    session.switch("acp")
    assert rig.agent.journal("interrupt") == []


def test_a_turn_in_the_terminal_is_interrupted_first(rig):
    session = rig.talked("tui")
    session.hold_turn()
    session.switch("acp")
    assert rig.agent.journal("interrupt")
    assert "awaiting_choice" not in session.history("phase")
    session.say("two")


def test_viewers_of_the_terminal_are_told_why_it_closed(rig):
    session = rig.talked("tui")
    stream = session.viewer.stream
    session.switch("acp")
    assert stream.rest()[-1]["info"]["closeReason"] == "switched-to-chat"


@pytest.fixture
def stuck(rig):
    """A session that waits for a choice, because its TUI ignores the interrupt key."""
    session = rig.talked("tui")
    rig.agent.fail("tui-interrupt", "ignore", times=None)
    session.release = session.hold_turn()
    session.switching = session.later("hybrid/switch", to="acp")
    rig.agent.wait_for("interrupt")
    assert session.hybrid["phase"] == "interrupting"
    rig.skip(10)
    session.wait(phase="awaiting_choice", side="switching", to="acp", **{"from": "tui"})
    return session


def test_force_ends_a_turn_that_will_not_stop(rig, stuck):
    stuck.call("hybrid/choose", choice="force")
    assert stuck.switching.result()["side"] == "acp"
    assert rig.alive("tui") == []


def test_cancel_leaves_the_terminal_as_it_was(rig, stuck):
    tuis = rig.alive("tui")
    stuck.call("hybrid/choose", choice="cancel")
    assert stuck.switching.result()["side"] == "tui"
    stuck.release.touch()
    stuck.say("two")
    assert rig.alive("tui") == tuis
    assert "error" not in stuck.hybrid


def test_wait_gives_the_turn_ten_more_seconds(rig, stuck):
    presses = len(rig.agent.journal("interrupt"))
    stuck.call("hybrid/choose", choice="wait")
    rig.agent.wait_for("interrupt", presses + 1)
    rig.skip(10)
    stuck.wait(phase="awaiting_choice")
    rig.agent.mend()
    stuck.call("hybrid/choose", choice="wait")
    assert stuck.switching.result()["side"] == "acp"


def test_the_switch_goes_on_when_the_turn_ends_before_anybody_chooses(stuck):
    stuck.release.touch()
    assert stuck.switching.result()["side"] == "acp"


def test_a_choice_that_nobody_makes_counts_as_cancel(rig, stuck):
    rig.skip(300)
    assert stuck.switching.result()["side"] == "tui"


def test_during_a_switch_nothing_else_is_taken_or_queued(rig, stuck):
    stuck.viewer.type("lost\r")
    assert stuck.refusal("hybrid/switch", to="tui").code == "hybrid/switching"
    assert stuck.refusal("hybrid/resume", side="tui").code == "hybrid/switching"
    assert stuck.refusal("session/close").code == "hybrid/switching"
    assert stuck.refusal("hybrid/remove").code == "hybrid/switching"
    assert stuck.refusal("hybrid/choose", choice="maybe").code == "gateway/bad-request"
    refusal = stuck.prompt_refusal()
    assert (refusal.code, refusal.details) == ("session/agent-busy", {"reason": "switching"})
    stuck.viewer.stream.send({"type": "resize", "cols": 90, "rows": 30})
    stuck.viewer.until(lambda: stuck.viewer.info["cols"] == 90)  # So the keys before it have arrived.
    stuck.call("hybrid/choose", choice="cancel")
    stuck.switching.result()
    stuck.release.touch()
    stuck.say("two")
    assert rig.agent.journal("prompt", text="lost") == []


def test_requests_for_the_wrong_side_are_refused(rig):
    session = rig.talked("tui")
    assert session.refusal("hybrid/switch", to="tui").code == "hybrid/wrong-side"
    assert session.refusal("hybrid/switch", to="chat").code == "gateway/bad-request"
    assert session.refusal("hybrid/choose", choice="force").code == "hybrid/wrong-side"
    assert session.refusal("hybrid/resume", side="acp").code == "hybrid/wrong-side"
    assert session.prompt_refusal().details == {"reason": "wrong_side"}


@pytest.mark.parametrize("mode", ["terminal", "chat"])
def test_only_a_hybrid_session_switches(rig, mode):
    session = rig.start("acp", rig.config(mode))
    assert session.refusal("hybrid/switch", to="tui").details == {"reason": "unknown_agent"}
    assert not session.values.get("hybrid", {}).get("canSwitch")


def test_a_caller_that_disconnects_does_not_abort_the_switch(rig):
    session = rig.talked("tui")
    rig.agent.fail("session/load", "hang")
    payload = {"args": {"sessionId": session.id, "to": "acp"}}
    body = json.dumps({"type": "client-request", "rpcId": "1", "method": "hybrid/switch", "payload": payload})
    with closing(HTTPConnection("127.0.0.1", rig.server.port)) as caller:
        caller.request(
            "POST", "/api/hybrid/switch", body, {"content-type": "application/json", **rig.client.headers}
        )
        session.wait(phase="loading")
    assert session.hybrid["phase"] == "loading"
    rig.agent.mend()
    session.wait(side="acp")


def test_the_chat_turn_is_cancelled_and_the_queue_comes_back_as_a_draft(rig):
    session = rig.talked("acp")
    session.hold_turn()
    session.prompt("first")
    session.prompt("second")
    assert session.switch("tui")["draft"] == "first\n\nsecond"
    assert session.values["inbox"] == {"next-turn": [], "next-step": []}
    assert session.notice("queue_returned")["params"] == {"count": 2, "draft": "first\n\nsecond"}
    methods = [it["method"] for it in rig.requests() if it["method"] != "session/list"]
    assert methods[-2:] == ["session/cancel", "session/close"]
    session.say("two")
    assert rig.agent.journal("prompt", text="first") == []


def test_an_open_permission_request_is_answered_as_cancelled(rig):
    session = rig.talked("acp")
    session.prompt("@bash")
    rig.client.wait_for_values(session.id, lambda values: values.get("requests"))
    session.switch("tui")
    assert rig.agent.journal("answer")[0]["message"]["result"] == {"outcome": {"outcome": "cancelled"}}
    assert (session.values["requests"], session.values["attention"]) == ([], None)


def test_a_chat_with_no_message_can_visit_the_terminal_and_return(rig):
    session = rig.start("acp")
    assert session.hybrid["canSwitch"]
    session.switch("tui")
    assert "--resume" not in rig.agent.journal("start", side="tui")[0]["arguments"]
    assert session.hybrid["canSwitch"]
    session.switch("acp")
    session.switch("tui")
    session.say("one")
    session.switch("acp")
    assert session.messages() == exchanges("one")


def test_a_chat_that_is_switched_in_its_first_turn_keeps_its_conversation(rig):
    session = rig.start("acp")
    session.hold_turn()
    session.switch("tui")
    assert rig.agent.journal("start", side="tui")[0]["arguments"] == ["--resume", session.conversation]


def test_the_resume_command_keeps_settings_and_reports_the_rest(rig):
    config = rig.config(args=["--model", "opus", "--verbose", "--name", "secret name", "one"])
    session = rig.start("tui", config)
    session.viewer.see("echo: one")
    assert session.switch("acp")["unsupported"] == ["--verbose"]
    assert session.notice("unsupported")["params"] == {"arguments": ["--verbose"]}
    assert session.switch("tui", cols=120, rows=40)["dropped"] == ["--name", "one"]
    assert (session.notice("dropped")["params"], session.notice("unsupported")) == (
        {"arguments": ["--name", "one"]},
        None,
    )
    arguments = rig.agent.journal("start", side="tui")[-1]["arguments"]
    assert arguments[:3] + arguments[-2:] == [
        "--model",
        "opus",
        "--verbose",
        "--resume",
        session.conversation,
    ]
    assert (session.viewer.info["cols"], session.viewer.info["rows"]) == (120, 40)
    assert len(rig.agent.journal("prompt", text="one")) == 1


def last_options(rig):
    prompt = rig.agent.journal("prompt")[-1]
    return prompt["mode"], prompt["model"], prompt["effort"]


def test_choices_made_in_the_chat_override_the_command_on_both_sides(rig):
    session = rig.talked("acp", rig.config(args=["--model", "opus", "--effort", "high"]))
    assert last_options(rig) == ("default", "opus", "high")
    session.call("chat/setOption", configId="model", value="haiku")
    session.call("chat/setOption", configId="mode", value="plan")
    for side in ("tui", "acp"):
        session.switch(side)
        session.say(f"on the {side} side")
        assert last_options(rig) == ("plan", "haiku", "high")


def test_a_connectors_own_defaults_do_not_reach_the_terminal(rig):
    session = rig.talked("acp")
    session.switch("tui")
    assert rig.agent.journal("start", side="tui")[0]["arguments"] == ["--resume", session.conversation]


def test_a_mode_narrowed_in_the_terminal_is_the_ceiling_from_then_on(rig):
    session = rig.talked("tui", rig.config(args=["--dangerously-skip-permissions"], env={"IS_SANDBOX": "1"}))
    assert session.values["permissions"] == {"currentValue": "auto"}
    session.viewer.type("\x1b[Z")
    session.viewer.see("manual mode")
    session.switch("acp")
    assert session.values["permissions"] == {"currentValue": "ask"}
    session.say("two")
    session.switch("tui")
    session.say("three")
    assert [it["mode"] for it in rig.agent.journal("prompt")] == ["bypassPermissions", "default", "default"]


def test_the_chat_asks_unless_the_config_or_the_user_says_otherwise(rig):
    session = rig.talked("acp")
    assert session.values["permissions"] == {"currentValue": "ask"}
    session.call("chat/setPermissions", mode="auto")
    session.switch("tui")
    session.switch("acp")
    rig.restart()
    session.call("hybrid/resume", side="acp")
    assert session.values["permissions"] == {"currentValue": "auto"}
    config = rig.client.call("launchConfigs/get", id=rig.config())
    fields = {key: config[key] for key in ("id", "name", "cmd", "mode")}
    rig.client.call("launchConfigs/save", **fields, autoApprove=True)
    assert rig.start("acp", config["id"]).values["permissions"] == {"currentValue": "auto"}


@pytest.mark.parametrize(("side", "other"), [("tui", "acp"), ("acp", "tui")])
def test_background_work_ends_with_its_side_but_only_after_a_confirmation(rig, side, other):
    session = rig.talked(side, rig.config(args=["--dangerously-skip-permissions"], env={"IS_SANDBOX": "1"}))
    session.start_background_command()
    refusal = session.refusal("hybrid/switch", to=other)
    assert (refusal.code, refusal.details["confirm"]) == ("hybrid/confirmation-required", ["jobs"])
    assert session.hybrid["side"] == side
    assert rig.has_background_command()
    session.switch(other, confirm=["jobs"])
    assert not rig.has_background_command()


def test_extra_shells_outlive_a_switch_but_not_the_session(rig):
    session = rig.talked("tui")
    rig.client.call("terminal/create", agentId=session.id, id="extra", cols=80, rows=24)
    session.switch("acp")
    assert [(it["id"], it["state"]) for it in session.call("terminal/list")] == [("extra", "running")]
    session.call("session/close")
    assert rig.server.processes() == {}


def test_an_old_connector_gives_a_notice_and_no_refusal(rig):
    session = rig.talked("tui", rig.config(env={"SCRIPTED_VERSION": "0.50.0"}))
    session.switch("acp")
    assert "0.50.0" in session.notice("old_version")["text"]
    session.switch("tui")
    wait_for(lambda: session.notice("old_version") is None)


@pytest.mark.parametrize("place", ["versions/2.0.7", "node_modules/@anthropic-ai/claude-code/bin/claude.exe"])
def test_an_old_agent_gives_a_notice_though_its_terminal_never_ran(rig, place):
    program = rig.server.root / place
    program.parent.mkdir(parents=True)
    program.write_text(f'#!/bin/sh\nexec {BIN}/claude "$@"\n')
    program.chmod(0o755)
    if "node_modules" in place:
        manifest = '{"name": "@anthropic-ai/claude-code", "version": "2.0.7"}'
        (program.parent.parent / "package.json").write_text(manifest)
    (rig.folder_with() / "claude").symlink_to(program)
    session = rig.talked("acp", rig.save([rig.folder_with() / "claude"]))
    assert session.notice("old_version")["text"].startswith("Claude Code 2.0.7 is older than 2.1.316")


def test_a_restriction_that_the_chat_cannot_enforce_needs_one_confirmation_that_names_it(rig):
    folder = rig.folder_with()
    (folder / "codex").symlink_to(BIN / "claude")
    with_codex_mode = "from tests.scripted import acp; acp.MODES['read-only'] = 'Read only'; acp.main([])"
    (folder / "codex-acp").write_text(f"#!/usr/bin/env python3\n{with_codex_mode}\n")
    (folder / "codex-acp").chmod(0o755)
    config = rig.save(["codex", "--oss"], PATH=f"{folder}:{rig.server.env['PATH']}")
    refusal = rig.client.refusal("session/create", agentPreset=config)
    assert (refusal.code, refusal.details["flags"]) == ("hybrid/confirmation-required", ["--oss"])
    assert "--oss" in refusal.message
    assert rig.agent.journal("open") == []
    session = rig.start("acp", config, confirm=refusal.details["confirm"])
    session.call("session/close")
    session.call("hybrid/resume", side="acp")
