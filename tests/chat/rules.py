"""What clients of the wire reference demand of a log and of live text, and a log in brief."""

import json

SURFACE = {"user/message", "assistant/message", "tool/result", "system/message"}
IN_STEP = {"assistant/message", "tool/call", "tool/result"}
ENVELOPE = {"type", "seq", "time", "data", "surfaceOp", "sourceEventSeqs", "ignorable"}
OUTCOMES = {"allowed-once", "rejected", "cancelled", "unavailable"}


def check_log(events, finished=True):
    turn = step = last_turn = last_step = 0
    advertised, calls, asked, call_ids = {}, {}, set(), set()
    for seq, event in enumerate(events):
        kind, data = event["type"], event["data"]
        assert event["seq"] == seq and event.keys() <= ENVELOPE, event
        assert ("surfaceOp" in event) == (kind in SURFACE), event
        assert event.get("ignorable", False) == kind.startswith("webmux/"), event
        assert ("sourceEventSeqs" in event) == (kind == "tool/result"), event
        if kind in IN_STEP:
            assert step and (data["turn"], data["step"]) == (turn, step), event
        if kind == "turn/start":
            assert not turn and data == {"turn": last_turn + 1}, event
            turn = last_turn = data["turn"]
            last_step = 0
        elif kind == "turn/end":
            assert turn == data["turn"] and not step and not asked, event
            turn = 0
        elif kind == "step/start":
            assert turn and not step and data == {"turn": turn, "step": last_step + 1}, event
            step = last_step = data["step"]
        elif kind == "step/end":
            assert data == {"turn": turn, "step": step} and not calls, event
            step = 0
        elif kind == "user/message":
            assert turn and data["role"] == "user" and data["source"]["rpcId"], event
        elif kind == "assistant/message":
            blocks = data["message"]["content"]
            assert data["message"]["source"].keys() == {"kind", "provider", "model"}
            assert not data["stream"] or blocks_of(expand(data["stream"])) == blocks, event
            advertised |= {block["id"]: block for block in blocks if block["type"] == "tool-call"}
        elif kind == "tool/call":
            block = advertised.pop(data["callId"])
            assert (block["name"], block["arguments"]) == (data["name"], data["arguments"]), event
            assert data["callId"] not in call_ids, event
            json.loads(data["arguments"])
            calls[data["callId"]] = seq
            call_ids.add(data["callId"])
        elif kind == "tool/result":
            assert event["sourceEventSeqs"] == [calls.pop(data["message"]["toolCallId"])], event
            assert ("error" in data) == data["message"]["isError"], event
        elif kind == "approval/asked":
            assert turn and data.get("callId") in (None, *calls), event
            asked.add(data["id"])
        elif kind == "approval/decided":
            assert data["outcome"] in OUTCOMES
            asked.remove(data["id"])
    assert not (finished and turn), "a turn is still open"


def expand(records):
    chunks = []
    for record in records:
        if record["type"] == "chunk":
            chunks.append(record["chunk"])
        else:
            assert len(record["dt"]) == len(record["texts"]) - 1 and min(record["dt"], default=0) >= 0
            kind = record["type"].replace("-chunks", "-delta")
            chunks += [{"type": kind, "index": record["index"], "text": text} for text in record["texts"]]
    return chunks


def blocks_of(chunks):
    blocks, text = [], None
    for chunk in chunks:
        assert chunk.get("index", len(blocks)) == len(blocks), chunk
        if chunk["type"] == "block-start":
            text = ""
        elif chunk["type"].endswith("-delta"):
            text += chunk["text"]
        elif chunk["type"] == "block-end":
            assert chunk["block"].get("text", "") == text
            blocks.append(chunk["block"])
    assert chunks[-1]["type"] == "finish"
    return blocks


def check_follow(items):
    """The items of a `session/follow` with `assistantStream`, from the snapshot on."""
    snapshot, *rest = items
    cursor, revision = snapshot["cursor"], snapshot["assistantStream"]["revision"]
    attempt = snapshot["assistantStream"].get("activeAttempt")
    chunks = expand(attempt["stream"]) if attempt else []
    assert not attempt or attempt["nextIndex"] == len(chunks)
    messages = {}
    for item in rest:
        if item["type"] == "event":
            cursor += 1
            assert item["event"]["seq"] == cursor
            messages[cursor] = item["event"]
            continue
        frame = item["frame"]
        revision += 1
        assert item.keys() == {"type", "frame"} and frame["revision"] == revision
        fields = frame.keys() - {"type", "attemptId", "revision"}
        if frame["type"] == "start":
            assert attempt is None and fields == {"turn", "step", "startedAfterSeq"}
            assert frame["startedAfterSeq"] == cursor
            attempt, chunks = frame, []
            continue
        assert (frame["attemptId"], frame["index"]) == (attempt["attemptId"], len(chunks))
        if frame["type"] == "chunk":
            assert fields == {"index", "time", "chunk"}
            chunks.append(frame["chunk"])
        else:
            assert fields == {"index", "outcome"} and frame["outcome"]["kind"] == "committed"
            event = messages[frame["outcome"]["seq"]]
            assert event["type"] == frame["outcome"]["eventType"] == "assistant/message"
            assert (event["data"]["turn"], event["data"]["step"]) == (attempt["turn"], attempt["step"])
            assert expand(event["data"]["stream"]) == chunks
            attempt = None


def visible(events):
    operations = [event["surfaceOp"] for event in events if isinstance(event.get("surfaceOp"), dict)]
    return [it for it in events if not any(op["startSeq"] <= it["seq"] <= op["endSeq"] for op in operations)]


def outline(events):
    """One line for each thing that a reader of the conversation sees."""
    return [line for event in visible(events) for line in _lines(event["type"], event["data"])]


def _lines(kind, data):
    if kind == "user/message":
        yield "user: " + " ".join(block.get("text", f"<{block['type']}>") for block in data["content"])
    elif kind == "assistant/message":
        for block in data["message"]["content"]:
            if block["type"] != "tool-call":
                who = "thought" if block["type"] == "reasoning" else "agent"
                yield f"{who}: {block.get('text', '<image>')}"
    elif kind == "tool/result":
        view = data["meta"]
        extras = [f"<{item['type']}>" for item in view["content"] if item["type"] != "text"]
        extras += [f"<exit {view['exitCode']}>"] if "exitCode" in view else []
        words = [view["title"], *extras, "=>", data["message"]["content"][0]["text"]]
        yield f"{view['kind']} {view['status']}: {' '.join(words)}".strip()
    elif kind == "turn/end" and data["reason"]["kind"] != "completed":
        yield f"end: {data['reason'].get('error', {}).get('code', data['reason']['kind'])}"
    elif kind == "todo/write":
        yield "plan: " + " ".join(todo["status"] for todo in data["todos"])
    elif kind == "system/message":
        yield "rewound"
    elif field := {
        "approval/decided": "outcome",
        "webmux/form": "action",
        "webmux/notice": "code",
        "webmux/compaction": "status",
        "webmux/boundary": "kind",
    }.get(kind):
        yield f"{kind.removeprefix('webmux/').removesuffix('/decided')}: {data[field]}"
