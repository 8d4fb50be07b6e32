"""The modes and settings that programs switch and a snapshot must bring back."""

from dataclasses import dataclass, field

# DEC private modes
CURSOR_KEYS, ORIGIN, WRAP, BLINK, CURSOR_VISIBLE, REVERSE_WRAP, KEYPAD = 1, 6, 7, 12, 25, 45, 66
FOCUS, SAVE_CURSOR, PASTE, SYNCHRONIZED = 1004, 1048, 2004, 2026
SWITCHES = (
    CURSOR_KEYS,
    ORIGIN,
    WRAP,
    BLINK,
    CURSOR_VISIBLE,
    REVERSE_WRAP,
    KEYPAD,
    FOCUS,
    PASTE,
    SYNCHRONIZED,
)
MOUSE_PROTOCOLS = (9, 1000, 1002, 1003)
MOUSE_ENCODINGS = (1006, 1016)
ALTERNATE_SCREENS = (47, 1047, 1049)
# ANSI modes
INSERT, NEW_LINE = 4, 20

# The answers of DECRQM
UNKNOWN, SET, RESET, ALWAYS_SET, ALWAYS_RESET = range(5)
_FIXED_PRIVATE = {8: ALWAYS_SET, 67: ALWAYS_RESET, 1005: ALWAYS_RESET, 1015: ALWAYS_RESET, SAVE_CURSOR: SET}
_FIXED_ANSI = {2: ALWAYS_RESET, 12: ALWAYS_SET}

MAX_KEYBOARD_STACK = 16


@dataclass(slots=True)
class Modes:
    private: set[int] = field(default_factory=lambda: {WRAP, CURSOR_VISIBLE})
    ansi: set[int] = field(default_factory=set)
    cursor_style: int = 0
    colors: dict[str, str] = field(default_factory=dict)  # by OSC prefix: "4;1", "11"
    # The browser ignores these two, but the terminal behind `webmux attach` may not.
    modify_other_keys: int = 0
    keyboard_stack: list[int] = field(default_factory=list)  # of the kitty keyboard protocol

    def switch(self, mode: int, on: bool) -> None:
        for exclusive in (MOUSE_PROTOCOLS, MOUSE_ENCODINGS):
            if mode in exclusive:
                self.private.difference_update(exclusive)
        if not on:
            self.private.discard(mode)
        elif mode in SWITCHES + MOUSE_PROTOCOLS + MOUSE_ENCODINGS:
            self.private.add(mode)

    def soft_reset(self) -> None:
        self.private &= {BLINK, *MOUSE_PROTOCOLS, *MOUSE_ENCODINGS}
        self.private |= {WRAP, CURSOR_VISIBLE}
        self.ansi.discard(INSERT)
        self.cursor_style = 0

    def after_full_reset(self) -> "Modes":
        """xterm.js keeps these few through a reset."""
        return Modes(
            self.private & {BLINK, CURSOR_VISIBLE} | {WRAP}, self.ansi & {NEW_LINE}, colors=self.colors
        )

    def status(self, mode: int, private: bool) -> int:
        if private and mode in SWITCHES + MOUSE_PROTOCOLS + MOUSE_ENCODINGS:
            return SET if mode in self.private else RESET
        if not private and mode in (INSERT, NEW_LINE):
            return SET if mode in self.ansi else RESET
        return (_FIXED_PRIVATE if private else _FIXED_ANSI).get(mode, UNKNOWN)
