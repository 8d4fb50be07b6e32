"""What a client sees that knows the wire reference and none of webmux's additions."""

import io
import json
import signal
import zipfile

from tests.chat import rules
from tests.chat.driver import ChatSession
from tests.conformance.minimal import SECRET, save_minimal_agent
from tests.support.waiting import wait_for


def open_events(client):
    stream = client.open("$events")
    assert stream.next()["type"] == "ready"
    return stream


def emits(stream, session_id):
    found = [item for item in stream.seen if item["type"] == "emit" and item["args"][0] == session_id]
    return [(item["event"].removeprefix("api-session/"), *item["args"][1:]) for item in found]


def until_error(stream):
    return stream.until(lambda item: item.get("event") == "api-session/error")["args"]


def test_3_an_agent_with_no_capability_chats_and_refuses_the_rest_by_code(client, minimal):
    follower = client.follow(minimal.id, assistantStream=True)
    follower.next()
    assert minimal.say("hello") == ["agent: echo: hello"]
    follower.until(lambda item: item.get("event", {}).get("type") == "turn/end")
    rules.check_follow(follower.seen)
    assert minimal.refusal("session/fork").code == "session/fork-unavailable"
    refusal = minimal.refusal("session/selectModel", provider=minimal.preset, model="any")
    assert refusal.code == "session/model-unavailable"
    assert refusal.details == {"provider": minimal.preset, "model": "any"}


def test_3_a_title_taken_from_a_prompt_names_that_message(minimal):
    minimal.say("hello")
    (prompt,) = (event["seq"] for event in minimal.events() if event["type"] == "user/message")
    assert minimal.data("session/title") == [
        {"title": "hello", "messageSeqs": [prompt], "source": {"kind": "fallback"}}
    ]


def test_3_fork_at_a_seq_that_does_not_exist_is_unavailable(scripted):
    scripted.say("one")
    refusal = scripted.refusal("session/fork", atSeq=10**6)
    assert (refusal.code, refusal.details) == ("session/fork-unavailable", {"sessionId": scripted.id})
    assert scripted.refusal("session/fork", atSeq=-1).code == "gateway/bad-request"


def test_4_3_a_fork_does_not_emit_its_inherited_turns_again(client, scripted):
    scripted.say("@error")
    scripted.say("two")
    events = open_events(client)
    child = scripted.call("session/fork")["sessionId"]
    client.prompt(child, "three")
    client.wait_for_values(child, lambda values: values.get("preview") == "echo: three")
    client.call("hybrid/remove", sessionId=child)
    events.until(lambda item: item.get("event") == "api-session/removed")
    assert [emit[0] for emit in emits(events, child)] == ["status", "activity", "status", "removed"]


def test_4_3_an_agent_that_dies_is_an_error(client, minimal):
    events = open_events(client)
    minimal.prompt("@exit")
    session_id, message = until_error(events)
    assert session_id == minimal.id and "out of ideas" in message


def test_4_3_an_accepted_prompt_whose_agent_cannot_start_is_an_error_each_time(client, minimal, tmp_path):
    events = open_events(client)
    (tmp_path / "broken").touch()
    minimal.prompt("@exit")
    assert "out of ideas" in until_error(events)[1]
    assert "no licence" in until_error(events)[1]
    minimal.prompt("again")
    assert "no licence" in until_error(events)[1]
    (tmp_path / "broken").unlink()
    minimal.prompt("at last")
    minimal.wait_for_line("agent: echo: at last")
    assert "agent: echo: again" in minimal.outline()


def test_4_6_a_fork_joins_the_workspace_of_its_parent(client, scripted_preset, tmp_path):
    workspace = client.call("workspace/create", path=str(tmp_path))["workspace"]["workspaceId"]
    parent = ChatSession(client, scripted_preset, tmp_path)
    parent.call("session/create", workspaceId=workspace)
    parent.say("one")
    child = parent.call("session/fork")["sessionId"]
    view = client.call("workspace/create", path=str(tmp_path))["workspace"]
    assert view["sessionIds"] == [child, parent.id]


def test_4_6_a_chat_that_was_stopped_for_the_archive_takes_prompts_afterwards(scripted):
    scripted.start_streaming()
    assert scripted.id in scripted.call("workspace/archiveSession", stopActivity=True)["archivedSessionIds"]
    scripted.wait_for_line("end: aborted")
    scripted.call("workspace/unarchiveSession")
    assert scripted.say("back") == ["agent: echo: back"]


def test_4_6_stopping_the_activity_of_a_shell_does_not_delete_it(client):
    session = client.call("session/create", cmd=["cat"])["sessionId"]
    archived = client.call("workspace/archiveSession", sessionId=session, stopActivity=True)
    assert session in archived["archivedSessionIds"]
    assert [it["state"] for it in client.call("terminal/list", sessionId=session)] == ["running"]


def test_4_8_select_leaves_nothing_of_the_old_agents_models(client, scripted, minimal_preset):
    assert scripted.values["modelSelection"]["next"]["provider"] == scripted.preset
    scripted.wait(lambda values: values.get("commands"))
    assert scripted.call("agentPresets/select", agentPreset=minimal_preset) == minimal_preset
    assert scripted.values["modelSelection"] == {"lastUsed": None, "next": None}
    assert not scripted.values["commands"]
    scripted.say("hello")
    assert scripted.data("assistant/message")[0]["message"]["source"]["provider"] == minimal_preset


def test_8_no_listing_event_export_or_session_file_holds_an_environment_value(server, client, minimal):
    minimal.say("hello")
    archive = client.http.get("api/session.export", params={"sessionId": minimal.id}).content
    shown = [
        *(client.call(name) for name in ("session/list", "launchConfigs/list", "agentPresets/list")),
        client.call("agentPresets/read", agentPreset=minimal.preset),
        minimal.values,
        zipfile.ZipFile(io.BytesIO(archive)).read("session.v4.jsonl").decode(),
        wait_for((server.state / "hybrid-sessions.json").read_text),
    ]
    assert "API_KEY" in json.dumps(shown)
    assert SECRET not in json.dumps(shown) and server.token not in json.dumps(shown)


def test_4_2_a_removed_session_has_no_more_frames_and_no_block(client, minimal):
    minimal.say("hello")
    minimal.call("hybrid/remove")
    control = client.open("session/control")
    assert control.next() == {"type": "baseline", "value": {"projections": {}}}
    other = client.call("session/create", cmd=["cat"], title="Other")["sessionId"]
    control.until(lambda frame: frame["key"] == "terminals")
    assert {frame["sessionId"] for frame in control.seen[1:]} == {other}


def test_4_4_after_a_crash_of_the_server_the_cursor_holds_and_a_prompt_goes_on(start_server, tmp_path):
    server = start_server()
    client = server.client()
    chat = ChatSession(client, save_minimal_agent(client), tmp_path)
    chat.say("one")
    cursor = client.follow(chat.id).next()["cursor"]
    chat.client = server.restart(signal.SIGKILL)
    assert chat.client.follow(chat.id).next()["cursor"] >= cursor
    chat.say("two")
    assert chat.outline()[1:] == [
        "agent: echo: one",
        "notice: new_conversation",
        "boundary: new-conversation",
        "user: two",
        "agent: echo: two",
    ]


def test_8_a_log_that_was_damaged_at_start_up_is_500_and_not_missing(start_server, tmp_path):
    folder = tmp_path / "state" / "sessions" / "damaged"
    folder.mkdir(parents=True)
    (folder / "events.jsonl").write_text("not a log\n")
    answer = start_server(root=tmp_path).client().http.get("api/session.export?sessionId=damaged")
    assert answer.status_code == 500
    assert answer.text == "session log export failed to prepare the stored artifact"
