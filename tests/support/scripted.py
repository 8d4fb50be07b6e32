"""The scripted agent of `tests/scripted`, as tests set it up and look into it."""

import itertools
import json
from pathlib import Path

from tests.support.waiting import wait_for

BIN = Path(__file__).resolve().parents[1] / "scripted" / "bin"
_numbers = itertools.count(1)


def config_directory(server):
    return server.home / ".claude"


def environment(server):
    return {"PATH": f"{BIN}:{server.env['PATH']}", "CLAUDE_CONFIG_DIR": str(config_directory(server))}


def save_config(server, client, mode="hybrid", args=(), env=None):
    """Saves a launch config and returns its id. With `mode="chat"` it runs the ACP side alone."""
    command = "claude-agent-acp" if mode == "chat" else "claude"
    config = {"name": f"Scripted {next(_numbers)}", "cmd": [str(BIN / command), *args], "mode": mode}
    return client.call("launchConfigs/save", **config, env=environment(server) | (env or {}))["id"]


class Scripted:
    """What the scripted agents of one server did, and the faults planted for them (see `scripted/rig.py`)."""

    def __init__(self, server):
        self.directory = config_directory(server) / "scripted"

    def fail(self, point, action="exit", times=1):
        """`times=None` keeps the fault until `mend`."""
        draft = self.directory / "faults" / ".draft"
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(json.dumps({"action": action, "times": times}))
        draft.rename(draft.with_name(point.replace("/", "_")))

    def mend(self, point="*"):
        """Removes faults, which also releases whatever hangs on them."""
        for path in (self.directory / "faults").glob(point.replace("/", "_")):
            path.unlink()

    def journal(self, event=None, **fields):
        """Entries with `pid`, oldest first: start {side, arguments, env}, open {side, conversation},
        prompt {side, conversation, text, mode, model, effort}, request {method, params}, answer {message},
        interrupt, fault {point, action} and second-writer {side, conversation}."""
        wanted = {**fields, "event": event} if event else fields
        entries = self._lines(self.directory / "journal.jsonl")
        return [it for it in entries if all(it.get(key) == value for key, value in wanted.items())]

    def wait_for(self, event, count=1, **fields):
        """Waits until `count` such entries exist, and returns the last."""
        return wait_for(
            lambda: self.journal(event, **fields)[count - 1 :], f"{event} {fields} in the journal"
        )[-1]

    def second_writers(self):
        """Each time a conversation was opened while another live process had it."""
        return self.journal("second-writer")

    def conversations(self):
        return sorted(path.stem for path in (self.directory / "conversations").glob("*.jsonl"))

    def messages(self, conversation_id):
        """The conversation as the agent saved it: ("user" or "agent", text)."""
        roles = {"user_message_chunk": "user", "agent_message_chunk": "agent"}
        entries = self._lines(self.directory / "conversations" / f"{conversation_id}.jsonl")
        updates = [entry["update"] for entry in entries if "update" in entry]
        return [
            (roles[it["sessionUpdate"]], it["content"].get("text"))
            for it in updates
            if it["sessionUpdate"] in roles
        ]

    def delete(self, conversation_id):
        (self.directory / "conversations" / f"{conversation_id}.jsonl").unlink()

    @staticmethod
    def _lines(path):
        return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]] if path.exists() else []
