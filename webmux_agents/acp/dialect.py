"""What differs between agents in chat. The defaults suit any ACP agent; each profile overrides its own."""

import re
from dataclasses import dataclass
from typing import Literal

from webmux_agents.jsontext import Json

AUTH_REQUIRED = -32000

TurnSignal = Literal["started", "ended", "failed"]
ErrorCode = Literal["auth_required", "agent_error"]


@dataclass(frozen=True)
class FormApproval:
    """The form contents that allow and deny a tool call."""

    allow: Json
    deny: Json


class Dialect:
    """Holds no state and does no I/O. Command names come without their slash."""

    # Left out of the command menu. So are blocked commands, and names that start with `__`.
    hidden_commands: frozenset[str] = frozenset()
    # Refused when typed: they would log the user out, or move the conversation behind the client's back.
    # An entry may have several words, such as "session delete".
    blocked_commands: frozenset[str] = frozenset({"login", "logout"})
    # Binary files that reach the model when embedded. All others go by path. Text is always embedded.
    embedded_binary_types: frozenset[str] = frozenset()
    # How long the connector's children may take to save and exit after `session/close`, before any signal.
    close_seconds: float = 0
    # The agent's modes, from the one that allows least to the one that allows most.
    modes: tuple[str, ...] = ()

    def is_within(self, mode: object, ceiling: object) -> bool:
        """Whether `mode` is known to allow no more than `ceiling`."""
        if mode in self.modes and ceiling in self.modes:
            return self.modes.index(mode) <= self.modes.index(ceiling)
        return mode == ceiling

    def why_blocked(self, prompt: str) -> str | None:
        words = prompt.lower().split(maxsplit=8)
        for command in self.blocked_commands:
            blocked = f"/{command}".split()
            if words[: len(blocked)] == blocked:
                return f"/{command} cannot be used in chat. Switch to the terminal to run it."
        return None

    def typed_text(self, replayed: str) -> str:
        """The part of a replayed user chunk that the user typed; empty if the agent made all of it up."""
        return re.sub(r'(?ms)^<context ref="[^"\n]*">$.*?(^</context>$|\Z)', "", replayed)

    def compaction_summary(self, replayed: str) -> str | None:
        """The summary, if this replayed user chunk stands in for the history before a compaction."""
        return None

    def turn_signal(self, update: Json) -> TurnSignal | None:
        """What a live update says about the turn.

        "started" and "ended" count only for a turn with no open prompt. Without them such a turn starts with
        its first content and ends after a silence. "failed" makes the reply that follows an error message.
        """
        return None

    def error_in_reply(self, reply: str, result: Json) -> ErrorCode | None:
        """Whether a prompt that ended normally, with this last reply and this result, failed all the same."""
        return None

    def is_login_error(self, rpc_code: int, message: str) -> bool:
        """`message` includes the error's `data.details`."""
        return rpc_code == AUTH_REQUIRED

    def form_approval(self, params: Json) -> FormApproval | None:
        """The two answers, if this `elicitation/create` only asks whether a tool may run."""
        return None

    def output_delta(self, update: Json) -> str:
        """Command output that a tool update adds outside its content."""
        match update.get("_meta"):
            case {"terminal_output_delta": {"data": str(data)}} | {"terminal_output": {"data": str(data)}}:
                return data
        return ""

    def exit_code(self, update: Json) -> int | None:
        match update.get("_meta"):
            case {"terminal_exit": {"exit_code": int(code)}}:
                return code
        return None
