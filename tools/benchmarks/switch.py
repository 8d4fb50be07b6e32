"""Switching sides on each real agent, against the same steps done cold by a client with no webmux in it."""

import statistics
import tempfile
import time
from collections.abc import Callable

from tests.support.bare_agent import BareConnector, BareTui, squeezed
from tests.support.mock_model import MockModel
from tests.support.real_agents import AGENTS, RealAgent
from tests.support.real_session import RealSession
from tests.support.server import Server
from tools.benchmarks.report import Report

# Rounds are started for this long, so the quick agents get more of them.
SECONDS_PER_AGENT = 40
# Long enough for whatever an agent does in the background after its start.
QUIET_SECONDS = 0.6
HISTORY = "echo: first"


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def bare_round(agent: RealAgent, conversation: str) -> dict[str, float]:
    start = time.perf_counter()
    with BareTui(agent, agent.resume, conversation, rows=40) as tui:
        tui.see(HISTORY)
        resume = time.perf_counter() - start
        time.sleep(QUIET_SECONDS)
        start = time.perf_counter()
        tui.end()
        with BareConnector(agent) as connector:
            connector.initialize()
            connector.call("session/list", cwd=str(agent.project))
            connector.call("session/load", sessionId=conversation, **connector.place)
            cold = time.perf_counter() - start
    return {"resume": resume, "cold": cold}


def to_terminal(session: RealSession) -> float:
    """Until a page that follows the session has been sent the history."""
    control = session.client.open("session/control")
    control.next()
    start = time.perf_counter()
    switching = session.switch_later("tui")
    while not session.values.get("terminals"):
        control.next()
    viewer = session.watch(observe=True)
    output = viewer.next()["screen"]
    while squeezed(HISTORY) not in squeezed(output):
        output += viewer.next().get("data", "")
    seconds = time.perf_counter() - start
    for stream in (viewer, control):
        stream.cancel()
    switching.result()
    return seconds


def our_round(session: RealSession) -> dict[str, float]:
    session.call("hybrid/resume", side="acp")
    time.sleep(QUIET_SECONDS)
    terminal = to_terminal(session)
    session.settle()
    time.sleep(QUIET_SECONDS)
    warm = timed(lambda: session.call("hybrid/switch", to="acp"))

    time.sleep(QUIET_SECONDS)
    terminal = (terminal + to_terminal(session)) / 2
    time.sleep(QUIET_SECONDS)
    assert not session.hybrid["warm"]
    viewer = session.watch(observe=True)
    viewer.next()
    at_once = timed(lambda: session.call("hybrid/switch", to="acp"))
    session.call("session/close")
    return {"terminal": terminal, "warm": warm, "at once": at_once}


def measure(name: str) -> dict[str, float]:
    """Median seconds. The two contenders take turns on one conversation."""
    with tempfile.TemporaryDirectory() as root, MockModel() as model, Server(root) as server:
        agent = AGENTS[name](server.home, server.project, model)
        session = RealSession(server.client(), agent, "acp")
        session.say("first")
        session.call("session/close")
        samples, deadline = [], time.monotonic() + SECONDS_PER_AGENT
        while time.monotonic() < deadline:
            samples.append(bare_round(agent, session.conversation) | our_round(session))
    return {key: statistics.median(sample[key] for sample in samples) for key in samples[0]}


def run(report: Report) -> None:
    speedups = []
    for name in AGENTS:
        took = measure(name)
        speedups.append(took["cold"] / took["warm"])
        cold = "the cold sequence", took["cold"], "s"
        report.speedup(f"{name}: to chat, terminal open and idle", took["warm"], *cold, at_least=2)
        report.speedup(f"{name}: to chat, right after opening the page", took["at once"], *cold, at_least=1)
        work = f"{name}: to terminal, beyond its bare resume of {took['resume']:.2f} s"
        report.value(work, took["terminal"] - took["resume"], "s", at_most=0.25)
    report.value(
        "To chat, geometric mean of the speed-ups", statistics.geometric_mean(speedups), "×", at_least=3
    )
