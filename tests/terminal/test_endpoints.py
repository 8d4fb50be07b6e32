"""The terminal table of the wire reference, and the uplink."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.scripted import save_config
from tests.support.waiting import wait_for


def test_table_environment(puppet, client, server):
    assert client.call("terminal/environment", agentId=puppet.session_id) == {
        "cwd": str(server.project),
        "maxInputBytes": 65536,
        "maxCols": 500,
        "maxRows": 200,
        "scrollback": 5000,
        "maxBufferedBytes": 2 << 20,
    }


def test_table_shells_lists_the_default_first_and_each_can_be_opened(puppet, client):
    shells = client.call("terminal/shells", agentId=puppet.session_id)
    assert shells[0] == {"path": "/bin/bash", "name": "bash", "args": []}
    other = next(shell for shell in shells if shell["name"] == "sh")
    assert puppet.shell(shellPath=other["path"]).info()["title"] == "sh"


def test_table_an_unknown_session(client):
    assert client.call("terminal/list", sessionId="nobody") == []
    size, control = {"id": "a", "cols": 80, "rows": 24}, {"id": "a", "attachmentId": "b"}
    for verb, args in {
        "environment": {},
        "shells": {},
        "create": size,
        "write": {**control, "data": ""},
        "resize": control | size,
        "rename": {"id": "a", "title": "b"},
        "close": {"id": "a"},
    }.items():
        assert client.refusal(f"terminal/{verb}", agentId="nobody", **args).code == "session/not-found"


def test_table_creating_an_open_id_returns_it_and_a_closed_id_is_not_reused(puppet, server):
    before = len(server.processes())
    with ThreadPoolExecutor() as pool:
        shell, *_ = pool.map(lambda _: puppet.shell(), range(4))
    assert shell.call("create", cols=10, rows=10) == shell.info()
    assert shell.info()["cols"] == 80
    assert [shell.call("close"), shell.call("close"), shell.call("close", id="unknown")] == [None] * 3
    assert len(server.processes()) == before
    assert shell.refusal("create", cols=80, rows=24).code == "terminal/unavailable"
    assert shell.refusal("rename", title="x").code == "terminal/unavailable"
    assert shell.refusal("write", attachmentId="a", data="x").code == "terminal/unavailable"
    assert shell.refusal("resize", attachmentId="a", cols=9, rows=9).code == "terminal/unavailable"


def test_table_an_exited_terminal_stays_listed_until_closed(puppet, client):
    shell = puppet.shell()
    follower = shell.follow(attachment_id="me")
    follower.type("exit 3\r")
    follower.stream.rest()
    assert (shell.info()["state"], shell.info()["exitCode"]) == ("exited", 3)
    assert client.values(puppet.session_id)["terminals"][1] == {
        "id": "extra",
        "title": "bash",
        "state": "exited",
    }
    assert shell.refusal("write", attachmentId="me", data="x").details == {"reason": "not-running"}
    assert shell.refusal("resize", attachmentId="me", cols=9, rows=9).details == {"reason": "not-running"}
    shell.call("close")
    assert [info["id"] for info in client.call("terminal/list", sessionId=puppet.session_id)] == [puppet.id]
    assert [entry["id"] for entry in client.values(puppet.session_id)["terminals"]] == [puppet.id]


def test_table_a_session_has_at_most_8_terminals(puppet):
    shells = [puppet.shell(f"s{number}") for number in range(7)]
    error = puppet.refusal("create", id="ninth", cols=80, rows=24)
    assert (error.code, error.details) == ("terminal/limit-reached", {"limit": 8})
    shells[0].call("close")
    puppet.shell("ninth")


def test_table_bad_values_are_gateway_internal(puppet):
    puppet.follow(attachment_id="me")
    good = {"id": "new", "cols": 80, "rows": 24}
    sizes = [{"cols": 1}, {"cols": 501}, {"rows": 0}, {"rows": 201}]
    errors = [
        puppet.refusal("create", **good | bad)
        for bad in [{"id": ""}, {"id": "a/b"}, {"id": "a" * 129}, {"shellPath": "/bin/cat"}, *sizes]
    ]
    errors += [puppet.refusal("resize", attachmentId="me", **{"cols": 80, "rows": 24} | bad) for bad in sizes]
    errors += [puppet.refusal("rename", title=title) for title in ("", " ", "x" * 121)]
    errors.append(puppet.refusal("write", attachmentId="me", data="é" * 32769))
    assert {error.code for error in errors} == {"gateway/internal"}
    puppet.call("resize", attachmentId="me", cols=500, rows=200)
    puppet.call("resize", attachmentId="me", cols=2, rows=1)
    puppet.call("rename", title="x" * 120)
    puppet.call("write", attachmentId="me", data="é" * 32768)
    assert puppet.received("é" * 32768) == "é" * 32768


def test_table_the_shell_knows_its_terminal(puppet):
    follower = puppet.shell().follow()
    follower.stream.send({"type": "resize", "cols": 111, "rows": 33})
    follower.type('echo "$TERM $(stty size) $WEBMUX_SESSION_ID"\r')
    follower.see(f"xterm-256color 33 111 {puppet.session_id}")


def test_an_observer_changes_nothing_until_it_takes_control(puppet):
    first, observer = (
        puppet.follow(attachment_id="first"),
        puppet.follow(attachment_id="second", observe=True),
    )
    assert observer.info["controllerId"] == "first"
    observer.type("dropped")
    observer.stream.send({"type": "resize", "cols": 20, "rows": 5})
    observer.stream.send({"type": "control"})
    observer.type("taken")
    assert puppet.received("taken") == "taken"
    first.until(lambda: first.info["controllerId"] == "second")
    assert first.info["cols"] == 80


def test_a_stale_connection_with_the_same_attachment_id_does_not_take_control_with_it(puppet):
    stale, fresh = puppet.follow(attachment_id="me"), puppet.follow(attachment_id="me")
    stale.stream.cancel()
    puppet.follow(observe=True)
    fresh.type("mine")
    puppet.received("mine")


def test_numbered_writes_count_once_across_a_reconnect(puppet):
    def send(follower, *serials):
        for serial in serials:
            follower.stream.send({"type": "write", "data": str(serial), "serial": serial})

    send(puppet.follow(attachment_id="me", ansi=True), 1, 2)
    again = puppet.follow(attachment_id="me", ansi=True)
    assert again.snapshot["inputSerial"] == 2
    send(again, 1, 2, 3)
    assert puppet.received("3") == "123"


def test_a_malformed_uplink_item_fails_only_its_stream(puppet):
    bystander = puppet.follow(observe=True)
    for item in [
        None,
        "x",
        {"type": "write", "data": 1},
        {"type": "resize", "cols": 0, "rows": 5},
        {"type": "ack"},
    ]:
        stream = puppet.follow().stream
        stream.send(item)
        assert stream.error().code == "gateway/input-invalid"
    puppet.emit("fine")
    bystander.see("fine")


def test_previews_have_the_last_three_lines(puppet, client):
    puppet.emit("one\r\ntwo\r\n\r\nthree\r\nfour")
    wait_for(lambda: client.call("terminal/previews") == {puppet.session_id: "two\nthree\nfour"})


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_no_terminal_is_listed_after_a_restart(server, client, signal_number):
    session_id = client.call("session/create", agentPreset=save_config(server, client), startSide="tui")[
        "sessionId"
    ]
    client.call("terminal/create", agentId=session_id, id="extra", cols=80, rows=24)
    values = server.restart(signal_number).values(session_id)
    assert (values["terminals"], values.get("attention")) == ([], None)
    assert values["status"] not in ("running", "waiting")
