"""Terminals beside ttyd and terminado: throughput, echo, Ctrl-C on a slow link, reattaching and idling."""

import json
import multiprocessing
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from random import Random
from statistics import median

from tests.support.server import Server
from tests.support.terminals import Program
from tools.benchmarks.report import Report, percentile
from tools.benchmarks.slow_link import slow_link
from tools.benchmarks.terminal_peers import (
    COLS,
    PROMPT,
    ROWS,
    TerminadoViewer,
    TtydViewer,
    Viewer,
    WebmuxViewer,
    peer_server,
    webmux_shell,
)
from webmux_agents.terminal.activity import IDLE_SECONDS

MB = 1_000_000
ROUNDS = 11
SLOW_LINK_BITS = 10 * MB
IDLE_TERMINALS = 10
SCROLLBACK_LINES = 5000
# Output that costs the scanner or the screen model more than coloured lines do.
HARD_SHAPES = {
    "one line": '{{"id":{:06},"name":"minified"}},',
    "a progress bar": "\r{:06} [##########..........] 12.3 MB/s",
    "lines with links": "\x1b]8;;file:///src/{0:06}.py\x1b\\{0:06}.py\x1b]8;;\x1b\\\n",
}


def run(report: Report) -> None:
    with tempfile.TemporaryDirectory() as root:
        with Server(Path(root, "busy")) as server, peer_server("ttyd", server.project) as ttyd:
            write_inputs(server.project)
            for name in ("plain", "coloured CJK"):
                throughput(report, server, ttyd, name)
            for name in HARD_SHAPES:
                hard_throughput(report, server, ttyd, name)
            echo(report, server, ttyd)
            echo_beside_redraws(report, server)
            interrupt(report, server, ttyd)
            reattach(report, server)
        with Server(Path(root, "idle")) as idle_server:
            idle(report, idle_server, server.project / "coloured CJK")


def write_inputs(directory: Path) -> None:
    random = Random(0)

    def word(first: int, choices: int, longest: int) -> str:
        return "".join(chr(first + random.randrange(choices)) for _ in range(random.randint(2, longest)))

    def plain_line() -> str:
        return " ".join(word(ord("a"), 26, 9) for _ in range(random.randint(4, 18)))

    def coloured_line() -> str:
        words = (f"\x1b[{random.randint(31, 36)}m{word(0x4E00, 3000, 8)}\x1b[0m" for _ in range(6))
        return f"{' '.join(words)} {word(ord('a'), 26, 9)}"

    def coloured_cells() -> str:
        return "".join(f"\x1b[38;5;{random.randrange(256)}m{word(ord('a'), 26, 9):10}" for _ in range(11))

    def frame() -> str:
        return "".join(f"\x1b[{row + 1};1H{coloured_cells()}\x1b[m\x1b[K" for row in range(ROWS))

    for name, make_line in (("plain", plain_line), ("coloured CJK", coloured_line)):
        lines = [make_line() for _ in range(10_000)]
        count = int(30 * MB / len("".join(lines).encode()) * len(lines))
        numbered = (f"{number:06} {lines[number % len(lines)]}\n" for number in range(count))
        (directory / name).write_bytes("".join(numbered).encode()[: 30 * MB].rpartition(b"\n")[0] + b"\n")
    (directory / "frames").write_text("".join(frame() for _ in range(100)))


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def cat_in_webmux(server: Server, name: str, *, binary: bool = True) -> tuple[float, WebmuxViewer]:
    """The seconds until a newcomer has its snapshot too, and that newcomer."""
    with webmux_shell(server) as program, closing(WebmuxViewer(server, program, binary=binary)) as viewer:
        start = time.perf_counter()
        messages = viewer.run(f"cat '{name}'")
        with closing(WebmuxViewer(server, program, observe=True)) as newcomer:
            seconds = time.perf_counter() - start
        check_delivery(viewer, messages, server.project / name)
        return seconds, newcomer


def cat_in_ttyd(ttyd: int, path: Path) -> float:
    with closing(TtydViewer(ttyd)) as viewer:
        start = time.perf_counter()
        messages = viewer.run(f"cat '{path.name}'")
        seconds = time.perf_counter() - start
        check_delivery(viewer, messages, path)
        return seconds


def as_printed(path: Path) -> bytes:
    return path.read_bytes().replace(b"\n", b"\r\n")


def check_delivery(viewer: Viewer, messages: list[bytes], path: Path) -> None:
    assert as_printed(path) in viewer.output(messages), f"{type(viewer).__name__} did not get every byte"


def throughput(report: Report, server: Server, ttyd: int, name: str) -> None:
    path = server.project / name

    def through_webmux(binary: bool) -> float:
        seconds, newcomer = cat_in_webmux(server, name, binary=binary)
        check_snapshot(newcomer, as_printed(path).decode())
        return seconds

    rounds = [
        (
            through_webmux(True),
            cat_in_ttyd(ttyd, path),
            through_webmux(False),
            timed(lambda: read_bare_pty(path)),
        )
        for _ in range(ROUNDS)
    ]
    size = path.stat().st_size / MB
    ours, peer, as_json, bare = (size / median(times) for times in zip(*rounds, strict=True))
    report.ratio(
        f"`cat` of 30 MB, {name}, with the snapshot after it", ours, "ttyd", peer, "MB/s", at_least=1
    )
    report.ratio(f"`cat` of 30 MB, {name}", ours, "a bare PTY read loop", bare, "MB/s")
    report.ratio(f"`cat` of 30 MB, {name}, to a follower without `binary`", as_json, "ttyd", peer, "MB/s")


def hard_throughput(report: Report, server: Server, ttyd: int, name: str) -> None:
    path, part = server.project / name, HARD_SHAPES[name]
    path.write_text(
        "".join(part.format(number) for number in range(5 * MB // len(part.format(10**5)))) + "\n"
    )
    rounds = [(cat_in_webmux(server, name)[0], cat_in_ttyd(ttyd, path)) for _ in range(3)]
    ours, peer = (path.stat().st_size / MB / median(times) for times in zip(*rounds, strict=True))
    report.ratio(f"`cat` of 5 MB, {name}, with the snapshot after it", ours, "ttyd", peer, "MB/s")


def check_snapshot(viewer: WebmuxViewer, output: str) -> None:
    def text(ansi: str) -> str:
        return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]|\s", "", ansi)

    # Some lines wrap, so somewhat fewer than the scrollback's rows must be there.
    last_lines = "".join(output[-2 * MB :].split("\n")[-SCROLLBACK_LINES * 9 // 10 :])
    screen = json.loads(viewer.snapshot)["value"]["screen"]
    assert text(last_lines) + PROMPT.decode() in text(screen), "the snapshot is wrong"


def read_bare_pty(path: Path) -> None:
    master, slave = os.openpty()
    with subprocess.Popen(["cat", path], stdout=slave):
        os.close(slave)
        with suppress(OSError):  # how a PTY ends
            while os.read(master, 65536):
                pass
    os.close(master)


def echo_times(viewer: Viewer, count: int, pause: float = 0.001) -> list[float]:
    """Milliseconds from a key to its echo by the shell."""
    times = []
    for _ in range(count):
        viewer.acknowledge()
        time.sleep(pause)
        times.append(1000 * timed(lambda: (viewer.type("Z"), viewer.until(b"Z"))))
    viewer.type("\x15\r")  # Not Ctrl-C, which bash can miss between two keys.
    viewer.until()
    return times


def echo(report: Report, server: Server, ttyd: int) -> None:
    with ExitStack() as stack:
        terminado = stack.enter_context(peer_server("terminado", server.project))
        program = stack.enter_context(webmux_shell(server))
        viewers = [WebmuxViewer(server, program), TtydViewer(ttyd), TerminadoViewer(terminado)]
        times: list[list[float]] = [[] for _ in viewers]
        for _ in range(20):
            for viewer, samples in zip(viewers, times, strict=True):
                samples += echo_times(viewer, 50)
        for viewer in viewers:
            viewer.close()
    ours, ttyd_median, terminado_median = map(median, times)
    report.ratio("Key echo, median", ours, "ttyd", ttyd_median, "ms", at_most=1.5)
    report.ratio("Key echo, median", ours, "terminado", terminado_median, "ms")


def watch_redraws(server: Server, program: Program) -> None:
    viewer = WebmuxViewer(server, program)
    viewer.type("while cat frames; do :; done\r")
    while True:
        viewer.receive()


def echo_beside_redraws(report: Report, server: Server) -> None:
    with webmux_shell(server) as flooding, webmux_shell(server) as program:
        # In a process of its own, so that it never holds up this one's measurements.
        watcher = multiprocessing.get_context("fork").Process(target=watch_redraws, args=(server, flooding))
        watcher.start()
        try:
            time.sleep(0.5)
            with closing(WebmuxViewer(server, program)) as viewer:
                times = [sample for _ in range(12) for sample in echo_times(viewer, 50, pause=0.003)]
            assert watcher.is_alive(), "the flood's viewer has failed"
        finally:
            watcher.terminate()
            watcher.join()
    report.value("Key echo beside full-screen redraws, p99", percentile(times, 0.99), "ms", at_most=10)


def interrupt_seconds(viewer: Viewer) -> float:
    with closing(viewer):
        viewer.type("while cat plain; do :; done\r")
        flood_until = time.monotonic() + 2
        while time.monotonic() < flood_until:
            viewer.receive()
        return timed(lambda: (viewer.type("\x03"), viewer.until()))


def interrupt(report: Report, server: Server, ttyd: int) -> None:
    ours, peer = [], []
    for _ in range(3):
        with webmux_shell(server) as program, slow_link(server.port, SLOW_LINK_BITS) as port:
            ours.append(interrupt_seconds(WebmuxViewer(server, program, port)))
        with slow_link(ttyd, SLOW_LINK_BITS) as port:
            peer.append(interrupt_seconds(TtydViewer(port)))
    work = "Ctrl-C to prompt in a flood, at 10 Mbit/s"
    report.speedup(work, 1000 * median(ours), "ttyd", 1000 * median(peer), "ms", at_least=10)


def reattach(report: Report, server: Server) -> None:
    def milliseconds_after(megabytes: int) -> float:
        with webmux_shell(server) as program:
            with closing(WebmuxViewer(server, program)) as viewer:
                viewer.run(f"cat plain plain plain plain | head -c {megabytes * MB}")
            # The first attach, which still has the model's backlog to wait for.
            return 1000 * timed(lambda: WebmuxViewer(server, program).close())

    rounds = [(milliseconds_after(100), milliseconds_after(1)) for _ in range(3)]
    much, little = map(median, zip(*rounds, strict=True))
    report.ratio("Reattach after 100 MB of output", much, "after 1 MB", little, "ms", at_most=2)


def status_field(server: Server, name: str) -> int:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.partition(f"\n{name}:")[2].split()[0])


def idle(report: Report, server: Server, coloured: Path) -> None:
    def settled_megabytes() -> float:
        time.sleep(2)
        return status_field(server, "VmRSS") * 1024 / MB

    empty = settled_megabytes()
    report.value("Idle server, RSS", empty, "MB", at_most=35)
    with ExitStack() as stack:
        for _ in range(IDLE_TERMINALS):
            with closing(WebmuxViewer(server, stack.enter_context(webmux_shell(server)))) as viewer:
                viewer.run(f"head -n {2 * SCROLLBACK_LINES} '{coloured}'")
        each = (settled_megabytes() - empty) / IDLE_TERMINALS
        report.value(
            f"Each idle terminal with a full, coloured {COLS}-column scrollback", each, "MB", at_most=2
        )
        for client in server._clients:
            client.close()
        time.sleep(IDLE_SECONDS)  # each terminal wakes the server once more, to be marked idle
        before = status_field(server, "voluntary_ctxt_switches")
        time.sleep(5)
        wakeups = status_field(server, "voluntary_ctxt_switches") - before
        report.value(f"Wake-ups in 5 s with {IDLE_TERMINALS} idle terminals", wakeups, "wake-ups", at_most=2)
        stack.pop_all()
