"""Properties of the chat's modules that have no DOM, on seeded random input."""

import random

import pytest

from tests.scripted.behaviours.page import SHAPES, long_text

LINES = [
    *("", "", "A sentence that goes on. " * 12, "# Title", "- item", "2. item", "> quote", "    indented"),
    *("```", "```js", "~~~", "````", "  ```", "| a | b |", "|---|---|", "😀" * 40, "x" * 7000, "crlf\r"),
]


@pytest.fixture
def run(desktop, server):
    """Calls a function with a module of the chat's model and an argument."""
    page = desktop.open(server)

    def call(module, function, argument):
        load = f"await import('./chat/model/{module}.js')"
        return page.evaluate(f"async (argument) => ({function})({load}, argument)", argument)

    return call


def test_markdown_splits_alike_whether_it_streams_or_comes_whole(run):
    chance = random.Random(1)
    texts = ["\n".join(chance.choices(LINES, k=chance.randrange(60))) for _ in range(150)]
    split_both_ways = """({ splitMarkdown }, texts) => texts.filter((text) => {
        let progress;
        for (let end = 0; end < text.length; end += 1 + (end % 97)) {
            progress = splitMarkdown(text.slice(0, end), progress).progress;
        }
        const [streamed, whole] = [progress, undefined].map((from) => splitMarkdown(text, from).segments);
        return JSON.stringify(streamed) !== JSON.stringify(whole);
    })"""
    assert run("segments", split_both_ways, texts) == []


def test_any_long_text_becomes_small_pieces_that_hold_all_of_it(run):
    split = "(it, text) => it.splitMarkdown(text).segments.flatMap(it.piecesOf).map((piece) => piece.source)"
    for shape, (start, _, _) in SHAPES.items():
        text = long_text(shape, 1000)
        pieces = run("segments", split, text)
        assert max(map(len, pieces)) < 5000
        if shape == "table":
            assert all(piece.startswith(start) for piece in pieces[:-1])
        kept = [word for word in text.replace(start or "\0", "").split() if not word.startswith("```")]
        assert " ".join(pieces).replace(start or "\0", "").split() == kept


def test_entries_do_not_depend_on_where_pages_begin(run):
    chance, events = random.Random(2), []
    for seq in range(400):
        call_id = f"call{chance.randrange(4)}"
        kind, data = chance.choice(
            [
                ("tool/call", {"callId": call_id, "name": "tool"}),
                ("webmux/tool", {"callId": call_id, "tool": {"title": f"running {seq}"}}),
                ("tool/result", {"message": {"toolCallId": call_id}, "meta": {"title": f"done {seq}"}}),
                ("assistant/message", {"message": {"content": [{"type": "text", "text": f"text {seq}"}]}}),
            ]
        )
        events.append({"type": kind, "seq": seq, "data": data})
    fold = """({ Entries }, events) => [400, 50, 7, 1].map((size) => {
        const entries = new Entries();
        for (const event of events.slice(-size)) entries.append(event);
        for (let end = events.length - size; end > 0; end -= size) {
            entries.prepend(events.slice(Math.max(0, end - size), end));
        }
        return entries.list;
    })"""
    whole, *paged = run("entries", fold, events)
    assert len(whole) == sum(event["type"] in ("tool/call", "assistant/message") for event in events)
    assert paged == [whole] * 3
