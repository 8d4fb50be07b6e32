"""Codex CLI, with codex-acp for its chat side."""

import json
import os
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Literal, NamedTuple

from webmux_agents import proc
from webmux_agents.acp.dialect import Dialect, TurnSignal
from webmux_agents.errors import Refusal
from webmux_agents.jsontext import MAX_DEPTH, Json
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
from webmux_agents.profiles.flags import CommandLine, Reason, flags, words
from webmux_agents.terminal.signals import Report, Signal, Title, root_after

BYPASS = "--dangerously-bypass-approvals-and-sandbox"
POLICY_FLAGS = BYPASS, "--approve-for-me", "--sandbox", "--ask-for-approval"
FLAGS = {
    **flags(
        f"--yolo/{BYPASS} --not-so-yolo/--approve-for-me --dangerously-bypass-hook-trust", "none", "keep"
    ),
    **flags("--no-daemon --no-alt-screen --search --oss --strict-config", "none", "keep"),
    **flags("-c/--config -m/--model -p/--profile -s/--sandbox -a/--ask-for-approval", "one", "keep"),
    **flags("--enable --disable --add-dir --local-provider", "one", "keep"),
    **flags("-i/--image", "many", "drop"),
    **flags("-h/--help -V/--version", "none", "non_interactive"),
    **flags("--remote --remote-auth-token-env --env", "one", "session_store"),
    **flags("--cloud", "none", "session_store"),
    **flags("-C/--cd", "one", "directory_arg"),
    **flags("--worktree", "none", "directory_arg"),
}
SUBCOMMANDS = """a agents app-server apply archive cloud cloud-tasks completion debug delete doctor e exec
    exec-server execpolicy features help login logout mcp migrate-nfs-db migrate-rollouts plugin queue
    remote-control responses-api-proxy review sandbox stdio-to-uds unarchive update"""

# A TUI holds locks for earlier and hidden threads too, and only its title tells which one is on the screen.
TITLE_SETTING = 'tui.terminal_title=["activity","run-state","thread-id","thread-title"]'
TITLE = r"(?:(.*) \| )?([0-9a-f-]{29})\.\.\.(?: \| (.*))?"
BUILT_IN_SANDBOXES = {
    ":read-only": "read-only",
    ":workspace": "workspace-write",
    ":danger-full-access": "danger-full-access",
}


class Policy(NamedTuple):
    sandbox: object  # a value of --sandbox, or the name of a permission profile of the user's own
    approvals: object = "on-request"
    reviewer: object = "user"

    @property
    def is_custom(self) -> bool:
        return self.sandbox not in BUILT_IN_SANDBOXES.values()

    @property
    def mode(self) -> str:
        """The chat mode that allows the same, or else less."""
        if self.approvals not in ("on-request", "on-failure", "never"):
            return "read-only"
        if self.sandbox == "danger-full-access":
            return "agent-full-access"
        if self.sandbox != "workspace-write":
            return "read-only"
        return "workspace-write" if self.reviewer == "user" or self.approvals == "never" else "agent"

    def arguments(self) -> list[str]:
        """All three, as `codex resume` takes whichever is left out from the last turn."""
        settings = {"approval_policy": self.approvals, "approvals_reviewer": self.reviewer}
        settings |= {"default_permissions": self.sandbox} if self.is_custom else {}
        sandbox = [] if self.is_custom else ["--sandbox", str(self.sandbox)]
        return sandbox + [word for key, value in settings.items() for word in setting(key, value)]


MODES = {
    "read-only": Policy("read-only"),
    "workspace-write": Policy("workspace-write"),
    "agent": Policy("workspace-write", reviewer="auto_review"),
    "agent-full-access": Policy("danger-full-access", "never"),
}


def home(launch: Launch) -> str:
    return launch.path("CODEX_HOME", ".codex")


def setting(key: str, value: object) -> list[str]:
    return ["--config", f"{key}={json.dumps(value, ensure_ascii=False)}"] if isinstance(value, str) else []


def toml(source: str) -> Json:
    import tomllib

    with suppress(ValueError, RecursionError):
        return tomllib.loads(source)
    return {}


def overrides(line: CommandLine) -> Json:
    """The `--config key=value` pairs. A value that is not TOML is a string, as Codex has it."""
    pairs = (pair.partition("=") for pair in line.values("--config"))
    return {key.strip(): toml(f"value = {value}").get("value", value.strip()) for key, _, value in pairs}


def table(holder: Json, *keys: str) -> Json:
    for key in keys:
        holder = found if isinstance(found := holder.get(key), dict) else {}
    return holder


def overridden(settings: Json, key: str, value: object) -> Json:
    """As nested tables: beside the adapter's own `features` table, a dotted key only sometimes counts."""
    if not 0 < key.count(".") < MAX_DEPTH:
        return {**settings, key: value}
    head, _, rest = key.partition(".")
    return {**settings, head: overridden(table(settings, head), rest, value)}


def sandbox_of(settings: Options) -> object:
    profile = text(settings.get("default_permissions"))
    return BUILT_IN_SANDBOXES.get(profile, profile) if profile else settings.get("sandbox_mode")


def launch_policy(launch: Launch) -> Policy:
    """What the launch command gives a new TUI."""
    line, typed = launch.line, overrides(launch.line)
    if line.has(BYPASS, "--approve-for-me"):
        return MODES["agent-full-access" if line.has(BYPASS) else "agent"]
    settings = {**launch.configured, **typed}
    return Policy(
        line.value("--sandbox") or sandbox_of(typed) or sandbox_of(launch.configured) or "read-only",
        line.value("--ask-for-approval") or settings.get("approval_policy", "on-request"),
        settings.get("approvals_reviewer", "user"),
    )


def policy(launch: Launch) -> Policy:
    """The ceiling: the user's last choice, else what the launch command gives."""
    return MODES.get(launch.choice("mode") or "") or launch_policy(launch)


def locks(process: proc.Process) -> set[str]:
    found = (
        re.search(rf"/thread-writer-locks/({traces.UUID})\.lock$", it) for it in proc.open_files(process.pid)
    )
    return {lock[1] for lock in found if lock}


class CodexObserver(Observer):
    """The TUI also reports "working" while MCP servers start, and while an interrupted command lives on."""

    _report: Report | None = None
    _thread = ""  # the start of its id
    _is_spinning = False
    _has_worked = False
    _agent: proc.Process | None = None

    def hear(self, heard: Signal) -> bool:
        before = self._report, self._thread, self._is_spinning
        self._report = root_after(self._report, heard)
        if isinstance(heard, Title):
            parts = re.fullmatch(TITLE, heard.text)
            activity = (parts[1] or "") if parts else heard.text
            is_active = bool(parts) or "⠀" <= activity[:1] <= "⣿"
            self._thread = parts[2] if parts else self._thread
            self._is_spinning = is_active and not activity.endswith(("Ready", "Starting"))
            self._has_worked = (self._has_worked or self._is_spinning) and not activity.endswith("Starting")
        return before != (self._report, self._thread, self._is_spinning)

    def look(self) -> Sighting:
        state = self._report.state if self._report else None
        in_turn = state == "blocked" or (state == "working" and self._is_spinning)
        conversation_id = self._conversation()
        return Sighting(
            conversation_id=conversation_id,
            in_turn=in_turn if state else None,
            is_root=self._agent in (None, self.process) or traces.is_node(self.process),
            background=state == "working" and self._has_worked and not in_turn,
        )

    def _conversation(self) -> str | None:
        if self._agent is None:
            self._agent = next(filter(locks, [self.process, *traces.children(self.process)]), None)
        held = locks(self._agent) if self._agent else set()
        if self._thread:
            held = {it for it in (*held, self.resumed_id) if it and it.startswith(self._thread)}
        elif self.resumed_id and len(held - {self.resumed_id}) <= 1 and not self._has_newer(held):
            return self.resumed_id
        return held.pop() if len(held) == 1 else None

    def _has_newer(self, held: set[str]) -> bool:
        """`codex resume` may hold a blank thread beside its own; one from /new gets a transcript."""
        return any(self._transcript(thread) for thread in held if thread != self.resumed_id)

    def _transcript(self, thread: str) -> str:
        return traces.find(f"{home(self.launch)}/sessions", f"*/*/*/rollout-*-{thread}.jsonl")

    def choices(self, conversation_id: str) -> Options:
        path = self._transcript(conversation_id)
        entries = traces.entries_since(self.started_at, path, b'"type":"thread_settings_applied"')
        if not (settings := table(next(entries, {}), "payload", "thread_settings")):
            return {}
        collaboration = text(table(settings, "collaboration_mode").get("mode"))
        chosen = {"model": text(settings.get("model")), "collaboration_mode": collaboration}
        if collaboration != "plan":  # Plan mode has an effort of its own.
            chosen["reasoning_effort"] = text(settings.get("reasoning_effort"))
        left = Policy(
            _sandbox_in_force(settings), settings.get("approval_policy"), settings.get("approvals_reviewer")
        )
        if not left.is_custom and left.mode != policy(self.launch).mode:
            chosen["mode"] = left.mode
        return chosen


def _sandbox_in_force(settings: Json) -> object:
    if named := text(table(settings, "active_permission_profile").get("id")):
        return BUILT_IN_SANDBOXES.get(named, named)
    profile = table(settings, "permission_profile")
    if profile.get("type") == "disabled":
        return "danger-full-access"
    return "workspace-write" if '"access": "write"' in json.dumps(profile) else "read-only"


class CodexDialect(Dialect):
    modes = tuple(MODES)

    def typed_text(self, replayed: str) -> str:
        return "" if replayed == "Implement the approved plan." else super().typed_text(replayed)

    def turn_signal(self, update: Json) -> TurnSignal | None:
        signals: dict[str, TurnSignal] = {"active": "started", "idle": "ended", "systemError": "failed"}
        return signals.get(str(table(update, "_meta", "codex", "threadStatus").get("type")))


class Codex(Profile):
    name = "codex"
    title = "Codex"
    executable = "codex"
    verified_version = "0.165.0"
    packages = "@openai/codex"
    adapter: Adapter = Adapter(
        executable="codex-acp",
        title="Codex ACP adapter",
        install_command="npm install -g @agentclientprotocol/codex-acp",
        docs_url="https://github.com/agentclientprotocol/codex-acp",
        verified_version="2.3.0",
    )
    dialect = CodexDialect()
    observer = CodexObserver
    flags = FLAGS
    subcommands = frozenset(SUBCOMMANDS.split())

    def objection(self, line: CommandLine) -> tuple[Reason, str] | None:
        first = line.values("")[:1]
        return ("session_arg", first[0]) if first in (["resume"], ["fork"]) else super().objection(line)

    def skips_approvals(self, line: CommandLine) -> bool:
        return line.has(BYPASS)

    def configured(self, launch: Launch) -> Options:
        def read(path: str) -> Json:
            return toml(traces.read_text(path, traces.MAX_SETTINGS_BYTES))

        folders = [launch.cwd]
        while not os.path.exists(f"{folders[-1]}/.git") and folders[-1] != "/":
            folders.append(os.path.dirname(folders[-1]))
        folders = folders[:1] if folders[-1] == "/" else folders
        user = read(f"{home(launch)}/config.toml")
        name = launch.line.value("--profile")
        profile = read(f"{home(launch)}/{name}.config.toml") if name else {}
        layers = [read("/etc/codex/config.toml"), user, profile]
        trust = [table(user, "projects", it).get("trust_level") for it in (folders[0], folders[-1])]
        settings: Json = {"sandbox_mode": "read-only"}
        if (trust[0] or trust[1]) == "trusted":
            layers += [read(f"{folder}/.codex/config.toml") for folder in reversed(folders)]
            settings = {"sandbox_mode": "workspace-write"}
        for layer in layers:
            kept = "approval_policy", "approvals_reviewer", "model_reasoning_effort"
            settings |= given({"sandbox_mode": sandbox_of(layer), **{key: layer.get(key) for key in kept}})
        return {**settings, "profile": profile}

    def first_tui(self, launch: Launch) -> TuiStart:
        return TuiStart([*self._opening(launch.line), *words(launch.line.arguments)])

    def later_tui(self, launch: Launch, conversation_id: str | None, *, stored: bool) -> TuiStart:
        line, added = launch.line, []
        resumed = ["resume", conversation_id] if conversation_id and stored else []
        if resumed or launch.choice("mode"):
            line, added = line.without(*POLICY_FLAGS), policy(launch).arguments()
        if model := launch.choice("model"):
            line = line.without("--model")
            added += ["--model", model]
        # --model alone would reset the effort.
        usual = {**launch.configured, **overrides(line)}.get("model_reasoning_effort")
        added += setting("model_reasoning_effort", launch.chosen.get("reasoning_effort", usual))
        argv = [*self._opening(line), *words(line.kept()), *added, *resumed]
        return TuiStart(argv, dropped=names(line.dropped()))

    def _opening(self, line: CommandLine) -> list[str]:
        """Without --no-daemon, a turn would run in a server that outlives the TUI. A later --config wins."""
        return [
            line.executable,
            *([] if line.has("--no-daemon") else ["--no-daemon"]),
            "--config",
            TITLE_SETTING,
        ]

    def chat(self, launch: Launch, *, waking: bool) -> ChatStart:
        line, ceiling = launch.line, policy(launch)
        profile = table(dict(launch.configured), "profile")
        typed = overrides(line) | given({"model": line.value("--model")})
        typed |= {f"features.{feature}": False for feature in line.values("--disable")}
        defaults = profile
        for key, value in typed.items():
            defaults = overridden(defaults, key, value)
        # The adapter's own default is auto review. This one holds should setting the mode fail.
        env = {"CODEX_PATH": launch.executable, "NO_BROWSER": "1", "INITIAL_AGENT_MODE": "read-only"}
        env |= {"CODEX_CONFIG": json.dumps(defaults, default=str)} if defaults else {}
        options = {"model": defaults.get("model"), "reasoning_effort": defaults.get("model_reasoning_effort")}
        carried = {*POLICY_FLAGS, "--model", "--no-daemon", "--no-alt-screen"}
        passed = {"--config", "--disable", *(["--profile"] if profile else [])}
        carried |= set() if "CODEX_CONFIG" in launch.env else passed
        unsupported = names(it for it in line.kept() if it.name not in carried)
        restricting = [it for it in line.kept() if it.name in {*passed, "--oss"} - carried]
        return ChatStart(
            argv=[self.adapter.executable],
            env=env,
            options=given({**options, **launch.chosen, "mode": ceiling.mode}),
            unsupported=unsupported,
            unenforced=names(restricting) + (["default_permissions"] if ceiling.is_custom else []),
            asks=line.has(BYPASS) and ceiling.mode != "agent-full-access",
        )

    def held_elsewhere(self, launch: Launch, conversation_id: str, own_pids: Collection[int]) -> bool:
        # `codex resume` would not refuse: it opens such a conversation read-only.
        others = (
            pid for pid, it in proc.all_processes().items() if "codex" in it.name and pid not in own_pids
        )
        lock = os.path.realpath(f"{home(launch)}/thread-writer-locks/{conversation_id}.lock")
        return any(lock in proc.open_files(pid) for pid in others)

    def load_failure(self, error: Refusal) -> Literal["occupied", "missing"] | None:
        if "already has an active writer" in error.message:
            return "occupied"
        return "missing" if "no rollout found" in error.message else None

    def tidy_title(self, title: str) -> str:
        parts = re.fullmatch(TITLE, title)
        if parts is None:
            return "" if title.endswith(("Ready", "Starting")) else title
        # A thread that has no name yet goes by its id.
        return "" if parts[3] is None or parts[3].startswith(parts[2]) else parts[3]
