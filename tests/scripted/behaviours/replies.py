"""Turns made of text alone."""

import os

from tests.scripted.store import new_id
from tests.scripted.turn import BEHAVIOURS, Failure, behaviour, text_block

MARKDOWN = """\
## A short report

Some **bold** text, some `code` and a [link](https://example.com/).

1. First item
2. Second item

```python
def greet(name):
    return f"Hello, {name}!"
```

| Side | Good for |
|---|---|
| Terminal | precise work |
| Chat | reading on a phone |

> That is all.
"""


@behaviour
def help_(turn, argument):
    """this list"""
    lines = [f"- `@{name}` {it.__doc__}\n" for name, it in sorted(BEHAVIOURS.items()) if it.__doc__]
    turn.say("This is a scripted demo with no model behind it. It echoes text and knows:\n\n", *lines)


@behaviour
def think(turn, argument):
    """thinks before it answers"""
    turn.think("Let me ", "think.")
    turn.say("Thought done.")


@behaviour
def markdown(turn, argument):
    """answers with headings, code and a table"""
    turn.say(*MARKDOWN.splitlines(keepends=True))


@behaviour
def slow(turn, argument):
    """streams for a minute, or N words: interrupt it, or switch sides meanwhile"""
    for number in range(int(argument) if argument.isdigit() else 600):
        turn.say(f"word{number}\n")
        turn.pause(0.1)


@behaviour
def say(turn, argument):
    turn.say(argument)


@behaviour
def wait(turn, argument):
    # Stays in the turn until the test creates the file.
    turn.say("waiting\n")
    while not os.path.exists(os.path.join(turn.cwd, argument or "go")):
        turn.pause(0.02)
    turn.say("released")


@behaviour
def options(turn, argument):
    """says which mode, model and effort are set"""
    turn.say(" ".join(f"{key}={turn.conversation.options[key]}" for key in ("mode", "model", "effort")))


@behaviour
def blocks(turn, argument):
    turn.say("blocks: " + " ".join(block["type"] for block in turn.blocks))


@behaviour
def notice(turn, argument):
    turn.update("notice", severity="warning", title="A warning", description=argument or "Take care.")
    turn.say("Noted.")


@behaviour
def compact(turn, argument):
    summary = "This session is being continued from a previous conversation that ran out of context."
    compaction = {"compactionId": new_id()}
    turn.update("compaction_update", **compaction, status="in_progress")
    replayed = {"sessionUpdate": "user_message_chunk", "content": text_block(summary), "messageId": new_id()}
    kept = [entry for entry in turn.conversation.entries if "update" not in entry]
    turn.conversation.rewrite([*kept, {"update": replayed}])
    turn.update("compaction_update", **compaction, status="completed", summary=[text_block("A summary.")])


@behaviour
def error(turn, argument):
    """fails with an API error"""
    turn.say("API Error: 400 scripted failure")
    raise Failure(-32603, "Internal error: API Error: 400 scripted failure")


@behaviour
def auth(turn, argument):
    """fails for want of a login"""
    raise Failure(-32000, "Authentication required")


@behaviour
def crash(turn, argument):
    """ends the agent's process in mid-turn"""
    turn.say("About to crash.")
    os.write(2, b"scripted crash\n")
    os._exit(1)
