"""The Claude Code profile at work, on the scripted agent."""

import json
import re

from tests.hybrid.rig import Rig
from tests.support.scripted import config_directory


def test_nothing_of_a_registration_reaches_a_client_or_the_log(server):
    rig = Rig(server)
    session = rig.talked("tui")
    (path,) = config_directory(server).glob("sessions/*.json")
    record = json.loads(path.read_text())
    shown = [session.values, rig.client.call("session/list")]
    session.switch("acp")
    text = json.dumps([*shown, rig.client.events(session.id)]) + server.log
    assert record["sessionId"] in text
    for secret in (str(path.parent), record["pidDomain"], "procStart"):
        assert secret not in text
    assert not re.search(r'"\w*(pid|Pid)"', text)


def test_turning_approvals_back_on_in_the_terminal_ends_automatic_approval_in_chat(server):
    rig = Rig(server)
    session = rig.talked("tui", rig.config(args=["--dangerously-skip-permissions"]))
    assert session.values["permissions"]["currentValue"] == "auto"
    session.viewer.type("\x1b[Z")
    session.viewer.see("manual mode on")
    session.switch("acp")
    session.prompt("@bash")
    rig.client.wait_for_values(session.id, lambda values: values.get("requests"))


def test_the_scripted_agent_notices_a_second_writer(server):
    """Other tests rely on it. Nothing stops a plain terminal from resuming a conversation."""
    rig = Rig(server)
    session = rig.talked("tui")
    assert rig.agent.second_writers() == []
    command = ["claude", "--resume", session.conversation]
    preset = rig.save(command, mode="terminal")
    rig.client.call("session/create", agentPreset=preset, cwd=str(server.project))
    assert rig.agent.wait_for("second-writer")["conversation"] == session.conversation
