"""A power cut, and what the server inherits from whoever starts it."""

import os
import re
import shutil
import signal
import subprocess
import sys

import pytest

from tests.support.scripted import Scripted, save_config
from tests.support.server import REPOSITORY, WEBMUX
from tests.support.waiting import wait_for

WATCHED = [sys.executable, "-m", "tests.faults.watched_server"]


def test_what_was_acknowledged_survives_a_power_cut(start_server):
    server = start_server(command=WATCHED)
    client = server.client()
    session_id = client.call("session/create", agentPreset=save_config(server, client))["sessionId"]
    log = (server.state / "sessions" / session_id / "events.jsonl").resolve()

    def on_disk():
        return log.read_bytes()[: client.call("probe/synced").get(str(log), 0)]

    client.prompt(session_id, f"@wait {server.root / 'never'}")
    Scripted(server).wait_for("prompt")
    client.prompt(session_id, "queued")
    assert b'"text":"queued"' in on_disk()
    [item] = client.values(session_id)["inbox"]["next-turn"]
    edit = {"kind": "edit", "content": [{"type": "text", "text": "edited"}]}
    client.call("session/updateQueue", sessionId=session_id, itemId=item["id"], action=edit)
    assert b'"text":"edited"' in on_disk()
    client.call("chat/setPermissions", sessionId=session_id, mode="auto")
    assert b'"currentValue":"auto"' in on_disk()
    client.call("session/rename", sessionId=session_id, title="Kept")
    kept, synced = on_disk(), client.call("probe/synced")
    assert {str(log.parent), str(log.parent.parent)} <= set(synced)
    server.stop(signal.SIGKILL)
    log.write_bytes(kept)
    values = server.start().client().values(session_id)
    assert (values["title"], values["permissions"]["currentValue"]) == ("Kept", "auto")
    assert values["inbox"]["next-turn"][0]["content"] == edit["content"]


def ended_terminal(client):
    session_id = client.call("session/create", cmd=["sh", "-c", "exit 7"])["sessionId"]
    wait_for(lambda: client.call("terminal/list", sessionId=session_id)[0]["state"] != "running")
    return client.call("terminal/list", sessionId=session_id)[0]


def test_4_5_a_terminal_whose_exit_code_is_lost_has_failed(start_server):
    client = start_server(command=WATCHED).client()
    client.call("probe/ignoreChildren")
    info = ended_terminal(client)
    assert (info["state"], info["exitCode"]) == ("failed", None)
    assert info["error"]


def test_exit_codes_arrive_though_the_servers_parent_ignored_its_children(start_server):
    launcher = "import os, signal, sys; signal.signal(signal.SIGCHLD, signal.SIG_IGN); "
    launcher += "os.execv(sys.argv[1], sys.argv[1:])"
    info = ended_terminal(start_server(command=[sys.executable, "-c", launcher, *WEBMUX]).client())
    assert (info["state"], info["exitCode"]) == ("exited", 7)


def test_a_connector_gets_the_descriptor_limit_that_the_server_was_started_with(start_server):
    server = start_server(command=["sh", "-c", 'ulimit -Sn 500; exec "$@"', "sh", *WEBMUX])
    client = server.client()
    client.call("session/create", agentPreset=save_config(server, client, mode="chat"))
    with open(f"/proc/{Scripted(server).wait_for('start')['pid']}/limits") as limits:
        assert re.search(r"Max open files +(\d+)", limits.read())[1] == "500"


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_accepts_the_manuals_unit(tmp_path):
    unit = re.search(r"```ini\n(.*?)```", (REPOSITORY / "docs/deployment.md").read_text(), re.DOTALL)[1]
    (tmp_path / "webmux.service").write_text(unit.replace("/usr/bin/python3", sys.executable))
    verdict = subprocess.run(
        ["systemd-analyze", "--user", "verify", tmp_path / "webmux.service"],
        env={"PATH": os.environ["PATH"], "HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert (verdict.returncode, "webmux.service" in verdict.stderr) == (0, False), verdict.stderr
