"""How a prompt ended, in the log's terms. No I/O."""

from webmux_agents.acp.content import clip, text_field
from webmux_agents.acp.dialect import Dialect
from webmux_agents.jsontext import Json

COMPLETED = {"kind": "completed"}
INTERRUPTED = {"kind": "interrupted"}
ABORTED = {"kind": "aborted", "reason": {"kind": "user"}}

_STOP_REASONS: dict[str, Json] = {
    "cancelled": ABORTED,
    "refusal": {"kind": "blocked"},
    "max_tokens": {"kind": "max-tokens"},
    "max_turn_requests": {"kind": "max-tokens"},
}
_USAGE_FIELDS = {
    "inputTokens": "inputTokens",
    "outputTokens": "outputTokens",
    "totalTokens": "totalTokens",
    "cacheReadTokens": "cachedReadTokens",
    "cacheWriteTokens": "cachedWriteTokens",
    "reasoningTokens": "thoughtTokens",
}


def error_reason(code: str, message: str) -> Json:
    return {"kind": "error", "error": {"message": clip(message.strip(), 2000), "code": code}}


def reason_for_result(result: Json, reply: str, signalled_failure: bool, dialect: Dialect) -> Json:
    if reason := _STOP_REASONS.get(text_field(result, "stopReason")):
        return reason
    if code := dialect.error_in_reply(reply, result) or ("agent_error" if signalled_failure else None):
        return error_reason(code, reply or "The agent's turn failed")
    return COMPLETED


def usage_of(result: Json) -> Json | None:
    reported = result["usage"] if isinstance(result.get("usage"), dict) else {}
    usage = {
        name: reported[source] for name, source in _USAGE_FIELDS.items() if type(reported.get(source)) is int
    }
    return {"inputTokens": 0, "outputTokens": 0, **usage} if any(usage.values()) else None
