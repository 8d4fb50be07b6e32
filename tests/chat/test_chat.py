"""What a chat view uses beyond the wire reference, with the scripted agent."""

import json
import sys
from pathlib import Path

from tests.chat import acp_schema
from tests.chat.driver import Answerer, ChatSession
from tests.chat.samples import PNG, image_part


def attention(chat):
    return (chat.values.get("attention") or {}).get("kind")


def test_the_queue_can_be_reordered_paused_resumed_and_cleared(chat):
    chat.start_streaming()
    for text in ("b", "a", "@error", "c"):
        chat.prompt(text)
    chat.update("a", "up")
    chat.update("a", "up")
    chat.call("session/cancel")
    chat.prompt("d", hold=True)
    assert list(chat.queue()) == ["a", "b", "@error", "c", "d"]
    chat.call("chat/resumeQueue")
    assert chat.wait_until_idle()["queue"] == {"paused": True, "reason": "error"}
    assert list(chat.queue()) == ["c", "d"]
    chat.call("chat/clearQueue")
    assert (chat.queue(), chat.values["queue"]["paused"]) == ({}, False)
    assert [entry["text"] for entry in chat.agent.journal("prompt")] == ["@wait", "a", "b", "@error"]


def test_send_now_cancels_the_turn_and_goes_first(chat):
    chat.start_streaming()
    chat.prompt("later")
    chat.prompt("urgent")
    chat.update("urgent", "send-now")
    chat.wait_until_idle()
    assert chat.outline()[2:] == [
        "end: aborted",
        "user: urgent",
        "agent: echo: urgent",
        "user: later",
        "agent: echo: later",
    ]


def test_the_first_device_to_answer_wins_with_any_of_the_agents_options(chat):
    bridge = Answerer(chat.client, chat)
    chat.prompt("@edit")
    request, question = chat.request(), bridge.question()
    assert request["tool"]["content"][0]["type"] == "diff"
    assert (chat.values["status"], attention(chat)) == ("waiting", "permission")
    assert (
        chat.refusal("chat/answer", requestId=request["id"], optionId="maybe").code == "gateway/bad-request"
    )
    chat.answer(optionId="allow-with-updates")
    assert chat.refusal("chat/answer", requestId=request["id"], optionId="reject").code == "chat/answered"
    assert {"type": "cancel", "eventId": question["eventId"]} in bridge.until_idle()
    (answer,) = chat.agent.journal("answer")
    assert answer["message"]["result"]["outcome"]["optionId"] == "allow-with-updates"
    assert attention(chat) == "done"


def test_automatic_approval_takes_over_a_waiting_request_but_never_a_plan_or_form(chat):
    chat.prompt("@bash")
    chat.request()
    chat.call("chat/setPermissions", mode="auto")
    chat.wait_for_line("agent: tool finished: made")
    assert chat.say("@bash echo again")[-1] == "agent: tool finished: again"
    assert len(chat.data("approval/asked")) == 1
    chat.prompt("@exitplan")
    assert chat.request()["tool"]["content"] == [{"type": "text", "text": "1. Do the thing"}]
    chat.answer(optionId="reject")
    chat.prompt("@question")
    assert chat.request()["kind"] == "form" and attention(chat) == "question"
    assert chat.refusal("chat/setPermissions", mode="yolo").code == "gateway/bad-request"


def test_a_form_takes_only_content_that_fits_and_logs_none_of_it(chat):
    fields = {"count": {"type": "integer", "maximum": 3}, "sure": {"type": "boolean"}}
    chat.prompt(f"@form {json.dumps(fields)}")
    error = chat.refusal("chat/answer", requestId=chat.request()["id"], action="accept", content={"count": 4})
    assert '"count" is above its maximum of 3' in error.message
    chat.answer(action="accept", content={"count": 2, "sure": False})
    chat.wait_for_line('agent: {"action": "accept", "content": {"count": 2, "sure": false}}')
    assert chat.data("webmux/form")[0].keys() == {"id", "message", "action"}


def test_a_form_with_an_unknown_field_can_only_be_declined(chat):
    chat.prompt('@form {"tree": {"type": "object"}}')
    request = chat.request()
    assert not request["supported"]
    assert chat.refusal("chat/answer", requestId=request["id"], action="accept").code == "gateway/bad-request"
    chat.answer(action="decline")
    chat.wait_for_line('agent: {"action": "decline"}')


def test_attachments_go_by_content_where_the_agent_would_pass_them_on(open_chat):
    chat = open_chat("hybrid")
    files = {
        "photo.dat": PNG,
        "notes.txt": b"\xef\xbb\xbfalpha",
        "paper.pdf": b"%PDF-1.4",
        "core.bin": b"\0\1",
    }
    outline = chat.say("@blocks ", *(chat.upload(name, content) for name, content in files.items()))
    assert outline == ["notice: attachment-by-path", "agent: blocks: text image resource resource text"]
    assert chat.data("webmux/notice")[0]["params"] == {"name": "core.bin"}
    (request,) = chat.agent.journal("request", method="session/prompt")
    acp_schema.validate({"jsonrpc": "2.0", "id": 1, **request})
    _, _, notes, paper, core = request["params"]["prompt"]
    assert (notes["resource"]["text"], paper["resource"]["mimeType"]) == ("alpha", "application/pdf")
    assert Path(core["text"].split(": ")[1].removesuffix("]")).read_bytes() == b"\0\1"


def test_attachments_go_by_path_to_an_agent_that_declares_no_support(open_chat):
    chat = open_chat(SCRIPTED_WITHOUT="image,embeddedContext")
    outline = chat.say("@blocks ", image_part(), chat.upload("notes.txt", b"alpha"))
    assert outline == [*["notice: attachment-by-path"] * 2, "agent: blocks: text text text"]


def test_commands_that_would_do_harm_are_hidden_and_refused(open_chat):
    chat = open_chat("hybrid")
    commands = chat.wait(lambda values: values.get("commands"))["commands"]
    assert [command["name"] for command in commands] == ["compact", "context", "init"]
    assert commands[0]["hint"] == "<focus>"
    for text in ("/logout", " /Clear now"):
        prompt = {"requestId": text, "mode": "queue", "content": [{"type": "text", "text": text}]}
        assert chat.refusal("session/prompt", **prompt).code == "chat/command-blocked"
    assert chat.say("/clearly") == ["agent: echo: /clearly"]


def test_a_login_failure_ends_the_turn_and_sending_clears_the_attention(chat):
    assert chat.say("@auth") == ["end: auth_required"]
    assert attention(chat) == "error"
    chat.start_streaming()
    assert (chat.values["status"], attention(chat)) == ("running", None)


def test_options_are_checked_set_and_remembered(chat):
    options = chat.call("chat/setOption", configId="fast", value=True)["options"]
    assert options == chat.values["options"] and options[-1]["currentValue"] is True
    for wrong in (
        {"configId": "fast", "value": "on"},
        {"configId": "mode", "value": "x"},
        {"configId": "x", "value": "x"},
    ):
        assert chat.refusal("chat/setOption", **wrong).code == "gateway/bad-request"
    assert chat.values["chosenOptions"] == {"fast": True}
    chat.say("hello")
    chat.call("session/close")
    for request in chat.agent.journal("request"):
        acp_schema.validate({"jsonrpc": "2.0", "id": 1, **request})


def test_the_end_of_a_background_command_is_a_turn_of_the_agents_own(open_chat, tmp_path):
    chat = open_chat("hybrid")
    chat.say("@bg while [ ! -e go ]; do sleep 0.05; done")
    (tmp_path / "go").touch()
    chat.wait_for_line("agent: The background command ended.")
    chat.wait_until_idle()
    assert (len(chat.data("turn/end")), len(chat.data("user/message"))) == (2, 1)


def test_an_agent_written_on_the_official_sdk_works_as_a_chat_config(server, client):
    command = [sys.executable, str(Path(__file__).with_name("sdk_agent.py"))]
    preset = client.call("launchConfigs/save", name="SDK", cmd=command, mode="chat")["id"]
    chat = ChatSession(client, preset, server.project)
    chat.prompt("hello", image_part())
    chat.answer(optionId="yes")
    chat.wait_until_idle()
    assert chat.outline() == [
        "user: hello <image>",
        "thought: Got text and image.",
        "approval: allowed-once",
        "execute completed: Greet <exit 0> => hello from a terminal",
        "agent: You chose yes.",
    ]
    chat.start_streaming("wait")
    chat.call("session/cancel")
    chat.wait_for_line("end: aborted")
    chat.call("session/close")
    assert not server.processes()
