"""`version-1/` is a state directory as the first release wrote it. Every later release must open it."""

import shutil
from pathlib import Path

import pytest

from tests.hybrid.rig import Rig, Session, exchanges
from tests.support.scripted import BIN


@pytest.mark.parametrize("left_out", ["nothing", "checkpoint.json"])
def test_the_state_of_the_first_release_opens(start_server, tmp_path, left_out):
    stored = Path(__file__).with_name("version-1")
    shutil.copytree(stored, tmp_path / "state", ignore=shutil.ignore_patterns(left_out))
    rig = Rig(start_server(root=tmp_path, env={"PATH": f"{BIN}:/usr/local/bin:/usr/bin:/bin"}))
    client, session = rig.client, Session(rig, "stored")
    values = session.values
    assert client.call("settings/get")["chatIdleSleepMinutes"] == 5
    assert client.call("launchConfigs/get", id=values["agentPreset"])["env"] == {"COLOUR": "green"}
    assert not client.call("workspace/create", path="/usr")["created"]
    assert (values["title"], values["hybrid"]["state"]) == ("An old session", "interrupted")
    assert values["chosenOptions"] == {"mode": "plan"}
    assert session.messages()[:4] == exchanges("one", "two")
    assert values["queue"]["paused"]
    assert [it["content"][0]["text"] for it in values["inbox"]["next-turn"]] == ["queued"]
    # The agent's own files are no part of the state, so it is asked for a conversation that it lacks.
    assert session.refusal("hybrid/resume", side="acp").code == "hybrid/session-missing"
    assert client.call("server/info")["problems"] == []
