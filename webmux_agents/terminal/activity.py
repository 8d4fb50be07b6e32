"""A session's status, attention and title, as its main terminal gives them away."""

import asyncio
import re
from collections.abc import Callable
from os.path import basename

from webmux_agents import attention
from webmux_agents.jsontext import Json
from webmux_agents.session import Session
from webmux_agents.tasks import Tasks
from webmux_agents.terminal.signals import Bell, Notification, Report, Signal, Title, WarpEvent
from webmux_agents.terminal.terminal import Terminal

IDLE_SECONDS = 30
PROMPT_SECONDS = 1.5
BELL_AFTER_TYPING_SECONDS = 1
PUBLISH_SECONDS = 0.1
TITLE_SECONDS = 1.2

_REPORT_STATUS = {"working": "running", "blocked": "waiting"}
_REPORT_ATTENTION: dict[str, attention.Kind] = {"blocked": "question", "done": "done", "error": "error"}
_WARP_ATTENTION: dict[str, attention.Kind | None] = {
    "question_asked": "question",
    "permission_request": "permission",
    "stop": "done",
    "idle_prompt": "done",
    "stop_failure": "error",
    "prompt_submit": None,
    "permission_replied": None,
    "session_start": None,
}
_PROMPT = r"(?i)(?:[\[(]y(?:es)?/no?\b[^\])]*[\])]|pass(?:word|phrase)[^:]*:|press (?:enter|any key).*)\W*$"
_SHELL_PROMPT = r"(?:\$|❯|[^#]#|\D%)\s*$"  # Not a progress bar or a percentage.
# In front of the words: spinners and state marks, or a logo, which is a Greek letter or two capitals.
_DECORATION = r"[\u2800-\u28ff]|^(?:(?:[^\w\s~/]|[\u03b1-\u03c9]|\[ . \]|[A-Z]{2} \|)(?:\s+|$))+"


def plain_title(title: str) -> str:
    return " ".join(re.sub(_DECORATION, "", title.strip()).split())


class Activity:
    def __init__(self, session: Session, terminal: Terminal, tasks: Tasks) -> None:
        self._session = session
        self._terminal = terminal
        self._tasks = tasks
        self._loop = asyncio.get_running_loop()
        self._report: Report | None = None
        self._attention: Json | None = None
        self._status_by_output = "running"
        self._title = ""
        self._output_at = self._typed_at = self._published_at = float("-inf")
        self._timers: dict[Callable[[], None], asyncio.TimerHandle] = {}
        terminal.on_output.add(self._output_came)
        terminal.on_input.add(self._typed)
        terminal.on_signal.add(self._signalled)
        terminal.on_exit.add(self._exited)
        self._output_came()
        self._publish()

    def _output_came(self) -> None:
        self._output_at = self._loop.time()
        if self._check_for_prompt not in self._timers:
            self._schedule(self._check_for_prompt, PROMPT_SECONDS)
            if self._status_by_output != "running":
                self._status_by_output = "running"
                self._changed()

    def _check_for_prompt(self) -> None:
        if (remaining := self._output_at + PROMPT_SECONDS - self._loop.time()) > 0:
            self._schedule(self._check_for_prompt, remaining)
        else:
            self._schedule(self._check_for_silence, IDLE_SECONDS - PROMPT_SECONDS)
            if not self._report:
                self._tasks.spawn(self._read_last_line())

    async def _read_last_line(self) -> None:
        last_line = (await self._terminal.preview()).rpartition("\n")[2]
        if self._check_for_prompt in self._timers:
            return  # More output has come meanwhile.
        if re.search(_PROMPT, last_line):
            self._status_by_output = "waiting"
        elif re.search(_SHELL_PROMPT, last_line):
            self._status_by_output = "idle"
        self._changed()

    def _check_for_silence(self) -> None:
        if self._status_by_output == "running" and self._check_for_prompt not in self._timers:
            self._status_by_output = "idle"
            self._changed()

    def _typed(self) -> None:
        self._typed_at = self._loop.time()
        if self._attention:
            self._attention = None
            self._changed()

    def _signalled(self, signal: Signal) -> None:
        if isinstance(signal, Title):
            if (title := plain_title(self._terminal.tidy_title(signal.text))) != self._title:
                self._title = title
                self._schedule(self._publish_title, TITLE_SECONDS)
            return
        if self._terminal.report != self._report:
            self._report = self._terminal.report
            self._agent_wants(_attention_for(self._report))
        elif self._report:
            return  # While the program reports its state, nothing else counts.
        elif isinstance(signal, WarpEvent) and signal.event in _WARP_ATTENTION:
            self._agent_wants(_WARP_ATTENTION[signal.event])
        elif isinstance(signal, Notification):
            self._attention = attention.raised(self._attention, "notify", "terminal")
        elif isinstance(signal, Bell) and self._loop.time() - self._typed_at > BELL_AFTER_TYPING_SECONDS:
            self._attention = attention.raised(self._attention, "bell", "terminal")
        self._changed()

    def _agent_wants(self, kind: attention.Kind | None) -> None:
        """An agent's latest word replaces its earlier one, even a stronger one."""
        if not self._attention or self._attention["kind"] != kind:
            self._attention = attention.raised(None, kind, "agent") if kind else None

    def _exited(self) -> None:
        for timer in self._timers.values():
            timer.cancel()
        self._attention = None
        self._publish()

    def _status(self) -> str:
        if self._terminal.state != "running":
            return "idle" if self._terminal.close_reason == "switched-to-chat" else "exited"
        if self._report:
            return _REPORT_STATUS.get(self._report.state, "idle")
        if self._attention and self._attention["source"] == "agent":
            return "waiting" if self._attention["kind"] in ("question", "permission") else "idle"
        return self._status_by_output

    def _changed(self) -> None:
        if self._publish not in self._timers and self._terminal.state == "running":
            self._schedule(self._publish, self._published_at + PUBLISH_SECONDS - self._loop.time())

    def _publish(self) -> None:
        self._published_at = self._loop.time()
        if self._is_main():
            self._session.set_state(status=self._status(), attention=self._attention)

    def _publish_title(self) -> None:
        if not self._is_main() or self._status() == "waiting":  # The title is a call for the user then.
            return
        # The page shows the agent and the directory anyway, and they must not replace a conversation's title.
        known = ((self._session.values.get("launch") or {}).get("agentTitle"), basename(self._session.cwd))
        parts = [part for part in self._title.split(" | ") if part not in known]
        self._session.set_title(" | ".join(parts), "provider")

    def _is_main(self) -> bool:
        return bool(self._session.values["mainTerminal"] == self._terminal.id)

    def _schedule(self, callback: Callable[[], None], seconds: float) -> None:
        def run() -> None:
            del self._timers[callback]
            callback()

        if earlier := self._timers.get(callback):
            earlier.cancel()
        self._timers[callback] = self._loop.call_later(max(seconds, 0), run)


def _attention_for(report: Report | None) -> attention.Kind | None:
    if report is None:
        return None
    return "permission" if report.kind == "permission" else _REPORT_ATTENTION.get(report.state)
