"""ACP lines, image headers and forms."""

import json
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.chat.samples import PNG
from webmux_agents.acp import forms
from webmux_agents.acp.images import identify
from webmux_agents.acp.lines import LineReader, Skipped

MESSAGE = {"jsonrpc": "2.0", "id": 1, "result": {"text": "naïve 日本"}}
LINE = json.dumps(MESSAGE, ensure_ascii=False).encode()


def read(*pieces, limit=1000):
    reader = LineReader(limit)
    return [item for piece in pieces for item in reader.feed(piece)]


@pytest.mark.parametrize("before", [b"", b"\xef\xbb\xbf", b"Welcome, ", b"\x1b]0;{host}\x07", b'{"half": '])
@pytest.mark.parametrize("ending", [b"\n", b"\r\n\n"])
def test_a_message_is_found_behind_what_a_start_up_file_printed(before, ending):
    assert read(before + LINE + ending) == [MESSAGE]


@pytest.mark.parametrize(
    "line",
    [
        b"[]",
        b'{"log": "line"}',
        b'{"jsonrpc":"2.0","id":[]}',
        b'{"jsonrpc":"2.0","x":NaN}',
        b'{"a":' * 150,
        b"\xff",
    ],
)
def test_what_is_no_message_is_skipped(line):
    skipped, message = read(line + b"\n" + LINE + b"\n")
    assert isinstance(skipped, Skipped) and message == MESSAGE


garbage = st.binary(max_size=30).map(lambda data: b"?" + data.replace(b"\n", b""))


@given(st.lists(st.sampled_from([LINE, b"x" * 1001]) | garbage, max_size=8), st.data())
def test_cuts_and_bad_lines_never_cost_a_message(lines, data):
    stream = b"".join(line + b"\n" for line in lines)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(stream)), max_size=8)))
    items = read(*(stream[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)))
    assert [item == MESSAGE for item in items] == [line == LINE for line in lines]
    assert [getattr(item, "too_long", False) for item in items] == [len(line) > 1000 for line in lines]


def webp(kind, body):
    return b"RIFF\0\0\0\0WEBP" + kind + b"\0\0\0\0" + body


IMAGES = {
    PNG: "png",
    b"GIF89a\3\0\2\0": "gif",
    b"\xff\xd8\xff\xe0\0\4ab\xff\xc4\0\2\xff\xc2\0\x0b\x08\0\2\0\3": "jpeg",
    webp(b"VP8 ", b"\0\0\0\x9d\x01\x2a\3\0\2\0"): "webp",
    webp(b"VP8L", b"\x2f" + struct.pack("<I", 2 | 1 << 14)): "webp",
    webp(b"VP8X", b"\0\0\0\0\2\0\0\1\0\0"): "webp",
}


@pytest.mark.parametrize("data", IMAGES, ids=IMAGES.values())
def test_an_image_gives_its_type_and_size_and_a_torn_one_nothing(data):
    assert identify(data) == (f"image/{IMAGES[data]}", 3, 2)
    assert {identify(data[:length]) for length in range(len(data))} <= {None, identify(data)}


SCHEMA = {
    "required": ["name"],
    "properties": {
        "name": {"type": "string", "title": "Your name", "minLength": 2},
        "colour": {
            "type": "string",
            "oneOf": [{"const": "r", "title": "Red"}, {"const": "b", "title": "Blue"}],
        },
        "colour_note": {"type": "string"},
        "sizes": {"type": "array", "items": {"type": "string", "enum": ["S", "L"]}, "maxItems": 2},
        "count": {"type": "integer", "minimum": 1, "maximum": 9},
        "share": {"type": "number"},
        "sure": {"type": "boolean"},
    },
}


def test_every_field_type_can_be_answered_as_a_question():
    questions = forms.to_questions("About you", SCHEMA)
    assert [question["id"] for question in questions] == ["name", "colour", "sizes", "count", "share", "sure"]
    answers = [
        {"id": "name", "selected": [], "custom": "Al"},
        {"id": "colour", "selected": ["Blue"], "custom": "dark"},
        {"id": "sizes", "selected": ["S"]},
        {"id": "count", "selected": [], "custom": "3"},
        {"id": "share", "selected": [], "custom": "0.5"},
        {"id": "sure", "selected": ["No"]},
    ]
    expected = {"name": "Al", "colour": "b", "colour_note": "dark", "sizes": ["S"], "count": 3, "share": 0.5}
    assert forms.from_answers(SCHEMA, {"answers": answers}) == {**expected, "sure": False}


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ({"name": "A"}, "minLength"),
        ({"colour": "green"}, "not among the choices"),
        ({"sizes": ["S", "M"]}, "not among the choices"),
        ({"sizes": ["S", "L", "S"]}, "maxItems"),
        ({"count": 1.5}, "type integer"),
        ({"count": True}, "type integer"),
        ({"count": 10}, "maximum"),
        ({"share": float("nan")}, "type number"),
        ({"sure": "yes"}, "type boolean"),
        ({"other": 1}, "no field"),
    ],
)
def test_content_that_does_not_fit_names_its_fault(content, problem):
    with pytest.raises(ValueError, match=problem):
        forms.check_content(SCHEMA, {"name": "Al", **content})


@pytest.mark.parametrize(
    "field", [{"type": "object"}, {"type": "array", "items": {"type": "string"}}, {}, "text"]
)
def test_a_form_with_another_field_type_is_unsupported(field):
    assert forms.is_supported(SCHEMA) and not forms.is_supported({"properties": {"field": field}})
