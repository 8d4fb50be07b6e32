"""The wire reference's session/list, rename and page (3), follow (4.1), control (4.2) and emits (4.3)."""

import threading

import pytest

from tests.support.history import event, turn, turns


def add(client, events=(), **args):
    return client.call("probe/addSession", events=list(events), **args)


def page(client, session_id, **args):
    result = client.call("session/page", address={"kind": "session", "sessionId": session_id}, **args)
    assert {record["type"] for record in result["records"]} <= {"event"}
    return [record["event"]["seq"] for record in result["records"]], result["hasMore"]


def test_3_list_has_the_newest_first_with_running_and_blank(client):
    prompted, blank = add(client), add(client)
    client.call("session/rename", sessionId=blank, title="Blank")
    add(client, turn(1)[:3], sessionId=prompted)
    rows = client.call("session/list", cursor="ignored")["items"]
    assert [(row["sessionId"], row["running"], row["blank"]) for row in rows] == [
        (prompted, True, False),
        (blank, False, True),
    ]
    assert rows[0]["updatedAt"] == client.events(prompted)[-1]["time"]
    assert rows[1]["projections"]["values"]["title"] == "Blank"
    assert rows[1]["projections"]["asOfSeq"] == 0


def test_3_rename_logs_a_title_of_at_most_80_bytes(client):
    session_id = add(client)
    assert client.call("session/rename", sessionId=session_id, title=" a\n b ") == {"title": "a b", "seq": 0}
    assert client.call("session/rename", sessionId=session_id, title="长" * 40) == {
        "title": "长" * 26,
        "seq": 1,
    }
    assert client.events(session_id)[0]["data"] == {
        "title": "a b",
        "messageSeqs": [],
        "source": {"kind": "user"},
    }
    error = client.refusal("session/rename", sessionId=session_id, title=" \t")
    assert (error.code, error.details) == ("session/title-invalid", {"sessionId": session_id})


def test_3_page_counts_messages_backwards(client):
    session_id = add(client, turns(40))
    assert page(client, session_id, throughSeq=239) == (list(range(92, 240)), True)
    assert page(client, session_id, throughSeq=239, beforeSeq=92) == (list(range(92)), False)
    assert page(client, session_id, throughSeq=64, maxMessages=1) == ([63, 64], True)
    assert page(client, session_id, throughSeq=-1) == ([], False)
    window = {"minMessages": 3, "minTurns": 1}
    assert page(client, session_id, throughSeq=239, turnWindow=window) == (list(range(228, 240)), True)


def test_3_a_page_is_capped_by_bytes_but_never_empty(client):
    session_id = add(client, turns(2, answer="x" * (3 << 20)))
    assert page(client, session_id, throughSeq=11) == ([10, 11], True)
    assert page(client, session_id, throughSeq=9) == ([9], True)


@pytest.mark.parametrize(
    "args",
    [
        {"throughSeq": 6},
        {"throughSeq": -2},
        {"maxMessages": 0},
        {"beforeSeq": -1},
        {"turnWindow": {}},
        {"address": {}},
    ],
)
def test_3_page_refuses_a_bad_window(client, args):
    address = {"kind": "session", "sessionId": add(client, turn(1))}
    error = client.refusal("session/page", **{"address": address, "throughSeq": 5, **args})
    assert error.code == "gateway/bad-request"


def test_3_and_4_1_an_unknown_session_is_not_found(client):
    address = {"kind": "session", "sessionId": "gone"}
    assert client.refusal("session/page", address=address, throughSeq=-1).code == "session/not-found"
    assert client.follow("gone").error().code == "session/not-found"
    assert (
        client.open("session/follow", address={"kind": "session"}).error().code == "gateway/arguments-invalid"
    )
    subagent = {"kind": "subagent", "parentSessionId": "a", "childSessionId": "b", "mode": "one-shot"}
    assert client.open("session/follow", address=subagent).error().code == "subagent/not-found"


def test_4_1_an_empty_log_has_cursor_minus_one(client):
    session_id = add(client)
    snapshot = client.follow(session_id).next()
    assert snapshot.keys() == {"type", "header", "cursor", "records", "hasMore", "projections"}
    assert (snapshot["cursor"], snapshot["records"], snapshot["hasMore"]) == (-1, [], False)
    assert snapshot["header"].keys() == {"version", "id", "createdAt", "isSeeded", "cwd"}
    assert (snapshot["header"]["id"], snapshot["header"]["isSeeded"]) == (session_id, False)


def test_4_1_the_snapshot_has_the_tail_and_the_statistics_and_events_follow(client):
    session_id = add(client, turns(3))
    stream = client.follow(session_id, maxMessages=2)
    snapshot = stream.next()
    assert [record["event"]["seq"] for record in snapshot["records"]] == [14, 15, 16, 17]
    assert (snapshot["cursor"], snapshot["hasMore"], snapshot["projections"]["asOfSeq"]) == (17, True, 17)
    values = snapshot["projections"]["values"]
    zeroes = dict.fromkeys(["llmMs", "toolMs", "ttftMs", "ttftSteps", "decodeMs", "decodeTokens"], 0)
    assert values["sessionStats"] == {"turns": 3, "steps": 3, **zeroes}
    assert values["tokenUsage"] == {
        "uncachedInputTokens": 30,
        "outputTokens": 6,
        "cacheReadTokens": 0,
        "cacheWriteTokens": 0,
    }
    add(client, [*turn(4), event("webmux/other")], sessionId=session_id)
    events = [stream.next()["event"] for _ in range(7)]
    assert [item["seq"] for item in events] == list(range(18, 25))
    assert events[0].keys() == {"type", "seq", "time", "data"}
    assert (events[2]["surfaceOp"], events[6]["ignorable"]) == ("append", True)


def test_4_1_and_4_4_no_event_is_lost_or_doubled_around_a_snapshot(server, client):
    session_id, writer = add(client), server.client()
    writing = threading.Thread(
        target=lambda: [add(writer, turn(n), sessionId=session_id) for n in range(1, 101)]
    )
    writing.start()
    streams = [client.follow(session_id, maxMessages=10_000) for _ in range(40) if client.values(session_id)]
    writing.join()
    for stream in streams:
        seqs = [record["event"]["seq"] for record in stream.next()["records"]]
        seqs += [stream.next()["event"]["seq"] for _ in range(600 - len(seqs))]
        assert seqs == list(range(600))


def test_4_2_control_has_a_baseline_then_whole_values_with_rising_seqs(client):
    session_id = add(client)
    stream = client.open("session/control")
    baseline = stream.next()
    assert (baseline["type"], list(baseline["value"])) == ("baseline", ["projections"])
    block = baseline["value"]["projections"][session_id]
    assert block["asOfSeq"] == -1
    assert block["values"]["inbox"] == {"next-turn": [], "next-step": []}
    assert block["values"].keys() >= {"sessionStats", "tokenUsage", "agentPreset"}
    for seq, title in enumerate("ab"):
        client.call("session/rename", sessionId=session_id, title=title)
        frame = {"type": "projection", "sessionId": session_id, "key": "title", "value": title, "seq": seq}
        assert stream.next() == frame


def test_4_3_events_emit_what_happens_to_sessions(server, client):
    stream = client.open("$events")
    ready = stream.next()
    assert ready == {"type": "ready", "clientId": ready["clientId"], "host": {"home": str(server.home)}}
    failure = event("turn/end", turn=1, reason={"kind": "error", "error": {"code": "x", "message": "no"}})
    session_id = add(client, [*turn(1)[:-1], failure])
    added, *rest = [stream.next() for _ in range(5)]
    assert (added["event"], added["args"][0]["sessionId"]) == ("api-session/added", session_id)
    assert rest == [
        {"type": "emit", "event": f"api-session/{name}", "args": [session_id, value]}
        for name, value in [
            ("status", True),
            ("activity", client.events(session_id)[2]["time"]),
            ("error", "no"),
            ("status", False),
        ]
    ]


def test_4_4_a_new_generation_has_a_new_id_and_no_replay(client):
    first = client.open("$events").next()
    add(client)
    again = client.open("$events")
    assert again.next()["clientId"] != first["clientId"]
    newer = add(client)
    assert again.next()["args"][0]["sessionId"] == newer
