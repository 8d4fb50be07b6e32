"""The quick ways around wsproto and the JSON encoder give what those would."""

import json
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st
from wsproto import events
from wsproto.connection import CLIENT, SERVER, Connection

from webmux_agents import jsontext
from webmux_wire.short_frames import ShortFrames

texts = st.text(max_size=20) | st.sampled_from(["x" * 125, "x" * 126, "é" * 40_000])
sent = st.builds(events.TextMessage, texts, message_finished=st.booleans()) | st.just(
    events.Ping(b"\x81\x81")
)


def received(parts):
    """Whole messages and pings, then the code of a protocol error if there is one."""
    server, found, message = Connection(SERVER), [], ""
    for part in parts:
        if isinstance(part, str):
            found.append(part)
            continue
        server.receive_data(part)
        for event in server.events():
            if isinstance(event, events.CloseConnection):
                return [*found, event.code]
            if isinstance(event, events.TextMessage):
                message += event.data
                if event.message_finished:
                    found.append(message)
                    message = ""
            else:
                found.append(event)
    return found


BROKEN = [b"", b"\x81\x01a", b"\x81\x81\0\0\0\0\xff", b"\xc1\x81\0\0\0\0a", b"\x81\x81\0\0\0\0a"]


@given(st.lists(sent, max_size=8), st.sampled_from(BROKEN), st.lists(st.integers(0, 400)))
def test_short_frames_change_nothing_wherever_the_bytes_are_cut(messages, last, cuts):
    client, splitter = Connection(CLIENT), ShortFrames()
    data = b"".join(map(client.send, messages)) + last
    pieces = [data[start:end] for start, end in pairwise([0, *sorted(cuts), len(data)])]
    assert received(part for piece in pieces for part in splitter.split(piece)) == received([data])


def test_a_key_does_not_go_through_wsproto():
    assert ShortFrames().split(Connection(CLIENT).send(events.TextMessage("é"))) == ["é"]


@given(st.text(st.characters(codec="utf-8") | st.characters(max_codepoint=0x5C)))
def test_escaped_bytes_are_the_same_json_string(text):
    assert json.loads(b'"%b"' % jsontext.escape(text.encode())) == text
