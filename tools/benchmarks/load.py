"""Many terminals, chats and viewers at once, with reconnects. LOAD_SECONDS shortens the run."""

import asyncio
import json
import os
import random
import re
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from websockets.asyncio.client import connect

from tests.support import probe_server, scripted
from tests.support.server import Server
from tests.support.terminals import Program
from tests.support.waiting import wait_for
from tools.benchmarks.bulk import megabytes, typing
from tools.benchmarks.report import Report, percentile

SECONDS = float(os.environ.get("LOAD_SECONDS", 600))
CHATS = 50  # Each comes with four terminals and two viewers.
WORDS = 100  # A turn streams ten a second.
ANSWER = "".join(f"word{number}\n" for number in range(WORDS))
COUNTER = ["bash", "-c", r'for ((n = 1; ; n++)); do printf "\e[32mline\e[m %d;\n" $n; read -t 0.2; done']


class Usage(NamedTuple):
    megabytes: float
    descriptors: int
    tasks: int
    objects: int


class Result(NamedTuple):
    lost: int
    reconnects: int
    echo_p99: float
    cpu_percent: float
    before: Usage
    during: Usage
    after: Usage


class Viewer:
    """Follows two terminals and a chat, and counts every line, event or word that it misses."""

    def __init__(self, server: Server, terminals: list[Program], chat: str, seed: int) -> None:
        self.lost = self.reconnects = 0
        self._url = f"ws://127.0.0.1:{server.port}/api/remote.mux?token={server.token}"
        self._chance = random.Random(seed)
        self._streams = [
            ("terminal/follow", {**it.address, "attachmentId": f"v{seed}", "observe": True})
            for it in terminals
        ]
        self._streams.append(
            ("session/follow", {"address": {"kind": "session", "sessionId": chat}, "assistantStream": True})
        )
        self._last_line = [0] * len(terminals)
        self._partial_line = [""] * len(terminals)
        self._last_seq = self._revision = -1

    async def watch(self, until: float) -> None:
        while (left := until - time.monotonic()) > 0:
            async with connect(self._url, max_size=None, max_queue=None, proxy=None) as socket:
                for number, (endpoint, args) in enumerate(self._streams):
                    frame = {
                        "type": "open",
                        "streamId": number,
                        "endpoint": endpoint,
                        "payload": {"args": args},
                    }
                    await socket.send(json.dumps(frame))
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(left, self._chance.uniform(5, 40))):
                        while True:
                            self._take(json.loads(await socket.recv()))
                if self._chance.random() < 0.5:
                    socket.transport.abort()
            self.reconnects += 1
            await asyncio.sleep(self._chance.uniform(0, 1))

    def _take(self, frame: dict) -> None:
        if frame["type"] != "item":
            raise RuntimeError(f"a stream ended: {frame}")
        if frame["streamId"] < len(self._last_line):
            self._take_lines(frame["streamId"], frame["value"])
        else:
            self._take_chat(frame["value"])

    def _take_lines(self, terminal: int, item: dict) -> None:
        is_snapshot = item["type"] == "snapshot"
        text = item["screen"] if is_snapshot else self._partial_line[terminal] + item.get("data", "")
        whole, _, self._partial_line[terminal] = text.rpartition(";")
        for line in map(int, re.findall(r" (\d+);", whole + ";")):
            if not (is_snapshot and line <= self._last_line[terminal]):
                self.lost += line != self._last_line[terminal] + 1
                self._last_line[terminal] = line

    def _take_chat(self, item: dict) -> None:
        if item["type"] == "assistant-stream":
            self.lost += item["frame"]["revision"] != self._revision + 1
            self._revision = item["frame"]["revision"]
            return
        events = [item["event"]] if item["type"] == "event" else [it["event"] for it in item["records"]]
        if item["type"] == "snapshot":
            self._revision = item["assistantStream"]["revision"]
            events = [event for event in events if event["seq"] > self._last_seq]
        for event in events:
            self.lost += event["seq"] != self._last_seq + 1
            self._last_seq = event["seq"]


def usage(server: Server, client) -> Usage:
    tasks, objects = client.call("probe/tasks"), client.call("probe/objects")
    descriptors = len(os.listdir(f"/proc/{server.process.pid}/fd"))
    return Usage(megabytes(server, "VmRSS"), descriptors, tasks, objects)


def cpu_seconds(server: Server) -> float:
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(") ")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def missing_answers(client, chat: str, turns: int) -> int:
    client.wait_for_values(chat, lambda it: it["status"] == "idle" and it["sessionStats"]["turns"] == turns)
    messages = [it["data"]["message"] for it in client.events(chat) if it["type"] == "assistant/message"]
    return abs(turns - sum(message["content"][0]["text"] == ANSWER for message in messages))


def apply_load(server: Server, client, preset: str, chat_count: int, seconds: float) -> Result:
    before = usage(server, client)
    terminals = [Program.start(client, server.project, COUNTER) for _ in range(4 * chat_count)]
    chats = [client.call("session/create", agentPreset=preset)["sessionId"] for _ in range(chat_count)]
    viewers = [
        Viewer(server, terminals[2 * number : 2 * number + 2], chats[number // 2], number)
        for number in range(2 * chat_count)
    ]
    turns = max(1, round(seconds / (WORDS / 10)))

    async def keep_prompting(chat: str, delay: float) -> None:
        await asyncio.sleep(delay)
        for _ in range(turns):
            await asyncio.to_thread(client.prompt, chat, f"@slow {WORDS}")
            await asyncio.sleep(WORDS / 10)

    async def run_all() -> None:
        until = time.monotonic() + seconds
        prompting = [keep_prompting(chat, number / chat_count) for number, chat in enumerate(chats)]
        await asyncio.gather(*prompting, *(viewer.watch(until) for viewer in viewers))

    with typing(server, client) as echoes:
        started, cpu_before = time.monotonic(), cpu_seconds(server)
        asyncio.run(run_all())
        cpu_percent = 100 * (cpu_seconds(server) - cpu_before) / (time.monotonic() - started)
        during = usage(server, client)
    lost = sum(viewer.lost for viewer in viewers) + sum(missing_answers(client, it, turns) for it in chats)
    for terminal in terminals:
        client.call("session/close", sessionId=terminal.session_id)
    for chat in chats:
        client.call("hybrid/remove", sessionId=chat)
    wait_for(lambda: not server.processes(), "every process to end")
    # The prompts left connections in the client's pool, and debounced writes take some seconds.
    client.close()
    time.sleep(12)
    reconnects = sum(viewer.reconnects for viewer in viewers)
    after = usage(server, server.client())
    return Result(lost, reconnects, percentile(echoes, 0.99), cpu_percent, before, during, after)


def measure(chat_count: int, seconds: float) -> Result:
    with tempfile.TemporaryDirectory() as root, Server(root, command=probe_server.COMMAND) as server:
        client = server.client()
        result = apply_load(server, client, scripted.save_config(server, client), chat_count, seconds)
        if "Traceback" in server.log:
            raise RuntimeError(server.log)
        return result


def run(report: Report) -> None:
    # Scrollback and history grow with time, so the two compare only if they last equally long.
    tenth, full = measure(CHATS // 10, SECONDS), measure(CHATS, SECONDS)
    work = f"{4 * CHATS} terminals, {CHATS} streaming chats, {2 * CHATS} viewers, {SECONDS:g} s"
    report.value(
        f"{work}, {full.reconnects} reconnects: lost or doubled", full.lost + tenth.lost, "items", at_most=0
    )
    report.value("Key echo meanwhile, p99", full.echo_p99, "ms", at_most=25)
    report.value("The same at a tenth of the load", tenth.echo_p99, "ms")
    report.ratio("Server CPU", full.cpu_percent, "a tenth of the load", tenth.cpu_percent, "%", at_most=11)
    added = [result.during.megabytes - result.before.megabytes for result in (full, tenth)]
    report.ratio("Memory added", added[0], "a tenth of the load", added[1], "MB", at_most=11)
    report.ratio(
        "Resident memory afterwards",
        full.after.megabytes,
        "before",
        full.before.megabytes,
        "MB",
        at_most=1.25,
    )
    report.ratio(
        "Python objects afterwards", full.after.objects, "before", full.before.objects, "objects", at_most=1.1
    )
    report.value("Descriptors left over", full.after.descriptors - full.before.descriptors, "", at_most=0)
    report.value("Tasks left over", full.after.tasks - full.before.tasks, "", at_most=0)
