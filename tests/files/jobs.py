"""A chat and its jobs, as a client sees them."""

import json
import os


class Chat:
    def __init__(self, server, client, preset, cwd):
        self.server, self.client, self.cwd = server, client, cwd
        self.id = client.call("session/create", agentPreset=preset, cwd=str(cwd))["sessionId"]
        client.call("chat/setPermissions", sessionId=self.id, mode="auto")
        self.roster = client.open("job/list", sessionId=self.id)
        self.jobs = self.roster.next()["jobs"]
        self._turns = 0
        os.mkfifo(cwd / "gate")

    def start(self, text):
        self._turns += 1
        self.client.prompt(self.id, text)

    def finish(self):
        done = {"openTurnStartSeq": None, "lastTurn": self._turns}
        return self.client.wait_for_values(self.id, lambda values: values["turnBoundary"] == done)

    def run(self, text):
        self.start(text)
        self.finish()

    def reply(self):
        messages = [it for it in self.client.events(self.id) if it["type"] == "assistant/message"]
        return json.loads(messages[-1]["data"]["message"]["content"][-1]["text"])

    def job(self, **fields):
        """Waits for a job with these fields."""
        while not (found := [job for job in self.jobs if all(job.get(k) == v for k, v in fields.items())]):
            self.jobs = self.roster.next()["jobs"]
        return found[0]

    def follow(self, job, **args):
        return self.client.open("job/follow", sessionId=self.id, jobId=job["id"], **args)

    def kill(self, job):
        return self.client.call("job/kill", sessionId=self.id, jobId=job["id"])["outcome"]

    def open_gate(self):
        """Lets a command past `cat gate`."""
        (self.cwd / "gate").write_text("")

    def runs(self, command):
        return f"{command} " in self.server.processes().values()


def text_of(items):
    return "".join(chunk["text"] for item in items if item["type"] == "output" for chunk in item["chunks"])
