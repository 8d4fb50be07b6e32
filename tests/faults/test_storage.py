"""A disk that is full or read-only, damaged files, and a server without descriptors."""

import json
import os
import resource
import signal
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from tests.support import raw
from tests.support.client import WireError
from tests.support.scripted import save_config
from tests.support.waiting import wait_for


class SmallDisk:
    """A file system of 2 MiB, in a mount namespace of its own that others reach through /proc."""

    def __init__(self, mount_point):
        mount_point.mkdir()
        script = 'mount -t tmpfs -o size=2m none "$0" && echo && while read way; do '
        script += 'mount -o "remount,bind,$way" "$0"; echo $?; done'
        self._holder = subprocess.Popen(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", script, mount_point],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.is_mounted = bool(self._holder.stdout.readline())
        self.path = Path(f"/proc/{self._holder.pid}/root{mount_point}")

    def remount(self, way):
        print(way, file=self._holder.stdin, flush=True)
        return self._holder.stdout.readline() == "0\n"

    def fill(self):
        with open(self.path / "filler", "ab", buffering=0) as filler, suppress(OSError):
            while True:
                filler.write(bytes(4096))

    def close(self):
        self._holder.communicate()


@pytest.fixture
def disk(tmp_path):
    disk = SmallDisk(tmp_path / "disk")
    if not disk.is_mounted:
        pytest.skip("this system allows no mount namespace")
    yield disk
    disk.close()


def chat(server, client):
    preset = save_config(server, client)
    session_id = client.call("session/create", cwd=str(server.project), agentPreset=preset)["sessionId"]
    converse(client, session_id, "one")
    return session_id


def converse(client, session_id, text):
    client.prompt(session_id, text)
    client.wait_for_values(
        session_id, lambda it: it.get("preview") == f"echo: {text}" and it["status"] == "idle"
    )


def typed(client, session_id):
    events = client.events(session_id)
    assert [event["seq"] for event in events] == list(range(len(events)))
    return [event["data"]["content"][0]["text"] for event in events if event["type"] == "user/message"]


def assert_writes_are_refused(server, client, session_id, cause):
    prompt = {"requestId": "r", "mode": "queue", "content": [{"type": "text", "text": "x" * 9000}]}
    for error in (
        client.refusal("session/prompt", sessionId=session_id, **prompt),
        client.refusal("session/create", cmd=["true"]),
        client.refusal("settings/update", values={"chatIdleSleepMinutes": 1}),
        client.refusal("launchConfigs/save", name="New", cmd=["true"], mode="terminal"),
        client.refusal("workspace/create", path=str(server.home)),
    ):
        assert (error.code, cause in error.message) == ("storage/unavailable", True), error
    assert client.call("settings/get")["chatIdleSleepMinutes"] == 30
    assert typed(client, session_id)[0] == "one"


def test_a_full_disk_refuses_new_work_and_keeps_the_running_turn(disk, start_server):
    server = start_server("--state-dir", str(disk.path / "state"))
    client = server.client()
    session_id, release = chat(server, client), server.root / "release"
    client.prompt(session_id, f"@wait {release}")
    client.wait_for_values(session_id, lambda values: values["status"] == "running")
    disk.fill()
    assert_writes_are_refused(server, client, session_id, "No space left")
    assert any("No space left" in problem for problem in client.call("server/info")["problems"])
    release.touch()
    client.wait_for_values(session_id, lambda values: values["status"] == "idle")
    (disk.path / "filler").unlink()
    converse(client, session_id, "two")
    before = client.events(session_id)
    client = server.restart(signal.SIGKILL)
    assert client.events(session_id)[: len(before)] == before
    assert typed(client, session_id) == ["one", f"@wait {release}", "two"]
    assert client.call("server/info")["problems"] == []


@pytest.mark.parametrize("fault", ["full", "read-only"])
def test_a_server_starts_on_a_disk_that_it_cannot_write(disk, start_server, fault):
    server = start_server("--state-dir", str(disk.path / "state"))
    session_id = chat(server, server.client())
    server.stop(signal.SIGKILL)
    disk.fill() if fault == "full" else wait_for(lambda: disk.remount("ro"))
    client = server.start().client()
    assert_writes_are_refused(server, client, session_id, "No space left" if fault == "full" else "Read-only")
    (disk.path / "filler").unlink() if fault == "full" else disk.remount("rw")
    client = server.restart()
    converse(client, session_id, "two")
    assert typed(client, session_id) == ["one", "two"]


@pytest.mark.parametrize("checkpoint", ["kept", "deleted", "garbage"])
def test_a_torn_last_line_is_dropped_and_the_checkpoint_is_only_a_cache(server, client, checkpoint):
    session_id = chat(server, client)
    client.call("session/close", sessionId=session_id)
    events, values = client.events(session_id), client.values(session_id)
    server.stop()
    folder = server.state / "sessions" / session_id
    with (folder / "events.jsonl").open("ab") as log:
        log.write(b'{"type":"user/message","seq":')
    if checkpoint == "deleted":
        (folder / "checkpoint.json").unlink()
    elif checkpoint == "garbage":
        (folder / "checkpoint.json").write_text('{"version": 1, "index": 5')
    client = server.start().client()
    assert (client.events(session_id), client.values(session_id)) == (events, values)
    client.call("hybrid/resume", sessionId=session_id, side="acp")
    converse(client, session_id, "two")
    assert typed(server.restart(), session_id) == ["one", "two"]


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda text: text.replace('"format":1', '"format":2', 1), "from a newer webmux"),
        (lambda text: text.replace('"seq":3', '"seq":', 1), "line 5 is damaged"),
        (lambda text: text.replace('"step/end"', '"step/new"', 1), "unknown type 'step/new'"),
    ],
)
def test_9_5_a_log_that_cannot_be_read_stays_untouched_and_disables_only_its_session(
    server, client, damage, reason
):
    damaged, healthy = chat(server, client), chat(server, client)
    server.stop()
    log = server.state / "sessions" / damaged / "events.jsonl"
    original = log.read_text()
    log.write_text(damage(original))
    log.with_name("checkpoint.json").unlink()
    client = server.start().client()
    [problem] = client.call("server/info")["problems"]
    assert reason in problem
    assert client.refusal("session/rename", sessionId=damaged, title="x").message == problem
    assert client.refusal("session/create", sessionId=damaged, cmd=["true"]).message == problem
    converse(client, healthy, "two")
    server.stop()
    assert log.read_text() == damage(original)
    log.write_text(original)
    converse(server.start().client(), damaged, "mended")


@pytest.mark.parametrize("content", ['{"version": 1, "', '{"version": 99}'])
@pytest.mark.parametrize(
    "name", ["settings.json", "workspaces.json", "launch-configs.json", "hybrid-sessions.json", "push.json"]
)
def test_a_damaged_or_newer_file_stays_untouched_and_terminals_go_on(server, client, name, content):
    session_id = chat(server, client)
    server.stop()
    path = server.state / name
    original = path.read_bytes() if path.exists() else json.dumps({"version": 1}).encode()
    path.write_text(content)
    client = server.start().client()
    [problem] = client.call("server/info")["problems"]
    assert problem.startswith(f"{name} cannot be used: ")
    assert problem in server.log
    assert typed(client, session_id) == ["one"]
    client.call("session/create", cmd=["touch", "ran"])
    wait_for((server.project / "ran").exists)
    server.stop()
    assert path.read_text() == content
    path.write_bytes(original)
    converse(server.start().client(), session_id, "two")


def test_without_descriptors_calls_are_refused_clearly_and_all_works_again_afterwards(server, client):
    session_id, preset = chat(server, client), save_config(server, client)
    address = {"kind": "session", "sessionId": session_id}
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
    in_use = len(os.listdir(f"/proc/{server.process.pid}/fd"))
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (in_use + 5, limits[1]))
    with ExitStack() as crowd:
        for _ in range(30):
            crowd.enter_context(raw.connect(server))
        wait_for(lambda: "Too many open files" in server.log)
        for endpoint, args in [
            ("session/create", {"cmd": ["true"]}),
            ("session/create", {"agentPreset": preset}),
            ("terminal/create", {"agentId": session_id, "id": "extra", "cols": 80, "rows": 24}),
            ("session/page", {"address": address, "throughSeq": 3}),
            ("session/rename", {"sessionId": session_id, "title": "new"}),
            ("session/search", {"query": "one"}),
            ("settings/update", {"values": {"chatIdleSleepMinutes": 1}}),
        ]:
            assert "Too many open files" in client.refusal(endpoint, **args).message, endpoint
        with suppress(WireError):
            client.call("session/close", sessionId=session_id)
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, limits)
    client = server.client()
    client.call("session/close", sessionId=session_id)
    wait_for(lambda: not server.processes(), lambda: f"the end of {server.processes()}")
    client.call("hybrid/resume", sessionId=session_id, side="acp")
    converse(client, session_id, "two")
    assert typed(client, session_id) == ["one", "two"]
