"""Permissions, messages, secrets and processes, at the moments when they are most easily lost."""

import json
import signal
import subprocess
import sys

import pytest

from tests.support.scripted import config_directory
from tests.support.server import REPOSITORY, WEBMUX
from tests.support.terminals import Follower
from tests.support.waiting import wait_for

BYPASS = {"args": ["--dangerously-skip-permissions"], "env": {"IS_SANDBOX": "1"}}
SET_OPTION = "session/set_config_option"


def modes(rig):
    return [it["mode"] for it in rig.agent.journal("prompt")]


def test_a_switch_fails_if_the_chat_would_stay_in_a_wider_mode(rig):
    session = rig.talked("tui", rig.config(**BYPASS))
    session.viewer.type("\x1b[Z")
    session.viewer.see("manual mode")
    rig.agent.fail(SET_OPTION, "error")
    refusal = session.refusal("hybrid/switch", to="acp")
    assert refusal.details["cause"]["code"] == "agent/mode-refused"
    session.say("two")
    assert (session.hybrid["side"], modes(rig)) == ("tui", ["bypassPermissions", "default"])


@pytest.mark.parametrize("action", ["error", "exit"])
def test_a_wake_that_cannot_set_the_mode_sends_nothing_and_the_next_one_sets_it(rig, action):
    session = rig.talked("acp", rig.config(**BYPASS))
    session.call("chat/setOption", configId="mode", value="plan")
    rig.skip_until(lambda: session.hybrid["dormant"], 1801)
    rig.agent.fail(SET_OPTION, action)
    session.prompt("two")
    session.wait(state="interrupted")
    session.say("three")
    assert modes(rig) == ["bypassPermissions", "plan", "plan"]


def test_a_mode_that_is_not_on_offer_only_gives_a_notice_if_the_agents_own_is_narrower(rig):
    session = rig.talked("acp", rig.config(args=BYPASS["args"]))
    notices = [it["data"] for it in rig.client.events(session.id) if it["type"] == "webmux/notice"]
    assert ([it["code"] for it in notices], modes(rig)) == (["option-skipped"], ["default"])


def test_a_chosen_mode_that_the_agent_no_longer_has_is_refused_once_and_then_forgotten(rig):
    command = ["sh", "-c", "exec claude-agent-acp"]
    config = rig.save(command, mode="chat", IS_SANDBOX="1")
    session = rig.talked("acp", config)
    session.call("chat/setOption", configId="mode", value="bypassPermissions")
    session.call("session/close")
    saved = rig.client.call("launchConfigs/get", id=config)
    edit = {"name": saved["name"], "cmd": command, "mode": "chat", "env": saved["env"] | {"IS_SANDBOX": ""}}
    rig.client.call("launchConfigs/save", id=config, **edit)
    assert session.refusal("hybrid/resume", side="acp").code == "agent/mode-refused"
    session.call("hybrid/resume", side="acp")


def test_a_mode_narrowed_in_the_terminal_outlasts_a_killed_server(start_rig):
    rig = start_rig()
    session = rig.talked("tui", rig.config(**BYPASS))
    rig.restart(signal.SIGKILL)
    # What Claude Code writes last when its terminal hangs up.
    transcript = config_directory(rig.server) / "projects" / "project" / f"{session.conversation}.jsonl"
    transcript.parent.mkdir(parents=True)
    transcript.write_text('{"type":"permission-mode","permissionMode":"plan"}\n')
    session.call("hybrid/resume", side="acp")
    session.say("two")
    assert modes(rig) == ["bypassPermissions", "plan"]
    assert session.values["permissions"] == {"currentValue": "ask"}


def test_a_returned_queue_is_logged_as_a_draft_before_it_leaves_the_queue(rig):
    """A server may die between any two events."""
    session = rig.talked("acp")
    session.hold_turn()
    session.prompt("unsent")
    session.switch("tui")
    events = rig.client.events(session.id)
    removed = next(it["seq"] for it in events if it["data"].get("outcome") == "canceled")
    assert next(it["seq"] for it in events if '"draft": "unsent"' in json.dumps(it)) < removed


def test_a_value_that_a_crashing_connector_prints_stays_out_of_the_log(rig):
    session = rig.talked("acp", rig.config(env={"API_KEY": "scripted failure"}))
    rig.agent.fail("session/prompt")
    session.prompt("two")
    wait_for(lambda: "agent-exited" in json.dumps(rig.client.events(session.id)))
    log = json.dumps(rig.client.events(session.id))
    assert "scripted failure" not in log and "$API_KEY at session/prompt" in log


def test_a_terminal_that_an_agent_asked_for_does_not_end_with_that_agent(rig):
    """`webmux run` passes its caller's environment."""
    session = rig.talked("tui")
    (started,) = rig.agent.journal("start", side="tui")[-1:]
    rig.client.call("session/create", cmd=["sleep", "654"], env=started["env"], inheritEnv=False)
    session.switch("acp")
    assert "sleep 654 " in rig.server.processes().values()


def test_terminals_that_no_record_names_are_ended_after_a_killed_server(start_rig):
    rig = start_rig()
    created = rig.client.call("session/create", cmd=["sh", "-c", "trap '' HUP; sleep 765"])
    address = {"agentId": created["sessionId"], "id": "extra"}
    rig.client.call("terminal/create", **address, cols=80, rows=24)
    Follower(rig.client, address).type("trap '' HUP; /bin/sleep 766\r")
    wait_for(lambda: {"sleep 765 ", "/bin/sleep 766 "} <= {*rig.server.processes().values()})
    rig.server.stop(signal.SIGKILL)
    (rig.server.state / "hybrid-sessions.json").unlink(missing_ok=True)
    assert rig.server.start().processes() == {}


END_WITHOUT_DESCRIPTORS = """
import asyncio, contextlib, os, resource, subprocess
from webmux_agents import proc

async def main():
    command = ["sh", "-c", "setsid sh -c 'echo $$; exec sleep 60' & wait"]
    root = subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True)
    process, tool = proc.Process.of(root.pid), proc.Process.of(int(root.stdout.readline()))
    await asyncio.to_thread(int)
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
    with contextlib.ExitStack() as crowd, contextlib.suppress(OSError):
        try:
            while True:
                crowd.enter_context(open(os.devnull))
        finally:
            assert process.is_alive()
            await proc.end_tree(process, "marker", 15, 1)
    print(process.is_alive(), tool.is_alive())
    tool.send(9)

asyncio.run(main())
"""


def test_a_whole_tree_is_ended_also_when_descriptors_have_run_out():
    command = [sys.executable, "-c", END_WITHOUT_DESCRIPTORS]
    assert subprocess.check_output(command, cwd=REPOSITORY, text=True) == "False False\n"


def test_a_terminal_gets_the_descriptor_limit_that_the_server_was_started_with(start_server):
    server = start_server(command=["sh", "-c", 'ulimit -Sn 500; exec "$@"', "sh", *WEBMUX])
    server.client().call("session/create", cmd=["sh", "-c", "ulimit -Sn > limit"], cwd=str(server.project))
    limit = server.project / "limit"
    assert wait_for(lambda: limit.exists() and limit.read_text()) == "500\n"
