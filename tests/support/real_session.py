"""A hybrid session of a real agent, as a user drives it."""

import itertools
from concurrent.futures import ThreadPoolExecutor

from tests.support.bare_agent import squeezed
from tests.support.waiting import wait_for

_numbers = itertools.count(1)


class RealSession:
    def __init__(self, client, agent, side="tui", *arguments, env=None, **options):
        self.client, self.agent, self.model = client, agent, agent.model
        preset = agent.save_config(client, *arguments, env=env)
        place = {"cwd": str(agent.project), "cols": 100, "rows": 40, **options}
        self.id = client.call("session/create", agentPreset=preset, startSide=side, **place)["sessionId"]

    @property
    def values(self):
        return self.client.values(self.id)

    @property
    def hybrid(self):
        return self.values["hybrid"]

    @property
    def conversation(self):
        return self.hybrid["agentSessionId"]

    @property
    def options(self):
        return {option["id"]: option["currentValue"] for option in self.values["options"]}

    @property
    def address(self):
        return {"agentId": self.id, "id": self.values["mainTerminal"]}

    def call(self, endpoint, **arguments):
        return self.client.call(endpoint, sessionId=self.id, **arguments)

    def refusal(self, endpoint, **arguments):
        return self.client.refusal(endpoint, sessionId=self.id, **arguments)

    def until(self, fact):
        return self.client.wait_for_values(self.id, fact)

    def wait(self, **fields):
        wait_for(
            lambda: fields.items() <= self.hybrid.items(),
            lambda: f"{fields} in {self.hybrid}\n{self.screen() if self.values['mainTerminal'] else ''}",
        )

    def switch(self, to, **arguments):
        if to == "acp":
            self.wait(canSwitch=True)
        return self.call("hybrid/switch", to=to, **arguments)

    def switch_later(self, to):
        """A future of the switch's result."""
        pool = ThreadPoolExecutor(1)
        future = pool.submit(self.switch, to)
        pool.shutdown(wait=False)
        return future

    def choose(self, **options):
        for option, value in options.items():
            self.call("chat/setOption", configId=option, value=value)

    def watch(self, **options):
        """A page that shows the terminal."""
        return self.client.open(
            "terminal/follow", **self.address, attachmentId=f"v{next(_numbers)}", **options
        )

    def settle(self):
        """Looks at the terminal until the TUI takes input and a connector is warm beside it."""
        stream = self.watch(observe=True)
        self.wait(warm=True)
        stream.cancel()

    def screen(self):
        stream = self.watch(observe=True)
        try:
            return stream.next()["screen"]
        finally:
            stream.cancel()

    def see(self, text):
        wait_for(lambda: squeezed(text) in squeezed(self.screen()), lambda: f"{text!r} on\n{self.screen()}")

    def press(self, keys):
        stream = self.watch()
        attachment_id = stream.next()["info"]["controllerId"]
        self.client.call("terminal/write", **self.address, attachmentId=attachment_id, data=keys)
        stream.cancel()

    def send(self, text):
        """On whichever side the session is."""
        if self.hybrid["side"] == "acp":
            self.client.prompt(self.id, text)
            return
        # As a paste: Codex takes an Enter right after fast typing for a line break.
        shown = squeezed(self.screen()).count(squeezed(text))
        self.press(f"\x1b[200~{text}\x1b[201~")
        wait_for(lambda: squeezed(self.screen()).count(squeezed(text)) > shown, self.screen)
        self.press("\r")

    def say(self, text, answer=None):
        """Sends a message and waits for the end of its turn. Returns what the model was sent."""
        answer = answer or f"echo: {text}"
        self.send(text)
        if self.hybrid["side"] == "acp":
            wait_for(
                lambda: any(answer in said for _, said in self.messages()), lambda: f"{self.events()[-6:]}"
            )
        else:
            self.see(answer)
        self.rest()
        return self.model.request_for(text)

    def rest(self):
        self.until(lambda values: values["status"] == "idle")

    def start_slow_turn(self, label=""):
        self.send(f"{label} do:slow".strip())
        self.model.request_for(f"{label} do:slow".strip())
        if self.hybrid["side"] == "tui":
            self.see("word1")

    def events(self, kind=None):
        return [event for event in self.client.events(self.id) if kind in (None, event["type"])]

    def messages(self):
        """What the chat shows: ("user" or "agent", text)."""
        found, replaced = [], self.values.get("replaced") or []
        for event in self.events():
            if event["type"] in ("user/message", "assistant/message"):
                blocks = event["data"].get("message", event["data"])["content"]
                text = "".join(block["text"] for block in blocks if block["type"] == "text").strip()
                if text and not any(start <= event["seq"] <= end for start, end in replaced):
                    found.append(("user" if event["type"] == "user/message" else "agent", text))
        return found

    def typed(self):
        return [text for role, text in self.messages() if role == "user"]

    def request(self):
        """Waits for the agent to ask something in chat."""
        return self.until(lambda values: values.get("requests"))["requests"][0]

    def answer(self, kind):
        request = self.request()
        option = next(option for option in request["options"] if option["kind"] == kind)
        self.call("chat/answer", requestId=request["id"], optionId=option["optionId"])


def exchanges(*texts):
    return [message for text in texts for message in (("user", text), ("agent", f"echo: {text}"))]
