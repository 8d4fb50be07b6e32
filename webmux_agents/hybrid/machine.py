"""The course of a switch, as a table. No I/O.

A passage takes a session from one side to the other, or opens a side for a session that has none. Each
phase is one step of work, and its outcome picks the next phase or one of the endings.
"""

from typing import Literal, NamedTuple

Side = Literal["tui", "acp"]
Phase = Literal[
    "checking",
    "interrupting",
    "awaiting_choice",
    "cancelling",
    "stopping",
    "starting",
    "loading",
    "rolling_back",
]
Choice = Literal["wait", "force", "cancel"]
Outcome = Literal["done", "failed", "timeout"] | Choice
# "stayed": the session is as it was before. "stranded": it has no side left, and is interrupted.
Ending = Literal["arrived", "stayed", "stranded"]

SIDES: tuple[Side, ...] = ("tui", "acp")
CHOICES: tuple[Choice, ...] = ("wait", "force", "cancel")


class Route(NamedTuple):
    origin: Side | None
    target: Side


_ROLLING_BACK: dict[Outcome, Phase | Ending] = {"done": "stayed", "failed": "stranded"}

TRANSITIONS: dict[Route, dict[Phase, dict[Outcome, Phase | Ending]]] = {
    Route("tui", "acp"): {
        "checking": {"done": "interrupting", "failed": "stayed"},
        "interrupting": {"done": "stopping", "timeout": "awaiting_choice", "failed": "stayed"},
        "awaiting_choice": {
            "wait": "interrupting",
            "force": "stopping",
            "cancel": "stayed",
            "done": "interrupting",  # The turn ended before anybody answered.
            "timeout": "stayed",
            "failed": "stayed",
        },
        "stopping": {"done": "starting", "failed": "rolling_back"},
        "starting": {"done": "loading", "failed": "rolling_back"},
        "loading": {"done": "arrived", "failed": "rolling_back"},
        "rolling_back": _ROLLING_BACK,
    },
    Route("acp", "tui"): {
        "checking": {"done": "cancelling", "failed": "stayed"},
        "cancelling": {"done": "stopping", "failed": "stopping"},
        "stopping": {"done": "starting", "failed": "rolling_back"},
        "starting": {"done": "arrived", "failed": "rolling_back"},
        "rolling_back": _ROLLING_BACK,
    },
    Route(None, "acp"): {
        "checking": {"done": "starting", "failed": "stayed"},
        "starting": {"done": "loading", "failed": "rolling_back"},
        "loading": {"done": "arrived", "failed": "rolling_back"},
        "rolling_back": _ROLLING_BACK,
    },
    Route(None, "tui"): {
        "checking": {"done": "starting", "failed": "stayed"},
        "starting": {"done": "arrived", "failed": "rolling_back"},
        "rolling_back": _ROLLING_BACK,
    },
}


class Machine:
    def __init__(self, route: Route) -> None:
        self.route = route
        self.phase: Phase = "checking"
        self.ending: Ending | None = None

    @property
    def is_visible(self) -> bool:
        """Clients are not shown the checks: most refusals come from them, and change nothing."""
        return self.phase != "checking"

    def advance(self, outcome: Outcome) -> None:
        following = TRANSITIONS[self.route][self.phase][outcome]
        if following == "arrived" or following == "stayed" or following == "stranded":
            self.ending = following
        else:
            self.phase = following
