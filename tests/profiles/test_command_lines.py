"""Which commands can be hybrid, and what becomes of their arguments."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webmux_agents.profiles import PROFILES
from webmux_agents.profiles.base import Launch
from webmux_agents.profiles.flags import words

ID = "01a2d75d-d857-7b93-8f19-b122fb13a1a4"
REFUSED = {
    "directory_arg": """claude -w; claude --worktree=x; claude --tmux=classic; codex -C x; codex -Cx;
        codex --worktree; opencode src; opencode --auto -- src; omp --cwd x""",
    "session_store": """claude --no-session-persistence; claude --environment x; claude --cloud;
        codex --remote x; codex --cloud; codex --env x; opencode --server x; omp --session-dir x;
        omp --no-session""",
    "non_interactive": """claude -p hi; claude --bg; claude --desktop; claude --model opus mcp;
        claude daemon; claude --version; codex exec hi; codex -m x e; codex app-server; codex -V;
        opencode run hi; opencode acp; opencode --completions zsh; omp -p hi; omp --mode rpc; omp acp;
        omp wt; omp --export x""",
    "session_arg": """claude -c; claude -cp; claude -r; claude --resume=x; claude --session-id x;
        claude --teleport; claude --from-pr 1; claude --fork-session; codex resume; codex -m x fork;
        opencode -s x; opencode -c; omp -r; omp --session x; omp --fork x; omp --from-claude""",
}
ACCEPTED = """claude; claude --model mcp; claude --add-dir a mcp; claude --name -p; claude -- -p;
    codex -m resume; codex -i a.png exec; codex fix; opencode --prompt run; opencode --model a/b;
    omp launch; omp --model acp; omp --some-extension-flag"""


@pytest.mark.parametrize(
    ("command", "reason"),
    [(it.strip(), reason) for reason, text in [*REFUSED.items(), (None, ACCEPTED)] for it in text.split(";")],
)
def test_the_verdict(launch, command, reason):
    profile, it = launch(command)
    objection = profile.objection(it.line)
    assert (objection and objection[0]) == reason


@pytest.mark.parametrize(
    ("command", "resumed", "dropped"),
    [
        (
            "claude hello --model=opus -n Name --add-dir a b --new-flag",
            f"claude --model=opus --add-dir a b --resume {ID}",
            ["hello", "-n", "--new-flag"],
        ),
        ("opencode --prompt hi --auto", f"opencode --standalone --auto --session {ID}", ["--prompt"]),
        ("opencode --standalone", f"opencode --standalone --session {ID}", []),
        ("omp --profile work hi @a.txt", f"omp --profile work --resume {ID}", ["hi", "@a.txt"]),
    ],
)
def test_a_resume_keeps_settings_and_reports_the_rest(launch, command, resumed, dropped):
    profile, it = launch(command)
    start = profile.later_tui(it, ID, stored=True)
    assert (start.argv, start.dropped) == (resumed.split(), dropped)


def test_codex_resumes_without_its_daemon_and_takes_no_flag_twice(launch):
    profile, it = launch("codex --no-daemon -mold --search hi -i a.png b.png", chosen={"model": "new"})
    start = profile.later_tui(it, ID, stored=True)
    assert start.argv[-2:] == ["resume", ID]
    assert [start.argv.count(word) for word in ("--no-daemon", "--model", "-mold", "--search")] == [
        1,
        1,
        0,
        1,
    ]
    assert start.dropped == ["hi", "-i"]
    profile, it = launch("codex -- hi")
    first = profile.first_tui(it).argv
    assert (first[1], first[-2:]) == ("--no-daemon", ["--", "hi"])


@pytest.mark.parametrize(
    ("command", "ending"),
    [("claude", ["--session-id", ID]), ("opencode", ["--session", ID]), ("codex", []), ("omp", [])],
)
def test_an_empty_conversation_is_not_resumed(launch, command, ending):
    profile, it = launch(command)
    argv = profile.later_tui(it, ID, stored=False).argv
    assert argv[-2:] == ending if ending else ID not in argv


def test_what_has_no_effect_in_chat_is_named_without_its_value(launch):
    expected = {
        "claude --ide --debug-file=secret --mcp-config a b --bare": ["--ide", "--debug-file", "--mcp-config"],
        "codex --search -p secret --enable x -m y": ["--search", "-p", "--enable"],
        "opencode --auto --log-level secret": ["--log-level"],
        "omp --api-key secret": [],
    }
    for command, unsupported in expected.items():
        profile, it = launch(command)
        assert list(profile.chat(it, waking=False).unsupported) == unsupported


def test_a_value_attached_to_a_short_flag_is_not_shown(launch):
    profile, it = launch("codex -psecret")
    assert profile.chat(it, waking=False).unsupported == ["-p"]


def test_connectors_run_the_same_program_as_the_terminal(launch):
    profile, it = launch("claude")
    assert profile.chat(it, waking=False).env == {"CLAUDE_CODE_EXECUTABLE": "/opt/claude"}
    profile, it = launch("codex")
    assert (
        profile.chat(it, waking=False).env.items() >= {"CODEX_PATH": "/opt/codex", "NO_BROWSER": "1"}.items()
    )
    profile, it = launch("opencode --standalone --auto")
    assert profile.chat(it, waking=False).argv == ["opencode", "acp"]
    profile, it = launch("omp --profile work --no-tools hi")
    assert profile.chat(it, waking=False).argv == ["omp", "acp", "--profile", "work", "--no-tools"]


@pytest.mark.parametrize(
    ("command", "connector", "tui", "named"),
    [
        ("claude", "0.99.1", "2.1.316", []),
        ("claude", "0.117.1", "2.1.99", ["Claude Code 2.1.99"]),
        ("claude", "0.98.0", None, ["claude-agent-acp 0.98.0"]),
        ("codex", "dev", None, []),
        ("opencode", "1.19.5", None, ["OpenCode 1.19.5"]),
    ],
)
def test_only_older_versions_get_a_notice(launch, command, connector, tui, named):
    notice = launch(command)[0].version_notice({"agentInfo": {"version": connector}}, tui)
    assert (
        [sentence.partition(" is older")[0] for sentence in notice.split(". ")] == named
        if named
        else not notice
    )


@st.composite
def command_lines(draw):
    profile = draw(st.sampled_from(PROFILES))
    usable = [spelling for spelling, flag in profile.flags.items() if flag.treatment in ("keep", "drop")]
    flag = st.sampled_from(usable) | st.sampled_from(usable) | st.sampled_from(sorted(profile.flags))
    value = st.sampled_from(["", "-", "--", "=", "a=b", "a=[", "a=1979-05-27", "plan"]) | st.text(max_size=4)
    word = flag | value | st.tuples(flag, st.sampled_from(["", "="]), value).map("".join)
    return profile, [profile.executable, *draw(st.lists(word, max_size=7))]


@settings(max_examples=300)
@given(command_lines())
def test_any_command_line_is_read_whole_and_resumes_the_right_conversation(case):
    profile, argv = case
    line = profile.parse(argv)
    assert words(line.arguments) in (argv[1:], argv[1:-1] if argv[-1] == "--" else None)
    if profile.objection(line):
        return
    launch = Launch(line, argv[0], {"HOME": "/nowhere"}, "/nowhere/project")
    launch = launch._replace(configured=profile.configured(launch))
    json.dumps(profile.chat(launch, waking=False), default=dict)

    again = profile.parse(profile.later_tui(launch, ID, stored=True).argv)
    selecting = [word for it in again.dropped() for word in it.words]
    assert selecting in (["--resume", ID], ["--session", ID], ["resume", ID])
    policy = (
        "--sandbox",
        "--ask-for-approval",
        "--approve-for-me",
        "--dangerously-bypass-approvals-and-sandbox",
    )
    assert set(line.without(*policy).kept()) <= set(again.kept())
