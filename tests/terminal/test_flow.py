"""Floods of output and of input."""

import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.waiting import wait_for
from webmux_agents.terminal.window import MAX_BYTES, MIN_BYTES, Window


def test_a_viewer_that_keeps_up_gets_every_byte(puppet):
    follower = puppet.follow(ansi=True)
    line = '行 \\ " text' * 900
    bursts = [f"\x1b[32m{line}\x1b[m{number}.\r\n" for number in range(30)]
    for number, burst in enumerate(bursts):
        puppet.emit(burst)
        follower.see(f"m{number}.\r\n")
    assert len(follower.snapshots) == 1
    assert "".join(follower.output) == "".join(bursts)


@pytest.mark.parametrize("ansi", [True, False])
def test_binary_and_json_viewers_get_the_same_text_also_from_invalid_utf8(puppet, ansi):
    as_bytes, as_json = puppet.follow(ansi=ansi, binary=True), puppet.follow(ansi=ansi)
    line = '\ufeff\x1b[32m行 \\ " 😀\x1b[m'.encode() * 40 + b"\xff\xe4\xb8 \xad\r\n"
    written = line * 60 + b"\x1b[c\x1b[2J" + line + b"end"
    puppet.emit(written)
    for follower in (as_bytes, as_json):
        follower.see("end")
        assert "".join(follower.output) == written.replace(b"\x1b[c", b"").decode(errors="replace")
        outputs = [item for item in follower.stream.seen if item["type"] == "output"]
        assert all(("bytes" in item) == (follower is as_bytes) for item in outputs)


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("acks_again", [True, False])
def test_a_viewer_that_falls_behind_skips_ahead_and_then_gets_the_scrollback(run, server, acks_again, binary):
    program = run("read; seq -f '%060g' 400000; echo finished; touch done; read")
    follower = program.follow(ansi=True, binary=binary, ack=False)
    follower.type("\r")
    wait_for((server.project / "done").exists)
    follower.ack = acks_again
    follower.until(
        lambda: (
            len(follower.snapshots) > 1
            and "viewportOnly" not in follower.snapshots[-1]
            and "finished" in follower.text
        )
    )
    skipped_to = follower.snapshots[1]
    assert skipped_to["viewportOnly"] and skipped_to["screen"].count("\n") <= 24
    assert f"{396000:060}" in follower.text
    assert sum(len(item.get("data", "")) for item in follower.stream.seen) < 12_000_000


def test_ctrl_c_is_not_queued_behind_a_flood(run, server):
    program = run("trap 'echo interrupted; read' INT; read; seq -f %060g 250000; touch flooded; read")
    follower = program.follow(ansi=True, ack=False)
    follower.type("\r")
    wait_for((server.project / "flooded").exists)
    follower.type("\x03")
    follower.ack = True
    follower.see("interrupted")
    assert sum(len(item.get("data", "")) for item in follower.stream.seen) < 10_000_000


def test_a_viewer_that_is_behind_at_the_exit_gets_the_last_screen(run):
    program = run("read; seq -f %060g 50000; exit 2")
    follower = program.follow(ansi=True, ack=False)
    follower.type("\r")
    wait_for(lambda: program.info()["state"] == "exited")
    program.call("close")
    follower.until(lambda: follower.info["state"] == "exited" and "050000" in follower.text)
    assert follower.stream.rest()[-1]["info"]["exitCode"] == 2


@pytest.mark.parametrize(("rate", "round_trip"), [(1.25e6, 0.002), (1.25e6, 0.1), (5e7, 0.02), (1e5, 0.3)])
def test_the_window_fills_a_link_and_queues_little_on_it(rate, round_trip):
    window, frame, now, link_free_at, acks = Window(), 4096, 0.0, 0.0, []
    sequence = 0
    while now < 10:
        while window.admits(frame):
            sequence += 1
            window.sent(sequence, frame, now)
            link_free_at = max(link_free_at, now) + frame / rate
            acks.append((link_free_at + round_trip, sequence))
        now, acknowledged = acks.pop(0)
        window.acknowledged(acknowledged, now)
    assert window.acknowledged_bytes > 0.9 * rate * now
    assert MIN_BYTES <= window.size <= min(MAX_BYTES, rate * (round_trip + 0.05) + 2 * frame)


def test_a_large_paste_waits_for_the_program_and_loses_nothing(run, server):
    pieces = [f"{number:07} 粘贴\n" * 4000 for number in range(60)]
    data = "".join(pieces).encode()
    program = run(
        f"stty raw -echo; echo ready; until [ -e go ]; do sleep 0.05; done; head -c {len(data)} | sha256sum"
    )
    follower = program.follow(attachment_id="me")
    follower.see("ready")
    for piece in pieces[:30]:
        follower.type(piece)
    program.follow(observe=True)  # The server still answers, and has taken what came before.
    with ThreadPoolExecutor(1) as pool:
        writes = [pool.submit(program.call, "write", attachmentId="me", data=piece) for piece in pieces[30:]]
        program.follow(observe=True)
        assert not writes[0].done()
        (server.project / "go").touch()
    follower.see(hashlib.sha256(data).hexdigest())


def test_a_waiting_write_fails_when_the_program_ends(run):
    program = run("stty raw -echo; echo ready; sleep 1000")
    follower = program.follow(attachment_id="me")
    follower.see("ready")
    follower.type("x" * 200_000)
    program.follow(observe=True)
    with ThreadPoolExecutor(1) as pool:
        error = pool.submit(program.refusal, "write", attachmentId="me", data="x")
        program.call("close")
    assert error.result().code in ("terminal/control-unavailable", "terminal/unavailable")


def test_ctrl_c_gets_past_a_stuck_paste_and_discards_it(run):
    follower = run(
        "stty -echo; trap 'echo stopped' INT; (echo ready; exec sleep 1000); read line; echo got $line."
    ).follow()
    follower.see("ready")
    follower.type("pasted\n" * 30_000)
    follower.type("\x03")
    follower.see("stopped")
    follower.type("typed\n")
    follower.see("got typed.")


def test_unread_input_is_bounded(run):
    follower = run("stty raw -echo; echo ready; sleep 1000").follow()
    follower.see("ready")
    for _ in range(90):
        follower.type("x" * 200_000)
    assert follower.stream.error().code == "gateway/limit-reached"
