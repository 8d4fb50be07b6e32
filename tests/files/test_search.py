import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.history import event, turn, turns
from tests.support.scripted import save_config


def session_with(client, events):
    session = client.call("probe/session")
    client.call("probe/append", sessionId=session, events=events)
    return session


def snippet_of(client, session, query):
    hits = client.call("session/search", query=query)["items"]
    return next((hit["snippet"] for hit in hits if hit["sessionId"] == session), None)


def test_3_search_gives_each_session_once_with_its_newest_match(client):
    session = session_with(client, turn(1, "an old Needle", "no") + turn(2, "no", "a new NEEDLE"))
    session_with(client, turns(3))
    expected = {"items": [{"sessionId": session, "snippet": "a new NEEDLE", "seq": 9}], "hasMore": False}
    assert client.call("session/search", query="  needle ") == expected
    assert client.call("session/search", request={"query": "needle"}) == expected


def test_3_search_stops_at_twenty_sessions(client):
    for _ in range(20):
        session_with(client, turns(1))
    assert client.call("session/search", query="answer")["hasMore"] is False
    newest = session_with(client, turns(1))
    result = client.call("session/search", query="answer")
    assert (len(result["items"]), result["hasMore"]) == (20, True)
    assert newest in [hit["sessionId"] for hit in result["items"]]


@pytest.mark.parametrize("query", ["", "  ", "a\0b", "x" * 501, "😀" * 251])
def test_3_search_refuses_a_bad_query(common, query):
    assert common.refusal("session/search", query=query).code == "gateway/bad-request"


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Ärger ПРИВЕТ", "äRGER привет"),
        ('say "hi" \\ there', '"HI" \\'),
        ("λόγος", "ΛΌΓΟΣ"),
    ],
)
def test_letter_case_and_json_escapes_do_not_matter(common, text, query):
    assert snippet_of(common, session_with(common, turn(1, text)), query) == text


def test_only_what_the_user_and_the_agent_said_counts(common):
    injected = turn(1, "injected context")
    injected[2]["data"]["source"] = {"kind": "plugin"}
    session = session_with(common, [*injected, event("webmux/notice", text="a notice")])
    for query in ("injected context", "a notice", "content", "mock"):
        assert snippet_of(common, session, query) is None


def test_a_rewound_message_is_not_found(common):
    session = session_with(common, turn(1, "fruit: apple") + turn(2, "fruit: pear"))
    common.call("probe/rewind", sessionId=session, start=6, end=11)
    assert snippet_of(common, session, "fruit") == "fruit: apple"


def test_search_and_export_say_when_terminal_turns_are_not_in_the_log_yet(server, client):
    def exported():
        return client.http.get("api/session.export", params={"sessionId": session}).content

    session = client.call("session/create", agentPreset=save_config(server, client), startSide="tui")[
        "sessionId"
    ]
    terminal = client.values(session)["mainTerminal"]
    client.wait_for_values(session, lambda values: values.get("status") == "idle")
    screen = client.open("terminal/follow", agentId=session, id=terminal, attachmentId="typist")
    screen.send({"type": "write", "data": "typed in the terminal\r"})
    client.wait_for_values(session, lambda values: values["hybrid"]["canSwitch"] and values.get("attention"))
    assert client.call("session/search", query="typed") == {
        "items": [],
        "hasMore": False,
        "unsyncedSessionIds": [session],
    }
    assert b"INCOMPLETE.txt" in exported()
    client.call("hybrid/switch", sessionId=session, to="acp")
    found = client.call("session/search", query="typed")
    assert (found["items"][0]["snippet"], "unsyncedSessionIds" in found) == (
        "echo: typed in the terminal",
        False,
    )
    assert b"INCOMPLETE.txt" not in exported()


def test_matches_are_found_across_blocks_and_in_a_line_longer_than_one(common):
    long = "x" * 700_000 + " deep inside " + "y" * 700_000
    session = session_with(
        common, turn(1, "the very first") + turn(2, long) + turns(40, 3, answer="z" * 20_000)
    )
    assert snippet_of(common, session, "very first") == "the very first"
    snippet = snippet_of(common, session, "deep inside")
    assert (len(snippet), snippet[0], snippet[-1]) == (240, "…", "…")
    assert "x deep inside y" in snippet


@settings(max_examples=40)
@given(st.text(min_size=1, max_size=300), st.data())
def test_any_part_of_any_message_is_found(common_server, text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    query = text[start : start + data.draw(st.integers(1, 20))].strip()
    if query and "\0" not in query:
        client = common_server.client()
        session = session_with(client, turn(1, text, text))
        assert " ".join(query.split()) in snippet_of(client, session, query)
        client.call("probe/remove", sessionId=session)
        client.close()
