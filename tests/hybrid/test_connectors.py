"""Finding the connector, also through the shell's start-up files, and keeping it warm."""

import os
import shutil
import signal

import pytest

from tests.hybrid.rig import WRAPPER, exchanges
from tests.support.scripted import BIN
from tests.support.waiting import wait_for

SHELLS = [
    "bash",
    pytest.param("zsh", marks=pytest.mark.skipif(not shutil.which("zsh"), reason="zsh is not installed")),
]


def wrapped(rig, shell, start_up_file):
    (rig.server.home / f".{shell}rc").write_text(start_up_file)
    return rig.save([shell, *WRAPPER, "claude"], PATH=rig.path_with())


@pytest.mark.parametrize("shell", SHELLS)
def test_both_sides_load_the_start_up_file_and_its_noise_stays_out_of_acp(rig, shell):
    noise = """echo '{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"noise"}}'; printf 'no newline'"""
    text = (
        f"{noise}\n[ -t 0 ] || read -r swallowed\nexport PATH={BIN}:$PATH FROM_RC=yes\nalias claude=false\n"
    )
    session = rig.talked("tui", wrapped(rig, shell, text))
    session.switch("acp")
    session.say("two")
    assert session.messages() == exchanges("one", "two")
    assert {it["env"]["FROM_RC"] for it in rig.agent.journal("start")} == {"yes"}
    assert rig.agent.journal("start", side="acp")[-1]["env"]["CLAUDE_CODE_EXECUTABLE"] == str(BIN / "claude")


def test_a_config_directory_that_the_start_up_file_sets_is_where_the_id_is_read(rig):
    other = rig.server.root / "other"
    config = wrapped(rig, "bash", f"export PATH={BIN}:$PATH CLAUDE_CONFIG_DIR={other}")
    conversation = rig.start("tui", config).conversation
    assert (other / "scripted" / "locks" / conversation).exists()


def test_the_configs_own_variable_beats_the_one_that_webmux_would_set(rig):
    rig.start("acp", rig.config(env={"CLAUDE_CODE_EXECUTABLE": "/mine"}))
    assert rig.agent.journal("start")[0]["env"]["CLAUDE_CODE_EXECUTABLE"] == "/mine"


def test_a_start_up_file_that_hangs_is_a_failure_and_not_a_missing_connector(rig):
    config = wrapped(rig, "bash", "sleep 654")
    creating = rig.later("session/create", agentPreset=config)
    wait_for(lambda: "sleep 654 " in rig.server.processes().values())
    rig.skip(10)
    assert (creating.result().code, rig.server.processes()) == ("agent/start-failed", {})
    assert "within 10 seconds" in creating.result().message


def test_a_start_up_file_that_ends_the_shell_is_named(rig):
    refusal = rig.client.refusal("session/create", agentPreset=wrapped(rig, "bash", "echo 'go away'; exit"))
    assert "start-up files of bash" in refusal.message
    assert "go away" in refusal.message


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_a_missing_connector_leaves_the_terminal_usable_and_is_found_once_installed(rig, is_wrapped):
    path = rig.path_with("claude")
    config = wrapped(rig, "bash", "") if is_wrapped else rig.save(["claude"], PATH=path)
    assert rig.client.refusal("session/create", agentPreset=config).code == "hybrid/connector-missing"
    session = rig.start("tui", config)
    session.say("one")
    connector = session.wait(canSwitch=False, reason="connector_missing")["connector"]
    assert connector["installCommand"] == "npm install -g @agentclientprotocol/claude-agent-acp"
    assert connector["docsUrl"].startswith("https://")
    assert session.refusal("hybrid/switch", to="acp").details == connector
    session.call("session/close")
    session.call("hybrid/resume", side="tui")
    session.viewer.see("echo: one")
    assert rig.agent.journal("start", side="acp") == []
    if is_wrapped:
        (rig.server.home / ".bashrc").write_text(f"PATH={BIN}:$PATH")
    else:
        rig.folder_with("claude-agent-acp")
    rig.skip(30)
    assert "connector" not in session.wait(canSwitch=True)
    session.switch("acp")
    assert session.messages() == exchanges("one")


def test_without_a_connector_an_empty_terminal_resumes_too(rig):
    session = rig.start("tui", rig.save(["claude"], PATH=rig.path_with("claude")))
    assert session.conversation
    session.call("session/close")
    session.call("hybrid/resume", side="tui")
    session.say("one")


def test_a_connector_without_its_interpreter_counts_as_missing_and_says_so(rig):
    connector = rig.folder_with("claude") / "claude-agent-acp"
    connector.write_text("#!/usr/bin/env no-such-node\n")
    connector.chmod(0o755)
    config = rig.save(["claude"], PATH=rig.path_with())
    refusal = rig.client.refusal("session/create", agentPreset=config)
    assert refusal.code == "hybrid/connector-missing"
    assert "no-such-node" in refusal.message


def test_a_missing_agent_is_named(rig):
    refusal = rig.client.refusal("session/create", agentPreset=rig.save(["/nowhere/claude"]), startSide="tui")
    assert (refusal.code, refusal.message) == ("agent/not-found", "The command /nowhere/claude was not found")


def warm(rig):
    session = rig.talked("tui")
    rig.skip(1)
    session.wait(warm=True)
    return session


def test_the_connector_that_listed_is_the_one_that_loads_and_only_after_the_terminal(rig):
    session = warm(rig)
    [connector] = rig.alive("acp")
    before = rig.requests()
    assert {it["method"] for it in before} == {"initialize", "session/list"}
    session.say("two")
    session.switch("acp")
    assert rig.requests()[len(before)]["method"] == "session/load"
    assert {it["pid"] for it in rig.requests()} == {connector}
    assert session.messages() == exchanges("one", "two")


def test_the_connector_stays_while_the_terminal_is_watched_and_a_minute_more(rig):
    session = warm(rig)
    connectors = rig.alive("acp")
    rig.skip(600)
    session.look_away()
    rig.skip(15)
    assert (session.hybrid["warm"], rig.alive("acp")) == (True, connectors)
    rig.skip(45)
    session.wait(warm=False)
    wait_for(lambda: rig.alive("acp") == [])
    session.viewer.see("echo: one")
    session.wait(warm=True)


def test_a_terminal_that_nobody_watches_starts_no_connector(rig):
    session = rig.start("tui")
    assert session.conversation
    rig.skip(600)
    session.call("session/close")
    assert rig.agent.journal("start", side="acp") == []


def test_a_cold_switch_starts_the_connector_while_the_terminal_is_still_ending(rig):
    session = rig.talked("acp")
    session.switch("tui")
    rig.agent.fail("tui-exit", "hang")
    switching = session.later("hybrid/switch", to="acp")
    rig.agent.wait_for("request", 2, method="initialize")
    assert rig.requests("session/load") == []
    rig.agent.mend()
    assert switching.result()["side"] == "acp"


def test_at_most_two_connectors_are_warm_and_the_displaced_one_gets_its_place_back(rig):
    first, second, third = warm(rig), warm(rig), warm(rig)
    first.wait(warm=False)
    wait_for(lambda: len(rig.alive("acp")) == 2)
    third.call("session/close")
    first.wait(warm=True)
    assert second.hybrid["warm"]


def test_a_warm_connector_that_dies_is_replaced_at_the_switch(rig):
    session = warm(rig)
    os.kill(rig.alive("acp")[0], signal.SIGKILL)
    session.wait(warm=False)
    session.switch("acp")
    session.say("two")
