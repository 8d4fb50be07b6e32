"""What a program tells its terminal about itself. No I/O."""

import re
from dataclasses import dataclass

from webmux_agents import jsontext
from webmux_agents.jsontext import Json

MAX_REPORT_BYTES = 4096
MAX_TITLE_CHARACTERS = 1024

REPORT_STATES = ("idle", "working", "done", "blocked", "error")
REPORT_KINDS = ("permission", "question", "auth")

_WARP_PREFIX = "notify;warp://cli-agent;"


@dataclass(frozen=True)
class Title:
    text: str


@dataclass(frozen=True)
class Report:
    """OSC 7501. With an `id` it is about a child, such as a subagent, and not the program's own state."""

    state: str
    kind: str | None = None
    app: str | None = None
    id: str | None = None


@dataclass(frozen=True)
class WarpEvent:
    event: str
    fields: Json


@dataclass(frozen=True)
class Notification:
    pass


@dataclass(frozen=True)
class Bell:
    pass


@dataclass(frozen=True)
class ShellPrompt:
    pass


@dataclass(frozen=True)
class Reset:
    pass


Signal = Title | Report | WarpEvent | Notification | Bell | ShellPrompt | Reset


def parse_osc(number: str, body: str) -> Signal | None:
    match number:
        case "0" | "2":
            return Title(body[:MAX_TITLE_CHARACTERS])
        case "7501":
            return _parse_report(body)
        case "777" if body.startswith(_WARP_PREFIX):
            return _parse_warp_event(body.removeprefix(_WARP_PREFIX))
        case "777" if body.startswith("notify;"):
            return Notification()
        case "9" if body and not re.match(r"\d+;", body):  # A number marks progress and the like.
            return Notification()
        case "133" if body.partition(";")[0] == "A":
            return ShellPrompt()
    return None


def root_after(root: Report | None, signal: Signal) -> Report | None:
    """The program's own OSC 7501 record after a signal."""
    match signal:
        case Report(id=None):
            return None if signal.state == "clear" else signal
        case Reset():
            return None
        case ShellPrompt() if root and root.state in ("working", "blocked"):
            return None  # The program died without a last word, and its shell is back.
    return root


def _parse_report(body: str) -> Report | None:
    if len(body.encode()) > MAX_REPORT_BYTES:
        return None
    pairs = (pair.partition("=") for pair in body.split(":"))
    fields = {key.strip(): value.strip() for key, equals, value in pairs if equals}
    state, kind, child = fields.get("state", ""), fields.get("kind"), fields.get("id")
    if state not in (*REPORT_STATES, "clear"):
        return None
    if child is not None and not (0 < len(child.encode()) <= 128 and child.count("/") < 8):
        return None
    if state != "blocked" or kind not in REPORT_KINDS:
        kind = None
    return Report(state, kind, fields.get("app"), child)


def _parse_warp_event(text: str) -> WarpEvent | None:
    try:
        fields = jsontext.decode(text)
    except ValueError:
        return None
    if isinstance(fields, dict) and "v" in fields and isinstance(fields.get("event"), str):
        return WarpEvent(fields["event"], fields)
    return None
