"""Seeded output for the differential tests."""

WORDS = [
    "a",
    "bc",
    "lqqk",
    "hello ",
    " ",
    "0123456789",
    "中",
    "宽字符",
    "🙂",
    "é",
    "e\u0301",
    "❤\ufe0f",
    "👨\u200d👩",
]
STYLES = [
    *[
        "",
        "0",
        "1",
        "2",
        "3",
        "4",
        "5",
        "7",
        "8",
        "9",
        "21",
        "22",
        "23",
        "24",
        "25",
        "27",
        "28",
        "29",
        "53",
        "55",
    ],
    *[
        "31",
        "39",
        "92",
        "38;5;200",
        "38;2;1;2;3",
        "38:5:17",
        "38:2::9:8:7",
        "4:3",
        "4:0",
        "58;5;3",
        "59",
        "01;34",
    ],
]
BACKGROUNDS = ["42", "49", "104", "48;5;33", "48;2;250;128;0", "0;1;41"]
PRIVATE_MODES = [1, 9, 12, 25, 45, 47, 66, 1000, 1002, 1003, 1004, 1006, 1016, 1047, 2004, 2026]
CURSOR_SAVERS = ["7", "8", "[s", "[u", "[?1048h", "[?1048l", "[?1049h", "[?1049l"]
# In any order, so that a link may stay open across lines.
LINKS = ["\x1b]8;;file:///a;b\x1b\\", "\x1b]8;id=2;https://example.com/\a", "\x1b]8;;\x1b\\", "\x1b]8;;\a"]
FIXED = [
    *["\r", "\n", "\b", "\t", "\v", "\a", "\x0e", "\x0f", "\x1bD", "\x1bE", "\x1bM", "\x1bH"],
    *["\x1b=", "\x1b>", "\x1b(0", "\x1b(B", "\x1b(B", "\x1b)0", "\x1b*K", "\x1bn", "\x1b[r"],
    *["\x1b[4h", "\x1b[4l", "\x1b[4l", "\x1b[20h", "\x1b[20l", "\x1b[g", "\x1b[5 q", "\x1b[0 q"],
    *["\x1b]8;;\a", "\x1b]8;;\x1b\\", "\x1b]0;标题\a", "\x1b]11;#102030\a"],
    *["\x1bP1$zabc\x1b\\", "\x1b_Gi=1;AAAA\x1b\\", "\x1b[1\r;2H", "\x1b[3\x18", "\x9b2C", "\x85", "\x1b[>1u"],
]
RARE = [
    "\x1bc",
    "\x1b[!p",
    "\x1b[24m\x1b#8",
    "\x1b[3J",
    "\x1b[3g",
    "\x1b[2 @",
    "\x1b[ A",
    "\x1b[2'}",
    "\x1b['~",
]


def text(random, most=6):
    return "".join(random.choices(WORDS, k=random.randint(1, most)))


def full_screen(random, cols, rows, count):
    """Whatever a full-screen program might do, in no sensible order."""
    makers = [
        (8, lambda: text(random)),
        (3, lambda: "\r\n"),
        (3, lambda: f"\x1b[{random.choice(STYLES + BACKGROUNDS)}m"),
        (2, lambda: f"\x1b[{random.randint(0, rows + 1)};{random.randint(0, cols + 1)}H"),
        (4, lambda: f"\x1b[{random.choice(['', 0, 1, 2, 3, 7, 99])}{random.choice('@ABCDEFGILMPSTXZ`ade')}"),
        (0.5, lambda: f"{random.choice('x中')}\x1b[{random.randint(0, cols)}b"),
        (1.5, lambda: f"\x1b[{random.choice(['K', '1K', '2K', 'K', 'J', '2J'])}"),
        (0.5, lambda: f"\x1b]8;id=1;https://example.com/{random.randint(1, 3)}\a{text(random)}\x1b]8;;\a"),
        # These three stay clear of faults in xterm.js: it throws at this erase in the bottom right corner,
        # saves only half of an underline or character set, and misplaces marks when wrapping is off.
        (0.3, lambda: "\x1b[3G\x1b[1J"),
        (1.5, lambda: f"\x1b[24m\x0f\x1b(B\x1b{random.choice(CURSOR_SAVERS)}"),
        (0.5, lambda: f"\x1b[?7l{''.join(random.choices('abé', k=random.randint(1, cols)))}\x1b[?7h"),
        (0.5, lambda: f"\x1b[{random.randint(0, rows)};{random.randint(0, rows + 1)}r"),
        (1, lambda: f"\x1b[?{random.choice(PRIVATE_MODES)}{random.choice('hl')}"),
        (4, lambda: random.choice(FIXED)),
        (0.3, lambda: random.choice(RARE)),
    ]
    weights, functions = zip(*makers, strict=True)
    return [make() for make in random.choices(functions, weights, k=count)]


def without_marks(output):
    """xterm.js moves combining marks to the wrong cells when it wraps a line anew."""
    return output.translate(dict.fromkeys(map(ord, "\u0301\ufe0f\u200d")))


def shell_with_resizes(random, count):
    makers = [
        lambda: without_marks(lines(random, random.randint(1, 5))),
        lambda: "$ " + without_marks(text(random)) + "\r\n",
        lambda: "\r\n",
        lambda: size(random),
    ]
    return [make() for make in random.choices(makers, k=count)]


def size(random):
    return random.randint(4, 24), random.randint(2, 7)


def lines(random, count, extras=()):
    """What `cat` of a coloured log writes."""
    return "".join(_line(random, extras) + "\r\n" for _ in range(count))


def _line(random, extras):
    parts = [f"\x1b[{random.choice(STYLES)}m{text(random, 3)}" for _ in range(random.randint(0, 4))]
    return "".join(part + random.choice(["", "", "", *extras]) for part in parts)


def cut(random, output, most):
    """The same output in pieces of random length."""
    pieces, start = [], 0
    while start < len(output):
        end = start + random.randint(1, most)
        pieces.append(output[start:end])
        start = end
    return pieces
