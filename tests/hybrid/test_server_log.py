"""What an operator reads on the server's standard error."""

import fcntl
import os
import re

from tests.support.server import WEBMUX
from tests.support.waiting import wait_for


def news(server, session_id):
    return re.findall(rf"(?m)^\S+ \S+ (\w+) {session_id}: (.*)", server.log)


def test_a_sessions_life_is_logged_without_its_words(rig):
    session = rig.start("tui", rig.config(args=["--name", "private name"]), title="private title")
    session.say("private message")
    session.wait(canSwitch=True)
    rig.agent.fail("session/load")
    assert session.refusal("hybrid/switch", to="acp").code == "hybrid/switch-failed"
    session.switch("acp")
    session.call("session/close")
    session.call("hybrid/remove")
    started, *later = news(rig.server, session.id)
    assert re.fullmatch(rf"starting 'Scripted \d+' \(hybrid\) in '{rig.server.project}'", started[1])
    assert [(level, text.partition(": The switch to the chat failed")[0]) for level, text in later] == [
        ("INFO", "in the terminal"),
        ("WARNING", "in the terminal (hybrid/switch-failed"),
        ("INFO", "in chat"),
        ("INFO", "closed"),
        ("INFO", "removed"),
    ]
    assert "private" not in rig.server.log


def test_a_crash_and_a_programs_end_are_logged(rig):
    session = rig.talked("acp")
    [connector] = rig.alive("acp")
    os.kill(connector, 9)
    wait_for(lambda: any(level == "WARNING" for level, _ in news(rig.server, session.id)))
    plain = rig.client.call("session/create", cmd=["true"])["sessionId"]
    wait_for(lambda: ("INFO", "its program has ended") in news(rig.server, plain))


def test_a_log_that_nobody_reads_does_not_stop_the_server(start_server, tmp_path):
    os.mkfifo(pipe := tmp_path / "log")
    with open(pipe, "r+b", buffering=0) as unread:
        fcntl.fcntl(unread, fcntl.F_SETPIPE_SZ, 4096)
        client = start_server("--verbose", command=["sh", "-c", 'exec "$@" 2>"$0"', pipe, *WEBMUX]).client()
        for _ in range(100):
            assert client.refusal("session/cancel", sessionId="none").code == "session/not-found"
        assert b"listens at" in unread.read(4096)
        client.refusal("session/cancel", sessionId="none")
        assert b"session/cancel was refused: session/not-found" in unread.read(4096)
