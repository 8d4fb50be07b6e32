import asyncio
from random import Random

import pytest

from tests.screen import generated
from webmux_agents.terminal.screen import LazyScreen, Screen, lazy


async def through_lazy_screen(size, scrollback, script):
    """Feeds as a terminal does: it waits while the backlog is full."""
    room = asyncio.Event()
    screen = LazyScreen(*size, scrollback, room.set)
    for step in script:
        if isinstance(step, tuple):
            screen.resize(*step)
        else:
            screen.feed(step.encode() if isinstance(step, str) else step)
        await asyncio.sleep(0)
        if screen.full:
            await room.wait()
            room.clear()
    try:
        return await screen.caught_up()
    finally:
        screen.close()


@pytest.fixture
def skipped(monkeypatch):
    """The pieces of output that the model never parsed."""
    pieces, skip = [], Screen.skip
    monkeypatch.setattr(Screen, "skip", lambda screen, text: (pieces.append(text), skip(screen, text)))
    return pieces


def test_skipping_changes_nothing(xterm, monkeypatch, skipped):
    monkeypatch.setattr(lazy, "_PIECE", 1500)
    for seed in range(40):
        random = Random(seed)
        size, scrollback = generated.size(random), random.choice([0, 20])
        parts = []
        for _ in range(3):
            parts += generated.full_screen(random, *size, random.choice([0, 3, 10]))
            extras = random.choice([[], ["\t", "\x1b[K", "\x1b(B"], ["\r", "\b", "\n"], generated.LINKS])
            parts.append(generated.lines(random, 200, extras))
        output = "".join(parts)
        cut = random.randrange(len(output) // 2, len(output))
        screen = asyncio.run(through_lazy_screen(size, scrollback, generated.cut(random, output[:cut], 2000)))
        for after in ([], [output[cut:]]):
            found = xterm.differences(size, [output[:cut]], after, scrollback=scrollback, screen=screen)
            assert found == [], seed
    assert len(skipped) > 50


@pytest.mark.parametrize(
    "line",
    ["line {}\r\n", "\x1b[33m第{}行\x1b[39m 宽字符\r\n", "\x1b]8;;file:///{0}\afile {0}\x1b]8;;\a\r\n"],
    ids=["plain", "coloured CJK", "links"],
)
def test_a_flood_is_mostly_skipped_and_leaves_a_full_scrollback(xterm, skipped, line):
    output = "\x1b[1m\x1b[?2004h" + "".join(line.format(number) for number in range(60_000))
    screen = asyncio.run(through_lazy_screen((80, 24), 5000, generated.cut(Random(0), output, 8192)))
    assert sum(map(len, skipped)) > len(output.encode()) / 2
    assert xterm.differences((80, 24), [output], screen=screen) == []
    assert len(screen.plain().split("\n")) == 5023


@pytest.mark.parametrize("change", [*generated.LINKS, "\x1b]8;id=3;\a", "\x1b]8;;file:///文\a"])
def test_a_link_that_opens_or_ends_within_a_flood_is_not_lost(xterm, change):
    lines = "\x1b[1mline\x1b[m\r\n" * 15_000
    output = "\x1b]8;;file:///first\a" + lines + change + lines
    screen = asyncio.run(through_lazy_screen((80, 24), 100, [output]))
    assert xterm.differences((80, 24), [output], ["more"], scrollback=100, screen=screen) == []


def test_a_return_to_ascii_within_a_flood_is_not_skipped(xterm):
    output = "\x1b(0" + "lqk\r\n" * 2000 + "\x1b(B" + "lqk\r\n" * 60_000
    screen = asyncio.run(through_lazy_screen((80, 24), 100, [output]))
    assert xterm.differences((80, 24), [output], ["lqk"], scrollback=100, screen=screen) == []


@pytest.mark.parametrize("seed", range(10))
def test_bytes_are_decoded_as_a_whole_wherever_the_model_cuts_them(monkeypatch, seed):
    monkeypatch.setattr(lazy, "_PIECE", 1500)
    random = Random(seed)
    pieces = [
        "宽😀é".encode() * 5,
        b"\xff",
        b"\xf0\x9f",
        b"\x80\x80",
        b"\x1b[35m",
        b"\x1b[m",
        b"\r\n",
        b"\x1b7",
    ]
    output = b"".join(random.choices(pieces, [50, 5, 5, 5, 5, 5, random.choice([0.1, 20]), 0.1], k=5000))
    direct = Screen(200, 10, 30)
    direct.feed(output.decode(errors="replace"))
    assert asyncio.run(through_lazy_screen((200, 10), 30, [output])).plain() == direct.plain()


def test_resizes_keep_their_place_in_the_output(xterm):
    script = ["\x1b[1;99Ha\r\n", (20, 4), "\x1b[2;99Hb\r\n", (30, 4), "\x1b[3;99Hc"]
    screen = asyncio.run(through_lazy_screen((10, 4), 100, script))
    assert screen.plain().split("\n") == ["a".rjust(10), "b".rjust(20), "c".rjust(30)]


def test_a_full_backlog_drains_by_itself_and_lets_other_work_run():
    async def scenario():
        room = asyncio.Event()
        screen = LazyScreen(80, 24, 100, room.set)
        while not screen.full:
            screen.feed(b"\x1b[5;5Hx\x1b[L" * 100)
        turns = 0
        while not room.is_set():
            await asyncio.sleep(0)
            turns += 1
        screen.close()
        return screen.full, turns

    full, turns = asyncio.run(scenario())
    assert not full
    assert turns > 10
