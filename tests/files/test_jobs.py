"""Named by the sections of the wire reference."""

import json
import os

import pytest

from tests.files.jobs import Chat, text_of
from tests.support.scripted import save_config
from tests.support.waiting import wait_for

JOB_FIELDS = {"id", "kind", "label", "owner", "status", "startedAt", "outputLimitBytes", "output"}


@pytest.fixture
def agent(common_server, common, project):
    preset = save_config(common_server, common, "chat", env={"FROM_CONFIG": "config"})
    agent = Chat(common_server, common, preset, project)
    yield agent
    if common.call("session/projections", sessionId=agent.id):
        common.call("hybrid/remove", sessionId=agent.id)


def test_4_7_the_roster_and_the_output_of_a_shell_call(agent):
    assert agent.jobs == []
    agent.run("@bash echo héllo")
    job = agent.job(status="completed")
    assert job.keys() == JOB_FIELDS | {"finishedAt"}
    assert (job["kind"], job["label"], job["owner"]) == ("shell", "echo héllo", agent.id)
    assert job["output"] == {"total": 7, "earliest": 0}
    assert agent.follow(job).rest() == [
        {"type": "opened", "job": job, "from": 0},
        {"type": "output", "chunks": [{"at": 0, "text": "héllo\n"}], "next": 7},
        {"type": "status", "job": job},
    ]
    assert text_of(agent.follow(job, **{"from": 3}).rest()) == "llo\n"
    assert [item["type"] for item in agent.follow(job, **{"from": 99}).rest()] == ["opened", "status"]
    assert text_of(agent.client.open("job/follow", request={"jobId": job["id"]}).rest()) == "héllo\n"
    assert agent.client.open("job/list", request={"sessionId": agent.id}).next() == {
        "type": "rows",
        "jobs": [job],
    }
    assert agent.kill(job) == "already-finished"


def test_4_7_refusals(agent, session):
    agent.run("@bash true")
    job = agent.job()
    for wrong in (-1, 1.5, "0"):
        assert agent.follow(job, **{"from": wrong}).error().code == "gateway/arguments-invalid"
    assert agent.follow({"id": "none"}).error().code == "job/not-found"
    for details in ({"sessionId": agent.id, "jobId": "none"}, {"sessionId": session, "jobId": job["id"]}):
        error = agent.client.refusal("job/kill", request=details)
        assert (error.code, error.details) == ("job/not-found", details)


def test_4_7_output_is_live_and_does_not_refresh_the_roster(agent):
    os.mkfifo(agent.cwd / "gate2")
    agent.start("@linger cat gate; echo one; read line < gate2; exit 3")
    stream = agent.follow(agent.job(status="running"))
    roster = agent.client.open("job/list", sessionId=agent.id)
    roster.next()
    agent.open_gate()
    assert stream.until(lambda item: item["type"] == "output")["chunks"] == [{"at": 0, "text": "one\n"}]
    (agent.cwd / "gate2").write_text("\n")
    (job,) = roster.next()["jobs"]
    assert (job["status"], job["detail"]) == ("failed", "exit code 3")
    assert stream.rest() == [{"type": "status", "job": job}]


def test_4_7_long_output_comes_in_frames_and_only_the_first_is_lossy(agent):
    agent.run("@terminal yes 汉字 | head -n 100000")
    job = agent.job(kind="terminal", status="completed")
    assert job["output"]["total"] == 700_000
    assert agent.follow(job).next()["from"] == job["output"]["earliest"] >= 700_000 - job["outputLimitBytes"]
    _, *frames, _ = agent.follow(job, **{"from": 0}).rest()
    assert [("lossy" in it, "gapBefore" in it["chunks"][0]) for it in frames] == [(True, True)] + [
        (False, False)
    ] * 3
    assert [it["chunks"][0]["at"] for it in frames[1:]] == [it["next"] for it in frames[:-1]]
    assert ("汉字\n" * 100_000).endswith(text_of(frames))


def test_4_7_removing_the_session_ends_its_jobs_and_their_streams(agent):
    agent.run("@bg sleep 6001")
    stream = agent.follow(agent.job(progress="background"))
    stream.next()
    agent.client.call("hybrid/remove", sessionId=agent.id)
    assert stream.rest()[-1]["job"]["status"] == "killed"
    agent.roster.until(lambda item: item["jobs"] == [])
    assert not agent.runs("sleep 6001")


@pytest.mark.parametrize("way", ["bash", "linger", "terminal"])
def test_4_7_kill_ends_the_real_processes_and_the_turn_goes_on(agent, way):
    agent.start(f"@{way} setsid sleep 6002 & sleep 6003; touch went-on")
    wait_for(lambda: agent.runs("sleep 6002") and agent.runs("sleep 6003"), "the commands")
    job = agent.job(kind="terminal" if way == "terminal" else "shell", progress=None)
    assert agent.kill(job) == "requested"
    agent.job(id=job["id"], status="killed")
    agent.finish()
    wait_for(lambda: not agent.runs("sleep 6002") and not agent.runs("sleep 6003"), "the commands to end")
    assert not (agent.cwd / "went-on").exists()


def test_of_two_equal_background_commands_only_the_chosen_one_is_killed(agent):
    command = "trap '' TERM; echo $$ >> pids; sleep 6004"
    for _ in range(2):
        agent.run(f"@bg {command}")
    pids = wait_for(lambda: (agent.cwd / "pids").exists() and (agent.cwd / "pids").read_text().split()[1:])
    first, second = agent.client.open("job/list", sessionId=agent.id).next()["jobs"]
    agent.kill(second)
    agent.job(id=second["id"], status="stopping")
    agent.job(id=second["id"], status="killed")
    assert int(pids[0]) not in agent.server.processes()
    assert agent.runs("sleep 6004")
    assert agent.job(id=first["id"])["status"] == "running"


def test_a_command_that_outlives_a_cancel_is_followed_to_its_end(agent):
    agent.start("@linger cat gate; echo late")
    job = agent.job(status="running")
    agent.client.call("session/cancel", sessionId=agent.id)
    agent.job(progress="background")
    error = agent.client.refusal("workspace/archiveSession", sessionId=agent.id)
    assert error.details["activity"] == [{"kind": "job"}]
    agent.open_gate()
    assert text_of(agent.follow(job).rest()) == "late\n"


def test_archiving_with_stop_activity_kills_the_sessions_jobs(agent):
    agent.run("@bg sleep 6005")
    archived = agent.client.call("workspace/archiveSession", sessionId=agent.id, stopActivity=True)
    assert agent.id in archived["archivedSessionIds"]
    agent.job(status="killed")
    assert not agent.runs("sleep 6005")


@pytest.mark.parametrize("way", ["bash", "terminal"])
def test_what_a_finished_command_left_behind_is_a_background_job(agent, way):
    agent.run(f"@{way} nohup sleep 6006 > /dev/null 2>&1 &")
    agent.kill(agent.job(progress="background"))
    agent.job(status="killed", kind="terminal" if way == "terminal" else "shell")
    assert not agent.runs("sleep 6006")


def test_the_output_file_of_a_background_command_is_followed(agent):
    agent.run("@tofile echo 'first'; cat gate; echo last")
    stream = agent.follow(agent.job(progress="background"))
    stream.until(lambda _: "first" in text_of(stream.seen))
    agent.open_gate()
    assert stream.rest()[-1]["job"]["status"] == "completed"
    assert text_of(stream.seen) == "Started.\nfirst\nlast\n"


def test_a_command_with_no_process_says_why_it_cannot_be_killed(agent):
    agent.start("@builtin")
    assert agent.client.refusal("job/kill", sessionId=agent.id, jobId=agent.job()["id"]).details == {
        "reason": "no-process"
    }
    agent.client.call("session/cancel", sessionId=agent.id)
    agent.job(status="killed")
    agent.client.call("chat/setPermissions", sessionId=agent.id, mode="ask")
    agent.start("@bash true")
    job = agent.job(progress="awaiting-approval")
    assert agent.client.refusal("job/kill", sessionId=agent.id, jobId=job["id"]).details == {
        "reason": "not-started"
    }


def test_a_terminal_has_the_agents_environment_and_shows_once(agent):
    (agent.cwd / "sub").mkdir()
    script = 'echo "$FROM_CONFIG $EXTRA ${PWD##*/} $0" >&2; exit 4'
    request = {"command": "sh", "args": ["-c", script, "a b;"], "env": [{"name": "EXTRA", "value": "extra"}]}
    agent.run(f"@terminal {json.dumps(request | {'cwd': str(agent.cwd / 'sub')})}")
    status, output = {"exitCode": 4, "signal": None}, "config extra sub a b;\n"
    assert agent.reply() == {"waited": status, "output": output, "truncated": False, "exitStatus": status}
    assert agent.job(kind="terminal", status="failed")["detail"] == "exit code 4"
    assert len(agent.jobs) == 1
    (result,) = [it["data"]["meta"] for it in agent.client.events(agent.id) if it["type"] == "tool/result"]
    assert (result["output"], result["exitCode"]) == (output, 4)


def test_a_terminal_is_cut_at_a_character_and_can_be_killed_by_the_agent(agent):
    agent.run(f"@terminal {json.dumps({'command': 'printf 一二三', 'outputByteLimit': 7})}")
    assert (agent.reply()["output"], agent.reply()["truncated"]) == ("二三", True)
    agent.run(f"@terminal {json.dumps({'command': 'sleep', 'args': ['6007'], 'kill': True})}")
    assert agent.reply()["waited"] == {"exitCode": None, "signal": "SIGTERM"}


def test_a_terminal_that_is_left_running_ends_with_its_agent(agent):
    agent.run(f"@terminal {json.dumps({'command': 'sleep 6008', 'leave': True})}")
    job = agent.job(kind="terminal", progress="background")
    agent.client.call("session/close", sessionId=agent.id)
    assert not agent.runs("sleep 6008")
    agent.job(id=job["id"], status="killed")
