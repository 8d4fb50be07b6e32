"""A chat session on a real server, as one device drives it."""

from tests.chat import rules
from tests.support.waiting import wait_for


class ChatSession:
    def __init__(self, client, preset, cwd):
        self.client, self.preset = client, preset
        self.id = client.call("session/create", agentPreset=preset, cwd=str(cwd))["sessionId"]

    @property
    def values(self):
        return self.client.values(self.id)

    def call(self, endpoint, /, **args):
        return self.client.call(endpoint, sessionId=self.id, **args)

    def refusal(self, endpoint, /, **args):
        return self.client.refusal(endpoint, sessionId=self.id, **args)

    def prompt(self, text, *attachments, **args):
        self.client.prompt(self.id, text, content=[{"type": "text", "text": text}, *attachments], **args)

    def wait(self, predicate):
        return self.client.wait_for_values(self.id, predicate)

    def wait_until_idle(self):
        def is_idle(values):
            has_more = any(values["inbox"].values()) and not values.get("queue", {}).get("paused")
            return values["turnBoundary"]["openTurnStartSeq"] is None and not has_more

        return self.wait(is_idle)

    def say(self, text, *attachments, **args):
        """Runs a whole turn, and returns its outline after the user's message."""
        before = len(self.outline())
        self.prompt(text, *attachments, **args)
        self.wait_until_idle()
        return self.outline()[before + 1 :]

    def start_streaming(self, text="@wait"):
        """Returns once the reply has begun."""
        follower = self.client.follow(self.id, assistantStream=True)
        follower.next()
        self.prompt(text)
        follower.until(lambda item: item.get("frame", {}).get("chunk", {}).get("type") == "text-delta")
        return follower

    def request(self):
        """Waits for an open request."""
        return self.wait(lambda values: values.get("requests"))["requests"][0]

    def answer(self, **args):
        self.call("chat/answer", requestId=self.request()["id"], **args)

    def queue(self):
        return {it["content"][0]["text"]: it["id"] for it in self.values["inbox"]["next-turn"]}

    def update(self, text, kind, **action):
        return self.call("session/updateQueue", itemId=self.queue()[text], action={"kind": kind, **action})

    def events(self):
        events = self.client.events(self.id)
        rules.check_log(events, finished=False)
        return events

    def data(self, kind):
        return [event["data"] for event in self.events() if event["type"] == kind]

    def outline(self):
        return rules.outline(self.events())

    def wait_for_line(self, line):
        wait_for(lambda: line in self.outline(), lambda: f"{line!r} in {self.outline()}")

    def upload(self, name, content):
        answer = self.client.http.post(
            "api/session.upload", params={"sessionId": self.id, "name": name}, content=content
        )
        return {"type": "file", "receiptId": answer.json()["receiptId"]}


class Answerer:
    """A client of `$events`."""

    def __init__(self, client, session):
        self.client, self._session = client, session
        self.stream = client.mux().open("$events")
        self.id = self.stream.next()["clientId"]

    def question(self):
        return self.stream.until(lambda item: item.get("agentId") == self._session.id)

    def send(self, question, outcome):
        return self.client.call(
            "$events/result", clientId=self.id, eventId=question["eventId"], outcome=outcome
        )

    def answer(self, value):
        question = self.question()
        self.send(question, {"kind": "result", "value": value})
        return question

    def until_idle(self):
        """All items up to the end of the session's turn."""
        self.stream.until(lambda item: item.get("args") == [self._session.id, False])
        return self.stream.seen
