"""Traffic recorded from the real agents, played against the engine.

Each `recordings/<name>.txt` is the timeline expected of `<name>.jsonl.gz`, in which `out` means to the agent.
"""

import gzip
import json
import re
from pathlib import Path

import pytest

from webmux_agents.acp.connector import AgentError
from webmux_agents.profiles import PROFILES

RECORDINGS = Path(__file__).with_name("recordings")
NAMES = sorted(path.name.removesuffix(".jsonl.gz") for path in RECORDINGS.glob("*.gz"))
# These go on where another one stopped.
CONTINUES = {"codex-control": "codex-turns"}


class Player:
    """Does what the recording's client did, through the engine, and says what its agent said."""

    def __init__(self, rig, name):
        self.rig = rig
        self.dialect = next(it.dialect for it in PROFILES if it.executable == name.split("-")[0])
        self.failures = []
        self._starting = None
        # Our request and its task, by the id of the recorded request that it stands for.
        self._requests = {}

    def play(self, name):
        for line in gzip.decompress((RECORDINGS / f"{name}.jsonl.gz").read_bytes()).splitlines():
            record = json.loads(line)
            message = record["msg"]
            if record["dir"] == "out" and "method" in message:
                self._act(message)
            elif record["dir"] == "out":
                self._answer(message)
            elif "method" in message:
                self.rig.agent.send(message)
            elif message["id"] in self._requests:
                self._respond(message)

    def _act(self, message):
        rig, method, params = self.rig, message["method"], message["params"]
        chat, task = rig.chat, None
        before = len(rig.agent.calls(method)) if rig.agents and method != "initialize" else 0
        if method == "initialize":
            rig.disconnect()
            self._starting = rig.spawn()
        elif method in ("session/new", "session/load", "session/resume"):
            arguments = self._starting.result(), self.dialect, params.get("sessionId")
            task = rig.loop.start(chat.attach, *arguments, replay=method == "session/load", options={})
        elif method == "session/close":
            task = rig.loop.start(chat.detach)
        elif method == "session/set_config_option":
            task = rig.loop.start(chat.choose_option, params["configId"], params["value"])
        elif method == "session/cancel":
            rig.do(chat.cancel)
        # The recordings also probe what webmux never does: steering an agent that cannot, or a second prompt.
        elif method == "_session/steering" and chat.can_steer:
            rig.prompt(*params["prompt"], steer=True)
        elif method == "session/prompt" and not chat.timeline.in_turn:
            rig.do(chat.start_queue)
            rig.prompt(*map(self._part, params["prompt"]))
        if sent := rig.agent.calls(method)[before:]:
            self._requests[message.get("id")] = sent[0].get("id"), task
        elif task:
            self.failures.append(task.exception().code)

    def _part(self, block):
        if block["type"] == "image":
            return {"type": "image", "mediaType": block["mimeType"], "data": block["data"]}
        if block["type"] == "resource":
            (self.rig.directory / "notes.txt").write_text(block["resource"]["text"])
            return {"type": "file", "receiptId": "notes.txt"}
        return block

    def _answer(self, message):
        result = message["result"]
        self.rig.answer(
            result.get("outcome", {}).get("optionId"), result.get("action"), result.get("content")
        )
        assert self.rig.agent.received[-1] == message

    def _respond(self, message):
        rpc_id, task = self._requests.pop(message["id"])
        self.rig.agent.send({**message, "id": rpc_id})
        if task and isinstance(task.exception(), AgentError):
            self.failures.append(task.exception().code)


def play(rig, *names):
    player = Player(rig, names[0])
    for name in names:
        player.play(name)
    return player


def brief(line):
    return re.sub(r"\s+", " ", line.replace("/home/user/project/", ""))[:100].strip()


@pytest.mark.parametrize("name", NAMES)
def test_a_recording_gives_the_expected_timeline(rig, name):
    player = Player(rig, name)
    if name in CONTINUES:
        player.play(CONTINUES[name])
    before = len(rig.outline())
    player.play(name)
    lines = [*map(brief, rig.outline()[before:]), *(f"refused: {code}" for code in player.failures)]
    assert not rig.session.running
    assert lines == (RECORDINGS / f"{name}.txt").read_text().splitlines()


@pytest.mark.parametrize(
    ("live", "load", "added"),
    [
        (["claude-turns"], "claude-load", ["user: hello again", "agent: echo: hello again"]),
        (["codex-turns", "codex-control"], "codex-replay", ["notice: agent"]),
        (["omp-turns"], "omp-load", []),
        (["opencode-turns"], "opencode-load", []),
    ],
)
def test_the_replay_of_a_logged_conversation_adds_nothing(rig, live, load, added):
    play(rig, *live)
    before = rig.outline()
    play(rig, load)
    assert rig.outline() == before + added


@pytest.mark.parametrize("name", ["codex-replay", "omp-load", "opencode-load"])
def test_a_second_load_adds_nothing(rig, name):
    play(rig, name)
    before = rig.outline()
    play(rig, name)
    assert rig.outline() == before


def test_usage_cost_commands_and_options_become_projections(rig):
    play(rig, "claude-turns")
    values = rig.values
    assert values["usage"] == {
        "used": 1225,
        "size": 1000000,
        "cost": {"amount": pytest.approx(0.0795), "currency": "USD"},
    }
    assert (
        values["tokenUsage"]["uncachedInputTokens"] == 16800 and values["tokenUsage"]["outputTokens"] == 350
    )
    assert values["title"] == "Mock title"
    assert values["capabilities"] == {"image": True, "embeddedContext": True, "steering": True, "fork": True}
    assert values["modelSelection"]["next"] == {
        "provider": "preset",
        "model": "default",
        "reasoningEffort": "default",
    }
    assert values["commands"] and all(command["description"] for command in values["commands"])


def test_a_call_is_logged_with_its_arguments_rather_than_its_placeholder(rig):
    play(rig, "claude-turns")
    calls = [event["data"] for event in rig.events() if event["type"] == "tool/call"]
    assert [call["name"] for call in calls] == ["Bash", "Read", "Edit", "AskUserQuestion"]
    assert json.loads(calls[0]["arguments"])["command"] == "touch made.txt && echo made"
    edit = [event["data"]["meta"] for event in rig.events() if event["type"] == "tool/result"][2]
    assert edit["content"][0]["newText"] == "alpha\nBETA\ngamma"


def test_approving_a_plan_counts_as_choosing_the_mode_that_follows(rig):
    play(rig, "claude-config")
    assert rig.values["chosenOptions"] == {"model": "sonnet", "effort": "high", "mode": "default"}
