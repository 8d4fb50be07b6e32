"""§4.8 of the wire reference: `agentPresets`."""

from tests.hybrid.rig import Session
from tests.support.waiting import wait_for


def roster(client):
    return {preset["id"]: preset for preset in client.call("agentPresets/list")["presets"]}


def defaults(client):
    return [preset["id"] for preset in roster(client).values() if preset["isDefault"]]


def test_list_marks_what_is_not_installed(client):
    assert client.call("agentPresets.list")["modeSelectionEnabled"] is True
    presets = wait_for(lambda: "broken" in (found := roster(client))["claudecode"] and found)
    assert presets["shell"] == {"id": "shell", "isDefault": True, "name": "Shell", "description": "Terminal"}
    assert presets["claudecode"]["broken"] == "claude is not installed"


def test_the_default_is_the_chosen_one_else_the_first_that_can_chat_else_the_shell(rig):
    rig.save(["claude"], PATH=str(rig.folder_with("claude")))
    assert defaults(rig.client) == ["shell"]
    first, second = rig.config(), rig.config("chat")
    assert defaults(rig.client) == [first]
    rig.client.call("settings/update", values={"defaultPreset": second})
    assert defaults(rig.client) == [rig.client.call("session/create")["agentPreset"]] == [second]
    rig.client.call("launchConfigs/delete", id=second)
    assert defaults(rig.client) == [first]


def test_read(client):
    document = client.call("agentPresets/read", agentPreset="shell")
    assert (document["agentPreset"], document["name"]) == ("shell", "Shell")
    assert document["content"].startswith('- id: "shell"\n  name: "Shell"\n  cmd: ["/bin/bash"]\n')
    refusal = client.refusal("agentPresets/read", agentPreset="nothing")
    assert refusal.code == "agent-preset/not-found"
    assert refusal.details == {"agentPreset": "nothing", "available": list(roster(client))}


def test_select_restarts_an_unused_session_and_is_durable(start_rig):
    rig = start_rig()
    session = Session(rig, rig.client.call("session/create")["sessionId"])
    control = rig.client.open("session/control")
    control.next()
    for config in (rig.config(), "shell", rig.config("chat", env={"WHO": "last"})):
        assert session.call("agentPresets/select", agentPreset=config) == config
        assert control.until(lambda item: item["key"] == "agentPreset")["value"] == config
    assert [it["env"].get("WHO") for it in rig.agent.journal("start")] == [None, "last"]
    assert list(rig.server.processes()) == rig.alive("acp")
    rig.restart()
    session.say("one")
    assert session.values["agentPreset"] == config
    assert [event["type"] for event in rig.client.events(session.id)].count("agent-preset/selected") == 3


def test_select_stands_when_the_preset_cannot_start(rig):
    session = rig.start("acp")
    assert (
        rig.client.call("agentPresets/select", agentId=session.id, agentPreset="claudecode") == "claudecode"
    )
    assert session.wait(state="interrupted")["error"]["code"] == "hybrid/connector-missing"


def test_select_errors_come_in_order(rig):
    arguments = {"agentPreset": "nothing"}
    assert (
        rig.client.refusal("agentPresets/select", sessionId="nobody", **arguments).code == "session/not-found"
    )
    for side in ("acp", "tui"):
        session = rig.start(side)
        assert session.refusal("agentPresets/select", **arguments).code == "agent-preset/not-found"
        session.say("one")
        refusal = session.refusal("agentPresets/select", **arguments)
        assert (refusal.code, refusal.message) == ("agent-preset/locked", "This session has already started")
        assert refusal.details == {"sessionId": session.id, **arguments}
