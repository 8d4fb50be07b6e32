"""Launch commands: the start-up-file wrapper, and whether a command can be hybrid. No I/O."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from webmux_agents.profiles import PROFILES
from webmux_agents.profiles.base import Profile

SHELLS = ("bash", "zsh")
_WRAPPER_TAIL = ["-ic", 'exec -- "$@"', "webmux"]
# Programs that run a command of their own choosing, which hides the agent's arguments from webmux.
_OTHER_WRAPPERS = {*SHELLS, "sh", "dash", "ksh", "fish", "env", "sudo", "nice", "nohup", "npx", "bunx"}

_OBJECTIONS = {
    "session_store": "{} would make the terminal and the chat see different conversations",
    "directory_arg": "{} sets the working directory; choose it when you create the session",
    "non_interactive": "{} does not open the agent's interactive terminal",
    "session_arg": "{} opens an existing conversation; choose one when you create the session",
}


class Command(NamedTuple):
    shell: str | None  # whose start-up files are loaded first
    argv: Sequence[str]

    @classmethod
    def parse(cls, argv: Sequence[str]) -> "Command":
        if len(argv) > 4 and os.path.basename(argv[0]) in SHELLS and list(argv[1:4]) == _WRAPPER_TAIL:
            return cls(argv[0], argv[4:])
        return cls(None, argv)

    def for_terminal(self) -> list[str]:
        return [self.shell, *_WRAPPER_TAIL, *self.argv] if self.shell else list(self.argv)

    def for_pipes(self) -> list[str]:
        """The pipes wait on spare descriptors, so that a start-up file can neither read nor write them."""
        if not self.shell:
            return list(self.argv)
        set_aside = ["/bin/sh", "-c", 'exec "$@" 8<&0 9>&1 </dev/null >/dev/null', "webmux"]
        return [*set_aside, self.shell, "-ic", 'exec -- "$@" <&8 >&9 8<&- 9>&-', "webmux", *self.argv]


class Verdict(NamedTuple):
    profile: Profile | None
    reason: str | None = None
    argument: str | None = None
    message: str | None = None


def profile_of(executable: str) -> Profile | None:
    return next((it for it in PROFILES if it.executable == os.path.basename(executable)), None)


def judge(cmd: Sequence[str]) -> Verdict:
    argv = Command.parse(cmd).argv
    if profile := profile_of(argv[0]):
        objection = profile.objection(profile.parse(argv))
        if objection is None:
            return Verdict(profile)
        reason, argument = objection
        return Verdict(profile, reason, argument, _OBJECTIONS[reason].format(f'"{argument}"'))
    if os.path.basename(argv[0]) in _OTHER_WRAPPERS:
        named = (profile_of(word) for item in argv[1:] for word in item.replace(";", " ").split())
        if profile := next(filter(None, named), None):
            message = f'Run {profile.executable} directly, or with "load shell start-up files"'
            return Verdict(profile, "unsupported_form", argv[0], message)
    known = ", ".join(profile.executable for profile in PROFILES)
    return Verdict(None, "unknown_agent", argv[0], f"Hybrid mode works with these commands: {known}")
