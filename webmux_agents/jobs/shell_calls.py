"""Jobs that the agent runs itself, as shell tool calls."""

import asyncio
import codecs
import math
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress

from webmux_agents import proc
from webmux_agents.acp.chat import Chat
from webmux_agents.acp.connector import Connector
from webmux_agents.errors import Refusal
from webmux_agents.files import reading
from webmux_agents.files.inotify import Inotify
from webmux_agents.files.watching import PathWatch
from webmux_agents.jobs import matching, processes
from webmux_agents.jobs.job import MAX_LABEL_CHARACTERS, RETAINED_BYTES, Job
from webmux_agents.jsontext import Json
from webmux_agents.tasks import Tasks

# A command may be running by the time its report is read, but it is not much older.
REPORT_DELAY_SECONDS = 10
# A command may also be reported a moment before it starts, and its result come a moment after its end.
SPAWN_SECONDS = 3
RESULT_SECONDS = 0.5

TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")


def _ticks() -> int:
    """Now, on the clock of process start times."""
    return int(time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)) * TICKS_PER_SECOND)


def _is_finished(tool: Json) -> bool:
    return tool["status"] in ("completed", "failed")


def _command_of(tool: Json) -> str:
    match tool.get("rawInput"):
        case {"command": str(command)}:
            return command
        case {"command": list(arguments)}:
            return " ".join(map(str, arguments))
    return "" if tool["status"] == "pending" else str(tool["title"])  # A pending title is a placeholder.


def _asks_for_background(tool: Json) -> bool:
    arguments = tool["rawInput"] if isinstance(tool.get("rawInput"), dict) else {}
    return any(value is True and re.search("background|async", name) for name, value in arguments.items())


def _reported_output(tool: Json, command: str) -> str:
    """The output so far. Until a command runs, its text content only describes it."""
    if "output" in tool:
        return str(tool["output"])
    texts = [it["text"] for it in tool["content"] if it["type"] == "text" and it["text"] != f"$ {command}"]
    if tool["status"] == "pending" or not texts:
        return ""
    fenced = re.fullmatch(r"(```+)\w*\n(.*\n)\1\s*", texts[0], re.DOTALL)
    return str(fenced[2] if fenced else texts[0])


def continuation(before: str, now: str) -> str:
    """What `now` adds to `before`. Each is all output so far, or only its end."""
    if now.startswith(before):
        return now[len(before) :]
    _, found, rest = now.rpartition(before[-200:])
    return rest if found else f"\n{now}"


def _candidates(connector: Connector, known: set[proc.Process]) -> list[matching.Candidate]:
    """Blocking."""
    members = proc.tree(connector.process, connector.marker, known) - {connector.process}
    return [
        matching.Candidate(process, status.parent, status.session, proc.arguments(process.pid))
        for process in members
        if (status := proc.status(process.pid))
    ]


class ShellCall(Job):
    kind = "shell"

    def __init__(self, calls: "ShellCalls", connector: Connector, tool: Json, turn_started: int) -> None:
        super().__init__(calls.session.id, _command_of(tool))
        self.connector = connector
        self.tool = tool
        self.known: frozenset[proc.Process] = frozenset()
        self._calls = calls
        self._reported_output = ""
        self._reported_at = _ticks()
        # What is older than the turn is the agent's own.
        self._earliest = max(turn_started, self._reported_at - REPORT_DELAY_SECONDS * TICKS_PER_SECOND)
        self._latest = math.inf

    @property
    def claim(self) -> matching.Claim:
        command = _command_of(self.tool)
        return matching.Claim(self.id, command, self._earliest, self._reported_at, self._latest, self.known)

    def update(self, tool: Json) -> None:
        self.tool, command = tool, _command_of(tool)
        self.change(label=command[:MAX_LABEL_CHARACTERS])
        if output := _reported_output(tool, command):
            self.write(tool["outputDelta"] or continuation(self._reported_output, output))
            self._reported_output = output
        if _is_finished(tool):
            self.call_ended()

    def await_approval(self, is_asked: bool) -> None:
        if is_asked:
            self.change(progress="awaiting-approval")
        elif self.state.get("progress") == "awaiting-approval":
            self._reported_at = _ticks()
            self.change(progress=None)

    def call_ended(self) -> None:
        """The agent has given its result, or the turn is over. The command may live on."""
        if self._latest == math.inf:
            self._latest = _ticks()
            if self.tool["status"] == "completed" and _asks_for_background(self.tool):
                self.change(progress="background")
            self._calls.tasks.spawn(self._outlive_call())

    async def kill(self) -> None:
        if self.state.get("progress") == "awaiting-approval":
            raise Refusal(
                "job/not-killable", "The command has not started; reject it instead", reason="not-started"
            )
        deadline = time.monotonic() + SPAWN_SECONDS
        while not (found := await self._find()) and self._latest == math.inf:
            if time.monotonic() > deadline:
                message = "The command has no process of its own; stop the turn instead"
                raise Refusal("job/not-killable", message, reason="no-process")
            await asyncio.sleep(0.1)
        if found:
            self.change(status="stopping")
            self._calls.tasks.spawn(processes.end_all(found, self._find))

    async def _find(self) -> set[proc.Process]:
        found = await self._calls.processes_of(self)
        # Ended session leaders stay known, as they identify what they left behind.
        self.known = frozenset(found | ({processes.oldest(set(self.known))} if self.known else set()))
        return found

    async def _outlive_call(self) -> None:
        found = await self._find()
        if not found and re.search(r"(?<![&>|])&(?![&>])", _command_of(self.tool)):
            # What the shell detached may have been in `exec`, when a process shows no command line.
            await asyncio.sleep(RESULT_SECONDS)
            found = await self._find()
        if found:
            self.change(progress="background")
            ended = self._calls.tasks.spawn(processes.until_none(found, self._find))
            await self._follow_output_file(processes.oldest(found), ended)
            await ended
            if not _is_finished(self.tool):
                await asyncio.sleep(RESULT_SECONDS)
        exit_code = self.tool.get("exitCode")
        chat = self._calls.chat
        agent_is_leaving = not chat.is_ready or chat.connector is not self.connector
        if not _is_finished(self.tool) or (self.in_background and agent_is_leaving):
            self.settle("killed")
        else:
            detail = None if exit_code is None else f"exit code {exit_code}"
            self.settle("failed" if exit_code else self.tool["status"], detail)

    async def _follow_output_file(self, process: proc.Process, ended: asyncio.Task[None]) -> None:
        """A background command often writes to a file, of which the agent reports only the name."""
        path = await asyncio.to_thread(proc.link, process.pid, "fd/1")
        if path is None or not os.path.isabs(path):
            return
        decoder, offset = codecs.getincrementaldecoder("utf-8")("replace"), 0
        with suppress(Refusal), PathWatch(self._calls.inotify, path) as watch:
            await watch.arm()
            ended.add_done_callback(lambda _: watch.wake())
            while True:
                is_last = ended.done()
                size = (await asyncio.to_thread(reading.describe, "/", path))["bytes"]
                window = (max(offset if offset <= size else 0, size - RETAINED_BYTES), RETAINED_BYTES)
                data = (await asyncio.to_thread(reading.read_bytes, "/", path, window))["data"]
                offset = window[0] + len(data)
                self.write(decoder.decode(data))
                if is_last:
                    return
                await watch.changed()


class ShellCalls:
    """The shell tool calls of one session."""

    def __init__(self, chat: Chat, inotify: Inotify, tasks: Tasks, on_new: Callable[[Job], None]) -> None:
        self.chat = chat
        self.session = session = chat.session
        self.inotify = inotify
        self.tasks = tasks
        self._on_new = on_new
        self._by_call: dict[str, ShellCall] = {}
        self._turn_started = _ticks()
        session.on_event.add(self._event)
        session.on_projection.add(self._projection_changed)

    def update(self, connector: Connector, tool: Json) -> None:
        job = self._by_call.get(tool["callId"])
        if job is None and tool["kind"] == "execute" and _command_of(tool) and self.session.running:
            job = self._by_call[tool["callId"]] = ShellCall(self, connector, tool, self._turn_started)
            self._on_new(job)
            self._note_approvals()
        if job:
            job.update(tool)

    def forget(self, call_id: str) -> Job | None:
        return self._by_call.pop(call_id, None)

    async def processes_of(self, job: ShellCall) -> set[proc.Process]:
        rivals = [it for it in self._by_call.values() if it.connector is job.connector and not it.is_settled]
        claims = [it.claim for it in {job, *rivals}]
        known = {process for claim in claims for process in claim.known}
        found = await asyncio.to_thread(lambda: matching.assign(_candidates(job.connector, known), claims))
        return found[job.id]

    def _event(self, event: Json) -> None:
        if event["type"] == "turn/start":
            self._turn_started = _ticks()
        elif event["type"] == "turn/end":
            self._by_call = {key: job for key, job in self._by_call.items() if not job.is_settled}
            for job in self._by_call.values():
                job.call_ended()

    def _projection_changed(self, key: str, value: object, seq: int) -> None:
        if key == "requests":
            self._note_approvals()

    def _note_approvals(self) -> None:
        asked = {request.get("callId") for request in self.session.values.get("requests") or ()}
        for call_id, job in self._by_call.items():
            job.await_approval(call_id in asked)
