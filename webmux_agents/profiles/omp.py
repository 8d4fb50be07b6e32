"""omp (Oh My Pi), which speaks ACP itself."""

import os
import re
from collections.abc import Sequence
from typing import Literal

from webmux_agents.acp.dialect import Dialect, ErrorCode, FormApproval
from webmux_agents.errors import Refusal
from webmux_agents.jsontext import Json
from webmux_agents.profiles import traces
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
    text,
)
from webmux_agents.profiles.flags import CommandLine, flags, words
from webmux_agents.terminal.signals import Report, Signal, Title, WarpEvent, root_after

_KEPT_VALUES = """--model --smol --slow --plan --provider --api-key --models --thinking --service-tier
    --config --system-prompt --append-system-prompt --system-prompt-template --add-dir --tools --skills --hook
    --profile -e/--extension --trusted-extension --plugin-dir --approval-mode --max-time --prewalk-into"""
_KEPT_SWITCHES = """--yolo/--auto-approve --allow-home --no-tools --no-lsp --no-pty --no-extensions
    --no-skills --no-rules --no-title --hide-thinking --advisor --external-thinking --prewalk --no-prewalk"""
FLAGS = {
    **flags(_KEPT_VALUES, "one", "keep"),
    **flags(_KEPT_SWITCHES, "none", "keep"),
    **flags("--provider-session-id --prompt-cache-key --plan-yolo-into", "one", "drop"),
    **flags("--plan-yolo --print-thoughts", "none", "drop"),
    **flags("-p/--print -h/--help -v/--version --no-ui", "none", "non_interactive"),
    **flags("--mode --export --alias", "one", "non_interactive"),
    **flags("-c/--continue --from-claude --from-codex", "none", "session_arg"),
    **flags("-r/--resume --session", "optional", "session_arg"),
    **flags("--fork", "one", "session_arg"),
    **flags("--session-dir", "one", "session_store"),
    **flags("--no-session", "none", "session_store"),
    **flags("--cwd", "one", "directory_arg"),
}
SUBCOMMANDS = """acp agents auth-broker auth-gateway bench browser-relay cleanse collab commit completions
    compress config dry-balance gallery gc git grep grievances if-bench images img install join models plugin
    plugins ps q read render say search setup share shell ssh stats tiny-models token ttsr update usage
    worktree wt"""
TITLE = r"π (\S) (.+)"


def named_conversation(heard: Signal) -> str | None:
    match heard:
        case WarpEvent(fields={"agent": "omp", "session_id": named}):
            return text(named)
    return None


def state_directories(launch: Launch) -> list[str]:
    env = launch.env
    profile = launch.line.value("--profile") or env.get("OMP_PROFILE", env.get("PI_PROFILE"))
    below = f"profiles/{profile}" if profile and profile != "default" else ""
    usual = os.path.join(env.get("HOME", ""), env.get("PI_CONFIG_DIR") or ".omp", below, "agent")
    migrated = os.path.join(launch.path("XDG_STATE_HOME", ".local/state"), "omp", below)
    return [usual, migrated, launch.path("PI_CODING_AGENT_DIR", usual)]


class OmpObserver(Observer):
    _report: Report | None = None  # only from 18.8
    _is_marked_busy: bool | None = None
    _is_prompted: bool | None = None
    _named: str | None = None
    _file = ""

    def hear(self, heard: Signal) -> bool:
        before = self._in_turn(), self._named
        self._report = root_after(self._report, heard)
        self._named = named_conversation(heard) or self._named
        match heard:
            # The very first title has no label, and comes before the TUI takes input.
            case Title() if parts := re.fullmatch(TITLE, heard.text):
                self._is_marked_busy = parts[1] != ">"
            case WarpEvent(event="session_start" | "prompt_submit" | "stop" | "stop_failure"):
                self._is_prompted = heard.event == "prompt_submit"
        return before != (self._in_turn(), self._named)

    def _in_turn(self) -> bool | None:
        if self._report:
            return self._report.state in ("working", "blocked")
        return self._is_prompted if self._is_marked_busy is None else self._is_marked_busy

    def look(self) -> Sighting:
        self._file = self._breadcrumb()
        found = re.search(rf"_({traces.UUID})\.jsonl$", self._file)
        return Sighting(found[1] if found else self._named or self.resumed_id, self._in_turn())

    def _breadcrumb(self) -> str:
        """The conversation file that omp notes for its terminal. The note outlives omp; PTYs are reused."""
        name = self.tty_name.removeprefix("/dev/").replace("/", "-")
        for directory in state_directories(self.launch):
            path = f"{directory}/terminal-sessions/{name}"
            if traces.changed_at(path) >= self.started_at:
                return "".join(traces.read_text(path).split("\n")[1:2])
        return ""

    def choices(self, conversation_id: str) -> Options:
        chosen: dict[str, object] = {}
        path = self._file if conversation_id in self._file else ""
        for entry in traces.entries_since(self.started_at, path, b'_change","id"'):
            match entry:
                case {"type": "model_change", "model": model} if entry.get("role", "default") != "fallback":
                    chosen.setdefault("model", text(model))
                case {"type": "thinking_level_change", "thinkingLevel": level}:
                    chosen.setdefault("thinking", text(entry.get("configured") or level))
                case {"type": "mode_change", "mode": mode}:
                    chosen.setdefault("mode", "plan" if mode == "plan" else "default")
        return chosen

    def opening_keys(self) -> Sequence[str]:
        """The chat's plan mode is saved nowhere, and no flag sets it."""
        if self.launch.choice("mode") != "plan":
            return ()
        saved = next(traces.last_entries(self._breadcrumb(), b'{"type":"mode_change"'), {})
        return () if saved.get("mode") == "plan" else ("/plan", "\r")


class OmpDialect(Dialect):
    modes = "plan", "default"
    # These move the conversation to another directory, or delete it.
    blocked_commands = Dialect.blocked_commands | {"move", "wt", "session delete"}

    def typed_text(self, replayed: str) -> str:
        return "" if replayed.startswith("<system-reminder>") else super().typed_text(replayed)

    def error_in_reply(self, reply: str, result: Json) -> ErrorCode | None:
        status = None if result.get("usage") else re.match(r"([45]\d\d) ", reply)
        if status is None:
            return None
        return "auth_required" if status[1] == "401" else "agent_error"

    def is_login_error(self, rpc_code: int, message: str) -> bool:
        needs_login = any(sign in message for sign in ("No model selected", "No API key"))
        return needs_login or super().is_login_error(rpc_code, message)

    def form_approval(self, params: Json) -> FormApproval | None:
        match params:
            case {"message": str(message), "requestedSchema": {"properties": {"value": {"enum": choices}}}}:
                if choices == ["Approve", "Deny"] and message.startswith("Allow tool: "):
                    return FormApproval({"value": "Approve"}, {"value": "Deny"})
        return None


class Omp(Profile):
    name = "omp"
    title = "omp"
    executable = "omp"
    verified_version = "18.2.3"
    packages = "@oh-my-pi/pi-coding-agent bun"
    dialect = OmpDialect()
    observer = OmpObserver
    flags = FLAGS
    subcommands = frozenset(SUBCOMMANDS.split())

    def skips_approvals(self, line: CommandLine) -> bool:
        mode = line.value("--approval-mode")
        return mode == "yolo" if mode else line.has("--auto-approve")

    def first_tui(self, launch: Launch) -> TuiStart:
        arguments = words(launch.line.arguments)
        lead = arguments[:1] if arguments[:1] == ["launch"] else []
        return TuiStart([launch.line.executable, *lead, *self._staying(launch), *arguments[len(lead) :]])

    def later_tui(self, launch: Launch, conversation_id: str | None, *, stored: bool) -> TuiStart:
        line, added = launch.line, self._staying(launch)
        if launch.asks and self.skips_approvals(line):
            line = line.without("--auto-approve", "--approval-mode")
            added += ["--approval-mode", "write"]
        for option, replaced in (("model", ("--model", "--provider")), ("thinking", ("--thinking",))):
            if value := launch.choice(option):
                line = line.without(*replaced)
                added += [f"--{option}", value]
        added += ["--resume", conversation_id] if conversation_id and stored else []
        return TuiStart([line.executable, *words(line.kept()), *added], dropped=names(line.dropped()))

    def _staying(self, launch: Launch) -> list[str]:
        """Started in the home directory, omp would move to a temporary one, where the chat cannot find it."""
        is_home = launch.cwd == os.path.normpath(launch.env.get("HOME", ""))
        return ["--allow-home"] if is_home and not launch.line.has("--allow-home") else []

    def chat(self, launch: Launch, *, waking: bool) -> ChatStart:
        # webmux does the approving, so that the user can turn it off again.
        line = launch.line.without("--auto-approve")
        line = line.without("--approval-mode") if self.skips_approvals(launch.line) else line
        argv = [line.executable, "acp", *words(line.kept()), *self._staying(launch)]
        return ChatStart(argv, options=given(launch.chosen))

    def load_failure(self, error: Refusal) -> Literal["occupied", "missing"] | None:
        return "missing" if "ACP session not found" in error.message else None

    def reported_conversation(self, heard: Signal) -> str | None:
        return named_conversation(heard)

    def tidy_title(self, title: str) -> str:
        parts = re.fullmatch(TITLE, title)
        return parts[2] if parts else "" if title == "π >" else title
