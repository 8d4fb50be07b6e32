"""ACP updates that no recording has, and agents that misbehave, on a clock that the test moves."""

import base64
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.chat.rig import INFO, OPTIONS, chunk, open_rig, text
from tests.chat.samples import PNG
from webmux_agents.acp.content import MAX_TEXT
from webmux_agents.acp.dialect import Dialect, FormApproval
from webmux_agents.errors import Refusal


@pytest.fixture
def agent(rig):
    agent = rig.connect()
    rig.prompt("go")
    return agent


def call(call_id, start=False, **fields):
    return {"sessionUpdate": "tool_call" if start else "tool_call_update", "toolCallId": call_id, **fields}


def data_of(rig, kind):
    return [event["data"] for event in rig.events() if event["type"] == kind]


def output(data):
    return {"terminal_output_delta": {"data": data}}


def test_overlapping_calls_end_in_the_step_that_began_them(rig, agent):
    agent.update(
        call("a", start=True, title="A", status="in_progress"),
        call("b", start=True, title="B", status="in_progress"),
        chunk("agent", "meanwhile"),
        call("b", status="completed"),
        call("a", status="failed", rawOutput="no"),
        chunk("agent", "done"),
    )
    agent.end_turn()
    assert [(it["message"]["toolCallId"], it["step"]) for it in data_of(rig, "tool/result")] == [
        ("b", 1),
        ("a", 1),
    ]
    assert rig.outline()[1:] == [
        "other completed: B =>",
        "other failed: A => no",
        "agent: meanwhile",
        "agent: done",
    ]


def test_a_call_that_stays_pending_is_shown_after_a_moment(rig, agent):
    agent.update(call("a", start=True, title="Fetch", rawInput={"url": "x"}))
    assert not data_of(rig, "tool/call")
    rig.wait(1)
    assert [it["tool"]["title"] for it in data_of(rig, "webmux/tool")] == ["Fetch"]


def test_a_flood_of_command_output_is_logged_in_few_small_views(rig, agent):
    agent.update(call("a", start=True, kind="execute", status="in_progress"))
    for _ in range(600):
        agent.update(call("a", _meta=output("x" * 1000)))
        rig.wait(0.1)
    agent.update(call("a", status="completed", _meta=output("the end")))
    views = data_of(rig, "webmux/tool")
    assert 10 < len(views) < 100 and max(len(json.dumps(view)) for view in views) < 9000
    whole = data_of(rig, "tool/result")[0]["meta"]["output"]
    assert len(whole) == MAX_TEXT and whole.endswith("the end")


def test_a_command_that_outlives_a_cancel_reports_on_without_a_new_turn(rig, agent):
    seen = []
    rig.chat.on_tool.add(seen.append)
    agent.update(chunk("agent", "Running", "m"), call("a", start=True, kind="execute", status="in_progress"))
    rig.do(rig.chat.cancel)
    agent.end_turn("cancelled")
    agent.update(chunk("agent", " it", "m"), call("a", status="completed", _meta=output("late")))
    rig.wait(1)
    assert rig.outline()[1:] == ["agent: Running", "execute unfinished:  =>", "end: aborted"]
    assert data_of(rig, "webmux/tool")[-1]["tool"]["output"] == seen[-1]["outputDelta"] == "late"


def test_an_id_that_the_agent_uses_again_names_a_new_call(rig, agent):
    agent.update(*[call("a", start=True, title=title, status="completed") for title in "AB"])
    assert len({it["callId"] for it in data_of(rig, "tool/call")}) == 2


def test_a_diff_of_a_huge_file_keeps_its_change(rig, agent):
    filler = "line\n" * MAX_TEXT
    diff = {
        "type": "diff",
        "path": "/f",
        "oldText": f"{filler}old\n{filler}",
        "newText": f"{filler}new\n{filler}",
    }
    agent.update(call("a", start=True, status="completed", content=[diff], rawInput={"content": filler}))
    view = data_of(rig, "tool/result")[0]["meta"]
    assert view["content"][0]["newText"] == "line\n" * 3 + "new\n" + "line\n" * 3
    assert view["rawInput"]["content"].endswith("[… cut]")


def test_a_reply_past_the_text_limit_goes_on_in_a_new_message(rig, agent):
    agent.update(*[chunk("agent", "x" * 100_000, "m")] * 4)
    agent.end_turn()
    assert [len(line) - len("agent: ") for line in rig.outline()[1:]] == [300_000, 100_000]


def test_images_are_stored_and_unknown_content_gets_a_placeholder(rig, agent):
    image = {"type": "image", "mimeType": "image/png", "data": base64.b64encode(PNG).decode()}
    contents = [{"type": "content", "content": image}, {"type": "hologram"}]
    agent.update(
        {"sessionUpdate": "agent_message_chunk", "content": {"type": "audio", "data": ""}},
        {"sessionUpdate": "agent_message_chunk", "content": image},
        {"sessionUpdate": "something_new"},
        chunk("user", "an echo of the prompt"),
        call("a", start=True, status="completed", content=contents),
    )
    assert rig.outline()[1:] == [
        "agent: [unsupported content: audio]",
        "agent: <image>",
        "other completed:  <image> <unknown> =>",
    ]
    reference = data_of(rig, "tool/result")[0]["meta"]["content"][0]["attachment"]
    assert rig.do(rig.chat.media.read, reference["attachmentId"]) == {
        "attachment": reference,
        "data": image["data"],
    }


def test_updates_for_another_conversation_are_ignored(rig, agent):
    agent.conversation = "another"
    agent.update(chunk("agent", "not for us"))
    agent.ask_permission()
    agent.end_turn()
    assert rig.outline() == ["user: go"] and agent.answers() == [{"outcome": {"outcome": "cancelled"}}]


def test_a_turn_of_the_agents_own_ends_in_silence_and_the_queue_waits_for_it(rig):
    agent = rig.connect()
    agent.update(chunk("agent", "news"), call("a", start=True, status="in_progress"))
    rig.prompt("mine")
    rig.wait(60)
    assert rig.values["status"] == "running" and not agent.texts()
    agent.update(call("a", status="completed"))
    rig.wait(5)
    assert agent.texts() == ["mine"]


def test_an_agent_that_ignores_a_cancel_is_ended(rig, agent):
    connector = rig.chat.connector
    rig.do(rig.chat.cancel)
    rig.wait(9)
    assert connector.alive
    rig.wait(1)
    assert "did not stop its turn within 10 s" in connector.failure
    assert rig.outline()[1:] == ["end: aborted", "notice: agent-exited"]


def test_an_agent_that_never_initializes_fails_with_what_it_wrote(rig):
    starting = rig.spawn()
    rig.agent.send_bytes(b"Password: \n")
    rig.wait(60)
    assert starting.exception().code == "agent/start-failed"
    assert starting.exception().message == "The agent did not answer initialize in 60 s\nPassword:"
    assert rig.agent.returncode is not None


def test_another_protocol_version_is_refused(rig):
    starting = rig.spawn()
    rig.agent.reply("initialize", protocolVersion=2)
    assert "speaks ACP version 2" in starting.exception().message


def test_an_agent_that_never_opens_the_conversation_times_out(rig):
    starting = rig.spawn()
    rig.agent.reply("initialize", **INFO)
    attaching = rig.loop.start(rig.chat.attach, starting.result(), Dialect(), None, replay=False, options={})
    rig.wait(120)
    assert attaching.exception().code == "agent/timeout" and rig.chat.connector is None


def test_listing_follows_the_cursor_past_an_empty_page(rig):
    agent = rig.connect()
    listing = rig.loop.start(rig.chat.connector.conversations, "/")
    agent.reply("session/list", sessions=[{"sessionId": "old", "updatedAt": "2026"}], nextCursor="1")
    agent.reply("session/list", sessions=[], nextCursor="2")
    agent.reply("session/list", sessions=[{"sessionId": "new", "updatedAt": "2027"}, "junk"])
    assert [item["sessionId"] for item in listing.result()] == ["new", "old"]


def test_an_unknown_method_gets_an_error(rig, agent):
    agent.ask("fs/read_text_file", path="/notes")
    assert agent.answers()[0]["error"]["code"] == -32601


def select(name, current, *values):
    choices = [{"value": value, "name": value} for value in (current, *values)]
    return {"id": name, "name": name, "type": "select", "currentValue": current, "options": choices}


def test_options_are_applied_model_first_and_the_mode_always(rig):
    offered = [select("mode", "ask"), select("model", "small", "large"), select("tone", "dry")]
    wanted = {"mode": "ask", "tone": "dry", "colour": "red", "model": "large"}
    agent = rig.connect(options=wanted, configOptions=offered)
    agent.reply("session/set_config_option", configOptions=offered)
    agent.send({"id": agent.received[-1]["id"], "error": {"code": -32602, "message": "Not as root"}})
    assert [it["params"]["configId"] for it in agent.calls("session/set_config_option")] == ["model", "mode"]
    assert [it["text"] for it in data_of(rig, "webmux/notice")] == [
        "mode was not set to ask: Not as root",
        "colour was not set to red: the agent has no such option",
    ]


def test_an_agent_with_modes_alone_gets_a_mode_option(rig):
    modes = [{"id": name, "name": name.title()} for name in ("ask", "code")]
    agent = rig.connect(modes={"currentModeId": "ask", "availableModes": modes})
    rig.loop.start(rig.chat.choose_option, "mode", "code")
    agent.reply("session/set_mode")
    assert rig.values["options"][0]["currentValue"] == agent.received[-1]["params"]["modeId"] == "code"


class ApprovesByForm(Dialect):
    def form_approval(self, params):
        return FormApproval({"value": "Approve"}, {"value": "Deny"})


def test_an_approval_that_comes_as_a_form_is_a_permission_request(rig):
    agent = rig.connect(ApprovesByForm())
    rig.prompt("go")
    agent.ask("elicitation/create", mode="form", message="Write a file?\nnotes.txt", requestedSchema={})
    assert rig.values["requests"][0]["tool"]["title"] == "Write a file?"
    rig.answer("deny")
    rig.do(rig.chat.requests.set_mode, "auto")
    agent.ask("elicitation/create", mode="form", message="Again?", requestedSchema={})
    assert [answer["content"]["value"] for answer in agent.answers()] == ["Deny", "Approve"]


def test_automatic_approval_prefers_once_and_leaves_a_request_with_no_yes(rig, agent):
    rig.do(rig.chat.requests.set_mode, "auto")
    for number, options in enumerate([OPTIONS[::-1], OPTIONS[1:], OPTIONS[2:]]):
        agent.ask_permission(str(number), options)
    assert [answer["outcome"]["optionId"] for answer in agent.answers()] == ["allow_once", "allow_always"]
    assert [request["callId"] for request in rig.values["requests"]] == ["2"]


def test_allowing_once_never_picks_an_always_option(rig, agent):
    frames = []
    with rig.chats.waterfalls.connected("client", frames.append):
        agent.ask_permission(options=OPTIONS[1:])
        outcome = {"kind": "result", "value": "allowed-once"}
        rig.do(rig.chats.waterfalls.receive, "client", frames[0]["eventId"], outcome)
    assert agent.answers()[0]["outcome"]["optionId"] == "reject_once"
    assert rig.outline()[-1] == "approval: unavailable"


def test_a_withdrawn_request_ends_everywhere(rig, agent):
    frames = []
    with rig.chats.waterfalls.connected("client", frames.append):
        agent.ask_permission()
        request = rig.values["requests"][0]
        agent.send({"method": "$/cancel_request", "params": {"requestId": 0}})
    assert frames[1] == {"type": "cancel", "eventId": frames[0]["eventId"]}
    assert (rig.values["requests"], rig.values["attention"], rig.values["status"]) == ([], None, "running")
    with pytest.raises(Refusal, match="answered or withdrawn"):
        rig.do(rig.chat.requests.answer, request["id"], "allow_once", None, None)


def test_a_form_outlives_a_turn_that_finishes_but_not_its_agent(rig, agent):
    agent.ask("elicitation/create", mode="form", message="Which?", requestedSchema={})
    agent.ask_permission()
    agent.end_turn()
    rig.exchange("meanwhile", "fine")
    assert [request["kind"] for request in rig.values["requests"]] == ["form"]
    assert (rig.values["status"], rig.values["attention"]["kind"]) == ("waiting", "question")
    agent.die()
    assert (rig.values["requests"], rig.values["attention"], rig.chat.busy) == ([], None, False)


def test_a_flood_of_requests_is_bounded(rig, agent):
    for number in range(40):
        agent.ask_permission(str(number))
    assert (
        len(rig.values["requests"]) == 32 and agent.answers() == [{"outcome": {"outcome": "cancelled"}}] * 8
    )


KINDS = [
    *("agent_message_chunk", "agent_thought_chunk", "user_message_chunk", "tool_call"),
    *("tool_call_update", "plan", "plan_update", "plan_removed", "usage_update"),
    *("available_commands_update", "config_option_update", "current_mode_update"),
    *("notice", "session_info_update", "compaction_update"),
    *("compaction_summary_chunk"),
]
FIELDS = [
    *("content", "type", "text", "data", "path", "newText", "oldText", "line", "toolCallId", "status"),
    *("kind", "title", "rawInput", "rawOutput", "locations", "entries", "plan", "used", "size", "cost"),
    *("messageId", "availableCommands", "name", "input", "configOptions", "id", "currentValue"),
    *("options", "currentModeId", "compactionId", "summary", "severity", "_meta", "toolCall"),
    *("optionId", "requestedSchema", "properties", "items", "enum", "oneOf", "required", "mode"),
]
WORDS = [
    "text",
    "diff",
    "content",
    "image",
    "select",
    "completed",
    "array",
    "string",
    "markdown",
    "a",
    "\ud800",
    "",
]
junk = st.recursive(
    st.sampled_from([*WORDS, None, True, 1, 1.5, text("words")]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS), inner, max_size=4),
    max_leaves=6,
)
fields = st.dictionaries(st.sampled_from(FIELDS), junk, max_size=5)
updates = st.builds(
    lambda kind, rest: {"toolCallId": "a", "content": text("words"), **rest, "sessionUpdate": kind},
    st.sampled_from(KINDS),
    fields,
)


@settings(max_examples=60)
@given(st.lists(updates, max_size=6), st.lists(updates, max_size=8), fields)
def test_no_malformed_message_breaks_the_log_or_the_connection(tmp_path_factory, replayed, live, params):
    with open_rig(tmp_path_factory.mktemp("junk")) as rig:
        agent = rig.connect(replay=replayed)
        rig.prompt("go")
        agent.update(*live)
        agent.ask("session/request_permission", **params)
        agent.ask("elicitation/create", **params)
        agent.end_turn()
        rig.exchange("still there?", "yes")
        assert rig.outline()[-2:] == ["user: still there?", "agent: yes"]
