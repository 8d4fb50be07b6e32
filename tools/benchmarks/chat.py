"""Live text to many followers, and long histories, with the scripted agent."""

import json
import re
import statistics
import tempfile
import time
from collections.abc import Callable

from tests.support import scripted
from tests.support.client import Client
from tests.support.server import Server
from tools.benchmarks.light_socket import LightSocket
from tools.benchmarks.report import Report, percentile

FOLLOWERS = 10
CHUNKS = 5000
SHORT, LONG = 200, 20_000
ROUNDS = 40
RESTARTS = 7
ANSWER = "A sentence of the kind that an agent writes when it explains what it has done. " * 6

_WRITTEN_AT = re.compile(rb'"text-delta","index":0,"text":"([0-9.]+) "')


def connect(server: Server) -> LightSocket:
    return LightSocket(server.port, "/api/remote.mux", {"Authorization": f"Bearer {server.token}"})


def follow(socket: LightSocket, session_id: str) -> None:
    """Returns once the snapshot has come."""
    args = {"address": {"kind": "session", "sessionId": session_id}, "assistantStream": True}
    frame = {"type": "open", "streamId": "s", "endpoint": "session/follow", "payload": {"args": args}}
    socket.send(json.dumps(frame).encode())
    if b'"snapshot"' not in (first := socket.receive())[:100]:
        raise RuntimeError(f"no snapshot came: {first[:200]!r}")


def measure_live_text(report: Report, server: Server, client: Client, preset: str) -> None:
    session_id = client.call("session/create", agentPreset=preset)["sessionId"]
    sockets = [connect(server) for _ in range(FOLLOWERS)]
    for socket in sockets:
        follow(socket, session_id)
    client.prompt(session_id, f"@clock {CHUNKS}")
    delays = []
    # All get the same frames, so one thread can read them in turn; its own time counts against the server.
    while len(delays) < CHUNKS * FOLLOWERS:
        for socket in sockets:
            if written := _WRITTEN_AT.search(socket.receive()):
                delays.append((time.monotonic() - float(written[1])) * 1000)
    for socket in sockets:
        socket.close()
    client.call("session/close", sessionId=session_id)
    work = f"Agent chunk to {FOLLOWERS} followers at 1,000 chunks/s"
    report.value(f"{work}, median", statistics.median(delays), "ms")
    report.value(f"{work}, p99", percentile(delays, 0.99), "ms", at_most=10)


def import_conversation(report: Report, server: Server, client: Client, preset: str, messages: int) -> str:
    """Has the agent replay a long conversation twice: into an empty log, and into one that has it all."""
    session_id = client.call("session/create", agentPreset=preset)["sessionId"]
    client.prompt(session_id, "hello")
    conversation = client.wait_for_values(session_id, lambda it: it.get("preview"))["hybrid"][
        "agentSessionId"
    ]
    with (scripted.Scripted(server).directory / "conversations" / f"{conversation}.jsonl").open("a") as file:
        for number in range(2, messages):
            kind, text = ("agent", ANSWER) if number % 2 else ("user", "Question")
            content = {"type": "text", "text": f"{text}{number}"}
            update = {"sessionUpdate": f"{kind}_message_chunk", "content": content, "messageId": str(number)}
            print(json.dumps({"update": update}), file=file)
    for state in ("an empty log", "a log that has them"):
        client.call("session/close", sessionId=session_id)
        seconds = timed(lambda: client.call("hybrid/resume", sessionId=session_id, side="acp")) / 1000
        if client.values(session_id)["sessionStats"]["turns"] != messages // 2:
            raise RuntimeError("the log does not have each turn once")
        if messages == LONG:
            report.value(f"Start the agent and replay {messages:,} messages into {state}", seconds, "s")
    client.call("session/close", sessionId=session_id)
    return str(session_id)


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def open_time(server: Server, client: Client, session_id: str) -> float:
    socket = connect(server)
    try:
        return timed(lambda: follow(socket, session_id))
    finally:
        socket.close()


def page_time(server: Server, client: Client, session_id: str) -> float:
    """A page from the middle of the history."""
    middle = client.call("session/projections", sessionId=session_id)["asOfSeq"] // 2
    address = {"kind": "session", "sessionId": session_id}
    return timed(lambda: client.post("session/page", address=address, throughSeq=middle).raise_for_status())


def measure_history(report: Report, server: Server, client: Client, sessions: dict[int, str]) -> None:
    works = {"Open": open_time, "Page": page_time}
    for when, rounds in (("", ROUNDS), (", first after a restart", RESTARTS)):
        for name, work in works.items():
            times: dict[int, list[float]] = {SHORT: [], LONG: []}
            for _ in range(rounds):
                for messages, session_id in sessions.items():
                    client = server.restart() if when else client
                    times[messages].append(work(server, client, session_id))
            long, short = statistics.median(times[LONG]), statistics.median(times[SHORT])
            title = f"{name} a {LONG:,}-message session{when}"
            report.ratio(title, long, f"a {SHORT}-message one", short, "ms", at_most=2)


def run(report: Report) -> None:
    with tempfile.TemporaryDirectory() as root, Server(root) as server:
        client = server.client()
        preset = scripted.save_config(server, client)
        measure_live_text(report, server, client, preset)
        sessions = {
            count: import_conversation(report, server, client, preset, count) for count in (SHORT, LONG)
        }
        measure_history(report, server, client, sessions)
