import json
import stat

import pytest

from tests.support.server import Server


def test_defaults(common):
    values = common.call("settings/get")
    assert values["chatIdleSleepMinutes"] == 30
    assert [(it["body"], it["enter"]) for it in values["quickCommands"]] == [
        ("/resume", True),
        ("/new", True),
    ]
    assert "{dir}" in values["tempFolderPrompt"]
    assert "bell" not in values["pushKinds"]


def test_a_change_reaches_other_devices_and_survives_a_kill(server, client):
    other = server.client().open("settings/follow")
    assert other.next() == client.call("settings/get")
    changed = client.call("settings/update", values={"chatIdleSleepMinutes": 0.5, "quickCommands": []})
    assert other.next() == changed
    assert stat.S_IMODE((server.state / "settings.json").stat().st_mode) == 0o600
    restored = server.restart(9).call("settings/get")
    assert (restored["chatIdleSleepMinutes"], restored["quickCommands"]) == (0.5, [])


def test_keys_left_out_stay_and_null_restores_the_default(client):
    client.call(
        "settings/update", values={"chatIdleSleepMinutes": 5, "quickCommands": [{"body": "a\r\nb\n\n"}]}
    )
    values = client.call("settings/update", values={"chatIdleSleepMinutes": None})
    assert values["chatIdleSleepMinutes"] == 30
    assert values["quickCommands"] == [{"name": "", "body": "a\nb", "enter": False}]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"chatIdleSleepMinutes": -1}, "from 0 to"),
        ({"chatIdleSleepMinutes": True}, "from 0 to"),
        ({"colour": None}, '"colour" is not one of'),
        ({"quickCommands": [{"body": "x"}] * 51}, "at most 50"),
        ({"quickCommands": [{"body": "x"}, {"body": "\n"}]}, 'item 2: "body"'),
        ({"quickCommands": [{"body": "x" * 4097}]}, "4096"),
        ({"quickCommands": [{"body": "x", "name": "n" * 41}]}, "at most 40"),
        ({"quickCommands": ["x"]}, "must be an object"),
        ({"pushKinds": [["done"]]}, "list of some of"),
    ],
)
def test_a_bad_value_is_named_and_nothing_changes(common, values, cause):
    before = common.call("settings/get")
    error = common.refusal("settings/update", values={"pushShowTitle": False, **values})
    assert error.code == "settings/rejected"
    assert cause in error.message
    assert common.call("settings/get") == before


def started_with(start_server, tmp_path, content):
    state = Server(tmp_path).state
    state.mkdir()
    (state / "settings.json").write_bytes(content)
    return start_server(root=tmp_path)


def test_a_file_saved_on_windows_is_read(start_server, tmp_path):
    text = json.dumps({"version": 1, "chatIdleSleepMinutes": 7}, indent=2).replace("\n", "\r\n")
    client = started_with(start_server, tmp_path, text.encode("utf-8-sig")).client()
    assert client.call("settings/get")["chatIdleSleepMinutes"] == 7


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b'{"version": 2}', "newer webmux"), (b'{"version": 1, "pushShowTitle": "no"}', "true or false")],
)
def test_an_unusable_file_stays_untouched(start_server, tmp_path, content, cause):
    server = started_with(start_server, tmp_path, content)
    client = server.client()
    assert client.call("settings/get")["pushShowTitle"] is True
    assert cause in " ".join(client.call("server/info")["problems"])
    assert client.refusal("settings/update", values={"pushShowTitle": False}).code == "storage/unavailable"
    assert (server.state / "settings.json").read_bytes() == content
