"""The TUI's frames."""

import unicodedata

ACCENT, DIM, GREEN, RED, BOLD = "38;5;173", "38;5;245", "32", "31", "1"
MODE_LABELS = {
    "default": "⏸ manual mode on",
    "acceptEdits": "⏵⏵ accept edits on",
    "plan": "⏸ plan mode on",
    "auto": "⏵⏵ auto mode on",
    "dontAsk": "⏵⏵ don't ask on",
    "bypassPermissions": "⏵⏵ bypass permissions on",
}
BANNER = [
    (f"{BOLD};{ACCENT}", "✻ Scripted demo agent"),
    (DIM, "  No model is behind it. Type anything, or @help, then switch to chat."),
    ("", ""),
]


def width(text):
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def wrap(text, columns):
    line, used = "", 0
    for character in text.expandtabs(4):
        if not character.isprintable():
            continue
        if used + width(character) > columns:
            head, _, tail = line.rpartition(" ")
            yield head if head.strip() else line
            line = "  " + (tail if head.strip() else "")
            used = width(line)
        line, used = line + character, used + width(character)
    yield line


def marked(mark, text, style=""):
    lines = text.rstrip("\n").split("\n")
    return [
        (style, f"{mark if number == 0 else ' ' * len(mark)} {line}") for number, line in enumerate(lines)
    ]


def transcript(updates):
    """Styled lines for the updates of a replay."""
    lines = []
    for update in updates:
        kind = update["sessionUpdate"]
        if kind.endswith("_chunk"):
            text = update["content"].get("text", "[image]")
            if text.startswith("[Request interrupted"):
                lines += marked("  ⎿", "Interrupted", RED)
            elif kind == "user_message_chunk":
                lines += [("", ""), *marked("❯", text, BOLD)]
            else:
                lines += marked("✻", text, DIM) if kind == "agent_thought_chunk" else marked("●", text)
        elif kind == "tool_call":
            lines += marked("●", update["title"], GREEN)
            for diff in (it for it in update["content"] if it["type"] == "diff"):
                lines += [(RED, f"    - {line}") for line in (diff["oldText"] or "").splitlines()]
                lines += [(GREEN, f"    + {line}") for line in diff["newText"].splitlines()]
        elif kind == "tool_call_update":
            lines += marked("  ⎿", update.get("rawOutput", ""), RED if update["status"] == "failed" else DIM)
        elif kind == "plan":
            lines += [(DIM, f"  ☐ {it['content']} ({it['status']})") for it in update["entries"]]
    return lines


def frame(history, draft, dialog, footer, columns, rows, scrolled):
    """The whole screen, with the cursor left after the draft."""

    def fit(lines):
        return [(style, part) for style, text in lines for part in wrap(text, max(columns - 1, 8))]

    rule = (DIM, "─" * (columns - 1))
    prompt = fit(dialog or marked("❯", draft + " "))
    bottom = [rule, *prompt, rule, *fit([(DIM, f"  {footer}")])[:1]]
    room = max(rows - len(bottom), 0)
    above = fit([*BANNER, *history][-(rows + scrolled) :])
    end = max(len(above) - scrolled, room)
    lines = [*above[end - room : end], *[("", "")] * (room - len(above)), *bottom][-rows:]
    body = "\r\n".join(f"\x1b[{style}m{text}\x1b[m\x1b[K" for style, text in lines)
    cursor = "" if dialog else f"\x1b[{len(lines) - 2};{width(prompt[-1][1])}H\x1b[?25h"
    return f"\x1b[?25l\x1b[H{body}{cursor}"
