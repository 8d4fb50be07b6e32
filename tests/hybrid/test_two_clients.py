"""Two devices act at random on one session while the agent fails at every phase of a switch.

`WEBMUX_TEST_SEEDS=100` tries more seeds.
"""

import itertools
import os
import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.support.client import WireError
from tests.support.waiting import wait_for

OTHER = {"tui": "acp", "acp": "tui"}
# By the side that is being left, in the order of the phases.
FAULTS = {
    "tui": [
        [],
        [("session/list", "error")],
        [("tui-interrupt", "ignore")],
        [("tui-interrupt", "exit")],
        [("tui-exit", "exit")],
        [("acp-start", "exit")],
        [("initialize", "error")],
        [("session/load", "error")],
        [("session/load", "exit"), ("tui-start", "exit")],
    ],
    "acp": [
        [],
        [("session/cancel", "exit")],
        [("session/close", "error")],
        [("session/close", "exit")],
        [("acp-exit", "exit")],
        [("tui-start", "exit")],
        [("tui-start", "exit"), ("session/resume", "error")],
    ],
}
EXPECTED_REFUSALS = ("hybrid/", "agent/", "session/agent-busy")


class Scene:
    def __init__(self, rig, seed):
        self.rig, self.random = rig, random.Random(seed)
        self.session = rig.talked("tui")
        self.devices = [rig.server.client(), rig.server.client()]
        self.numbers = itertools.count()
        self.accepted, self.refused, self.drafts = [], [], []

    def call(self, device, endpoint, **arguments):
        try:
            result = device.call(endpoint, sessionId=self.session.id, **arguments)
        except WireError as error:
            assert error.code.startswith(EXPECTED_REFUSALS), error
            return None
        self.drafts += result["draft"].split("\n\n") if result and result.get("draft") else []
        return result

    def prompt(self, device):
        text = f"message {next(self.numbers)}"
        content = [{"type": "text", "text": text}]
        result = self.call(device, "session/prompt", requestId=text, mode="queue", content=content)
        (self.accepted if result else self.refused).append(text)

    def kill(self, side):
        for pid in self.rig.alive(side):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def meddling(self, device):
        side = self.random.choice(list(OTHER))
        actions = {
            lambda: self.prompt(device): 5,
            lambda: self.call(device, "session/cancel"): 2,
            lambda: self.call(device, "hybrid/switch", to=side): 2,
            lambda: self.call(device, "hybrid/resume", side=side): 1,
            lambda: self.call(device, "session/close"): 1,
            lambda: self.kill(side): 1,
        }
        return self.random.choices(list(actions), list(actions.values()))[0]

    def reach(self, side):
        """Whatever state the session was left in, it must be possible to go on."""

        def step():
            hybrid = self.session.hybrid
            if hybrid["state"] != "active":
                self.call(self.devices[0], "hybrid/resume", side=side)
            elif hybrid["side"] == OTHER[side]:
                self.call(self.devices[0], "hybrid/switch", to=side)
            is_there = (hybrid["state"], hybrid["side"], hybrid["dormant"]) == ("active", side, False)
            return is_there and self.rig.alive(side)

        self.rig.agent.mend()
        wait_for(step, lambda: f"the {side} side, from {self.session.hybrid}")

    def play(self, side, faults):
        self.reach(side)
        first, second = self.devices
        release = self.rig.server.home / f"release-{next(self.numbers)}"
        if side == "tui":
            self.session.say(f"typed {next(self.numbers)}")
        self.session.send(f"@wait {release}")
        self.rig.agent.wait_for("prompt", text=f"@wait {release}")
        self.prompt(second)
        for point, action in faults:
            self.rig.agent.fail(point, action, times=None if action == "ignore" else 1)
        scripts = [
            [(0.005, lambda: self.call(first, "hybrid/switch", to=OTHER[side])), (0, self.meddling(first))],
            [(self.random.uniform(0, 0.08), self.meddling(second)) for _ in range(3)],
        ]
        # Unless a fault needs the turn to go on, it ends at about the moment that the interrupt lands.
        if not any(point in ("tui-interrupt", "session/cancel") for point, _ in faults):
            scripts.append([(self.random.uniform(0, 0.015), release.touch)])
        choices = [self.random.choice(["wait", "force", "cancel"]) for _ in range(2)]
        with ThreadPoolExecutor() as pool:
            running = [pool.submit(perform, script) for script in scripts]
            wait_for(lambda: all(it.done() for it in running) or self.referee(faults, choices))
            for future in running:
                future.result()
        release.touch()
        assert self.session.hybrid["side"] != "switching"

    def referee(self, faults, choices):
        phase = self.session.hybrid["phase"]
        if phase == "interrupting" and ("tui-interrupt", "ignore") in faults:
            self.rig.skip(5)
        elif phase == "awaiting_choice":
            self.call(self.rig.client, "hybrid/choose", choice=choices.pop() if choices else "force")


def perform(script):
    for delay, action in script:
        time.sleep(delay)  # Spreads the actions over the phases; nothing depends on how long it takes.
        action()


@pytest.mark.parametrize("seed", range(int(os.environ.get("WEBMUX_TEST_SEEDS", "2"))))
def test_one_writer_no_stuck_switch_no_message_doubled_or_lost_and_no_process_left(rig, seed):
    scene = Scene(rig, seed)
    session, conversation = scene.session, scene.session.conversation
    rounds = [(side, faults) for side in FAULTS for faults in FAULTS[side]]
    scene.random.shuffle(rounds)
    for side, faults in rounds:
        scene.play(side, faults)
    for side in ("tui", "acp"):
        scene.reach(side)
    session.call("session/close")
    assert rig.server.processes() == {}
    assert rig.agent.second_writers() == []
    assert rig.agent.conversations() == [conversation]

    saved = Counter(text for role, text in rig.agent.messages(conversation) if role == "user")
    logged = Counter(text for role, text in session.messages() if role == "user")
    del saved["[Request interrupted by user]"]
    assert set(saved.values()) == set(logged.values()) == {1}
    assert saved <= logged
    assert Counter(scene.accepted) <= logged + Counter(scene.drafts)
    assert not logged.keys() & {*scene.drafts, *scene.refused}
    assert len(set(scene.drafts)) == len(scene.drafts)
