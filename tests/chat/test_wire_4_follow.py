"""§4.1 and §4.2 of the wire reference for a chat: the order of events, live text, and the inbox."""

from tests.chat import rules


def is_turn_end(item):
    return item.get("event", {}).get("type") == "turn/end"


def reference_types(chat):
    bookkeeping = ("webmux/", "session/title", "model/selection")
    return [event["type"] for event in chat.events() if not event["type"].startswith(bookkeeping)]


def test_4_1_a_prompt_with_an_approved_call_logs_the_events_in_the_order_that_clients_expect(chat):
    follower = chat.client.follow(chat.id, assistantStream=True)
    follower.next()
    chat.prompt("@bash")
    chat.answer(optionId="allow-once")
    follower.until(is_turn_end)
    assert reference_types(chat) == [
        *("agent/inbox/spliced", "turn/start", "agent/inbox/spliced", "step/start", "user/message"),
        *("assistant/message", "tool/call", "approval/asked", "approval/decided", "tool/result", "step/end"),
        *("step/start", "assistant/message", "step/end", "turn/end"),
    ]
    rules.check_follow(follower.seen)
    assert chat.data("assistant/message")[-1]["usage"]["outputTokens"] == 25
    assert chat.values["tokenUsage"]["uncachedInputTokens"] == 1200


def test_4_1_a_cancel_logs_the_partial_text_as_interrupted(chat):
    follower = chat.start_streaming()
    chat.call("session/cancel")
    assert follower.until(is_turn_end)["event"]["data"]["reason"] == {
        "kind": "aborted",
        "reason": {"kind": "user"},
    }
    (message,) = chat.data("assistant/message")
    assert message["interrupted"] is True and message["message"]["content"] == [
        {"type": "text", "text": "waiting\n"}
    ]
    assert reference_types(chat)[-3:] == ["assistant/message", "step/end", "turn/end"]
    rules.check_follow(follower.seen)


def test_4_1_a_follower_that_joins_in_mid_reply_gets_the_attempt_so_far(chat, tmp_path):
    chat.say("@think")
    first = chat.start_streaming()
    late = chat.client.follow(chat.id, assistantStream=True)
    attempt = late.next()["assistantStream"]["activeAttempt"]
    assert attempt.keys() == {"attemptId", "startedAfterSeq", "turn", "step", "nextIndex", "stream"}
    assert rules.expand(attempt["stream"])[-1] == {"type": "text-delta", "index": 0, "text": "waiting\n"}
    (tmp_path / "go").touch()
    for follower in (first, late):
        follower.until(is_turn_end)
        rules.check_follow(follower.seen)


def test_4_1_followers_that_join_during_a_fast_reply_miss_nothing(chat):
    chat.start_streaming("@clock 400")
    followers = []
    for _ in range(5):
        followers.append(chat.client.follow(chat.id, assistantStream=True))
        followers[-1].next()
    chat.prompt("last")
    for follower in followers:
        follower.until(lambda item: is_turn_end(item) and item["event"]["data"]["turn"] == 2)
        rules.check_follow(follower.seen)


def test_4_1_without_assistant_stream_there_are_only_events(chat):
    follower = chat.client.follow(chat.id)
    assert "assistantStream" not in follower.next()
    chat.prompt("@think")
    follower.until(is_turn_end)
    assert {item["type"] for item in follower.seen[1:]} == {"event"}
    assert [block["type"] for block in chat.data("assistant/message")[0]["message"]["content"]] == [
        "reasoning",
        "text",
    ]


def test_4_2_the_inbox_projection_carries_the_queue(chat):
    chat.start_streaming()
    control = chat.client.open("session/control")
    control.next()
    chat.prompt("queued", requestId="r1")
    inbox = control.until(lambda item: item["key"] == "inbox")["value"]
    message = {
        "role": "user",
        "content": [{"type": "text", "text": "queued"}],
        "source": {"kind": "user", "rpcId": "r1"},
    }
    assert inbox == {"next-turn": [{"id": chat.queue()["queued"], **message}], "next-step": []}
