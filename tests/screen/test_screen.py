"""What xterm.js cannot judge: the plain forms, limits, and hostile output."""

import gc
import sys
from random import Random
from types import FunctionType, ModuleType

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.screen import generated
from tests.screen.xterm import play
from webmux_agents.terminal.screen import Screen


def footprint(screen):
    """The bytes that only this screen keeps alive, once it has been left alone."""
    while screen.compress_some():
        pass
    seen, pending, total = set(), [screen], 0
    while pending:
        each = pending.pop()
        if id(each) not in seen and not isinstance(each, type | ModuleType | FunctionType):
            seen.add(id(each))
            total += sys.getsizeof(each)
            pending += gc.get_referents(each)
    return total


def test_plain_has_the_scrollback_and_no_trailing_blanks():
    screen = play(Screen(10, 3), ["\x1b[31mone  \r\n\r\n中文\r\n0123456789ab\r\n  \r\n"])
    assert screen.plain() == "one\n\n中文\n0123456789\nab"


def test_preview_is_the_last_three_lines_with_text():
    assert play(Screen(10, 8), ["a\r\nb\r\n\r\nc\r\n \r\nd\r\n"]).preview() == "b\nc\nd"


@pytest.mark.parametrize(
    ("output", "gist"),
    [
        ("a\r\nb\r\n---\r\n~ $ ls", "a\nb\n~ $ ls"),
        ("answer\r\n──────────\r\n> draft\r\n──────────\r\nhints\x1b[3;8H", "answer"),
        ("answer\r\n\r\n> Ask anything\r\n\r\nmodel name\x1b[3;3H", "answer"),
        ("answer\r\nmodel ──────────\r\n> draft", "answer"),
        ("$", "$"),
    ],
)
def test_the_gist_leaves_out_an_input_box(output, gist):
    assert play(Screen(20, 8), [output]).gist() == gist


def test_settings_that_only_other_terminals_show_are_restored():
    output = "\x1b[>1u\x1b[>3u\x1b[<u\x1b[=4;2u\x1b[>4;2m\x1b]4;1;#ff0000;2;#00ff00\a\x1b]104;2\a"
    snapshot = play(Screen(10, 3), [output + "\x1b]10;#111111;#222222\a\x1b]110\a"]).ansi()
    assert snapshot.endswith("\x1b[>4;2m\x1b[>5u\x1b]4;1;#ff0000\x1b\\\x1b]11;#222222\x1b\\")


def test_a_snapshot_repeats_no_query_bell_or_clipboard_write(xterm):
    noise = "\a\x1b[c\x1b[6n\x1b]52;c;aGk=\a\x1b]11;?\a"
    screen = play(Screen(20, 3), [f"a{noise}\r\n" * 200, "bell\a\r\n" * 400])
    assert not any(part in screen.ansi() for part in ("\a", "\x1b[c", "\x1b[6n", "\x1b]"))


@pytest.mark.parametrize("piece", [200, 50_000], ids=["line by line", "at once"])
def test_a_full_coloured_scrollback_is_small(piece):
    random = Random(0)

    def word():
        letters = "".join(chr(random.randrange(0x4E00, 0x5E00)) for _ in range(5))
        return f"\x1b[38;5;{random.randrange(256)}m{letters}"

    output = "".join("".join(word() for _ in range(12)) + "\x1b[m\r\n" for _ in range(5500))
    screen = play(Screen(120, 40), generated.cut(random, output, piece))
    assert footprint(screen) < 1_500_000
    assert len(screen.plain().split("\n")) == 5039


ENDLESS = {
    "title": ("\x1b]0;", "x" * 997),
    "device control string": ("\x1bPq", "#1~" * 333),
    "parameter": ("\x1b[", "9" * 997),
    "parameter list": ("\x1b[", "1;" * 500),
    "intermediates": ("\x1b", " " * 997),
    "line": ("", "0123456789" * 100),
    "wide line": ("", "宽" * 500),
    "combining marks": ("a", "\u0301" * 500),
    "colours without text": ("", "\x1b[31m\x1b[32m" * 100 + "\r\n"),
    "empty lines": ("", "\r\n" * 600),
    "keyboard stack": ("", "\x1b[>1u" * 200),
    "repeats": ("", "x\x1b[2147483647b\x1b[99999999999999L\x1b[99999999999I\x1b[999999999@"),
}


@pytest.mark.parametrize(("start", "repeated"), ENDLESS.values(), ids=ENDLESS)
def test_endless_output_takes_bounded_room(start, repeated):
    screen = play(Screen(40, 10, 50), [start, *[repeated] * 400])
    assert footprint(screen) < 150_000
    assert len(screen.ansi()) < 100_000
    screen.feed("\x18\x1bcstill here")
    assert screen.plain() == "still here"


FRAGMENTS = [
    *(text.encode() for text in generated.FIXED + generated.RARE + generated.WORDS),
    *[
        b"\x1b",
        b"\x1b[",
        b"\x1b[?",
        b"\x1b]",
        b"\x1b]8;;",
        b"\x1b]4;",
        b"\x1bP",
        b";",
        b":",
        b"38",
        b"6h",
        b"7l",
    ],
    *[b"\x1b[?1049h", b"\x1b[?1049l", b"\x1b[2;3r", b"9" * 30, b"\r\n" * 600, "\u0301".encode(), b"\xc2\x9b"],
    *(bytes([final]) for final in b"@ABHJKLMPSTXbhlmru"),
]
outputs = st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=6), max_size=40).map(b"".join)
sizes = st.tuples(st.integers(1, 12), st.integers(1, 5))


@settings(max_examples=300)
@given(sizes, st.integers(0, 4), st.lists(outputs | sizes, max_size=8))
def test_no_bytes_or_resizes_break_the_model(size, scrollback, steps):
    screen = Screen(*size, scrollback)
    for step in steps:
        play(screen, [step.decode(errors="replace") if isinstance(step, bytes) else step])
        size = step if isinstance(step, tuple) else size
        row, column = screen.cursor_report()
        assert 1 <= row <= size[1]
        assert 1 <= column <= max(size[0], 2)
        assert len(screen.plain().split("\n")) <= scrollback + size[1]
        assert len(screen.ansi().encode()) < 100_000
        assert screen.preview().count("\n") < 3
