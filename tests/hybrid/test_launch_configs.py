import json

import pytest

from tests.hybrid.rig import WRAPPER
from tests.support.scripted import BIN
from tests.support.server import Server


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """A client for calls that change nothing."""
    with Server(tmp_path_factory.mktemp("configs")) as server:
        yield server.client()


def names(client):
    return [item["name"] for item in client.call("launchConfigs/list")["items"]]


def test_the_first_start_has_a_shell_and_hybrid_presets_without_bypass_flags(start_server):
    shell, *agents = start_server(env={"SHELL": "/bin/zsh"}).client().call("launchConfigs/list")["items"]
    assert (shell["cmd"], shell["mode"]) == (["/bin/zsh"], "terminal")
    assert sorted(agent["cmd"] for agent in agents) == [
        ["zsh", *WRAPPER, name] for name in ("claude", "codex", "omp", "opencode")
    ]
    assert {(it["mode"], it["autoApprove"], it["hybridSupport"]["supported"]) for it in agents} == {
        ("hybrid", False, True)
    }


def test_presets_do_not_come_back_once_the_file_exists(server, client):
    for item in client.call("launchConfigs/list")["items"]:
        client.call("launchConfigs/delete", id=item["id"])
    client = server.restart()
    assert names(client) == []
    assert client.refusal("session/create").code == "agent-preset/not-found"


def test_a_config_is_created_edited_and_deleted(server, client):
    fields = {"name": "Top", "cmd": ["top", "-d", "1"], "mode": "terminal"}
    config_id = client.call("launchConfigs/save", **fields, env={"KEY": "value"}, icon="📈")["id"]
    assert client.call("launchConfigs/save", **fields | {"name": " Load "}, id=config_id) == {"id": config_id}
    client = server.restart()
    listed = client.call("launchConfigs/list")["items"][-1]
    assert (listed["name"], listed["envNames"], listed["icon"], "env" in listed) == (
        "Load",
        ["KEY"],
        "📈",
        False,
    )
    assert client.call("launchConfigs/get", id=config_id)["env"] == {"KEY": "value"}
    assert (server.state / "launch-configs.json").stat().st_mode & 0o777 == 0o600
    client.call("launchConfigs/delete", id=config_id)
    for verb, arguments in (("get", {}), ("delete", {}), ("save", fields)):
        assert (
            client.refusal(f"launchConfigs/{verb}", id=config_id, **arguments).code
            == "agent-preset/not-found"
        )


@pytest.mark.parametrize(
    "change",
    [
        *({"name": name} for name in ("", "  ", "x" * 65, "Shell", "\x1b[31mRed")),
        *({"cmd": cmd} for cmd in ([], [""], ["x"] * 129, ["x" * 8193], ["a\0b"], ["\ud800"])),
        *({"env": env} for env in ({"": "x"}, {"A=hunter2": "x"}, {"A": "hunter2\0"}, {"A": "x" * 8193})),
        {"env": {f"V{number}": "" for number in range(65)}},
        {"mode": "both"},
    ],
    ids=lambda change: ascii(change)[:30],
)
def test_a_bad_field_is_named(shared, change):
    refusal = shared.refusal(
        "launchConfigs/save", **{"name": "New", "cmd": ["sh"], "mode": "terminal"} | change
    )
    assert (refusal.code, refusal.details["field"]) == ("agent-preset/invalid", *change)
    assert "hunter2" not in str(refusal)


def test_there_are_at_most_a_hundred_configs(server, client):
    configs = [{"name": f"c{number}", "cmd": ["sh"], "mode": "terminal"} for number in range(100)]
    server.stop()
    (server.state / "launch-configs.json").write_text(json.dumps({"version": 1, "configs": configs}))
    client = server.start().client()
    assert (
        client.refusal("launchConfigs/save", **configs[0] | {"name": "more"}).code == "gateway/limit-reached"
    )
    client.call("launchConfigs/save", **configs[0], id="c0")


@pytest.mark.parametrize(
    ("cmd", "reason"),
    [
        (["/opt/bin/claude", "--model", "opus", "a prompt"], None),
        (["/bin/zsh", *WRAPPER, "claude"], None),
        (["vim"], "unknown_agent"),
        (["bash", *WRAPPER], "unknown_agent"),
        (["env", "A=1", "claude"], "unsupported_form"),
        (["bash", "-c", "cd /tmp; claude"], "unsupported_form"),
        (["fish", *WRAPPER, "claude"], "unsupported_form"),
        (["claude", "--no-session-persistence"], "session_store"),
        (["claude", "-w"], "directory_arg"),
        (["bash", *WRAPPER, "claude", "-p", "hello"], "non_interactive"),
        (["claude", "doctor"], "non_interactive"),
        (["claude", "--resume=abc"], "session_arg"),
    ],
)
def test_the_server_judges_whether_a_command_can_be_hybrid(shared, cmd, reason):
    support = shared.call("launchConfigs/check", cmd=cmd)
    assert (support["supported"], support["reason"]) == (reason is None, reason)
    if reason:
        refusal = shared.refusal("launchConfigs/save", name="New", cmd=cmd, mode="hybrid")
        assert (refusal.code, refusal.details["reason"]) == ("agent-preset/invalid", reason)
        assert support["message"] in refusal.message


def test_the_verdict_looks_for_the_connector_on_the_configs_path_but_does_not_need_it(client):
    for path, installed in ((str(BIN), True), ("/nowhere", False)):
        support = client.call("launchConfigs/check", cmd=["claude"], env={"PATH": path})
        assert (support["agent"], support["installed"], support["connector"]["installed"]) == (
            *("claudecode", installed, installed),
        )
        client.call(
            "launchConfigs/save", name=str(installed), cmd=["claude"], mode="hybrid", env={"PATH": path}
        )


def test_a_file_as_an_editor_saves_it_is_read(server):
    document = {"version": 1, "configs": [{"name": "Mine", "cmd": ["sh"], "mode": "Terminal", "env": None}]}
    server.stop()
    text = "\ufeff\r\n" + json.dumps(document, indent=2).replace("\n", "\r\n")
    (server.state / "launch-configs.json").write_bytes(text.encode())
    assert server.start().client().call("session/create", agentPreset="Mine")["agentPreset"] == "Mine"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ('{"version": 1, "configs": [],}', "line 1"),
        ('{"version": 9, "configs": []}', "newer webmux"),
        ('{"version": 1, "configs": [{"name": "A", "cmd": "top", "mode": "terminal"}]}', 'config 1: "cmd"'),
        ('{"version": 1, "configs": [{"name": "A", "cmd": ["top"], "mode": "chat", "Env": {}}]}', '"Env"'),
    ],
)
def test_a_damaged_file_stays_untouched_and_one_off_commands_still_start(server, damage, cause):
    server.stop()
    (server.state / "launch-configs.json").write_text(damage)
    client = server.start().client()
    assert cause in client.call("launchConfigs/list")["problem"]
    assert (
        client.refusal("launchConfigs/save", name="B", cmd=["sh"], mode="terminal").code
        == "storage/unavailable"
    )
    assert client.refusal("session/create").code == "storage/unavailable"
    client.call("session/create", cmd=["sh"])
    server.stop()
    assert (server.state / "launch-configs.json").read_text() == damage
