"""OpenCode 2, which speaks ACP itself."""

import re
from typing import TYPE_CHECKING, Literal

from webmux_agents.acp.dialect import Dialect
from webmux_agents.errors import Refusal
from webmux_agents.profiles.base import (
    ChatStart,
    Launch,
    Observer,
    Options,
    Profile,
    Sighting,
    TuiStart,
    given,
    names,
)
from webmux_agents.profiles.flags import CommandLine, Reason, flags, words
from webmux_agents.terminal.signals import Report, Signal, Title, root_after

if TYPE_CHECKING:
    from webmux_agents.acp.connector import Connector

FLAGS = {
    **flags("--standalone --yolo/--dangerously-skip-permissions/--auto --print-logs", "none", "keep"),
    **flags("--log-level", "one", "keep"),
    **flags("--prompt", "one", "drop"),
    **flags("-h/--help -v/--version --wizard", "none", "non_interactive"),
    **flags("--completions", "one", "non_interactive"),
    **flags("-c/--continue --fork", "none", "session_arg"),
    **flags("-s/--session", "one", "session_arg"),
    **flags("--server", "one", "session_store"),
    # Version 1 only; listed so that their values are not taken for a directory.
    **flags("-m/--model --agent --port --hostname --mdns-domain --cors --replay-limit", "one", "drop"),
}
SUBCOMMANDS = """acp api attach auth debug mcp mini models pair plugin reload run serve service session stats
    uninstall update upgrade"""
HOME_TITLE, TITLE_PREFIX = "OpenCode", "OC | "


def named_conversation(heard: Signal) -> str | None:
    match heard:
        case Report(id=str(child), state="working" | "blocked") if re.fullmatch(r"ses_\w+", child):
            return child
    return None


class OpenCodeObserver(Observer):
    """The TUI names its conversation only during a turn. In between, only a new title shows a move."""

    _report: Report | None = None
    _named: str | None = None
    _title: str | None = None  # of the conversation on the screen; empty on the home screen
    _has_moved = False

    def hear(self, heard: Signal) -> bool:
        before = self.look()
        self._report = root_after(self._report, heard)
        if named := named_conversation(heard):
            self._named, self._has_moved = named, False
        elif isinstance(heard, Title) and heard.text.startswith((HOME_TITLE, TITLE_PREFIX)):
            title = "" if heard.text == HOME_TITLE else heard.text.removeprefix(TITLE_PREFIX)
            # A conversation has the home screen's title until it gets one of its own.
            self._has_moved |= bool(self._title) and title != self._title
            self._title = title
        return self.look() != before

    def look(self) -> Sighting:
        in_turn = self._report.state in ("working", "blocked") if self._report else None
        known = self._named or self.resumed_id
        if self._has_moved or (self._title and not known):
            return Sighting(None, in_turn, title=(self._title or "").rstrip("….").rstrip())
        return Sighting(known, in_turn)

    def choices(self, conversation_id: str) -> Options:
        # The conversation keeps all three itself, but learns of a new mode only with the next message.
        shown = re.findall(r"(?m)^ *┃ +(Build|Plan)\b.* · .*\n *╹", self.last_screen)
        return {"model": None, "effort": None, "mode": shown[-1].lower() if shown else None}


class OpenCodeDialect(Dialect):
    modes = "plan", "build"


class OpenCode(Profile):
    name = "opencode"
    title = "OpenCode"
    executable = "opencode"
    verified_version = "2.2.5"
    packages = "@opencode/cli"
    dialect = OpenCodeDialect()
    observer = OpenCodeObserver
    flags = FLAGS
    subcommands = frozenset(SUBCOMMANDS.split())
    interrupt_keys = "\x1b", "\x1b"

    def objection(self, line: CommandLine) -> tuple[Reason, str] | None:
        directories = line.values("")
        return super().objection(line) or (("directory_arg", directories[0]) if directories else None)

    def skips_approvals(self, line: CommandLine) -> bool:
        return line.has("--auto")

    def first_tui(self, launch: Launch) -> TuiStart:
        return TuiStart([*self._opening(launch.line), *words(launch.line.arguments)])

    def later_tui(self, launch: Launch, conversation_id: str | None, *, stored: bool) -> TuiStart:
        line = launch.line.without("--auto") if launch.asks else launch.line
        # An id that is not stored yet is created with the first message.
        resumed = ["--session", conversation_id] if conversation_id else []
        argv = [*self._opening(line), *words(line.kept()), *resumed]
        return TuiStart(argv, dropped=names(line.dropped()))

    def _opening(self, line: CommandLine) -> list[str]:
        """Without --standalone, a turn would run in a service that outlives the TUI."""
        return [line.executable] if line.has("--standalone") else [line.executable, "--standalone"]

    def chat(self, launch: Launch, *, waking: bool) -> ChatStart:
        unsupported = names(launch.line.without("--standalone", "--auto").kept())
        return ChatStart(
            [launch.line.executable, "acp"], options=given(launch.chosen), unsupported=unsupported
        )

    async def warm(self, connector: "Connector", launch: Launch) -> None:
        # The first conversation that a process opens takes a second; later ones take next to nothing.
        scratch = await connector.request("session/new", {"cwd": launch.cwd, "mcpServers": []})
        await connector.request("session/delete", {"sessionId": scratch.get("sessionId")})

    def load_failure(self, error: Refusal) -> Literal["occupied", "missing"] | None:
        return "missing" if error.details.get("rpcCode") == -32602 and "not found" in error.message else None

    def reported_conversation(self, heard: Signal) -> str | None:
        return named_conversation(heard)

    def tidy_title(self, title: str) -> str:
        return title.removeprefix(TITLE_PREFIX)
