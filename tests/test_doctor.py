import os

import pytest

from tests.support import scripted
from tests.support.command_line import webmux
from tests.support.server import Server


@pytest.fixture
def machine(tmp_path):
    """No server runs, and PATH has a shell and whatever a test puts in `bin`."""
    machine = Server(tmp_path)
    machine.bin = tmp_path / "bin"
    machine.bin.mkdir()
    (machine.bin / "bash").symlink_to("/bin/bash")
    machine.env["PATH"] = str(machine.bin)
    return machine


def install(machine, name, script):
    (machine.bin / name).write_text(f"#!/bin/sh\n{script}\n")
    (machine.bin / name).chmod(0o755)


def test_a_bare_machine_passes_with_notes_and_stays_unchanged(machine):
    result = webmux(machine, "doctor")
    assert result.returncode == 0
    fix = "Run `npm install -g @anthropic-ai/claude-code`"
    assert f"note  Claude Code: claude is not installed\n      fix: {fix}" in result.stdout
    assert not machine.state.exists()


def test_each_fault_of_an_agent_comes_with_its_fix(machine):
    install(machine, "claude", "echo '2.0.1 (Claude Code)'")
    install(machine, "node", "echo v20.1.0")
    install(machine, "omp", "echo 'bun: not found' >&2; exit 127")
    result = webmux(machine, "doctor")
    assert result.returncode == 1
    assert (
        f"2.0.1 at {machine.bin}/claude is older than 2.1.316\n      fix: Update Claude Code."
        in result.stdout
    )
    assert (
        "there is no chat\n      fix: npm install -g @agentclientprotocol/claude-agent-acp" in result.stdout
    )
    assert "is older than 22.0\n      fix: Install Node.js 22" in result.stdout
    assert "--version` failed: bun: not found" in result.stdout


def test_it_looks_where_the_start_up_files_and_the_launch_config_point(server, client):
    scripted.save_config(server, client, env={"SECRET": "hidden-value"})
    (server.home / ".bashrc").write_text(f"echo noise; PATH={scripted.BIN}:$PATH")
    output = webmux(server, "doctor").stdout
    assert output.count(f" at {scripted.BIN}/claude\n") == 2
    assert "hidden-value" not in output


def test_exposed_and_damaged_files_are_reported(machine):
    machine.state.mkdir()
    (machine.state / "settings.json").write_text("{")
    os.chmod(machine.state, 0o755)
    os.chmod(machine.state / "settings.json", 0o644)
    result = webmux(machine, "doctor")
    assert result.returncode == 1
    assert f"other users can reach settings.json\n      fix: chmod -R go= {machine.state}" in result.stdout
    assert result.stdout.count("settings.json cannot be used") == 1
