"""kill -9 at seeded random moments, while devices prompt, switch, save and upload."""

import itertools
import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests.support.client import WireError
from tests.support.scripted import Scripted, save_config
from tests.support.waiting import wait_for

KILLS_PER_SERVER = 10
UPLOAD = bytes(range(256)) * 2048


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(metafunc.config.getoption("--kills") // KILLS_PER_SERVER))


def text_of(message):
    return "".join(block.get("text", "") for block in message["content"])


class Users:
    """Each activity goes on until the server dies, and notes only what the server acknowledged."""

    def __init__(self, server):
        self.server, self.client = server, server.client()
        self.numbers = itertools.count(1)
        self.preset = save_config(server, self.client)
        self.chat, self.hybrid = self.create(), self.create()
        self.accepted = {self.chat: [], self.hybrid: []}
        self.drafts, self.uploads, self.created = [], [], []
        self.saved = 0
        self.config_id = self.save(self.client, 0, None)
        self.activities = (self.prompt, self.switch, self.write, self.upload, self.start_sessions)

    def create(self, client=None, **args):
        created = (client or self.client).call(
            "session/create", cwd=str(self.server.project), agentPreset=self.preset, **args
        )
        return created["sessionId"]

    def send(self, client, session_id, template="message {}"):
        text = template.format(next(self.numbers))
        client.prompt(session_id, text)
        self.accepted[session_id].append(text)

    def prompt(self, client, chance):
        self.send(client, self.chat, chance.choice(["message {}"] * 8 + ["@bash sleep 0.1 # {}"]))
        time.sleep(chance.uniform(0, 0.1))

    def switch(self, client, chance):
        if client.values(self.hybrid)["hybrid"]["side"] == "tui":
            client.call("hybrid/switch", sessionId=self.hybrid, to="acp", confirm=["jobs"])
            return
        for _ in range(chance.randint(1, 3)):
            self.send(client, self.hybrid, chance.choice(["message {}", "@bg sleep 1000 # {}"]))
        time.sleep(chance.uniform(0, 0.2))
        result = client.call("hybrid/switch", sessionId=self.hybrid, to="tui", confirm=["jobs"])
        self.drafts += result["draft"].split("\n\n")

    def save(self, client, number, config_id):
        config = {"name": str(number), "cmd": ["true"], "mode": "terminal"}
        saved = client.call("launchConfigs/save", **config, **{"id": config_id} if config_id else {})
        client.call("settings/update", values={"tempFolderPrompt": str(number)})
        client.call("session/rename", sessionId=self.chat, title=str(number))
        return saved["id"]

    def write(self, client, chance):
        self.save(client, self.saved + 1, self.config_id)
        self.saved += 1

    def upload(self, client, chance):
        query = {"sessionId": self.chat, "name": f"{next(self.numbers)}.bin"}
        self.uploads.append(
            client.http.post("api/session.upload", params=query, content=UPLOAD).json()["path"]
        )
        time.sleep(chance.uniform(0, 0.1))

    def start_sessions(self, client, chance):
        client.call("session/create", cmd=["sh", "-c", "trap '' HUP; sleep 1000"])
        self.created.append(self.create(client, startSide=chance.choice(["tui", "acp"])))
        time.sleep(1)

    def keep_doing(self, activity, client, seed):
        chance = random.Random(seed)
        with suppress(httpx.TransportError):
            while True:
                try:
                    activity(client, chance)
                except WireError as error:
                    assert error.code in ("hybrid/not-eligible", "session/agent-busy"), error

    def resume(self):
        for session_id in self.accepted:
            self.client.call("hybrid/resume", sessionId=session_id, side="acp")
            self.client.call("chat/setPermissions", sessionId=session_id, mode="auto")

    def check(self):
        client = self.client
        assert client.call("server/info")["problems"] == []
        rows = {
            row["sessionId"]: row["projections"]["values"] for row in client.call("session/list")["items"]
        }
        assert rows.keys() >= {*self.created, *self.accepted}
        assert {values["hybrid"]["state"] for values in rows.values()} == {"interrupted"}
        assert int(client.call("launchConfigs/get", id=self.config_id)["name"]) >= self.saved
        assert int(client.call("settings/get")["tempFolderPrompt"]) >= self.saved
        assert int(rows[self.chat]["title"]) >= self.saved
        while self.uploads:
            assert Path(self.uploads.pop()).read_bytes() == UPLOAD
        for session_id, accepted in self.accepted.items():
            values, events = client.values(session_id), client.events(session_id)
            assert [event["seq"] for event in events] == list(range(len(events)))
            assert values["turnBoundary"]["openTurnStartSeq"] is None
            shown = [
                text_of(event["data"])
                for event in events
                if event["type"] == "user/message"
                and not any(start <= event["seq"] <= end for start, end in values["replaced"])
            ]
            shown += [text_of(message) for queue in values["inbox"].values() for message in queue]
            for notice in values["hybrid"]["notices"]:
                self.drafts += notice["params"].get("draft", "").split("\n\n")
            assert [text for text in accepted if text not in shown + self.drafts] == []
            assert [text for text, count in Counter(shown).items() if count > 1] == []
        agent = Scripted(self.server)
        prompts = Counter(entry["text"] for entry in agent.journal("prompt"))
        assert [text for text, count in prompts.items() if count > 1] == []
        assert agent.second_writers() == []


@pytest.mark.timeout(600)
def test_nothing_acknowledged_is_lost_and_nothing_is_left_running(server, seed):
    chance, users = random.Random(seed), Users(server)
    for session_id in users.accepted:
        users.client.call("chat/setPermissions", sessionId=session_id, mode="auto")
    for _ in range(KILLS_PER_SERVER):
        with ThreadPoolExecutor(len(users.activities)) as pool:
            running = [
                pool.submit(users.keep_doing, activity, server.client(), chance.random())
                for activity in users.activities
            ]
            time.sleep(chance.uniform(0, 1.2))
            server.process.kill()
        for activity in running:
            activity.result()
        users.client = server.restart(signal.SIGKILL)
        wait_for(lambda: not server.processes(), lambda: f"the end of {server.processes()}", seconds=10)
        users.check()
        users.resume()
