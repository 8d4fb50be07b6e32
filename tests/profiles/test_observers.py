"""What the profiles make of a TUI's signals and files."""

import asyncio
import itertools
import json
import lzma
import os
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from webmux_agents import proc
from webmux_agents.hybrid.tui_run import TuiRun
from webmux_agents.listeners import Listeners
from webmux_agents.profiles import claude_code, traces
from webmux_agents.terminal.scanner import Scanner
from webmux_agents.terminal.signals import Report, Signal, Title, WarpEvent

RECORDINGS = Path(__file__).parents[1] / "screen" / "recordings"
FIRST, SECOND, THIRD = (f"01a2d75d-{digit * 4}-7b93-8f19-b122fb13a1a4" for digit in "123")
ME = proc.Process.of(os.getpid())


@pytest.fixture
def observe(launch):
    def observe(command, resumed_id=None, process=ME, **options):
        profile, it = launch(command, **options)
        return profile.observer(it, process, "/dev/pts/7", resumed_id)

    return observe


def after(observer, *signals):
    for signal in signals:
        observer.hear(signal)
    return observer.look()


@pytest.fixture
def register(write, tmp_path):
    def register(process=ME, **changes):
        machine = traces.read_text("/etc/machine-id").strip()
        record = {
            "pid": process.pid,
            "procStart": str(process.start_time),
            "sessionId": FIRST,
            "status": "idle",
            "cwd": str(tmp_path / "project"),
            "pidDomain": f"linux:{machine}:{os.readlink('/proc/self/ns/pid')}",
        }
        return write(f".claude/sessions/{process.pid}.json", json.dumps(record | changes))

    return register


@pytest.fixture
def child():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        yield proc.Process.of(process.pid)


@pytest.mark.parametrize("agent", ["claude", "codex", "opencode", "omp"])
def test_a_recorded_session_shows_its_turns_and_ends_idle(observe, agent):
    (path,) = RECORDINGS.glob(f"{agent}-*.bin.xz")
    observer = observe(agent)
    signals = [
        item for item in Scanner().feed(lzma.decompress(path.read_bytes())) if isinstance(item, Signal)
    ]
    seen = [observer.look().in_turn for signal in signals if observer.hear(signal)]
    states = [state for state, _ in itertools.groupby(it for it in seen if it is not None)]
    assert (states[0], states[-1]) == (False, False)
    assert states.count(True) >= 3


@pytest.mark.parametrize(
    ("report", "record", "in_turn"),
    [
        (Report("done"), {"status": "busy"}, False),
        (Report("error"), {}, False),
        (Report("blocked", "auth"), {}, False),
        (Report("blocked", "permission"), {}, True),
        (Report("working"), {"status": "shell"}, False),
        (Report("working", id="subagent"), {}, False),
        (Title("Claude Code"), {"status": "waiting", "waitingFor": "permission prompt"}, True),
        (Title("Claude Code"), {"status": "waiting", "waitingFor": "dialog open"}, False),
        (Title("◐ Claude Code"), {"pid": 0}, True),
    ],
)
def test_claude_turns(observe, register, report, record, in_turn):
    register(**record)
    sighting = after(observe("claude"), report)
    assert sighting.in_turn == in_turn
    assert sighting.background == (
        record.get("status") == "shell" or report == Report("working", id="subagent")
    )


@pytest.mark.parametrize(
    "fault",
    [
        {"pid": 1},
        {"procStart": "1"},
        {"pidDomain": "linux:other:pid:[1]"},
        {"cwd": "/"},
        {"cwd": "\0"},
        {"sessionId": "../../x"},
        {"padding": "x" * 65536},
    ],
)
def test_a_claude_registration_counts_only_if_everything_matches(observe, register, fault):
    register()
    assert observe("claude").look().conversation_id == FIRST
    register(**fault)
    assert observe("claude").look().conversation_id is None


def test_a_half_written_registration_keeps_the_last_id_and_a_fifo_blocks_nothing(observe, register):
    observer, path = observe("claude"), register()
    assert observer.look().conversation_id == FIRST
    path.write_text('{"pid": ')
    assert observer.look().conversation_id == FIRST
    path.unlink()
    os.mkfifo(path)
    assert observer.look().conversation_id == FIRST
    path.unlink()
    register(sessionId=SECOND)
    assert observer.look().conversation_id == SECOND


def test_only_a_node_launcher_may_stand_between_the_terminal_and_claude(
    observe, register, child, monkeypatch
):
    register(child)
    assert observe("claude").look()[::2] == (FIRST, False, None)
    link = proc.link
    monkeypatch.setattr(proc, "link", lambda pid, name: "/usr/bin/node" if name == "exe" else link(pid, name))
    assert observe("claude").look().is_root


def test_claude_occupancy_counts_only_other_live_processes_and_reads_no_key(
    launch, register, write, child, monkeypatch
):
    profile, it = launch("claude")
    register(child)
    register(ME, sessionId=SECOND, procStart="1")
    write(f".claude/sessions/{child.pid}.abcdef.key", "secret")
    for stale in range(300):
        write(f".claude/sessions/{5_000_000 + stale}.json", "{}")
    read, read_text = [], traces.read_text
    monkeypatch.setattr(traces, "read_text", lambda path: read.append(path) or read_text(path))

    assert profile.held_elsewhere(it, FIRST, [])
    assert not profile.held_elsewhere(it, FIRST, [child.pid])
    assert not profile.held_elsewhere(it, SECOND, [])
    assert {Path(path).name for path in read} == {f"{ME.pid}.json", f"{child.pid}.json", "machine-id"}

    read.clear()
    monkeypatch.setattr(claude_code, "MAX_REGISTRATIONS", 1)
    profile.held_elsewhere(it, THIRD, [])
    assert len([path for path in read if path.endswith(".json")]) == 1


def test_claude_choices_come_from_this_run_only(observe, write):
    def line(**entry):
        return json.dumps(entry, separators=(",", ":")) + "\n"

    def said(content, year):
        return line(message={"content": content}, timestamp=f"{year}-01-01T00:00:00.000Z")

    observer = observe("claude")
    earlier = said("<local-command-stdout>Set effort level to max</local-command-stdout>", 2001)
    earlier += line(type="permission-mode", permissionMode="auto") + line(entrypoint="sdk-ts")
    path = write(f".claude/projects/-project/{FIRST}.jsonl", earlier)
    assert observer.choices(FIRST) == {}

    picked = said(
        "<local-command-stdout>Set model to `Haiku 5.5` for this session</local-command-stdout>", 2999
    )
    path.write_text(earlier + picked + line(type="permission-mode", permissionMode="acceptEdits"))
    assert observer.choices(FIRST) == {"model": "haiku", "mode": "acceptEdits"}
    observer.last_screen = "  ⏵⏵ auto mode on\n────\n❯\n────\n  ⏸ plan mode on (shift+tab to cycle)"
    assert observer.choices(FIRST)["mode"] == "plan"


def codex_title(state, thread, name=None):
    return Title(f"{state} | {thread[:29]}... | {name or thread}")


@pytest.fixture
def hold(write):
    with ExitStack() as files:
        yield lambda thread: files.enter_context(
            write(f".codex/thread-writer-locks/{thread}.lock", "").open()
        )


def test_codex_is_on_the_thread_that_its_title_names(observe, hold):
    observer = observe("codex")
    hold(FIRST)
    assert observer.look().conversation_id == FIRST
    hold(SECOND)
    hold(THIRD)
    assert observer.look().conversation_id is None
    assert after(observer, codex_title("Ready", SECOND)).conversation_id == SECOND
    assert after(observer, codex_title("Ready", FIRST, "a | b")).conversation_id == FIRST


def test_without_that_title_a_resumed_codex_is_trusted_until_another_thread_is_used(observe, hold, write):
    observer = observe("codex", resumed_id=FIRST)
    hold(FIRST)
    hold(SECOND)
    assert observer.look().conversation_id == FIRST
    write(f".codex/sessions/2027/01/02/rollout-now-{SECOND}.jsonl", "")
    assert observer.look().conversation_id is None


@pytest.mark.parametrize(
    ("report", "title", "in_turn", "background"),
    [
        ("working", codex_title("⠋ Working", FIRST), True, False),
        ("working", codex_title("⠋ Starting", FIRST), False, False),
        ("working", codex_title("Ready", FIRST), False, True),
        ("working", Title("⠋ project"), True, False),
        ("working", Title("project"), False, True),
        ("blocked", Title("[ ! ] Action Required | project"), True, False),
        ("idle", Title("⠋ project"), False, False),
        ("done", Title("project"), False, False),
    ],
)
def test_codex_turns(observe, report, title, in_turn, background):
    sighting = after(observe("codex"), Title("⠋ An earlier turn"), title, Report(report))
    assert (sighting.in_turn, sighting.background) == (in_turn, background)


def test_opencode_names_its_conversation_in_a_turn_and_shows_a_move_by_its_title(observe):
    observer = observe("opencode", resumed_id="ses_old")
    assert after(observer, Report("idle"), Title("OpenCode"), Title("OC | Old")).conversation_id == "ses_old"
    home = after(observer, Title("OpenCode"))
    assert (home.conversation_id, home.title) == (None, "")
    turn = Report("working"), Report("working", id="ses_new"), Title("OpenCode"), Title("OC | New")
    assert after(observer, *turn)[:2] == ("ses_new", True)
    assert after(observer, Report("clear", id="ses_old"), Report("idle"))[:2] == ("ses_new", False)
    picked = after(observer, Title("OC | A long na…"))
    assert (picked.conversation_id, picked.title) == (None, "A long na")


def test_omp_is_found_by_a_fresh_breadcrumb_or_else_by_its_events(observe, write):
    path = write(
        ".omp/profiles/work/agent/terminal-sessions/pts-7", f"/project\n/s/now_{FIRST}.jsonl\nfresh\n"
    )
    os.utime(path, (1, 1))
    observer = observe("omp --profile work")
    assert after(observer, Title("π >"))[:2] == (None, None)
    started = WarpEvent("session_start", {"agent": "omp", "session_id": SECOND})
    assert after(observer, started)[:2] == (SECOND, False)
    os.utime(path, (time.time() + 1,) * 2)
    assert after(observer, Title("π ! project"))[:2] == (FIRST, True)
    assert after(observer, Report("done", app="omp")).in_turn is False


@pytest.mark.parametrize(
    ("command", "title", "shown"),
    [
        ("codex", codex_title("⠋ Working", FIRST, "Fix a | b").text, "Fix a | b"),
        ("codex", codex_title("Ready", FIRST).text, ""),
        ("codex", "Ready", ""),
        ("opencode", "OC | Fix it", "Fix it"),
        ("omp", "π ⠋ Fix it", "Fix it"),
    ],
)
def test_titles_lose_what_only_the_observer_needs(launch, command, title, shown):
    assert launch(command)[0].tidy_title(title) == shown


@pytest.mark.parametrize("turn_ends", [True, False])
def test_the_moment_between_two_signals_of_codex_is_no_background_work(observe, turn_ends):
    async def background():
        signals = Listeners()
        terminal = SimpleNamespace(
            state="running", on_signal=signals, on_input=Listeners(), on_exit=Listeners()
        )
        run = TuiRun(terminal, None, observe("codex"), 0, has_prompt=False)
        for signal in (Report("working"), Title("⠋ project"), Title("project")):
            signals.emit(signal)
        assert (await run.look()).background
        if turn_ends:
            asyncio.get_running_loop().call_later(0.01, signals.emit, Report("done"))
        await run.confirm_background()
        await run.stop_looking()
        return run.sighting.background

    assert asyncio.run(background()) is not turn_ends
