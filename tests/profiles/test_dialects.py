"""What the profiles make of their connectors' words."""

import pytest

from webmux_agents.errors import Refusal


@pytest.mark.parametrize(
    ("command", "replayed"),
    [
        ("claude", "[Request interrupted by user for tool use]"),
        ("claude", '\n<context ref="file:///a.txt">\nalpha\n</context>'),
        ("claude", "/clear"),
        ("codex", "Implement the approved plan."),
        ("omp", "<system-reminder>\nYou stopped with 2 incomplete todo item(s)\n</system-reminder>"),
    ],
)
def test_what_an_agent_says_in_the_users_name_is_left_out(launch, command, replayed):
    dialect = launch(command)[0].dialect
    assert not dialect.typed_text(replayed).strip()
    assert dialect.typed_text("Why did you stop?") == "Why did you stop?"


def test_only_claude_is_sent_a_binary_file_and_only_a_pdf(launch):
    embedded = {
        it: launch(it)[0].dialect.embedded_binary_types for it in ("claude", "codex", "opencode", "omp")
    }
    assert embedded == {"claude": {"application/pdf"}, "codex": set(), "opencode": set(), "omp": set()}


def test_omp_failures_look_like_replies_or_internal_errors(launch):
    dialect = launch("omp")[0].dialect
    assert dialect.error_in_reply("401 bad key", {}) == "auth_required"
    assert dialect.error_in_reply("400 bad request", {}) == "agent_error"
    assert dialect.error_in_reply("404 is a status code", {"usage": {"totalTokens": 9}}) is None
    assert dialect.is_login_error(-32603, "Internal error: No model selected. Use /login")
    assert not dialect.is_login_error(-32603, "Internal error")


def test_omps_own_question_is_not_an_approval_even_with_the_same_choices(launch):
    dialect, schema = launch("omp")[0].dialect, {"properties": {"value": {"enum": ["Approve", "Deny"]}}}
    assert dialect.form_approval({"message": "Allow tool: write", "requestedSchema": schema})
    assert not dialect.form_approval({"message": "Publish the release?", "requestedSchema": schema})


@pytest.mark.parametrize(
    ("command", "code", "message", "meaning"),
    [
        ("claude", -32002, "Resource not found", "missing"),
        ("claude", -32603, "Session x is running in the background", "occupied"),
        ("codex", -32600, "thread x already has an active writer", "occupied"),
        ("codex", -32603, "Internal error: no rollout found for thread id x", "missing"),
        ("opencode", -32602, "Invalid params: session not found: ses_x", "missing"),
        ("omp", -32603, "Internal error: ACP session not found: x", "missing"),
    ],
)
def test_why_a_load_failed(launch, command, code, message, meaning):
    profile = launch(command)[0]
    assert profile.load_failure(Refusal("agent/error", message, rpcCode=code)) == meaning
    assert profile.load_failure(Refusal("agent/error", "Internal error", rpcCode=-32603)) is None
