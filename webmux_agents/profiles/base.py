"""What webmux must know about an agent to move its conversation between the TUI and the chat."""

import os
import re
import signal
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Literal, NamedTuple

from webmux_agents import proc
from webmux_agents.acp.dialect import Dialect
from webmux_agents.errors import Refusal
from webmux_agents.jsontext import Json
from webmux_agents.profiles import flags, traces
from webmux_agents.profiles.flags import Argument, CommandLine, Flag, Reason

if TYPE_CHECKING:
    from webmux_agents.acp.connector import Connector
    from webmux_agents.terminal.signals import Signal

Options = Mapping[str, object]  # ACP config option id → value
NOTHING: Mapping[str, str] = MappingProxyType({})


class Launch(NamedTuple):
    """One session's agent, as it is about to be started."""

    line: CommandLine  # the launch command, without the start-up-file wrapper
    executable: str  # where `line.executable` was found; itself if it was not
    env: Mapping[str, str]  # all that the agent will see, also what the shell's start-up files export
    cwd: str  # with symlinks resolved
    chosen: Options = NOTHING  # the user's last explicit choices, on either side; never a default
    current: Options = NOTHING  # what the chat side had in force when it last ran, defaults included
    configured: Options = NOTHING  # from `Profile.configured`
    asks: bool = False  # the chat is set to ask the user about each permission request

    def choice(self, option: str) -> str | None:
        return text(self.chosen.get(option))

    def path(self, variable: str, in_home: str) -> str:
        """The directory that a variable names, or else its default."""
        default = os.path.join(self.env.get("HOME", ""), in_home)
        return os.path.join(self.cwd, self.env.get(variable) or default)


class TuiStart(NamedTuple):
    """`env` only fills gaps: a variable that is set already stays. The wrapper is added by the caller."""

    argv: Sequence[str]
    env: Mapping[str, str] = NOTHING
    dropped: Sequence[str] = ()  # launch arguments that are not passed again


class ChatStart(NamedTuple):
    """As for `TuiStart`. A warm connector is used only while `argv` and `env` stay the same."""

    argv: Sequence[str]
    env: Mapping[str, str] = NOTHING
    options: Options = NOTHING  # set in this order, once the conversation is open
    meta: Json | None = None  # the `_meta` of session/new, load and resume
    unsupported: Sequence[str] = ()  # kept flags that have no effect in chat
    unenforced: Sequence[str] = ()  # restrictions that would be lost: the user must confirm each
    asks: bool = False  # the command skips approvals, but the user has since turned them back on


class Adapter(NamedTuple):
    """A separate program that gives an agent its ACP side."""

    executable: str
    title: str
    install_command: str
    docs_url: str
    verified_version: str


class Sighting(NamedTuple):
    """What an observer can tell about its TUI. None means "cannot tell"."""

    conversation_id: str | None = None
    in_turn: bool | None = None  # also while the turn waits for the user. The first bool means "ready"
    is_root: bool = True  # false if the agent runs under something other than its own launcher
    background: bool = False  # commands or subagents are running that ending the TUI would end
    version: str | None = None
    # With no id: how the open conversation's title starts. Empty if the TUI has none open.
    title: str | None = None


class Observer:
    """Follows one run of a TUI. The default knows nothing, so `session/list` decides who it is."""

    def __init__(self, launch: Launch, process: proc.Process, tty_name: str, resumed_id: str | None) -> None:
        self.launch = launch
        self.process = process
        self.tty_name = tty_name
        self.resumed_id = resumed_id
        self.last_screen = ""  # The caller puts the screen's text here just before it ends the TUI.
        self.started_at = time.time()

    def hear(self, heard: "Signal") -> bool:
        """Take note of a terminal signal, without I/O. True if `look` may now say something new."""
        return False

    def look(self) -> Sighting:
        """Blocking. Called after `hear` said so and after Enter, at most four times a second; often while
        the TUI starts or is interrupted; and before a switch. Never called twice at once."""
        return Sighting(self.resumed_id)

    def choices(self, conversation_id: str) -> Options:
        """Blocking; called once the TUI has ended. The options as the user left them; None voids a choice."""
        return {}

    def opening_keys(self) -> Sequence[str]:
        """Blocking. What to type once a resumed TUI is ready, for a restriction that no flag can give it."""
        return ()


class Profile:
    """One agent. Holds no state; only methods marked as blocking or async do I/O."""

    name: str  # `hybrid.agent` on the wire
    title: str
    executable: str  # a launch command is recognised by this base name
    verified_version: str = ""
    packages: str = ""  # what `npm install -g` takes; the agent's own comes first
    adapter: Adapter | None = None  # None where the agent speaks ACP itself
    dialect: Dialect = Dialect()
    observer: type[Observer] = Observer

    flags: Mapping[str, Flag]
    subcommands: frozenset[str] = frozenset()  # those that open no TUI

    # Written one after the other, `interrupt_gap` seconds apart. They are sent only during a turn, and again
    # every `interrupt_repeat` seconds while it lasts.
    interrupt_keys: Sequence[str] = ("\x1b",)
    interrupt_gap: float = 0.15
    interrupt_repeat: float = 1.5
    end_signal: int = signal.SIGTERM

    def parse(self, argv: Sequence[str]) -> CommandLine:
        return flags.parse(argv, self.flags)

    def objection(self, line: CommandLine) -> tuple[Reason, str] | None:
        """Why this command cannot be hybrid, and the argument at fault."""
        for argument in line.arguments:
            if argument.treatment != "keep" and argument.treatment != "drop":
                return argument.treatment, str(argument)
        first = next(iter(line.values("")), None)
        return ("non_interactive", first) if first and first in self.subcommands else None

    def skips_approvals(self, line: CommandLine) -> bool:
        """Whether the command tells the TUI not to ask. The chat then starts out approving by itself."""
        return False

    def configured(self, launch: Launch) -> Options:
        """Blocking. What the agent's own settings files give a TUI that no flag tells otherwise."""
        return {}

    def installed_version(self, executable: str) -> str | None:
        """Blocking. As far as the program's place tells it: asking the program would slow each start."""
        path = os.path.realpath(executable)
        if re.fullmatch(r"\d+(\.\d+)+", name := os.path.basename(path)):
            return name
        package = traces.as_object(traces.read_text(f"{os.path.dirname(os.path.dirname(path))}/package.json"))
        return (
            text(package.get("version")) if package.get("name") == self.packages.partition(" ")[0] else None
        )

    def first_tui(self, launch: Launch) -> TuiStart:
        """A session's first start, on the terminal side: the command as given, plus what webmux needs."""
        return TuiStart([launch.line.executable, *flags.words(launch.line.arguments)])

    def later_tui(self, launch: Launch, conversation_id: str | None, *, stored: bool) -> TuiStart:
        """Every other start: kept flags, the user's choices, and a mode no wider than the ceiling.

        Unless `stored`, the agent does not list the conversation, which is empty or has no id yet. The TUI
        must then start a new one, under that id if it can.
        """
        raise NotImplementedError

    def chat(self, launch: Launch, *, waking: bool) -> ChatStart:
        """`waking`: the chat side was also the last to have the conversation."""
        raise NotImplementedError

    async def warm(self, connector: "Connector", launch: Launch) -> None:
        """Pay in advance for a first load, without touching the user's conversation."""

    def held_elsewhere(self, launch: Launch, conversation_id: str, own_pids: Collection[int]) -> bool:
        """Blocking. Whether a process outside `own_pids` is known to have the conversation open."""
        return False

    def load_failure(self, error: Refusal) -> Literal["occupied", "missing"] | None:
        """What an error from session/load or session/resume means."""
        return None

    def reported_conversation(self, heard: "Signal") -> str | None:
        """The conversation that a signal names. Used for plain terminals, where nothing else is read."""
        return None

    def tidy_title(self, title: str) -> str:
        """A terminal title without the parts that are there for the observer."""
        return title

    def version_notice(self, initialized: Json, tui_version: str | None) -> str | None:
        """A sentence for the chat if the connector (see its `initialize` result) or the TUI is too old."""
        agent_info = initialized.get("agentInfo")
        reported = agent_info.get("version") if isinstance(agent_info, dict) else None
        parts = [(self.title, tui_version if self.adapter else reported, self.verified_version)]
        if self.adapter:
            parts.append((self.adapter.executable, reported, self.adapter.verified_version))
        sentences = [
            f"{title} {found} is older than {verified}, the version that webmux was verified with."
            for title, found, verified in parts
            if isinstance(found, str) and () < version_numbers(found) < version_numbers(verified)
        ]
        return " ".join(sentences) or None


def version_numbers(printed: str) -> tuple[int, ...]:
    found = re.search(r"\d{1,9}(\.\d{1,9})+", printed)
    return tuple(map(int, found[0].split("."))) if found else ()


def text(value: object) -> str | None:
    """For values from an agent's files or options, which may go on a command line."""
    is_plain = isinstance(value, str) and 0 < len(value) <= 256 and value.isprintable() and value[0] != "-"
    return str(value) if is_plain else None


def given(options: Options) -> dict[str, object]:
    return {name: value for name, value in options.items() if value is not None}


def names(arguments: Iterable[Argument]) -> list[str]:
    """What a user is shown of some arguments, each once."""
    return list(dict.fromkeys(map(str, arguments)))
