"""The server alone answers a program's questions."""

import pytest

from tests.support.waiting import wait_for

ATTRIBUTES = "\x1b[?1;2c"
PROBE_ANSWER = "\x1b]7501;?:states=idle,working,done,blocked,error:kinds=permission,question,auth\x1b\\"


@pytest.mark.parametrize("viewers", [0, 1, 3])
def test_queries_are_answered_once_in_order_and_reach_no_viewer(puppet, viewers):
    followers = [puppet.follow(ansi=bool(number % 2)) for number in range(viewers)]
    puppet.emit("ab\x1b[6n\x1b]7501;?\a\x1b[?u\r\n中\x1b[6n\x1b[?2004h\x1b[?2004$p\x1b[c.")
    answers = f"\x1b[1;3R{PROBE_ANSWER}\x1b[2;3R\x1b[?2004;1$y{ATTRIBUTES}"
    assert puppet.received(ATTRIBUTES) == answers
    for follower in followers:
        follower.see(".")
        assert "".join(follower.output) == "ab\r\n中\x1b[?2004h."
    puppet.follow(ansi=True).type("replayed")
    assert puppet.received("replayed") == f"{answers}replayed"


def test_only_what_the_browser_supports_is_claimed(puppet):
    puppet.emit("\x1b[?u\x1b_Gi=1,a=q;AAAA\x1b\\\x1b[?2;1;0S\x1b[16t\x1b]52;c;?\a\x1b[21t\x1b[?2048$p\x1b[c")
    assert puppet.received(ATTRIBUTES) == f"\x1b[?2048;0$y{ATTRIBUTES}"


def test_colours_and_size(puppet):
    puppet.emit("\x1b]11;?\a\x1b]4;196;?;244;?;999;?\a\x1b[18t")
    assert puppet.received("t") == (
        "\x1b]11;rgb:1414/1616/1a1a\x1b\\"
        "\x1b]4;196;rgb:ffff/0000/0000\x1b\\\x1b]4;244;rgb:8080/8080/8080\x1b\\"
        "\x1b[8;24;80t"
    )


def test_the_cursor_is_reported_after_all_that_came_before(puppet):
    puppet.emit("line\r\n" * 100_000 + "12345\x1b[6n")
    assert puppet.received("R") == "\x1b[24;6R"


@pytest.mark.parametrize(
    ("head", "tail", "shown"),
    [(b"\xe4\xb8", b"\xad", "中"), (b"\x1b[3", b"1m", "\x1b[31m"), (b"\x1b[", b"6n", "")],
)
def test_an_attach_in_the_middle_of_a_sequence(puppet, head, tail, shown):
    puppet.emit(b"before" + head)
    puppet.follow().see("before")
    follower = puppet.follow()
    puppet.emit(tail + b"after")
    follower.see("after")
    assert follower.text == f"before{shown}after"


def test_a_program_that_never_reads_its_answers_runs_on(run):
    program = run(
        "stty raw -echo; for i in {1..300}; do printf '\\e[c\\e[6n%.0s' {1..100}; done; echo through"
    )
    wait_for(lambda: program.info()["state"] == "exited")
    assert program.follow().text == "through"
