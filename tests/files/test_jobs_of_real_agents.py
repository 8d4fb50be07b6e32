import pytest

from tests.files.jobs import Chat, text_of
from tests.support.real_agents import agent, model, only  # noqa: F401
from tests.support.waiting import wait_for

pytestmark = pytest.mark.agents


@pytest.fixture
def chat(server, client, agent):  # noqa: F811
    # Codex's sandbox needs more of the system than every test machine gives.
    preset = agent.save_config(client, mode="chat", env={"INITIAL_AGENT_MODE": "agent-full-access"})
    return Chat(server, client, preset, server.project)


def sleeps(chat):
    return [line for line in chat.server.processes().values() if line.endswith("sleep 6010 ")]


def test_a_command_is_one_job_with_its_output_and_another_is_killed(chat):
    chat.run("do:shell sleep 0.5; echo 'made it'")
    assert text_of(chat.follow(chat.job(status="completed")).rest()).startswith("made it\n")
    assert [job["label"] for job in chat.jobs] == ["sleep 0.5; echo 'made it'"]

    chat.start("do:shell touch started; /bin/sleep 6010")
    wait_for(lambda: (chat.cwd / "started").exists() and sleeps(chat), "the command")
    job = chat.client.open("job/list", sessionId=chat.id).until(lambda rows: len(rows["jobs"]) == 2)["jobs"][
        1
    ]
    assert chat.kill(job) == "requested"
    chat.job(id=job["id"], status="killed")
    chat.finish()
    wait_for(lambda: not sleeps(chat), "the command to end")
    assert chat.client.values(chat.id)["hybrid"]["state"] == "active"


@only("claude")
def test_a_background_command_shows_its_output_file(chat):
    chat.run("do:background echo 'from behind'; /bin/sleep 6010")
    job = chat.job(progress="background")
    stream = chat.follow(job)
    stream.until(lambda _: "from behind" in text_of(stream.seen))
    chat.kill(job)
    assert stream.rest()[-1]["job"]["status"] == "killed"
    assert not sleeps(chat)


@only("codex")
def test_a_command_lives_on_after_a_cancel_until_it_is_killed(chat):
    chat.start("do:shell /bin/sleep 6010")
    chat.job(status="running")
    wait_for(lambda: sleeps(chat), "the command")
    chat.client.call("session/cancel", sessionId=chat.id)
    chat.kill(chat.job(progress="background"))
    chat.job(status="killed")
    assert not sleeps(chat)
