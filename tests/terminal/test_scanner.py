from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmux_agents.terminal.queries import Query
from webmux_agents.terminal.scanner import MAX_SEQUENCE_CHARACTERS, Scanner
from webmux_agents.terminal.signals import Bell, Notification, Report, Reset, ShellPrompt, Title, WarpEvent

QUERIES = [
    *("\x1b[c", "\x1b[0c", "\x1b[>c", "\x1b[=c", "\x1b[>0q", "\x1b[5n", "\x1b[6n", "\x1b[?6n", "\x1b[?u"),
    *(
        "\x1b[?2026$p",
        "\x1b[4$p",
        "\x1b[14t",
        "\x1b[18t",
        "\x1b[21t",
        "\x1b[?2;1;0S",
        "\x1b[?4m",
        "\x1b[?996n",
    ),
    *("\x1b]7501;?\a", "\x1b]11;?\x1b\\", "\x1b]4;1;?\a", "\x1b]52;c;?\a", "\x1b]99;i=a:p=?;\x1b\\"),
    *("\x1b]1337;Capabilities\x1b\\", "\x1bP+q4d73\x1b\\", "\x1bP$qm\x1b\\", "\x1b_Gi=31,a=q;AAAA\x1b\\"),
]
SILENT = [
    *(
        "text",
        "中文😀",
        "\r\n",
        "\x1b[1;31m",
        "\x1b[>4;2m",
        "\x1b[>5u",
        "\x1b[u",
        "\x1b[2S",
        "\x1b[2 q",
        "\x1b(B",
    ),
    *(
        "\x1b[22;2t",
        "\x1b[>4n",
        "\x1b]8;;http://a/?b=?\a",
        "\x1b]9;4;3\a",
        "\x1b]12;#fff\a",
        "\x1bPq\a\x1b\\",
    ),
    *(
        "\x1b]7501;state=nonsense\a",
        "\x1b]7501;app=x\a",
        "\x1b]777;notify;warp://cli-agent;{\a",
        "\x1b]133;B\a",
    ),
    *("\x1b]7501;state=idle:id=" + "/".join("a" * 9) + "\a", "\x1b]7501;state=idle:id=" + "a" * 129 + "\a"),
]
SIGNALS = {
    "\x1b]0;标题?\a": Title("标题?"),
    "\x1b]2;a;b\x1b\\": Title("a;b"),
    "\x1b]7501;state=idle:junk:state=blocked:kind=auth:app=x:msg=aGk=\a": Report("blocked", "auth", "x"),
    "\x1b]7501;state=working:kind=question:id=a/b\x1b\\": Report("working", id="a/b"),
    '\x1b]777;notify;warp://cli-agent;{"v":1,"event":"stop"}\a': WarpEvent("stop", {"v": 1, "event": "stop"}),
    "\x1b]777;notify;a;b\a": Notification(),
    "\x1b]9;done\a": Notification(),
    "\x1b]133;A\a": ShellPrompt(),
    "\x1bc": Reset(),
}


def scan(data, cuts=()):
    scanner, edges = Scanner(), [0, *sorted(cuts), len(data)]
    items = [item for start, end in pairwise(edges) for item in scanner.feed(data[start:end])]
    items = [it.decode(errors="replace") if isinstance(it, bytes) else it for it in items] + scanner.finish()
    return "".join(it for it in items if isinstance(it, str)), [it for it in items if not isinstance(it, str)]


@pytest.mark.parametrize("sequence", [*QUERIES, *SILENT, *SIGNALS])
def test_each_sequence_at_every_cut(sequence):
    data = f"<{sequence}>".encode()
    for cuts in [range(len(data)), *([cut] for cut in range(len(data)))]:
        text, found = scan(data, cuts)
        if sequence in QUERIES:
            assert (text, [type(item) for item in found]) == ("<>", [Query])
        else:
            assert (text, found) == (data.decode(), [SIGNALS[sequence]] if sequence in SIGNALS else [])


@given(st.lists(st.sampled_from([*QUERIES, *SILENT, *SIGNALS])), st.lists(st.integers(0, 200)))
def test_mixed_sequences_keep_their_order_wherever_they_are_cut(pieces, cuts):
    text, found = scan("".join(pieces).encode(), cuts)
    assert text == "".join(piece for piece in pieces if piece not in QUERIES)
    expected = [SIGNALS.get(piece, Query) for piece in pieces if piece not in SILENT]
    assert [Query if isinstance(item, Query) else item for item in found] == expected


FRAGMENTS = [
    b"\x1b",
    b"[",
    b"]",
    b"\\",
    b"\a",
    b"\x18",
    b"P",
    b"c",
    b"6n",
    b"4;",
    b"?",
    b";",
    b"\xe4\xb8",
    b"\xad",
    b"\xff",
]


@given(
    st.lists(st.sampled_from([*FRAGMENTS, b"\x1b[", b"\x1b]", b"\x1b[c"]), max_size=40),
    st.lists(st.integers(0, 60)),
)
def test_no_query_survives_in_any_byte_stream(fragments, cuts):
    text, _ = scan(b"".join(fragments), cuts)
    assert not any(isinstance(item, Query) for item in scan(text.encode())[1])


BULK = ["\x1b[31m中文\x1b(B\x1b[m\r\n".encode() * 50, b"\x1b]8;;file:///a\x1b\\a\x1b]8;;\x1b\\\r\n" * 30]


@given(
    st.lists(st.sampled_from([*FRAGMENTS, b"\x1b[c", b"\x1b]0;", b"\x1b]11;?", *BULK * 5])),
    st.lists(st.integers(0, 5000)),
)
def test_bulk_text_is_scanned_like_any_other(fragments, cuts):
    data = b"".join(fragments)
    (text, found), (expected_text, expected) = scan(data, cuts), scan(data, range(0, len(data), 100))
    assert text == expected_text
    assert [type(item) for item in found if item != Bell()] == [type(it) for it in expected if it != Bell()]


def test_only_a_bare_bell_rings():
    assert scan(b"a\a\x1b]0;t\a")[1] == [Bell(), Title("t")]
    assert scan(b"\x1b]0;t\x18\a")[1] == [Bell()]


def test_a_report_over_4096_bytes_is_void():
    assert scan(b"\x1b]7501;state=done:msg=" + b"a" * 4096 + b"\a")[1] == []


@pytest.mark.parametrize("start", [b"\x1b]0;", b"\x1bP", b"\x1b["])
def test_an_endless_sequence_is_not_held_back(start):
    scanner = Scanner()
    items = scanner.feed(start) + [item for _ in range(100) for item in scanner.feed(b"1" * 4096)]
    assert sum(map(len, items)) >= 100 * 4096 - MAX_SEQUENCE_CHARACTERS


def test_the_end_of_an_overlong_string_is_no_bell():
    data = b"\x1b]52;c;" + b"A" * 100_000 + b"\a\x1b]0;after\a"
    assert scan(data, range(0, len(data), 4096)) == (data.decode(), [Title("after")])
