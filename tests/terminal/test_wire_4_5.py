"""Section 4.5 of the wire reference: terminal/retain and terminal/follow."""

import json

import pytest

from tests.support.waiting import wait_for


def retain(program):
    return program.client.open("terminal/retain", sessionId=program.session_id, id=program.id)


def test_4_5_retain_confirms_once_takes_no_control_and_ends_at_close(puppet):
    stream = retain(puppet)
    assert stream.next() == {"type": "retained"}
    assert "controllerId" not in puppet.info()
    puppet.emit("output")
    puppet.follow().see("output")
    puppet.call("close")
    assert stream.rest() == []


def test_4_5_retain_outlasts_the_exit(run, client):
    program = run("read")
    stream = retain(program)
    stream.next()
    follower = program.follow()
    follower.type("\r")
    follower.stream.rest()
    assert retain(program).next() == {"type": "retained"}
    assert stream.frames.empty()
    client.call("session/close", sessionId=program.session_id)
    assert stream.rest() == []


def test_4_5_retain_of_a_missing_or_closed_terminal_is_unavailable(puppet, client):
    shell = puppet.shell()
    shell.call("close")
    for session_id, terminal_id in [("nobody", "x"), (puppet.session_id, "x"), (puppet.session_id, shell.id)]:
        stream = client.open("terminal/retain", sessionId=session_id, id=terminal_id)
        assert stream.error().code == "terminal/unavailable"


def test_4_5_follow_starts_with_the_trimmed_screen_and_its_history(puppet):
    first = puppet.follow()
    assert (first.snapshot["sequence"], first.snapshot["screen"]) == (0, "")
    puppet.emit("".join(f"\x1b[31mline {number}\x1b[m   \r\n" for number in range(60)) + "\r\n\r\n")
    first.see("\r\n\r\n")
    snapshot = puppet.follow().snapshot
    assert snapshot.keys() == {"type", "sequence", "screen", "info"}
    assert snapshot["screen"] == "\n".join(f"line {number}" for number in range(60))
    assert snapshot["sequence"] == first.sequence


def test_4_5_info_has_the_launch_directory_even_after_cd(puppet, server):
    shell = puppet.shell(cols=100, rows=30)
    follower = shell.follow(attachment_id="me")
    follower.type("cd /; echo in $PWD.\r")
    follower.see("in /.")
    assert (
        shell.info()
        == follower.snapshot["info"]
        == {
            "id": "extra",
            "title": "bash",
            "shell": {"path": "/bin/bash", "args": [], "name": "bash"},
            "cwd": str(server.project),
            "cols": 100,
            "rows": 30,
            "state": "running",
            "exitCode": None,
            "controllerId": "me",
        }
    )


def test_4_5_the_later_attachment_takes_control(puppet, server):
    first = puppet.follow(attachment_id="first")
    second = puppet.follow(server.client(), attachment_id="second")
    first.until(lambda: first.info["controllerId"] == "second")
    error = puppet.refusal("write", attachmentId="first", data="no")
    assert (error.code, error.details) == ("terminal/control-unavailable", {"reason": "read-only"})
    puppet.call("write", attachmentId="second", data="yes")
    assert puppet.received("yes") == "yes"
    second.stream.cancel()
    first.until(lambda: "controllerId" not in first.info)


def test_4_5_detaching_leaves_the_program_running(puppet, server):
    device = server.client()
    puppet.follow(device)
    device.close()
    wait_for(lambda: "controllerId" not in puppet.info())
    puppet.emit("still here")
    puppet.follow().see("still here")


def test_4_5_resize_and_rename_give_state_frames(puppet):
    follower = puppet.follow(attachment_id="me")
    puppet.call("resize", attachmentId="me", cols=91, rows=17)
    frame = follower.next()
    assert (frame.keys(), frame["info"]["cols"], frame["info"]["rows"]) == ({"type", "info"}, 91, 17)
    puppet.call("rename", title="构建")
    assert follower.next() == {"type": "state", "info": {**frame["info"], "title": "构建"}}


@pytest.mark.parametrize("ansi", [False, True])
@pytest.mark.parametrize(("ending", "code"), [("exit 7", 7), ("kill -TERM $$", 143)])
def test_4_5_the_last_output_and_a_state_frame_come_before_the_end(run, ending, code, ansi):
    program = run(f"read; seq 3000; {ending}")
    follower = program.follow(ansi=ansi)
    follower.type("\r")
    follower.until(lambda: follower.info["state"] == "exited")
    assert "2999\r\n3000" in follower.text
    assert follower.info["exitCode"] == code
    assert follower.stream.rest() == []

    late = program.follow(ansi=ansi)
    assert "3000" in late.text
    assert [item["info"]["exitCode"] for item in late.stream.rest()] == [code]


def test_4_5_a_follower_2_mib_behind_is_dropped_and_recovers_by_reconnecting(run, server):
    program = run("read; seq -f %060g 200000; echo finished; touch done; read")
    socket = server.client().socket(max_queue=1)
    args = {**program.address, "attachmentId": "slow"}
    socket.send(
        json.dumps({"type": "open", "streamId": 1, "endpoint": "terminal/follow", "payload": {"args": args}})
    )
    socket.recv()
    program.call("write", attachmentId="slow", data="\r")
    # It reads nothing, but shows that it is alive.
    wait_for(lambda: socket.pong() or (server.project / "done").exists())
    while (frame := json.loads(socket.recv()))["type"] == "item":
        pass
    assert frame["error"]["code"] == "gateway/internal"
    assert frame["error"]["message"] == (
        "Terminal output consumer exceeded its buffer; reconnect to recover the current screen"
    )
    program.follow().see("finished")


def test_4_5_follow_errors(puppet, client):
    def code(**changes):
        return (
            client.open("terminal/follow", **{**puppet.address, "attachmentId": "a", **changes}).error().code
        )

    assert code(agentId="nobody") == "session/not-found"
    assert code(id="missing") == "terminal/unavailable"
    for attachment_id in ("", "a b", "é", "a\n", "a" * 129):
        assert code(attachmentId=attachment_id) == "gateway/internal"
    puppet.shell().call("close")
    assert code(id="extra") == "terminal/unavailable"
