"""Claude Code, with claude-agent-acp for its chat side."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Literal

from webmux_agents import proc
from webmux_agents.acp.dialect import Dialect, TurnSignal
from webmux_agents.errors import Refusal
from webmux_agents.jsontext import Json
from webmux_agents.profiles import traces
from webmux_agents.profiles.base import (
    Adapter,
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
from webmux_agents.terminal.signals import Report, Signal, Title, root_after

MAX_REGISTRATIONS = 256
BYPASS = "--dangerously-skip-permissions"

# Kept flags, by how they reach the `claude` that the connector starts.
_AS_OPTIONS = "--model --effort --permission-mode"
_PASSED_SWITCHES = """--bare --restricted --safe-mode --strict-mcp-config --disable-slash-commands --chrome
    --no-chrome --exclude-dynamic-system-prompt-sections"""
_PASSED_VALUES = """--settings --setting-sources --agent --agents --fallback-model --autocompact
    --system-prompt --append-system-prompt --system-prompt-file --append-system-prompt-file"""
_PASSED_LISTS = {
    "--allowedTools": "allowedTools",
    "--disallowedTools": "disallowedTools",
    "--tools": "tools",
    "--add-dir": "additionalDirectories",
    "--betas": "betas",
}
_PASSED_IF_SINGLE = "--mcp-config", "--plugin-dir"

FLAGS = {
    **flags(f"{BYPASS} --allow-dangerously-skip-permissions {_PASSED_SWITCHES}", "none", "keep"),
    **flags("--verbose --ax-screen-reader --brief --ide --allow-account-switch", "none", "keep"),
    **flags(f"{_AS_OPTIONS} {_PASSED_VALUES} --plugin-dir --plugin-url --debug-file", "one", "keep"),
    **flags("--system-prompt-snapshot --teammate-mode --thinking --advisor", "one", "keep"),
    **flags("--allowed-tools/--allowedTools --disallowed-tools/--disallowedTools --tools", "many", "keep"),
    **flags("--add-dir --mcp-config --betas --channels", "many", "keep"),
    **flags("-d/--debug", "optional", "keep"),
    **flags("--forward-subagent-text --include-hook-events --include-partial-messages", "none", "drop"),
    **flags("--replay-user-messages", "none", "drop"),
    **flags("-n/--name --prefill --remote-control-session-name-prefix --max-turns", "one", "drop"),
    **flags("--input-format --output-format --json-schema --max-budget-usd", "one", "drop"),
    **flags("--permission-prompts --permission-prompt-tool", "one", "drop"),
    **flags("--remote-control --prompt-suggestions", "optional", "drop"),
    **flags("--file", "many", "drop"),
    **flags("-p/--print -h/--help -v/--version --bg/--background --desktop", "none", "non_interactive"),
    **flags("-c/--continue --fork-session", "none", "session_arg"),
    **flags("--session-id --resume-session-at", "one", "session_arg"),
    **flags("-r/--resume --from-pr --teleport", "optional", "session_arg"),
    **flags("--no-session-persistence", "none", "session_store"),
    **flags("--environment", "one", "session_store"),
    **flags("--cloud", "optional", "session_store"),
    **flags("-w/--worktree", "optional", "directory_arg"),
    **flags("--tmux", "none", "directory_arg"),
}
SUBCOMMANDS = """accept-program agents attach auth auto-mode daemon doctor gateway import install kill logs
    mcp plugin plugins purge respawn rm setup-token stop ultrareview update upgrade"""

# Otherwise Left on an empty prompt forks the conversation into a daemon that outlives the TUI.
TUI_ENV = {"CLAUDE_CODE_DISABLE_AGENT_VIEW": "1"}
MODEL_ALIASES = "default", "opus", "fable", "sonnet", "haiku"
EFFORTS = "low", "medium", "high", "xhigh", "max"
FOOTER_MODES = {
    "manual mode": "default",
    "accept edits": "acceptEdits",
    "plan mode": "plan",
    "auto mode": "auto",
    "don't ask": "dontAsk",
    "bypass permissions": "bypassPermissions",
}


def config_directory(launch: Launch) -> str:
    return launch.path("CLAUDE_CONFIG_DIR", ".claude")


def registration(launch: Launch, process: proc.Process) -> Json | None:
    """The record that Claude Code keeps about a running process, if it provably is about this one."""
    record = traces.as_object(traces.read_text(f"{config_directory(launch)}/sessions/{process.pid}.json"))
    if record.get("pid") != process.pid or record.get("procStart") != str(process.start_time):
        return None
    domain = f"linux:{traces.read_text('/etc/machine-id').strip()}:{proc.link(process.pid, 'ns/pid')}"
    named = re.fullmatch(traces.UUID, str(record.get("sessionId")))
    return record if named and record.get("pidDomain") == domain else None


def launch_mode(line: CommandLine) -> str | None:
    mode = "bypassPermissions" if line.has(BYPASS) else line.value("--permission-mode")
    return "default" if mode == "manual" else mode


class ClaudeObserver(Observer):
    def __init__(self, launch: Launch, process: proc.Process, tty_name: str, resumed_id: str | None) -> None:
        super().__init__(launch, process, tty_name, resumed_id)
        self._report: Report | None = None
        self._subagents: set[str] = set()
        self._spinning: bool | None = None
        self._agent: proc.Process | None = None
        self._last_id = resumed_id

    def hear(self, heard: Signal) -> bool:
        match heard:
            case Report(id=str(child), state=state):
                busy = state in ("working", "blocked")
                self._subagents = self._subagents | {child} if busy else self._subagents - {child}
            case Title(text=title):
                spinning = {"◐": True, "◑": True, "✳": False}.get(title[:1])
                if spinning and self._spinning:
                    return False
                self._spinning = spinning
            case Report():
                self._report = root_after(self._report, heard)
            case _:
                return False
        return True

    def look(self) -> Sighting:
        record = self._record()
        self._last_id = record.get("sessionId", self._last_id)
        return Sighting(
            conversation_id=self._last_id,
            in_turn=self._in_turn(record),
            is_root=self._agent in (None, self.process) or traces.is_node(self.process),
            background=record.get("status") == "shell" or bool(self._subagents),
            version=text(record.get("version")),
        )

    def _record(self) -> Json:
        # The file is rewritten in place, so a read may find it empty; the second try is for that.
        for process in [self._agent or self.process] * 2:
            if record := self._own_registration(process):
                return record
        for process in [] if self._agent else traces.children(self.process):
            if record := self._own_registration(process):
                return record
        return {}

    def _own_registration(self, process: proc.Process) -> Json | None:
        record = registration(self.launch, process)
        with suppress(ValueError):
            if record and os.path.realpath(str(record.get("cwd"))) == self.launch.cwd:
                self._agent = process
                return record
        return None

    def _in_turn(self, record: Json) -> bool | None:
        status = record.get("status")
        # Later versions stay "working" for a background command, which Esc does not end.
        if status == "shell" or record.get("waitingFor") == "dialog open":
            return False
        if self._report:
            return self._report.state in ("working", "blocked") and self._report.kind != "auth"
        return status in ("busy", "waiting") if status else self._spinning

    def choices(self, conversation_id: str) -> Options:
        path = traces.find(f"{config_directory(self.launch)}/projects", f"*/{conversation_id}.jsonl")
        entries = traces.entries_since(self.started_at, path, b'"content":"<command-', b'"content":"<local-c')
        chosen = commanded([entry.get("message") for entry in entries][::-1])
        footer = self.last_screen.rpartition("──\n")[2]
        if shown := re.search(f"(?m)^ *[⏸⏵]+ ({'|'.join(FOOTER_MODES)})", footer):
            return {**chosen, "mode": FOOTER_MODES[shown[1]]}
        # A dialog hides the footer, or the TUI has gone. It saves its mode last thing, with no timestamp.
        for entry in traces.last_entries(path, b'"type":"permission-mode"', b'"entrypoint":"sdk-ts"'):
            is_known = entry.get("permissionMode") in FOOTER_MODES.values() and "entrypoint" not in entry
            return {**chosen, "mode": entry["permissionMode"]} if is_known else chosen
        return chosen


def commanded(messages: list[object]) -> Options:
    """What /model and /effort have set, from their records in a transcript, oldest first."""
    chosen: dict[str, str | None] = {}
    argument = None
    for message in messages:
        content = str(message.get("content")) if isinstance(message, dict) else ""
        if typed := re.search(r"<command-args>(\S*)</command-args>", content):
            argument = text(typed[1])
        elif model := re.match(r"<local-command-stdout>Set model to `?([^\s`]+)", content):
            alias = "default" if "(default)" in content else model[1].lower()
            chosen["model"] = argument or (alias if alias in MODEL_ALIASES else None)
        if effort := re.match(
            r"<local-command-stdout>Set (?:effort level to|model to .* with) `?(\w+)", content
        ):
            chosen["effort"] = effort[1] if effort[1] in EFFORTS else "default"
    return chosen


class ClaudeDialect(Dialect):
    hidden_commands = frozenset({"heapdump"})
    blocked_commands = Dialect.blocked_commands | {"clear", "new", "reset", "resume"}
    embedded_binary_types = frozenset({"application/pdf"})
    close_seconds = 0.3
    modes = "plan", "dontAsk", "default", "acceptEdits", "auto", "bypassPermissions"

    def typed_text(self, replayed: str) -> str:
        made_up = ("[Request interrupted by user", "<task-notification>", "<local-command-", "<command-name>")
        if replayed == "/clear":  # It opens the conversation that it made.
            return ""
        return "" if replayed.lstrip().startswith(made_up) else super().typed_text(replayed)

    def compaction_summary(self, replayed: str) -> str | None:
        opening = "This session is being continued from a previous conversation"
        return replayed if replayed.startswith(opening) else None

    def turn_signal(self, update: Json) -> TurnSignal | None:
        match update:
            case {"sessionUpdate": "usage_update", "_meta": {"_claude/origin": {"kind": kind}}, "cost": _}:
                return None if kind == "human" else "ended"
        return None


class ClaudeCode(Profile):
    name = "claudecode"
    title = "Claude Code"
    executable = "claude"
    verified_version = "2.1.316"
    packages = "@anthropic-ai/claude-code"
    adapter: Adapter = Adapter(
        executable="claude-agent-acp",
        title="Claude Code ACP connector",
        install_command="npm install -g @agentclientprotocol/claude-agent-acp",
        docs_url="https://github.com/agentclientprotocol/claude-agent-acp",
        verified_version="0.99.1",
    )
    dialect = ClaudeDialect()
    observer = ClaudeObserver
    flags = FLAGS
    subcommands = frozenset(SUBCOMMANDS.split())

    def skips_approvals(self, line: CommandLine) -> bool:
        return launch_mode(line) == "bypassPermissions"

    def configured(self, launch: Launch) -> Options:
        sources = "" if launch.line.has("--restricted") else launch.line.value("--setting-sources")
        named = launch.line.value("--settings") or ""
        strongest_first = {
            "flag": os.path.join(launch.cwd, named),
            "local": f"{launch.cwd}/.claude/settings.local.json",
            "project": f"{launch.cwd}/.claude/settings.json",
            "user": f"{config_directory(launch)}/settings.json",
        }
        for source, path in strongest_first.items():
            if source != "flag" and sources is not None and source not in sources:
                continue
            inline = named if source == "flag" else ""
            match traces.as_object(traces.read_text(path, traces.MAX_SETTINGS_BYTES) or inline):
                case {"permissions": {"defaultMode": str(mode)}}:
                    # Files that come with a repository can only narrow the mode.
                    narrowed = source in ("local", "project") and mode not in ("plan", "dontAsk")
                    return {"mode": "default" if narrowed or mode == "manual" else mode}
        return {}

    def first_tui(self, launch: Launch) -> TuiStart:
        return super().first_tui(launch)._replace(env=TUI_ENV)

    def later_tui(self, launch: Launch, conversation_id: str | None, *, stored: bool) -> TuiStart:
        line, added = launch.line, []
        if (mode := launch.choice("mode")) and mode != launch_mode(line):
            # Shift+Tab can still reach the mode that the command asked for.
            added += ["--allow-dangerously-skip-permissions"] if self.skips_approvals(line) else []
            added += ["--permission-mode", mode]
            line = line.without(BYPASS, "--permission-mode")
        for option in ("model", "effort"):
            line = line.without(f"--{option}") if option in launch.chosen else line
            if (value := launch.choice(option)) and (option, value) != ("effort", "default"):
                added += [f"--{option}", value]
        if conversation_id:
            added += ["--resume" if stored else "--session-id", conversation_id]
        return TuiStart([line.executable, *words(line.kept()), *added], TUI_ENV, names(line.dropped()))

    def chat(self, launch: Launch, *, waking: bool) -> ChatStart:
        line = launch.line
        wanted = launch.choice("mode") or launch_mode(line) or text(launch.configured.get("mode"))
        # A load that failed halfway leaves the connector's own mode as the last one in force.
        in_force = text(launch.current.get("mode")) if waking else None
        if in_force and self.dialect.is_within(in_force, wanted or "default"):
            wanted = in_force
        options = {
            **given({"model": line.value("--model"), "effort": line.value("--effort")} | dict(launch.chosen)),
            # Never left to the connector, which would take the mode of the conversation's last prompt.
            "mode": "default" if wanted in (None, "dontAsk") else wanted,
        }
        env = {"CLAUDE_CODE_EXECUTABLE": launch.executable}
        # As an option, the connector refuses a model that it does not list.
        if options.get("model") not in (None, *MODEL_ALIASES) and "ANTHROPIC_MODEL" not in launch.env:
            env["ANTHROPIC_MODEL"] = str(options.pop("model"))
        passed, meta = _passed_on(line)
        if options.get("model") not in (None, *MODEL_ALIASES):
            meta["model"] = options["model"]
        mapped = {*passed, *_AS_OPTIONS.split(), BYPASS, "--allow-dangerously-skip-permissions"}
        unsupported = names(it for it in line.kept() if it.name not in mapped)
        return ChatStart(
            argv=[self.adapter.executable],
            env=env,
            options=options,
            meta={"claudeCode": {"options": meta}} if meta else None,
            unsupported=unsupported + (["--permission-mode dontAsk"] if wanted == "dontAsk" else []),
            asks=self.skips_approvals(line) and wanted != "bypassPermissions",
        )

    def held_elsewhere(self, launch: Launch, conversation_id: str, own_pids: Collection[int]) -> bool:
        try:
            files = os.listdir(f"{config_directory(launch)}/sessions")
        except (OSError, ValueError):
            return False
        # A secret key lies beside each record.
        pids = {int(name[:-5]) for name in files if re.fullmatch(r"[0-9]{1,9}\.json", name)}
        alive = [it for pid in pids.difference(own_pids) if (it := proc.Process.of(pid)).start_time]
        records = (registration(launch, process) for process in alive[:MAX_REGISTRATIONS])
        return any(record and record["sessionId"] == conversation_id for record in records)

    def load_failure(self, error: Refusal) -> Literal["occupied", "missing"] | None:
        if "running in the background" in error.message:
            return "occupied"
        return "missing" if error.details.get("rpcCode") == -32002 else None


def _passed_on(line: CommandLine) -> tuple[set[str], Json]:
    """The flags that reach the connector's own `claude`, and the Agent SDK options that carry them."""
    extra: Json = {flag: None for flag in _PASSED_SWITCHES.split() if line.has(flag)}
    extra |= {flag: line.value(flag) for flag in _PASSED_VALUES.split() if line.values(flag)}
    extra |= {flag: line.value(flag) for flag in _PASSED_IF_SINGLE if len(line.values(flag)) == 1}
    options: Json = {key: line.values(flag) for flag, key in _PASSED_LISTS.items() if line.has(flag)}
    if extra:
        options["extraArgs"] = {flag.removeprefix("--"): value for flag, value in extra.items()}
    return {*extra, *_PASSED_LISTS}, options
