"""Search, export and uploads: time and memory at two sizes, and key echo while they run."""

import json
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from tests.files import probe
from tests.support.client import Client
from tests.support.history import turn
from tests.support.server import REPOSITORY, Server
from tools.benchmarks.report import percentile

MESSAGES = (10_000, 100_000)
UPLOAD_MIB = (10, 100)
SECONDS = 1.5
KEY_GAP_SECONDS = 0.002


def fill(client, count):
    """A session of made-up prose. As in a real log, an answer is stored whole and as its stream."""
    rng = random.Random(count)
    words = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 9))) for _ in range(5000)] + [
        "修改",
        "测试",
    ]
    session = client.call("probe/session")
    for first in range(1, count // 2, 1000):
        events = []
        for number in range(first, first + 1000):
            answer = " ".join(rng.choices(words, k=80))
            events += turn(number, " ".join(rng.choices(words, k=20)), answer)
            record = {"type": "text-chunks", "time0": 0, "index": 0, "dt": [], "texts": [answer]}
            events[-3]["data"]["stream"] = [record]
        client.call("probe/append", sessionId=session, events=events)
    return session


def type_keys(url, token, session, terminal):
    """Runs in a process of its own, so that the load's client does not delay it. Ends when stdin does."""
    client, done, samples = Client(url, token), threading.Event(), []
    stream = client.open("terminal/follow", agentId=session, id=terminal, attachmentId="typist")
    stream.next()
    threading.Thread(target=lambda: (sys.stdin.read(), done.set()), daemon=True).start()
    print(flush=True)
    while not done.wait(KEY_GAP_SECONDS):
        started = time.perf_counter()
        stream.send({"type": "write", "data": "\x7f" if len(samples) % 2 else "x"})
        stream.until(lambda item: item["type"] == "output")
        samples.append(1000 * (time.perf_counter() - started))
    print(json.dumps(samples), flush=True)
    client.close()


@contextmanager
def typing(server, client):
    """Yields a list that afterwards holds each key's echo time in ms."""
    session = client.call("session/create", cmd=["cat"])["sessionId"]
    terminal = client.wait_for_values(session, lambda values: values["mainTerminal"])["mainTerminal"]
    command = [sys.executable, "-m", __name__, server.url, server.token, session, terminal]
    samples = []
    with subprocess.Popen(command, cwd=REPOSITORY, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as typist:
        typist.stdout.readline()
        yield samples
        samples += json.loads(typist.communicate()[0])
    client.call("session/close", sessionId=session)


def megabytes(server, field):
    lines = Path(f"/proc/{server.process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def measure(server, client, work):
    """The median seconds of `work`, how far memory rose in MB, and the echo's p99 in ms."""
    durations = []
    with typing(server, client) as echoes:
        Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")  # Resets the peak.
        before = megabytes(server, "VmRSS")
        while sum(durations) < SECONDS:
            started = time.perf_counter()
            work()
            durations.append(time.perf_counter() - started)
        rise = megabytes(server, "VmHWM") - before
    return percentile(durations, 0.5), rise, percentile(echoes, 0.99)


def download(client, session):
    with client.http.stream("GET", "api/session.export", params={"sessionId": session}) as response:
        assert response.status_code == 200
        for _ in response.iter_raw():
            pass


def upload(client, session, mebibytes):
    block = os.urandom(1 << 20)
    query = {"sessionId": session, "name": "bulk.bin"}
    receipt = client.http.post("api/session.upload", params=query, content=[block] * mebibytes).json()
    assert receipt["bytes"] == mebibytes << 20
    os.unlink(receipt["path"])


def measure_size(server, messages, mebibytes):
    session = fill(server.client(), messages)
    client = server.restart()  # Or the memory that filling has freed would hide what the work takes.

    def search(query):
        assert not client.call("session/search", query=query)["items"]

    works = {
        f"Search {messages:,} messages": lambda: search("the end of Über"),
        f"Search {messages:,} messages for a word in every line's JSON": lambda: search("content"),
        f"Export {messages:,} messages": lambda: download(client, session),
        f"Upload {mebibytes} MiB": lambda: upload(client, session, mebibytes),
    }
    results = {name: measure(server, client, work) for name, work in works.items()}
    client.call("probe/remove", sessionId=session)
    return results


def run(report):
    with tempfile.TemporaryDirectory() as root, Server(root, command=probe.COMMAND) as server:
        small, large = (measure_size(server, *sizes) for sizes in zip(MESSAGES, UPLOAD_MIB, strict=True))
        _, _, idle_echo = measure(server, server.client(), lambda: time.sleep(SECONDS))
    report.value("Key echo with nothing else to do, p99", idle_echo, "ms")
    for (name, (seconds, rise, echo)), (tenth, tenth_rise, _) in zip(
        large.items(), small.values(), strict=True
    ):
        report.ratio(name, 1000 * seconds, "a tenth of it", 1000 * tenth, "ms", at_most=15)
        report.value(
            f"{name}: peak memory over idle ({tenth_rise:.1f} MB at a tenth)", rise, "MB", at_most=16
        )
        report.value(f"{name}: key echo meanwhile, p99", echo, "ms", at_most=10)


if __name__ == "__main__":
    type_keys(*sys.argv[1:])
