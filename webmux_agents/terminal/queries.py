"""Questions that programs ask their terminal, and the answers that hold for xterm.js. No I/O.

A question about something that xterm.js lacks gets an empty answer. It is still taken out of the output,
or the native terminal behind `webmux attach` would promise what a browser cannot keep.
"""

from collections.abc import Callable
from dataclasses import dataclass

from webmux_agents import __version__
from webmux_agents.terminal.screen import Screen
from webmux_agents.terminal.signals import REPORT_KINDS, REPORT_STATES

# The page draws with these: static/terminal/theme.js.
FOREGROUND, BACKGROUND = "d9dde3", "14161a"
ANSI_COLOURS = (
    *("23272e", "f0717a", "8fcf7a", "e8c270", "6cb0f5", "cf8fe8", "5fc6d0", "c5cad3"),
    *("7c8594", "ff929a", "aee69b", "f7d990", "94c7ff", "e2adf7", "86dfe7", "ffffff"),
)

_ST = "\x1b\\"
_DYNAMIC_COLOURS = {10: FOREGROUND, 11: BACKGROUND, 12: FOREGROUND}
_WINDOW_REPORTS = ("11", "13", "14", "15", "16", "19", "20", "21")


@dataclass(frozen=True)
class Query:
    # A function of the screen and its columns and rows, where the answer depends on them.
    answer: str | Callable[[Screen, tuple[int, int]], str] = ""


def parse_csi(prefix: str, parameters: str, final: str) -> Query | None:
    first = parameters.partition(";")[0].lstrip("0")
    match prefix, first, final:
        case "", "", "c":
            return Query("\x1b[?1;2c")
        case ">", "", "c":
            return Query("\x1b[>0;276;0c")
        case ">", "", "q":
            return Query(f"\x1bP>|webmux({__version__}){_ST}")
        case "", "5", "n":
            return Query("\x1b[0n")
        case "" | "?", "6", "n":
            return Query(lambda screen, _: "\x1b[{}{};{}R".format(prefix, *screen.cursor_report()))
        case "?", "996", "n":
            return Query("\x1b[?997;1n")  # Dark.
        case "" | "?", _, "$p":
            mode = int(first or 0)
            return Query(lambda screen, _: f"\x1b[{prefix}{mode};{screen.mode_status(mode, bool(prefix))}$y")
        case "", "18", "t":
            return Query(lambda _, size: f"\x1b[8;{size[1]};{size[0]}t")
        case "", _, "t" if first in _WINDOW_REPORTS:
            return Query()
        case (_, _, "c") | ("" | "?", _, "n") | ("?", _, "u" | "S" | "m"):
            return Query()
    return None


def parse_osc(number: str, body: str) -> Query | None:
    if "?" not in body and number != "1337":
        return None
    arguments = body.split(";")
    match number:
        case "7501" if arguments[0].partition(":")[0] == "?":
            return Query(f"\x1b]7501;?:states={','.join(REPORT_STATES)}:kinds={','.join(REPORT_KINDS)}{_ST}")
        case "4" if "?" in arguments:
            indexes = [index for index, value in zip(arguments[::2], arguments[1::2]) if value == "?"]  # noqa: B905
            known = [int(index) for index in indexes if index.isdecimal() and len(index) < 4]
            return Query("".join(_colour(f"4;{index}", _palette(index)) for index in known if index < 256))
        case "10" | "11" | "12" if "?" in arguments:
            asked = [slot for slot, value in enumerate(arguments, int(number)) if value == "?" and slot <= 12]
            return Query("".join(_colour(str(slot), _DYNAMIC_COLOURS[slot]) for slot in asked))
        case "5" | "13" | "14" | "17" | "19" | "50" | "52" if "?" in arguments:
            return Query()  # 52 would read the clipboard.
        case "21" | "22" | "99" if "=?" in body or body.startswith("?"):
            return Query()
        case "1337" if body.startswith(("Capabilities", "Report")):
            return Query()
    return None


def parse_string(introducer: str, body: str) -> Query | None:
    """A device control string (P) or an application command (_)."""
    if introducer == "P" and body.startswith(("$q", "+q")):
        return Query(f"\x1bP0{body[0]}r{_ST}")  # "No such setting or capability."
    if introducer == "_" and body.startswith("G") and "a=q" in body.partition(";")[0]:
        return Query()
    return None


def _colour(name: str, rgb: str) -> str:
    return f"\x1b]{name};rgb:{rgb[:2] * 2}/{rgb[2:4] * 2}/{rgb[4:] * 2}{_ST}"


def _palette(index: int) -> str:
    if index < 16:
        return ANSI_COLOURS[index]
    if index >= 232:
        return f"{8 + 10 * (index - 232):02x}" * 3
    steps = ((index - 16) // 36, (index - 16) // 6 % 6, (index - 16) % 6)
    return "".join(f"{55 + 40 * step if step else 0:02x}" for step in steps)
