"""Which of an agent's processes run which of its commands. No I/O.

No agent reports a pid, so a process is recognised by its command line and by when it started. Commands are
compared by their words alone, as each agent wraps and quotes them in its own way.
"""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from webmux_agents.proc import Process


class Candidate(NamedTuple):
    process: Process
    parent: int
    session: int
    arguments: list[str]


@dataclass(frozen=True)
class Claim:
    """A command, the clock ticks between which it can have started, and the processes known to run it."""

    job_id: str
    command: str
    earliest: float
    reported: float
    latest: float
    known: frozenset[Process]


def _words(*texts: str) -> str:
    return " ".join(["", *re.findall(r"\w+", " ".join(texts)), ""])


def likeness(command: str, arguments: list[str]) -> tuple[int, int] | None:
    """How surely a process with these arguments runs the command, or a part of it. Greater is surer."""
    wanted = _words(command)
    script = next(
        (n for n, it in enumerate(arguments) if re.fullmatch(r"-[a-z]?c[a-z]?", it)), len(arguments)
    )
    if wanted.strip() and wanted in _words(*arguments[script + 1 :]):
        return 3, len(wanted)
    # A shell may have given way to its last command, and a script shows behind its interpreter.
    forms = [arguments, *([arguments[1:]] if "/" in "".join(arguments[1:2]) else [])]
    forms = [[os.path.basename(form[0]), *form[1:]] for form in forms if form and _words(*form).strip()]
    if any(_words(*form) in wanted for form in forms):
        return 2, 0
    # The shell changes such arguments, so only the program's name is left to compare.
    if re.search(r"[$`*?~]", command) and any(_words(form[0]) in wanted for form in forms):
        return 1, 0
    return None


def _best_claim(candidate: Candidate, claims: list[Claim]) -> str | None:
    started = candidate.process.start_time
    ranked = [
        (found, -abs(started - claim.reported), claim.job_id)
        for claim in claims
        if claim.earliest <= started <= claim.latest
        and (found := likeness(claim.command, candidate.arguments))
    ]
    return max(ranked)[2] if ranked else None


def assign(candidates: Iterable[Candidate], claims: list[Claim]) -> dict[str, set[Process]]:
    """The processes of each job. Each goes to one job at most, and takes its descendants along."""
    known = {process: claim.job_id for claim in claims for process in claim.known}
    # A session keeps its leader's pid from reuse, so members can be told by it after the leader has gone.
    leaders = {process.pid: job_id for process, job_id in known.items()}
    owners: dict[int, str] = {}
    result: dict[str, set[Process]] = {claim.job_id: set() for claim in claims}
    for it in sorted(candidates, key=lambda it: (it.process.start_time, it.process.pid)):
        inherited = known.get(it.process) or owners.get(it.parent)
        if inherited is None and it.session != it.process.pid:
            inherited = owners.get(it.session) or leaders.get(it.session)
        if job_id := inherited or _best_claim(it, claims):
            owners[it.process.pid] = job_id
            result[job_id].add(it.process)
    return result
