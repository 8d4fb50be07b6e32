"""After `session/load`, the log gains what it lacks and nothing twice."""

import itertools

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.chat.rig import chunk, open_rig
from tests.chat.samples import image_part
from webmux_agents.acp.dialect import Dialect


class Summarising(Dialect):
    def compaction_summary(self, replayed):
        return replayed if replayed.startswith("Summary") else None


def said(*lines):
    """Updates for outline lines such as "user: hello"."""
    return [chunk(*line.split(": ", 1)) for line in lines]


def load(rig, *lines):
    rig.connect(Summarising(), replay=said(*lines))
    return rig.outline()


def compact(rig, summary):
    rig.prompt("/compact")
    summary = [{"type": "text", "text": summary}]
    update = {
        "sessionUpdate": "compaction_update",
        "compactionId": str(rig.session.cursor),
        "summary": summary,
    }
    rig.agent.update({**update, "status": "completed"})
    rig.agent.end_turn()


A, B, C = (["user: " + name, f"agent: about {name}"] for name in ("apples", "bread", "cheese"))


def test_white_space_and_chunking_do_not_matter(rig):
    rig.connect()
    rig.exchange("two\r\nlines ", "a  reply\n")
    before = rig.outline()
    rig.connect(replay=[chunk("user", "two\n", "u"), chunk("user", "lines", "u"), chunk("agent", "a reply")])
    assert rig.outline() == before


def test_a_repeated_message_is_a_new_one(rig):
    again = ["user: continue", "agent: ok"]
    load(rig, *again * 2)
    assert load(rig, *again * 3) == again * 3


def test_a_rewind_replaces_what_the_agent_no_longer_has(rig):
    load(rig, *A, *B, *C)
    assert load(rig, *A, *C) == [*A, "rewound", *C]
    assert rig.values["sessionStats"]["turns"] == 2
    assert load(rig, *A, *C) == [*A, "rewound", *C]


def test_the_same_prompt_with_another_answer_is_a_rewind(rig):
    load(rig, *A, *B)
    assert load(rig, *A, B[0], "agent: no idea") == [*A, "rewound", B[0], "agent: no idea"]


def test_a_stopped_turn_that_was_rewound_and_sent_again_is_replaced(rig):
    load(rig, *A)
    rig.prompt("bread")
    rig.agent.update(chunk("agent", "Let me"))
    rig.agent.end_turn("cancelled")
    assert load(rig, *A, *B) == [*A, "rewound", *B]


def test_a_prompt_that_failed_and_was_repeated_is_no_rewind(rig):
    agent = rig.connect()
    for _ in range(2):
        rig.prompt("continue")
        agent.end_turn("cancelled")
    rig.exchange("continue", "ok")
    before = rig.outline()
    again = ["user: continue", "agent: done"]
    assert load(rig, "user: continue", "agent: ok", *again) == before + again


def test_a_failed_prompt_gets_the_reply_that_it_had_in_the_terminal(rig):
    load(rig, *A)
    rig.prompt("bread")
    rig.agent.end_turn("cancelled")
    assert load(rig, *A, *B) == [*A, B[0], "end: aborted", B[1]]
    assert load(rig, *A) == [*A, "rewound"]


def test_the_end_of_a_turn_that_was_cut_off_comes_from_the_replay(rig):
    agent = rig.connect()
    rig.prompt("go")
    agent.update(chunk("agent", "One"), chunk("agent", "Tw"))
    agent.die()
    before = rig.outline()
    rest = ["thought: Hm.", "agent: Three"]
    assert load(rig, "user: go", "agent: One", "agent: Two", *rest) == before + rest
    assert load(rig, "user: go", "agent: One", "agent: Two", *rest) == before + rest


def test_a_command_that_is_stored_as_its_prompt_shows_once(rig):
    rig.connect()
    rig.exchange("/review", "Looks fine")
    assert load(rig, "user: Review the changes", "agent: Looks fine") == [
        "user: /review",
        "agent: Looks fine",
    ]


def test_a_prompt_that_the_agent_stored_in_other_words_is_known_by_its_long_reply(rig):
    reply = "agent: " + "Many words. " * 30
    assert load(rig, "user: fix <b>this</b>", reply) == load(rig, "user: fix this", reply)


def test_an_attachment_may_come_back_as_text(rig):
    rig.connect()
    rig.prompt(image_part(), "look")
    rig.agent.end_turn()
    assert load(rig, "user: look [Image #1]", *A) == ["user: <image> look", *A]


def test_a_prompt_that_the_agent_gave_itself_is_not_shown_as_the_users(rig):
    agent = rig.connect()
    rig.prompt("plan it")
    agent.update(*said("agent: The plan", "agent: Built"))
    agent.end_turn()
    before = rig.outline()
    assert load(rig, "user: plan it", "agent: The plan", "user: Carry it out", "agent: Built") == before


def test_a_compaction_in_the_terminal_keeps_the_older_log(rig):
    load(rig, *A, *B)
    expected = [*A, *B, "compaction: completed", *C]
    assert load(rig, "user: Summary one", *B, *C) == expected
    assert load(rig, "user: Summary one", *B, *C) == expected
    assert load(rig, "user: Summary two") == [*expected, "compaction: completed"]


def test_a_reply_that_the_agent_keeps_behind_its_summary_shows_once(rig):
    load(rig, *A, *B)
    replay = ["user: Summary", B[1], "agent: and so on", *B]
    assert (
        load(rig, *replay) == load(rig, *replay) == [*A, *B, "compaction: completed", "agent: and so on", *B]
    )


def test_a_compaction_in_chat_is_recognised_in_the_replay(rig):
    load(rig, *A)
    compact(rig, "fruit")
    before = rig.outline()
    assert load(rig, "user: Summary: fruit. Go on.", *B) == before + B
    assert load(rig, "user: Summary: fruit. Go on.", *C) == [*before, "rewound", *C]


def test_a_new_conversation_is_aligned_from_its_boundary(rig):
    load(rig, *A, *B)
    rig.do(rig.chat.mark_new_conversation)
    expected = [*A, *B, "boundary: new-conversation", *A]
    assert load(rig, *A) == load(rig, *A) == expected


def test_a_replay_that_is_empty_or_lacks_its_start_takes_nothing_away(rig):
    assert load(rig, *A, *B) == load(rig) == [*A, *B]
    assert load(rig, *B, *C) == [*A, *B, *C]


def test_other_work_goes_on_while_a_long_history_is_logged(rig):
    cursors = []

    def other_work():
        cursors.append(rig.session.cursor)
        if rig.values["turnBoundary"]["lastTurn"] < 1000:
            rig.loop.call_soon(other_work)

    rig.session.on_event.add(lambda event: event["seq"] == 0 and rig.loop.call_soon(other_work))
    assert len(load(rig, *A * 1000)) == 2000
    assert max(later - earlier for earlier, later in itertools.pairwise(cursors)) < 200


STEPS = ["chat", "chat", "terminal", "terminal", "unheard", "stopped", "rewind", "compact", "new", "load"]


@settings(max_examples=120)
@given(
    st.lists(st.tuples(st.sampled_from(STEPS), st.sampled_from(["continue", "yes"])), min_size=4, max_size=16)
)
def test_the_log_ends_up_with_each_answer_of_the_conversation_once(tmp_path_factory, steps):
    """The agent's conversation is a list here; prompts repeat, and each answer is unique."""
    with open_rig(tmp_path_factory.mktemp("aligned")) as rig:
        # `past` has the answers from before the last boundary, which the agent no longer replays.
        past, summary, exchanges, in_terminal = [], [], [], False
        rig.connect(Summarising())

        def switch_to_chat():
            lines = load(rig, *summary, *itertools.chain(*exchanges))
            answers = [line for line in lines if line.startswith("agent: ")]
            assert answers == past + [answer for _, answer in exchanges]
            return lines

        for number, (step, prompt) in enumerate(steps):
            exchange = [f"user: {prompt}", f"agent: answer {number}."]
            if in_terminal and step not in ("terminal", "rewind"):
                switch_to_chat()
            in_terminal = step in ("terminal", "rewind", "compact", "new")
            if step in ("chat", "stopped"):
                rig.prompt(prompt)
                rig.agent.update(*said(exchange[1]))
                rig.agent.end_turn("end_turn" if step == "chat" else "cancelled")
            if step in ("chat", "stopped", "terminal"):
                exchanges.append(exchange)
            elif step == "unheard":
                rig.prompt(prompt)
                rig.agent.end_turn("cancelled")
            elif step == "rewind" and len(exchanges) > 1:
                exchanges.pop()
            elif step in ("compact", "new"):
                past += [answer for _, answer in exchanges]
                exchanges, summary = [], [f"user: Summary {number}."] if step == "compact" else []
                if step == "new":
                    rig.do(rig.chat.mark_new_conversation)
        assert switch_to_chat() == switch_to_chat()
