"""Turns that put the chat page to the test."""

import os
import re

from tests.scripted.turn import behaviour

SECTION = """\
## Part {0}

The **parser** reads `line {0}` and hands it to the [store](https://example.com/{0}), which keeps it until
somebody asks. This sentence is only here to make the paragraph wrap on a wide screen as well as on a phone.

- One point about part {0}
- Another, with `code` in it

```python
def part_{0}(lines):
    return [line.strip() for line in lines if line]
```

| Name | Value |
|---|---|
| part | {0} |
| a longer name than before | and a longer value |

"""
SHAPES = {
    "report": ("", SECTION, ""),
    "code": ("```python\n", "value_{0} = compute({0}, 'some text')  # a comment\n", "```\n"),
    "list": ("", "- Item {0} has **some** words and `code` in it\n", ""),
    "table": ("| Number | Text |\n|---|---|\n", "| {0} | row {0} has `code` |\n", ""),
    "paragraph": ("", "Sentence {0} goes *on* and on. ", ""),
}


def long_text(shape, parts):
    start, part, end = SHAPES[shape]
    return start + "".join(part.format(number) for number in range(parts)) + end + "\n\nThe end."


@behaviour
def long(turn, argument):
    # `@long SHAPE PARTS [WORDS]` streams that many words every 10 ms.
    shape, parts, words = [*argument.split(), "5"][:3]
    for piece in re.findall(rf"(?:\S+\s*){{1,{words}}}", long_text(shape, int(parts))):
        turn.say(piece)
        turn.pause(0.01)


@behaviour
def feed(turn, argument):
    # Says the files feed0, feed1, … as the test creates them, up to an empty one.
    number = 0
    while True:
        path = os.path.join(turn.cwd, f"feed{number}")
        while not os.path.exists(path):
            turn.pause(0.01)
        with open(path, encoding="utf-8") as file:
            text = file.read()
        if not text:
            return
        turn.say(text)
        number += 1


@behaviour
def fields(turn, argument):
    # A form with the remaining kinds of field; `@fields object` adds one that no client can show.
    properties = {
        "name": {"type": "string", "title": "Name"},
        "count": {"type": "integer", "title": "Count", "minimum": 1, "maximum": 9},
        "loud": {"type": "boolean", "title": "Loud"},
        "speed": {"type": "string", "title": "Speed", "enum": ["slow", "fast"], "default": "slow"},
    }
    if argument:
        properties["odd"] = {"type": argument}
    schema = {"type": "object", "properties": properties, "required": ["name"]}
    answer = turn.request("elicitation/create", mode="form", message="Fill this in.", requestedSchema=schema)
    turn.say(
        " ".join(
            [answer["action"], *(f"{key}={value!r}" for key, value in answer.get("content", {}).items())]
        )
    )


@behaviour
def hologram(turn, argument):
    turn.update("agent_message_chunk", content={"type": "hologram"})
