"""A server with the scripted agent, and its sessions as a user drives them."""

import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.client import WireError
from tests.support.scripted import BIN, Scripted, environment, save_config
from tests.support.terminals import Follower
from tests.support.waiting import wait_for

WRAPPER = ["-ic", 'exec -- "$@"', "webmux"]
BACKGROUND_COMMAND = "sleep 987"


class Rig:
    COMMAND = (sys.executable, str(Path(__file__).with_name("clocked_server.py")))

    def __init__(self, server):
        self.server = server
        self.client = server.client()
        self.agent = Scripted(server)
        self.allows_second_writer = False

    def config(self, mode="hybrid", args=(), env=None):
        return save_config(self.server, self.client, mode, args, env)

    def save(self, cmd, mode="hybrid", name="Mine", **env):
        config = {"name": name, "cmd": [str(word) for word in cmd], "mode": mode}
        return self.client.call("launchConfigs/save", **config, env=environment(self.server) | env)["id"]

    def folder_with(self, *programs):
        """A directory for PATH with only some of the scripted programs."""
        folder = self.server.root / "bin"
        folder.mkdir(exist_ok=True)
        for program in programs:
            (folder / program).symlink_to(BIN / program)
        return folder

    def path_with(self, *programs):
        """A PATH with some of the scripted programs, and without any real agent of this machine."""
        folder = self.folder_with(*programs)
        for name in ("bash", "zsh", "sleep", "python3"):
            if (found := shutil.which(name, path=self.server.env["PATH"])) and not (folder / name).exists():
                (folder / name).symlink_to(found)
        return str(folder)

    def start(self, side, config=None, **arguments):
        arguments = {"cwd": str(self.server.project), **arguments}
        created = self.client.call(
            "session/create", agentPreset=config or self.config(), startSide=side, **arguments
        )
        return Session(self, created["sessionId"])

    def talked(self, side, config=None, **arguments):
        """A session with one finished turn, "one"."""
        session = self.start(side, config, **arguments)
        session.say("one")
        session.wait(canSwitch=session.values["launch"]["mode"] == "hybrid")
        return session

    def skip(self, seconds):
        self.client.call("clock/skip", seconds=seconds)

    def skip_until(self, fact, step):
        """For a timer that may not have been set yet."""
        return wait_for(lambda: fact() or self.skip(step))

    def restart(self, *signal_number):
        self.client = self.server.restart(*signal_number)

    def later(self, endpoint, **arguments):
        """A call from another device, as a future of its value or its WireError."""

        def call(client):
            try:
                return client.call(endpoint, **arguments)
            except WireError as error:
                return error

        pool = ThreadPoolExecutor(1)
        future = pool.submit(call, self.server.client())
        pool.shutdown(wait=False)
        return future

    def alive(self, side):
        """The pids of the scripted TUIs or connectors that run."""
        running = self.server.processes()
        return [it["pid"] for it in self.agent.journal("start", side=side) if it["pid"] in running]

    def has_background_command(self):
        return any(BACKGROUND_COMMAND in command for command in self.server.processes().values())

    def requests(self, method=None):
        return [it for it in self.agent.journal("request") if method in (None, it["method"])]

    def records(self):
        path = self.server.state / "hybrid-sessions.json"
        return {record["id"]: record for record in json.loads(path.read_text())["sessions"]}

    def conversation(self):
        """The id of a conversation that no session has any more."""
        session = self.talked("acp")
        conversation_id = session.conversation
        session.call("hybrid/remove")
        return conversation_id


class Session:
    def __init__(self, rig, session_id):
        self.rig, self.id = rig, session_id
        self._viewer = None

    @property
    def values(self):
        return self.rig.client.values(self.id)

    @property
    def hybrid(self):
        return self.values["hybrid"]

    @property
    def conversation(self):
        return self.wait_until(lambda hybrid: hybrid["agentSessionId"])["agentSessionId"]

    def wait_until(self, fact):
        return self.rig.client.wait_for_values(self.id, lambda values: fact(values["hybrid"]))["hybrid"]

    def wait(self, **fields):
        return self.wait_until(lambda hybrid: all(hybrid.get(key) == it for key, it in fields.items()))

    def call(self, endpoint, **arguments):
        return self.rig.client.call(endpoint, sessionId=self.id, **arguments)

    def refusal(self, endpoint, **arguments):
        return self.rig.client.refusal(endpoint, sessionId=self.id, **arguments)

    def later(self, endpoint, **arguments):
        return self.rig.later(endpoint, sessionId=self.id, **arguments)

    def switch(self, to, **arguments):
        return self.call("hybrid/switch", to=to, **arguments)

    def prompt(self, text, **arguments):
        return self.rig.client.prompt(self.id, text, **arguments)

    def prompt_refusal(self):
        content = [{"type": "text", "text": "refused"}]
        return self.refusal("session/prompt", requestId=os.urandom(8).hex(), mode="queue", content=content)

    @property
    def viewer(self):
        """A page that shows the main terminal, once the TUI has drawn itself."""
        terminal_id = self.values["mainTerminal"]
        if self._viewer is None or self._viewer.info["id"] != terminal_id:
            self._viewer = Follower(self.rig.client, {"agentId": self.id, "id": terminal_id})
            self._viewer.see("model:")
        return self._viewer

    def look_away(self):
        self._viewer.stream.cancel()
        address, self._viewer = self._viewer.info["id"], None
        wait_for(
            lambda: not any("controllerId" in it for it in self.call("terminal/list") if it["id"] == address)
        )

    def send(self, text):
        """On whichever side the session is."""
        if self.hybrid["side"] == "tui":
            self.viewer.type(f"{text}\r")
        else:
            self.prompt(text)

    def say(self, text):
        """Send, and wait for the end of the echo."""
        self.send(text)
        if self.hybrid["side"] == "tui":
            self.viewer.see(f"echo: {text}")
            agent = self.rig.agent
            wait_for(
                lambda: any(("agent", f"echo: {text}") in agent.messages(it) for it in agent.conversations())
            )
            self.rig.client.wait_for_values(self.id, lambda values: values["status"] == "idle")
        else:
            wait_for(
                lambda: ("agent", f"echo: {text}") in self.messages() and self.values["status"] == "idle"
            )

    def hold_turn(self):
        """Start a turn that lasts until the returned file exists."""
        release = self.rig.server.root / f"release-{os.urandom(4).hex()}"
        self.send(f"@wait {release}")
        self.rig.agent.wait_for("prompt", text=f"@wait {release}")
        self.rig.client.wait_for_values(self.id, lambda values: values["status"] == "running")
        return release

    def start_background_command(self):
        """Needs a session that approves by itself."""
        self.send(f"@bg {BACKGROUND_COMMAND}")
        wait_for(self.rig.has_background_command)
        self.rig.client.wait_for_values(self.id, lambda values: values["status"] == "idle")
        if self.hybrid["side"] == "acp":
            self.rig.client.open("job/list", sessionId=self.id).until(lambda item: item["jobs"])

    def messages(self):
        """The event log's conversation: ("user" or "agent", text)."""
        found = []
        for event in self.rig.client.events(self.id):
            if event["type"] in ("user/message", "assistant/message"):
                message = event["data"].get("message", event["data"])
                text = "".join(block["text"] for block in message["content"] if block["type"] == "text")
                found += [("user" if event["type"] == "user/message" else "agent", text)] if text else []
        return found

    def history(self, field):
        """Every value that a field of `hybrid` has had, in order."""
        states = (
            event["data"] for event in self.rig.client.events(self.id) if event["type"] == "webmux/state"
        )
        values = [state["hybrid"][field] for state in states if state.get("hybrid")]
        return [value for number, value in enumerate(values) if not number or value != values[number - 1]]

    def notice(self, code):
        return next((notice for notice in self.hybrid["notices"] if notice["code"] == code), None)


def exchanges(*texts):
    return [message for text in texts for message in (("user", text), ("agent", f"echo: {text}"))]
