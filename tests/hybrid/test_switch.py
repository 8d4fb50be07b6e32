"""Switching, when all goes well."""

import pytest

from tests.hybrid.rig import exchanges


def test_one_conversation_moves_to_the_chat_and_back(rig):
    session = rig.talked("tui")
    conversation = session.conversation
    assert session.switch("acp") == {"side": "acp", "draft": "", "dropped": [], "unsupported": []}
    assert (session.values["mainTerminal"], rig.alive("tui")) == (None, [])
    session.say("two")
    assert session.switch("tui")["side"] == "tui"
    session.viewer.see("echo: two")
    session.say("three")
    assert session.hybrid["unsynced"]
    session.switch("acp")
    assert session.messages() == exchanges("one", "two", "three")
    assert not session.hybrid["unsynced"]
    assert set(session.history("agentSessionId")) == {None, conversation}
    session.call("session/close")
    assert rig.server.processes() == {}


@pytest.mark.parametrize("mode", ["chat", "hybrid"])
def test_a_chat_answers(rig, mode):
    assert rig.talked("acp", rig.config(mode)).messages() == exchanges("one")
