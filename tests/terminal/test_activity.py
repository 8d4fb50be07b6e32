"""Status, attention and title, from what the main terminal's program says."""

import asyncio
import json
import os

import pytest

from webmux_agents.sessions import Sessions
from webmux_agents.terminal.activity import plain_title
from webmux_agents.terminal.terminals import Terminals


def report(body):
    return f"\x1b]7501;{body}\a"


def warp(event):
    return f"\x1b]777;notify;warp://cli-agent;{json.dumps({'v': 1, 'event': event})}\a"


def typed(text):
    return {"typed": text}


WORKING, ASKING, DONE = report("state=working"), report("state=blocked:kind=permission"), report("state=done")

# Each step is output, typing or seconds passing, with the status and attention after it.
STORIES = {
    "a turn": [
        (report("state=idle"), "idle", None),
        (WORKING, "running", None),
        (60, "running", None),
        (ASKING, "waiting", "permission"),
        (typed("y"), "waiting", None),
        (ASKING, "waiting", None),
        (DONE, "idle", "done"),
        ("more output", "idle", "done"),
        (WORKING, "running", None),
        (report("state=error"), "idle", "error"),
        (report("state=blocked:kind=auth"), "waiting", "question"),
        (DONE, "idle", "done"),
        (report("state=clear"), "running", None),
    ],
    "the root record is the sole authority": [
        (WORKING, "running", None),
        (f"\a\x1b]9;hello\a{warp('stop')}", "running", None),
        (report("state=blocked:id=child") + report("state=clear:id=child"), "running", None),
    ],
    "what drops the root record": [
        (f"{DONE}\x1b]133;A\a", "idle", "done"),
        (f"{ASKING}\x1b]133;A\a", "running", None),
        (f"{DONE}\x1bc", "running", None),
    ],
    "warp events": [
        (warp("question_asked"), "waiting", "question"),
        ("\x1b]9;weaker\a", "waiting", "question"),
        (warp("permission_replied"), "running", None),
        (warp("permission_request"), "waiting", "permission"),
        (warp("stop_failure"), "idle", "error"),
        (warp("prompt_submit"), "running", None),
        (warp("idle_prompt") + warp("unknown"), "idle", "done"),
    ],
    "bells and notifications": [
        ("\x1b]9;4;3\a", "running", None),
        ("\a", "running", "bell"),
        ("\x1b]777;notify;a;b\a\a", "running", "notify"),
        (typed("\x1b[I\x1b[<35;4;5M"), "running", "notify"),
        ("\x1b[c", "running", "notify"),
        (typed("x"), "running", None),
        ("\a", "running", None),
        (1.1, "running", None),
        ("\a", "running", "bell"),
    ],
    "silence and prompts": [
        ("output", "running", None),
        (25, "running", None),
        (6, "idle", None),
        ("\r\nContinue? [Y/n] ", "running", None),
        (2, "waiting", None),
        (60, "waiting", None),
        ("\r\n#### 50%", "running", None),
        (2, "running", None),
        ("\r\nme@host:~$ ", "running", None),
        (2, "idle", None),
        ("\r\n[sudo] password for me: ", "running", None),
        (2, "waiting", None),
    ],
}


class Stage:
    """A real terminal on a loop whose clock moves only when told."""

    async def open(self, directory):
        self.now = 0.0
        asyncio.get_running_loop().time = lambda: self.now
        self.sessions = Sessions(directory / "sessions")
        self.session = await self.sessions.create(None, str(directory))
        self.session.set_state(mainTerminal="main", launch={"agentTitle": "Agent"})
        self.terminals = Terminals(self.sessions)
        self.terminal = await self.terminals.open(
            self.session, "main", ["sh", "-c", "stty raw -echo; echo; exec sleep 1000"], {}
        )
        if not self.terminal.sequence:
            await self._until_shown()

    async def play(self, step):
        if isinstance(step, dict):
            self.terminal.write(step["typed"])
        elif isinstance(step, str):
            tty = os.open(self.terminal.tty_name, os.O_WRONLY | os.O_NOCTTY)
            os.write(tty, f"{step}\0".encode())
            os.close(tty)
            await self._until_shown()
        for _ in range(round(step * 10) if isinstance(step, int | float) else 2):
            self.now += 0.1
            for _ in range(5):
                await asyncio.sleep(0)

    async def _until_shown(self):
        shown = asyncio.Event()
        with self.terminal.on_output.listening(shown.set):
            await shown.wait()

    async def close(self):
        del asyncio.get_running_loop().time
        await self.terminals.close()
        await self.sessions.close()


@pytest.mark.parametrize("story", STORIES)
def test_status_and_attention(tmp_path, story):
    async def play():
        stage = Stage()
        await stage.open(tmp_path)
        try:
            for step, status, kind in STORIES[story]:
                await stage.play(step)
                values = stage.session.values
                assert (values["status"], (values.get("attention") or {}).get("kind")) == (status, kind), step
        finally:
            await stage.close()
        assert (values["status"], values.get("attention")) == ("exited", None)

    asyncio.run(play())


def test_only_a_lasting_title_is_logged(tmp_path):
    async def play():
        stage = Stage()
        await stage.open(tmp_path)
        for step in [
            "\x1b]0;Agent\a",
            2,
            "\x1b]0;passing\a",
            *(f"\x1b]0;{mark} Fix it | {tmp_path.name}\a" for mark in "◐◑✳⠋" * 4),
        ]:
            await stage.play(step)
        await stage.close()
        events = stage.session.log.events(0, stage.session.cursor + 1)
        assert [event["data"]["title"] for event in events if event["type"] == "session/title"] == ["Fix it"]

    asyncio.run(play())


@pytest.mark.parametrize(
    ("title", "plain"),
    [
        *[(f"{mark} Fix it", "Fix it") for mark in ("✳", "⠙", "π >", "π ⠋", "π !", "[ ! ]", "[ . ]", "OC |")],
        ("π >", ""),
        *[(title, title) for title in ("me@host: ~/a", "~", "/ - vim", "修 复", "Left | Right")],
    ],
)
def test_titles_lose_their_spinners(title, plain):
    assert plain_title(title) == plain


def test_signals_reach_the_wire_but_their_messages_do_not(puppet, client):
    follower = puppet.follow()
    sequence = report("state=blocked:kind=question:msg=c2VjcmV0")
    puppet.emit("\x1b]2;✳ A title\a")
    client.wait_for_values(puppet.session_id, lambda values: values["title"] == "A title")
    puppet.emit(sequence)
    follower.see(sequence)
    values = client.wait_for_values(puppet.session_id, lambda values: values.get("attention"))
    assert (values["status"], values["attention"]["kind"], values["attention"]["source"]) == (
        "waiting",
        "question",
        "agent",
    )
    assert "c2VjcmV0" not in json.dumps(client.events(puppet.session_id))
    follower.type("1")
    client.wait_for_values(puppet.session_id, lambda values: values["attention"] is None)


def test_an_extra_shell_raises_no_attention(puppet, client):
    follower = puppet.shell().follow()
    follower.type("printf '\\e]7501;state=error\\a'; exit\r")
    follower.stream.rest()
    values = client.values(puppet.session_id)
    assert values.get("attention") is None
