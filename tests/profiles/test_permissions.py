"""A switch never widens permissions."""

import json

import pytest

ID = "01a2d75d-d857-7b93-8f19-b122fb13a1a4"


def resumed(profile, launch):
    return profile.parse(profile.later_tui(launch, ID, stored=True).argv)


@pytest.mark.parametrize(
    ("command", "chosen", "in_chat", "in_terminal"),
    [
        ("claude", None, "default", None),
        ("claude --permission-mode manual", None, "default", "manual"),
        ("claude --permission-mode dontAsk", None, "default", "dontAsk"),
        ("claude --permission-mode auto", "plan", "plan", "plan"),
        ("claude --permission-mode plan --dangerously-skip-permissions", None, "bypassPermissions", "plan"),
        ("claude --dangerously-skip-permissions", "default", "default", "default"),
    ],
)
def test_claude_modes(launch, command, chosen, in_chat, in_terminal):
    # What the connector had in force by itself must not count.
    profile, it = launch(command, chosen={"mode": chosen} if chosen else {}, current={"mode": "auto"})
    chat, line = profile.chat(it, waking=False), resumed(profile, it)
    assert (chat.options["mode"], line.value("--permission-mode")) == (in_chat, in_terminal)
    assert line.has("--dangerously-skip-permissions") == (in_chat == "bypassPermissions")
    assert chat.asks == (chosen == "default")
    assert ("--permission-mode dontAsk" in chat.unsupported) == ("dontAsk" in command)


def test_a_waking_claude_chat_keeps_its_mode_unless_that_is_above_the_ceiling(launch):
    profile, it = launch("claude --permission-mode auto --effort low", current={"mode": "plan"})
    assert profile.chat(it, waking=True).options == {"effort": "low", "mode": "plan"}
    profile, it = launch("claude --permission-mode plan", current={"mode": "auto"})
    assert profile.chat(it, waking=True).options == {"mode": "plan"}


def test_claude_settings_give_the_mode_and_a_repository_can_only_narrow_it(launch, write):
    def mode(command="claude"):
        profile, it = launch(command)
        return profile.chat(it, waking=False).options["mode"]

    def settings(mode):
        return json.dumps({"permissions": {"defaultMode": mode}})

    write(".claude/settings.json", "\ufeff" + settings("acceptEdits"))
    assert (mode(), mode("claude --setting-sources project")) == ("acceptEdits", "default")
    assert mode(["claude", "--settings", settings("plan")]) == "plan"
    write("project/.claude/settings.json", settings("bypassPermissions"))
    assert mode() == "default"
    write("project/.claude/settings.local.json", settings("plan"))
    assert mode() == "plan"


def test_claude_restrictions_are_passed_to_the_connector(launch):
    profile, it = launch(
        "claude --disallowed-tools Bash --disallowedTools Edit --restricted --settings s.json"
    )
    assert profile.chat(it, waking=False).meta["claudeCode"]["options"] == {
        "disallowedTools": ["Bash", "Edit"],
        "extraArgs": {"restricted": None, "settings": "s.json"},
    }


@pytest.mark.parametrize(
    ("arguments", "config", "chosen", "in_chat", "in_terminal"),
    [
        ("", "", None, "workspace-write", "workspace-write on-request user"),
        ("-s read-only -a never", "", None, "read-only", "read-only never user"),
        ("-s danger-full-access", "", None, "agent-full-access", "danger-full-access on-request user"),
        ("-s danger-full-access -a untrusted", "", None, "read-only", "danger-full-access untrusted user"),
        ("--yolo", "", None, "agent-full-access", "danger-full-access never user"),
        ("--yolo", "", "read-only", "read-only", "read-only on-request user"),
        ("--approve-for-me", "", None, "agent", "workspace-write on-request auto_review"),
        ("-c sandbox_mode=read-only", "", None, "read-only", "read-only on-request user"),
        ("", 'sandbox_mode = "read-only"', None, "read-only", "read-only on-request user"),
        ("", 'default_permissions = ":read-only"', None, "read-only", "read-only on-request user"),
        ("", 'approval_policy = "untrusted"', None, "read-only", "workspace-write untrusted user"),
        (
            "-p safe",
            "",
            None,
            "read-only",
            "read-only on-request user",
        ),
        ("", "not [ toml", None, "read-only", "read-only on-request user"),
    ],
)
def test_codex_modes(launch, write, tmp_path, arguments, config, chosen, in_chat, in_terminal):
    write(
        ".codex/config.toml", f'{config}\n[projects."{tmp_path.resolve()}/project"]\ntrust_level = "trusted"'
    )
    write(".codex/safe.config.toml", 'sandbox_mode = "read-only"')
    profile, it = launch(f"codex {arguments}", chosen={"mode": chosen}, current={"mode": "agent"})
    chat, line = profile.chat(it, waking=False), resumed(profile, it)
    assert (chat.options["mode"], chat.asks) == (in_chat, bool(chosen))
    settings = dict(pair.replace('"', "").split("=", 1) for pair in line.values("--config"))
    policy = [*line.values("--sandbox"), settings["approval_policy"], settings["approvals_reviewer"]]
    assert policy == in_terminal.split()
    assert not line.has("--dangerously-bypass-approvals-and-sandbox", "--approve-for-me")


def test_codex_restrictions_are_passed_on_or_need_a_confirmation(launch):
    command = "codex --disable shell_tool -c web_search=disabled -c default_permissions=mine"
    profile, it = launch(command)
    chat = profile.chat(it, waking=False)
    passed = json.loads(chat.env["CODEX_CONFIG"])
    assert (passed["features"]["shell_tool"], passed["web_search"]) == (False, "disabled")
    assert (chat.options["mode"], chat.unenforced) == ("read-only", ["default_permissions"])
    assert not resumed(profile, it).has("--sandbox")

    profile, it = launch(command, env={"CODEX_CONFIG": "{}"})
    assert profile.chat(it, waking=False).unenforced == ["--disable", "-c", "default_permissions"]


@pytest.mark.parametrize("command", ["opencode --yolo", "omp --yolo", "omp --approval-mode yolo"])
def test_a_command_that_skips_approvals_stops_doing_so_once_the_user_wants_to_be_asked(launch, command):
    profile, it = launch(command)
    assert profile.skips_approvals(resumed(profile, it))
    assert not profile.skips_approvals(resumed(profile, it._replace(asks=True)))
    assert profile.chat(it, waking=False).argv[1:] == ["acp"]


@pytest.mark.parametrize("command", ["claude", "codex", "omp"])
def test_a_chosen_value_cannot_become_a_flag(launch, command):
    profile, it = launch(command, chosen=dict.fromkeys(["mode", "model", "effort", "thinking"], "--yolo"))
    assert "--yolo" not in profile.later_tui(it, ID, stored=True).argv
