"""§3 of the wire reference: prompt, cancel, updateQueue, attachment, modelCatalog and selectModel."""

import base64

from tests.chat.samples import PNG, image_part

ACCEPTED = {"accepted": True}
HELLO = {"requestId": "r1", "mode": "queue", "content": [{"type": "text", "text": "hello"}]}


def prompts(chat):
    return [entry["text"] for entry in chat.agent.journal("prompt")]


def test_3_prompt_is_answered_on_admission_and_carries_its_request_id(chat):
    args = {**HELLO, "content": [{"type": "text", "text": "@wait"}], "clientTimeZone": "Asia/Shanghai"}
    assert chat.call("session/prompt", **args) == ACCEPTED
    chat.wait_for_line("user: @wait")
    assert chat.data("user/message")[0]["source"] == {
        "kind": "user",
        "rpcId": "r1",
        "clientTimeZone": "Asia/Shanghai",
    }
    assert not chat.data("turn/end")


def test_3_prompt_takes_the_nested_spelling_and_a_repeated_request_id_once(chat):
    assert chat.client.call("session/prompt", request={"sessionId": chat.id, **HELLO}) == ACCEPTED
    assert chat.call("session/prompt", **HELLO) == ACCEPTED
    chat.wait_until_idle()
    assert chat.outline() == ["user: hello", "agent: echo: hello"]
    assert chat.values["title"] == "hello"


def test_3_prompt_refuses_what_is_malformed_or_past_a_limit(chat):
    def code(**args):
        error = chat.refusal("session/prompt", **HELLO | args)
        return error.details.get("reason", error.code)

    for content in ([], [{"type": "text", "text": " \n"}], [{"type": "text"}], [{"type": "audio"}]):
        assert code(content=content) == "gateway/bad-request"
    assert code(mode="now") == code(requestId="") == "gateway/bad-request"
    assert code(content="hello") == "gateway/input-invalid"
    assert code(clientTimeZone="Mars/Olympus") == code(clientTimeZone="+08:00") == "session/invalid-time-zone"
    assert code(content=[{"type": "text", "text": "é" * 32769}]) == "gateway/limit-reached"
    assert (
        code(content=[image_part(b"<svg/>")])
        == code(content=[image_part(mediaType="image/bmp")])
        == "INVALID_IMAGE"
    )
    assert code(content=[image_part() | {"data": "?"}]) == "INVALID_IMAGE_BASE64"
    assert code(content=[image_part()] * 9) == "TOO_MANY"
    assert code(content=[image_part(PNG + bytes(10 << 20))]) == "TOO_LARGE"
    assert chat.refusal(
        "session/prompt", **HELLO | {"content": [{"type": "file", "receiptId": "../x"}]}
    ).code == ("session/attachment-invalid")
    assert not chat.data("agent/inbox/spliced")


def test_3_an_unknown_session_is_not_found(shared_server):
    client = shared_server.client()
    calls = {
        "session/prompt": HELLO,
        "session/cancel": {},
        "session/attachment": {"attachmentId": "a"},
        "session/selectModel": {"provider": "p", "model": "m"},
    }
    for endpoint, args in calls.items():
        assert client.refusal(endpoint, sessionId="none", **args).code == "session/not-found"
    error = client.refusal("session/updateQueue", sessionId="none", itemId="i", action={"kind": "remove"})
    assert (error.code, error.details) == ("session/queue-item-not-found", {"itemId": "i"})


def test_3_prompt_and_cancel_are_busy_on_the_terminal_side(open_chat):
    chat = open_chat("hybrid")
    chat.call("hybrid/switch", to="tui")
    assert chat.refusal("session/prompt", **HELLO).code == "session/agent-busy"
    assert chat.refusal("session/cancel").code == "session/agent-busy"


def test_3_prompt_in_steer_mode_goes_into_the_running_turn(chat):
    chat.start_streaming()
    chat.prompt("turn left", mode="steer")
    chat.wait_until_idle()
    assert chat.outline() == ["user: @wait", "agent: waiting\n", "user: turn left", "agent: echo: turn left"]
    assert len(chat.data("turn/start")) == 1
    assert chat.say("when idle", mode="steer") == ["agent: echo: when idle"]


def test_3_cancel_keeps_the_queue_and_the_next_prompt_restarts_it_from_its_head(chat):
    assert chat.call("session/cancel") == ACCEPTED
    chat.start_streaming()
    chat.prompt("second")
    assert chat.call("session/cancel") == ACCEPTED
    assert chat.wait_until_idle()["queue"] == {"paused": True, "reason": "cancelled"}
    assert list(chat.queue()) == ["second"]
    chat.say("third")
    assert prompts(chat) == ["@wait", "second", "third"]


def test_3_update_queue_edits_removes_and_steers(chat):
    chat.start_streaming()
    for text in ("edit me", "remove me", "steer me"):
        chat.prompt(text)
    gone = chat.queue()["remove me"]
    assert chat.update("edit me", "edit", content=[{"type": "text", "text": "edited"}]) == ACCEPTED
    assert chat.update("remove me", "remove") == chat.update("steer me", "steer") == ACCEPTED
    chat.wait_until_idle()
    assert prompts(chat) == ["@wait", "steer me", "edited"]
    splices = chat.data("agent/inbox/spliced")
    assert {
        "target": "next-turn",
        "start": 1,
        "removedCount": 1,
        "inserted": [],
        "outcome": "canceled",
    } in splices
    assert [
        it["inserted"][0]["content"][0]["text"]
        for it in splices
        if it["target"] == "next-step" and it["inserted"]
    ] == ["steer me"]
    error = chat.refusal("session/updateQueue", itemId=gone, action={"kind": "remove"})
    assert (error.code, error.details) == ("session/queue-item-not-found", {"itemId": gone})


def test_3_update_queue_refuses_what_it_cannot_do(chat):
    chat.start_streaming()
    chat.prompt("queued")
    chat.call("session/cancel")
    chat.wait_until_idle()

    def refusal(**action):
        return chat.refusal("session/updateQueue", itemId=chat.queue()["queued"], action=action)

    assert refusal(kind="steer").code == "session/steer-unavailable"
    assert refusal(kind="edit", content=[image_part()]).details == {"reason": "QUEUE_EDIT_NON_TEXT"}
    assert refusal(kind="edit", content=[]).code == refusal(kind="shuffle").code == "gateway/bad-request"


def test_3_attachment_returns_an_image_whose_bytes_are_not_in_the_log(open_chat):
    chat, other = open_chat(), open_chat()
    assert chat.say("@blocks", image_part(name="red.png")) == ["agent: blocks: text image"]
    reference = chat.data("user/message")[0]["content"][1]["attachment"]
    identity = {"attachmentId": reference["attachmentId"]}
    described = {**identity, "mediaType": "image/png", "bytes": len(PNG), "width": 3, "height": 2}
    assert reference == {**described, "name": "red.png"}
    assert chat.call("session/attachment", **identity) == {
        "attachment": described,
        "data": base64.b64encode(PNG).decode(),
    }
    assert image_part()["data"] not in str(chat.events())
    for error in (
        other.refusal("session/attachment", **identity),
        chat.refusal("session/attachment", attachmentId="../*"),
    ):
        assert (error.code, error.details) == (
            "session/attachment-invalid",
            {"reason": "ATTACHMENT_NOT_REFERENCED"},
        )


def test_3_model_catalog_lists_the_agents_models_and_starts_no_process(chat):
    chat.call("session/close")
    catalog = chat.client.call("session/modelCatalog")
    (group,) = catalog["groups"]
    assert catalog["default"] == {"provider": chat.preset, "model": "default", "reasoningEffort": "default"}
    assert (catalog["routableProviders"], catalog["failures"], group["id"]) == (
        [chat.preset],
        [],
        chat.preset,
    )
    assert [model["id"] for model in group["models"]] == ["default", "opus", "sonnet", "haiku"]
    assert {"id": "high", "name": "High"} in group["models"][1]["reasoning"]["efforts"]
    assert len(chat.agent.journal("start")) == 1


def test_3_select_model_sets_the_model_and_effort(chat):
    selection = {"provider": chat.preset, "model": "opus", "reasoningEffort": "high"}
    assert chat.call("session/selectModel", **selection) == {"selected": selection}
    assert chat.say("@options") == ["agent: mode=default model=opus effort=high"]
    assert chat.data("model/selection")[-1] == chat.values["modelSelection"]["next"] == selection
    assert chat.data("assistant/message")[0]["message"]["source"]["model"] == "opus"
    for wrong in ({"model": "nope"}, {"provider": "other"}, {"model": "haiku", "reasoningEffort": "nope"}):
        error = chat.refusal("session/selectModel", **selection | wrong)
        assert error.code == "session/model-unavailable" and error.details.keys() == {"provider", "model"}
    assert chat.values["modelSelection"]["next"] == selection
    assert chat.refusal("session/selectModel", **selection | {"model": ""}).code == "gateway/bad-request"
