"""The chat pane of one session, as a person finds things in it."""

from playwright.sync_api import expect

from tests.support import history
from tests.support.scripted import save_config


def create_chat(server, client, mode="chat", env=None):
    preset = save_config(server, client, mode, env=env)
    return client.call("session/create", agentPreset=preset, cwd=str(server.project))["sessionId"]


def add_history(client, session_id, turns, answer="answer {0}"):
    """Needs the probe server. Turn N is `question N` and `answer` with N filled in."""
    for first in range(1, turns + 1, 100):
        numbers = range(first, min(first + 100, turns + 1))
        events = [item for n in numbers for item in history.turn(n, f"question {n}", answer.format(n))]
        client.call("probe/addSession", sessionId=session_id, events=events)


class ChatPage:
    def __init__(self, device, server, session_id, **options):
        self.device, self.server, self.session_id = device, server, session_id
        self.page = page = device.open(server, f"/s/{session_id}", **options)
        self.log = page.get_by_role("log")
        self.field = page.get_by_role("textbox", name="Message", exact=True)
        self.queue = page.get_by_role("region", name="Queue")
        self.permission = page.get_by_role("region", name="Permission needed")
        self.form = page.get_by_role("region", name="The agent has a question")
        self.dialog = page.get_by_role("dialog")
        self._fed = 0
        expect(self.log).to_be_visible()
        expect(page.locator(".chat-composer")).to_be_attached()

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def press(self, name, within=None):
        self.device.press(self.button(name, within))

    def send(self, text):
        self.field.fill(text)
        self.press("Send")

    def text(self, text):
        return self.log.get_by_text(text, exact=True)

    def see(self, text):
        """Waits until the timeline has `text`, once."""
        expect(self.text(text)).to_be_visible()

    def wait_until_idle(self):
        expect(self.button("Stop")).to_be_hidden()

    def hold_turn(self):
        """Starts a turn that lasts until `release`."""
        self.send("@wait")
        self.see("waiting")

    def release(self):
        (self.server.project / "go").touch()

    def feed(self, text):
        """The next piece of a `@feed` answer. An empty one ends it."""
        draft = self.server.project / "draft"
        draft.write_text(text, "utf-8")
        draft.rename(self.server.project / f"feed{self._fed}")
        self._fed += 1

    def scroll_by(self, pixels):
        """Returns once the page has drawn the result."""
        self.log.evaluate(
            """async (log, pixels) => {
                log.scrollBy(0, pixels);
                for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
            }""",
            pixels,
        )

    def choose_option(self, name, value):
        if self.device.is_phone:
            self.press("Session options")
            self.dialog.get_by_role("combobox", name=name, exact=True).select_option(label=value)
            self.page.keyboard.press("Escape")  # If it is still there: it goes with a request.
        else:
            self.page.get_by_role("button", name=f"{name}: ").click()
            self.page.get_by_role("menuitemradio", name=value).click()

    def act_on_queued(self, text, action):
        item = self.queue.get_by_role("listitem").filter(has_text=text)
        if self.device.is_phone:
            self.press("Queued message", item)
            self.device.press(self.page.get_by_role("menuitem", name=action))
        else:
            self.press(action, item)
