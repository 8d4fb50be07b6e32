"""The queue and steering, with the races that the test, as the agent, can force."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.chat.rig import INFO, chunk, open_rig, text
from webmux_agents.acp.dialect import Dialect
from webmux_agents.acp.queue import MAX_QUEUED
from webmux_agents.errors import Refusal

STEER = "_session/steering"


class Announcing(Dialect):
    def turn_signal(self, update):
        return update.get("signal")


def signal(name):
    return {"sessionUpdate": "session_info_update", "signal": name}


@pytest.fixture
def agent(rig):
    agent = rig.connect(Announcing())
    rig.prompt("first")
    return agent


def test_each_finished_turn_sends_the_next_message(rig, agent):
    rig.prompt("second")
    rig.prompt("third")
    assert agent.texts() == ["first"]
    agent.end_turn()
    assert (agent.texts(), rig.queued(), rig.values.get("attention")) == (
        ["first", "second"],
        ["third"],
        None,
    )
    agent.end_turn("max_tokens")
    agent.end_turn()
    assert agent.texts() == ["first", "second", "third"]
    assert (rig.values["status"], rig.values["attention"]["kind"]) == ("idle", "done")


@pytest.mark.parametrize(
    ("stop", "reason"), [("cancelled", "cancelled"), ("refusal", "refusal"), (None, "error")]
)
def test_a_turn_that_does_not_finish_pauses_the_queue(rig, agent, stop, reason):
    rig.prompt("second")
    if stop:
        agent.end_turn(stop)
    else:
        agent.send({"id": agent.calls("session/prompt")[0]["id"], "error": {"code": -32603, "message": "No"}})
    rig.prompt("third", hold=True)
    assert rig.values["queue"] == {"paused": True, "reason": reason}
    assert (agent.texts(), rig.queued(), rig.chat.busy) == (["first"], ["second", "third"], False)


def test_resuming_the_queue_clears_the_attention_of_the_failed_turn(rig, agent):
    rig.prompt("second")
    agent.end_turn("refusal")
    assert rig.values["attention"]["kind"] == "error"
    rig.do(rig.chat.queue.resume)
    rig.do(rig.chat.advance)
    assert (agent.texts(), rig.values["attention"]) == (["first", "second"], None)


def test_a_prompt_sent_while_a_cancel_is_under_way_is_not_held_up(rig, agent):
    rig.do(rig.chat.cancel)
    rig.prompt("second", hold=True)
    agent.end_turn("cancelled")
    assert agent.texts() == ["first", "second"]


def test_an_emptied_queue_is_no_longer_paused(rig, agent):
    item = rig.prompt("second")
    agent.end_turn("cancelled")
    rig.act(item, "remove")
    rig.prompt("third", hold=True)
    assert agent.texts() == ["first", "third"]


def test_a_full_queue_refuses_more(rig, agent):
    for number in range(MAX_QUEUED):
        rig.prompt(str(number))
    with pytest.raises(Refusal, match="limit of 100 queued messages"):
        rig.prompt("one more")


def test_steering_is_logged_between_the_replies_that_come_in_the_same_read(rig, agent):
    rig.prompt("turn left", steer=True)
    before, after = (agent.notification(chunk("agent", word)) for word in ("before", "after"))
    agent.send(before, agent.response(STEER, outcome="injected"), after)
    agent.end_turn()
    assert rig.outline() == ["user: first", "agent: before", "user: turn left", "agent: after"]
    assert agent.texts() == ["first"]


@pytest.mark.parametrize("turn_ends_first", [True, False])
def test_steering_that_misses_the_turn_is_the_next_prompt(rig, agent, turn_ends_first):
    rig.prompt("queued")
    rig.prompt("late", steer=True)
    answers = [
        agent.response("session/prompt", stopReason="end_turn"),
        agent.response(STEER, outcome="promptRequired"),
    ]
    for answer in answers if turn_ends_first else reversed(answers):
        agent.send(answer)
    assert (agent.texts(), rig.queued()) == (["first", "late"], ["queued"])
    agent.end_turn()


@pytest.mark.parametrize("order", ["end answer start", "end start answer", "answer end start"])
def test_steering_of_which_the_agent_makes_a_turn_is_not_sent_again(rig, agent, order):
    rig.prompt("queued")
    rig.prompt("late", steer=True)
    messages = {
        "end": agent.response("session/prompt", stopReason="end_turn"),
        "answer": agent.response(STEER, outcome="startedNewTurn"),
        "start": agent.notification(signal("started")),
    }
    for name in order.split():
        agent.send(messages[name])
    agent.update(chunk("agent", "on it"))
    rig.wait(60)
    assert agent.texts() == ["first"] and rig.session.running
    agent.update(signal("ended"))
    assert agent.texts() == ["first", "queued"]
    assert rig.outline() == ["user: first", "user: late", "agent: on it", "user: queued"]


def test_steering_that_fails_is_next_in_the_queue(rig, agent):
    rig.prompt("turn left", steer=True)
    agent.reply(STEER, outcome="failed")
    assert rig.outline()[-1] == "notice: steering-failed"
    agent.end_turn()
    assert agent.texts() == ["first", "turn left"]


def test_steering_in_flight_cannot_be_changed(rig, agent):
    item = rig.prompt("turn left", steer=True)
    with pytest.raises(Refusal, match="no longer in the queue"):
        rig.act(item, "edit", content=[text("turn right")])
    assert rig.do(rig.chat.take_queue) == ""


def test_steering_that_is_never_answered_does_not_block_the_queue(rig, agent):
    rig.prompt("turn left", steer=True)
    rig.prompt("queued")
    agent.end_turn()
    rig.wait(10)
    rig.wait(5)
    assert rig.outline() == ["user: first", "user: turn left", "notice: steering-unconfirmed", "user: queued"]


def test_an_agent_that_declares_no_steering_is_never_steered(rig):
    agent = rig.connect(info={**INFO, "_meta": {}})
    rig.prompt("first")
    item = rig.prompt("queued")
    rig.prompt("urgent", steer=True)
    with pytest.raises(Refusal, match="Steering needs"):
        rig.act(item, "steer")
    assert (rig.queued(), agent.texts(), agent.calls(STEER)) == (["urgent", "queued"], ["first"], [])


def test_a_message_that_the_disk_does_not_show_as_sent_is_not_sent(rig, agent):
    rig.prompt("second")
    path = rig.session.log.path
    hidden = path.rename(path.with_name("hidden"))
    agent.end_turn()
    with pytest.raises(Refusal, match="Cannot write"):
        rig.prompt("third")
    assert agent.texts() == ["first"]
    assert rig.values["queue"] == {"paused": True, "reason": "error"} and rig.queued() == ["second"]
    hidden.rename(path)
    rig.prompt("third")
    assert agent.texts() == ["first", "second"]


def test_a_crash_after_any_event_neither_loses_a_message_nor_sends_it_twice(tmp_path):
    (tmp_path / "live").mkdir()
    with open_rig(tmp_path / "live") as rig:
        agent = rig.connect()
        sent_at = {}
        write = agent.write

        def note_when(data):
            write(data)
            if prompt := agent.received[-1].get("params", {}).get("prompt"):
                sent_at.setdefault(prompt[0]["text"], len(rig.session.log))

        agent.write = note_when
        rig.prompt("one")
        items = [rig.prompt(word) for word in ("two", "three", "four")]
        rig.act(items[2], "up")
        rig.act(items[0], "steer")
        agent.reply(STEER, outcome="injected")
        agent.ask_permission(title="Run")
        rig.answer("allow_once")
        agent.end_turn()
        rig.act(items[1], "steer")
        agent.reply(STEER, outcome="promptRequired")
        agent.end_turn()
        agent.end_turn()
        header, *lines = rig.session.log.path.read_bytes().splitlines(keepends=True)
        events = rig.events()
    for count in range(len(lines) + 1):
        folder = tmp_path / "crashed" / "sessions" / "s"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        (folder / "events.jsonl").write_bytes(b"".join([header, *lines[:count]]))
        accepted = {
            it["content"][0]["text"] for event in events[:count] for it in event["data"].get("inserted", ())
        }
        with open_rig(tmp_path / "crashed") as rig:
            said = [line.removeprefix("user: ") for line in rig.outline() if line.startswith("user: ")]
            assert sorted(said + rig.queued()) == sorted(accepted), count
            # The agent did not take "three" the first time.
            assert not [word for word in rig.queued() if word != "three" and sent_at[word] <= count], count
            assert rig.chat.queue.paused == bool(rig.queued()) and not rig.values.get("requests")
            assert not rig.session.running and not rig.values["inbox"]["next-step"]


ACTIONS = [
    *("prompt", "prompt", "hold", "steer", "cancel", "up", "remove", "move to steering", "send-now"),
    *(
        "chunk",
        "tool",
        "ask",
        "end_turn",
        "end_turn",
        "cancelled",
        "injected",
        "promptRequired",
        "startedNewTurn",
    ),
    *("wait", "die", "detach"),
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(ACTIONS), min_size=10, max_size=40))
def test_whatever_happens_each_message_is_delivered_once(tmp_path_factory, actions):
    with open_rig(tmp_path_factory.mktemp("queue")) as rig:
        rig.connect()
        accepted, removed, answered, bounced = [], [], set(), []

        def open_call(method):
            calls = rig.agent.calls(method)[-1:]
            return next((it for it in calls if (len(rig.agents), it["id"]) not in answered), None)

        def respond(method, **result):
            if call := open_call(method):
                answered.add((len(rig.agents), call["id"]))
                if result.get("outcome") == "promptRequired" and rig.chat.queue.in_flight:
                    bounced.append(call["params"]["prompt"][0]["text"])
                rig.agent.reply(method, **result)

        def perform(action, number):
            last = rig.chat.queue.waiting[-1:]
            if action in ("prompt", "hold", "steer"):
                accepted.append(f"m{number}")
                rig.prompt(accepted[-1], hold=action == "hold", steer=action == "steer")
            elif action in ("up", "remove", "send-now") and last:
                rig.act(last[0]["id"], action)
                removed.extend([last[0]["content"][0]["text"]] if action == "remove" else [])
            elif action == "move to steering" and last and rig.chat.can_steer:
                rig.act(last[0]["id"], "steer")
            elif action in ("end_turn", "cancelled"):
                respond("session/prompt", stopReason=action)
            elif action in ("injected", "promptRequired", "startedNewTurn"):
                respond(STEER, outcome=action)
            elif action == "chunk":
                rig.agent.update(chunk("agent", "text"))
            elif action == "tool":
                rig.agent.update({"sessionUpdate": "tool_call", "toolCallId": f"call{number}"})
            elif action == "ask":
                rig.agent.ask_permission(f"call{number}")
            elif action == "cancel":
                rig.do(rig.chat.cancel)
            elif action == "wait":
                rig.wait(10)
            elif action == "die":
                rig.agent.die()
            elif action == "detach":
                detaching, connector = rig.loop.start(rig.chat.detach), rig.chat.connector
                rig.wait(2)
                detaching.result()
                rig.do(connector.close) if connector else rig.agent.die()
            if rig.chat.connector is None:
                rig.connect(replay=[])

        for number, action in enumerate(actions):
            perform(action, number)
        rig.do(rig.chat.cancel)
        perform("die", 0)
        perform("prompt", "-last")
        while open_call("session/prompt"):
            perform("end_turn", 0)

        expected = sorted(set(accepted) - set(removed))
        sent = [word for agent in rig.agents for word in agent.texts() + agent.texts(STEER)]
        assert sorted(sent) == sorted(expected + bounced)
        assert sorted(line[6:] for line in rig.outline() if line.startswith("user: ")) == expected
        assert not rig.chat.busy
