"""How programs start and end."""

import asyncio
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.server import WEBMUX
from tests.support.terminals import Program
from tests.support.waiting import PATIENCE, wait_for
from webmux_agents.errors import Refusal
from webmux_agents.terminal.spawn import spawn


def test_a_child_has_default_signals_and_only_its_terminal_open(start_server):
    server = start_server(command=["bash", "-c", 'trap "" HUP QUIT; exec "$@" 9</dev/null', "-", *WEBMUX])
    client = server.client()
    programs = [Program.start(client, server.project, ["sleep", str(1000 + number)]) for number in range(3)]
    (pid,) = (pid for pid, command in server.processes().items() if command == "sleep 1002 ")
    status = dict(
        line.split(":\t", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines() if "\t" in line
    )
    assert [int(status[mask], 16) & 0x7FFFFFFF for mask in ("SigBlk", "SigIgn")] == [0, 0]
    wait_for(lambda: sorted(os.listdir(f"/proc/{pid}/fd")) == ["0", "1", "2"])
    programs[2].follow().type("\x03")
    wait_for(lambda: programs[2].info()["exitCode"] == 130)


def test_erasing_removes_a_whole_character(run):
    follower = run("head -1 | od -An -tx1; read").follow()
    follower.type("a中\x7fb\r")
    follower.see(" 61 62 0a")


@pytest.mark.parametrize(
    ("argv", "env", "directory", "cause"),
    [
        (["no-such-command"], {}, ".", '"no-such-command" was not found'),
        (["sh"], {"PATH": "/nowhere"}, ".", '"sh" was not found'),
        (["sh"], {}, "gone", "gone does not exist"),
        (["./garbage"], {}, ".", "Exec format error"),
        (["sh", "a\0b"], {}, ".", "null byte"),
        (["sh", "\ud800"], {}, ".", "Cannot start sh"),
        (["sh"], {"A=B": "c"}, ".", "illegal environment variable name"),
    ],
)
def test_a_failed_start_names_its_cause_and_leaks_nothing(tmp_path, argv, env, directory, cause):
    (tmp_path / "garbage").write_bytes(b"\0\1\2")
    (tmp_path / "garbage").chmod(0o700)
    descriptors = set(os.listdir("/proc/self/fd"))
    with pytest.raises(Refusal, match=cause) as refusal:
        spawn(argv, env, str(tmp_path / directory), 80, 24)
    assert refusal.value.code == "terminal/start-failed"
    assert len(os.listdir("/proc/self/fd")) <= len(descriptors)


@pytest.mark.parametrize("has_pidfd", [True, False])
def test_the_exit_is_noticed_with_and_without_pidfd(tmp_path, monkeypatch, has_pidfd):
    if not has_pidfd:
        monkeypatch.delattr(os, "pidfd_open", raising=False)

    async def exit_code():
        child = spawn(["sh", "-c", "tty > name; exit 5"], {}, str(tmp_path), 80, 24)
        code = asyncio.Future()
        child.watch_exit(code.set_result)
        await code
        os.close(child.master)
        assert (tmp_path / "name").read_text().strip() == child.tty_name
        return code.result()

    assert asyncio.run(exit_code()) == 5


def test_the_exit_is_noticed_while_a_background_job_floods_the_terminal(run):
    program = run("trap '' HUP; yes & read; exit 4")
    program.follow(ansi=True).type("\r")
    wait_for(lambda: program.info()["exitCode"] == 4)


def test_a_program_that_closes_its_terminal_still_runs(run, server):
    program = run("exec <&- >&- 2>&-; touch closed; until [ -e go ]; do sleep 0.05; done; exit 6")
    wait_for((server.project / "closed").exists)
    assert program.follow().info["state"] == "running"
    (server.project / "go").touch()
    wait_for(lambda: program.info()["exitCode"] == 6)


def test_closing_ends_the_jobs_but_not_what_was_detached(puppet, server):
    shell = puppet.shell()
    follower = shell.follow()
    follower.type("sleep 1001 & setsid -f sleep 1002; sleep 1003\r")

    def sleepers():
        return sorted(
            command.split()[1] for command in server.processes().values() if command.startswith("sleep")
        )

    wait_for(lambda: sleepers() == ["1001", "1002", "1003"])
    shell.call("close")
    assert sleepers() == ["1002"]
    assert follower.stream.rest()[-1]["info"]["state"] == "exited"


def test_stopping_the_server_ends_a_program_that_ignores_the_hang_up(run, server):
    run("trap '' HUP TERM; echo deaf; sleep 1000").follow().see("deaf")
    assert server.stop(signal.SIGTERM) == 0
    assert server.processes() == {}


def test_descriptors_return_to_their_level(puppet, server):
    def count():
        return len(os.listdir(f"/proc/{server.process.pid}/fd"))

    before = count()
    for number in range(5):
        puppet.shell(f"s{number}").call("close")
    wait_for(lambda: count() <= before)


def test_running_out_of_descriptors_is_a_clear_refusal(start_server):
    server = start_server(command=["bash", "-c", 'ulimit -n 40; exec "$@"', "-", *WEBMUX])
    client, programs = server.client(), []
    while True:
        result = client.post(
            "session/create", cwd=str(server.project), cmd=[sys.executable, "-ISc", "input()"]
        )
        if not (result := result.json()["result"])["ok"]:
            break
        programs.append(result["value"]["sessionId"])
    assert "Too many open files" in result["error"]["message"]
    client.call("session/close", sessionId=programs[0])
    Program.start(client, server.project, ["echo", "room again"]).follow().see("room again")


KILLED_BY_ITS_FORK = """
import os, select, sys, webmux

def kill_the_server():
    os.kill(os.getppid(), 9)
    select.select([0], [], [])  # until the terminal has hung up

os.register_at_fork(after_in_child=kill_the_server)
sys.exit(webmux.main())
"""


def test_a_server_that_dies_while_it_starts_a_program_leaves_no_copy_of_itself(start_server):
    server = start_server(command=[sys.executable, "-c", KILLED_BY_ITS_FORK])
    with ThreadPoolExecutor() as pool:
        pool.submit(server.client().call, "session/create", cmd=["sleep", "1000"])
        assert server.process.wait(PATIENCE) == -signal.SIGKILL
        wait_for(lambda: not server.processes(), server.processes)
