"""A viewer that attaches at any moment ends up with what a viewer that saw everything has."""

import lzma
from pathlib import Path
from random import Random

import pytest

from tests.screen import generated
from tests.screen.xterm import node, play
from tools import make_width_table
from webmux_agents.terminal.screen import Screen

# Named "<program>-<cols>x<rows>.bin.xz"
RECORDINGS = sorted(Path(__file__).with_name("recordings").glob("*.xz"))
each_recording = pytest.mark.parametrize("path", RECORDINGS, ids=lambda path: path.name.split("-")[0])


def load(path):
    cols, rows = path.name.split("-")[1].split(".")[0].split("x")
    return (int(cols), int(rows)), lzma.decompress(path.read_bytes()).decode(errors="replace")


def test_the_judge_sees_differences(xterm):
    for other in ("b", "\x1b[1ma\x1b[m", "a\x1b[?2004h", "a\r", "\x1b]8;;http://a\aa\x1b]8;;\a"):
        assert xterm.compare((10, 3), ["a"], [other])["differences"]


@each_recording
def test_recordings_cut_at_random_points(xterm, path):
    size, output = load(path)
    random = Random(path.name)
    screen, fed = Screen(*size), 0
    for cut in [*sorted(random.sample(range(len(output)), 8)), len(output)]:
        play(screen, generated.cut(random, output[fed:cut], 3000))
        fed = cut
        before, after = [output[:cut]], [output[cut:]]
        assert xterm.differences(size, before, screen=screen) == []
        assert xterm.differences(size, before, screen=screen, viewport_only=True) == []
        assert xterm.differences(size, before, after, screen=screen) == []
        assert screen.plain() == xterm.plain(size, before)


@pytest.mark.parametrize("seeds", [range(200), range(200, 400)], ids=str)
def test_generated_sequences_cut_anywhere(xterm, seeds):
    for seed in seeds:
        random = Random(seed)
        size, scrollback = generated.size(random), random.choice([3, 1000])
        output = "".join(generated.full_screen(random, *size, 60))
        cut = random.randrange(len(output))
        screen = play(Screen(*size, scrollback), generated.cut(random, output[:cut], 20))
        for after in ([], [output[cut:]]):
            found = xterm.differences(size, [output[:cut]], after, scrollback=scrollback, screen=screen)
            assert found == [], seed


def test_long_runs_of_lines(xterm):
    for seed in range(60):
        random = Random(seed)
        size, scrollback = generated.size(random), random.choice([3, 50, 1000])
        extras = random.choice([[], ["\t", "\x1b[K", "\a"], ["\r", "\b", "\n"], generated.LINKS])
        before = generated.full_screen(random, *size, random.choice([0, 8]))
        before += generated.cut(random, generated.lines(random, 300, extras), 6000)
        assert xterm.differences(size, before, scrollback=scrollback) == [], seed
        assert play(Screen(*size, scrollback), before).plain() == xterm.plain(size, before, scrollback), seed


def test_resizes_before_and_after_the_snapshot(xterm):
    for seed in range(200):
        random = Random(seed)
        script = generated.shell_with_resizes(random, 24)
        cut = random.randint(12, 24)
        assert xterm.differences(generated.size(random), script[:cut], script[cut:]) == [], seed


SHELL = "".join(f"line {number} of the shell\r\n" for number in range(9)) + "$ "


@pytest.mark.parametrize(
    "script",
    [
        pytest.param(["\x1b[2;4r\x1b[?6h\x1b[2;3Hab", "\x1b[Hc\r\n\n\nd"], id="origin mode"),
        pytest.param(["0123456789\x1b[31m", "x"], id="pending wrap with another pen"),
        pytest.param(["01234567中", "\u0301x"], id="mark after a pending wrap"),
        pytest.param(["\x1b[4habc\rx", "\x1b[2b"], id="repeat in insert mode"),
        pytest.param(["a\x1b[1m\u0301", "b"], id="mark with nothing to join"),
        pytest.param(["\x1b(0\x1b7\x1b(Bq", "\x1b8q"], id="saved character set"),
        pytest.param(['a\x1b[1"qbc\x1b[0"qd', "\x1b[?2K"], id="protected cells"),
        pytest.param(['a\x1b[1"qbc\x1b[0"qd\x1b[?2J', ""], id="selective erase"),
        pytest.param(["\x1b[?45h0123456789ab\r\b", "x"], id="reverse wrap"),
        pytest.param(["a\x1b]0;" + "t" * 9000, "t\ab"], id="overlong title"),
        pytest.param(["a\x1bP" + "q" * 9000, "q\x1b\\b"], id="overlong device control string"),
        pytest.param(["\x1b[" + "1;" * 40 + "31ma", "b"], id="too many parameters"),
        pytest.param(
            [SHELL + "\x1b[?1049hvim", (30, 9), "\x1b[?1049lx"], id="grown in a full-screen program"
        ),
        pytest.param(
            [SHELL + "\x1b[?1049hvim", (7, 3), "\x1b[?1049lx"], id="shrunk in a full-screen program"
        ),
        pytest.param([SHELL + "\x1b[2A", (12, 2), "x"], id="shrunk with rows below the cursor"),
        pytest.param([SHELL + "a wrapped command", (7, 5), "x"], id="shrunk while editing"),
        pytest.param([SHELL + "a wrapped command", (14, 5), "x"], id="grown while editing"),
        pytest.param([SHELL * 100, (25, 12), "x"], id="grown into poured lines"),
    ],
)
def test_special_states(xterm, script):
    assert xterm.differences((10, 5), script[:-1]) == []
    assert xterm.differences((10, 5), script[:-1], script[-1:]) == []


def test_mode_and_cursor_reports(xterm):
    modes = [(number, True) for number in [*generated.PRIVATE_MODES, 3, 6, 7, 8, 67, 1005, 1048, 1049, 9999]]
    modes += [(number, False) for number in (2, 4, 12, 20, 99)]
    queries = "".join(f"\x1b[{'?' * private}{number}$p" for number, private in modes) + "\x1b[6n"
    for seed in range(40):
        script = [*generated.full_screen(Random(seed), 20, 6, 80), "\b"]
        screen = play(Screen(20, 6), script)
        ours = "".join(f"\x1b[{'?' * p}{number};{screen.mode_status(number, p)}$y" for number, p in modes)
        ours += "\x1b[{};{}R".format(*screen.cursor_report())
        assert ours == xterm.compare((20, 6), script, queries=queries)["replies"], seed


def test_the_width_table_is_the_browsers():
    assert make_width_table.table_source(node()) == make_width_table.TABLE.read_text()
