"""The terminal that `attach` runs in: raw mode, the detach key, and leaving it as it was found."""

import os
import re
import select
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

STDIN, STDOUT = 0, 1

_KEYBOARD_OFF = "\x1b[<99u\x1b[>4;0m"
# Undoes whatever a program may have switched on. A full reset would also wipe the user's scrollback.
RESET_MODES = (
    "\x18"  # Abandon a sequence that the output stopped in.
    f"\x1b[?2026l{_KEYBOARD_OFF}"  # Each screen has keyboard modes of its own.
    f"\x1b7\x1b[?1049l{_KEYBOARD_OFF}"  # Saving first keeps the cursor in place on the main screen.
    "\x1b7\x1b[r\x1b8\x1b[4l\x1b>\x1b(B\x0f\x1b[0m\x1b]8;;\x1b\\\x1b[0 q"
    "\x1b[?1;9;45;1000;1002;1003;1004;1006;1016;2004;2031;9001l\x1b[?7;25h"
)
CLEAR = "\x1b[H\x1b[2J"

_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_KEY = re.compile(
    r"\x1b\[20[01]~"
    r"|\x1d"
    r"|\x1b\[93(?::\d*)*;(?:5|69|133|197)(?::1)?u"  # kitty, also with Caps Lock or Num Lock
    r"|\x1b\[27;5;93~"  # modifyOtherKeys
    r"|\x1b\[\d*;\d*;29;1;\d*;\d*_"  # win32-input-mode
)
ENTER = re.compile(r"[\r\n]|\x1b\[13(?:;\d+)?u|\x1b\[13;\d*;13;1;\d*;\d*_")


class DetachKey:
    """Finds Ctrl+] in what is typed. Inside a paste it is data."""

    def __init__(self) -> None:
        self._pasting = False
        self._tail = ""

    def position_in(self, typed: str) -> int | None:
        # The end of the previous read is searched again, as a read may end inside a sequence.
        text, offset = self._tail + typed, len(self._tail)
        self._tail = text[-32:]
        for match in _KEY.finditer(text):
            if match.end() <= offset:
                continue
            if match[0] in (_PASTE_START, _PASTE_END):
                self._pasting = match[0] == _PASTE_START
            elif not self._pasting:
                return max(0, match.start() - offset)
        return None


def size() -> tuple[int, int] | None:
    """Columns and rows, within what the server takes."""
    try:
        columns, rows = os.get_terminal_size(STDOUT)
    except OSError:
        return None
    return (min(max(columns, 2), 500), min(rows, 200)) if columns and rows else None


def write(text: str) -> None:
    """Blocking."""
    data = memoryview(text.encode(errors="replace"))
    while data:
        select.select([], [STDOUT], [])  # Another program may have left the terminal non-blocking.
        with suppress(BlockingIOError):
            data = data[os.write(STDOUT, data) :]


@contextmanager
def raw_mode() -> Iterator[None]:
    saved = termios.tcgetattr(STDIN) if os.isatty(STDIN) else None
    try:
        if saved:
            tty.setraw(STDIN, termios.TCSADRAIN)
        yield
    finally:
        with suppress(OSError):  # The terminal may have hung up.
            if os.isatty(STDOUT):
                write(RESET_MODES)
        with suppress(termios.error):
            if saved:
                termios.tcsetattr(STDIN, termios.TCSAFLUSH, saved)
