"""Projections: the values folded from a session's events. No I/O.

A fold takes the current values and an event, and returns the values that change. It never alters one in
place, because listeners hold on to them. Keys that start with `_` are working state and stay on the server.
"""

from collections.abc import Callable

from webmux_agents.jsontext import Json

PREVIEW_LINES = 3
PREVIEW_CHARACTERS = 300

STATISTICS = ("sessionStats", "tokenUsage")
_TIMINGS = ("turns", "steps", "llmMs", "toolMs", "ttftMs", "ttftSteps", "decodeMs", "decodeTokens")
_USAGE_SOURCES = {
    "uncachedInputTokens": "inputTokens",
    "outputTokens": "outputTokens",
    "cacheReadTokens": "cacheReadTokens",
    "cacheWriteTokens": "cacheWriteTokens",
}


def initial_values(header: Json) -> Json:
    return {
        "sessionStats": dict.fromkeys(_TIMINGS, 0),
        "tokenUsage": dict.fromkeys(_USAGE_SOURCES, 0),
        "inbox": {"next-turn": [], "next-step": []},
        "agentPreset": header.get("agentPreset"),
        "title": None,
        "todos": None,
        "mainTerminal": None,
        "modelSelection": {"lastUsed": None, "next": None},
        "sessionListMetadata": {"blank": True, "lastPromptAt": None},
        "turnBoundary": {"openTurnStartSeq": None, "lastTurn": 0},
        "replaced": [],
        "_titleSource": None,
        "_step": None,
        "_openCalls": {},
    }


def fold(values: Json, event: Json) -> Json:
    """The values that `event` changes. Raises ValueError for a type that must not be skipped."""
    handler = _FOLDS.get(event["type"])
    if handler is None and not event.get("ignorable"):
        raise ValueError(f"it holds an event of the unknown type {event['type']!r}")
    changes = handler(values, event) if handler else {}
    operation = event.get("surfaceOp")
    if isinstance(operation, dict):
        changes["replaced"] = [*values["replaced"], [operation["startSeq"], operation["endSeq"]]]
    return {key: value for key, value in changes.items() if values.get(key) != value}


def is_replaced(values: Json, seq: int) -> bool:
    return any(start <= seq <= end for start, end in values["replaced"])


def message_text(message: Json) -> str:
    return "\n".join(block["text"] for block in message["content"] if block["type"] == "text")


def _add(totals: Json, **amounts: int) -> Json:
    return {key: total + amounts.get(key, 0) for key, total in totals.items()}


def _add_usage(values: Json, usage: Json) -> Json:
    return _add(values["tokenUsage"], **{key: usage.get(source, 0) for key, source in _USAGE_SOURCES.items()})


def _nothing(values: Json, event: Json) -> Json:
    return {}


def _inbox_spliced(values: Json, event: Json) -> Json:
    data = event["data"]
    messages = list(values["inbox"][data["target"]])
    messages[data["start"] : data["start"] + data.get("removedCount", 0)] = data["inserted"]
    return {"inbox": {**values["inbox"], data["target"]: messages}}


def _turn_start(values: Json, event: Json) -> Json:
    return {
        "turnBoundary": {"openTurnStartSeq": event["seq"], "lastTurn": event["data"]["turn"]},
        "sessionListMetadata": {**values["sessionListMetadata"], "blank": False},
        "sessionStats": _add(values["sessionStats"], turns=1),
    }


def _turn_end(values: Json, event: Json) -> Json:
    return {"turnBoundary": {**values["turnBoundary"], "openTurnStartSeq": None}, "_openCalls": {}}


def _step_start(values: Json, event: Json) -> Json:
    return {
        "_step": {"step": event["data"]["step"], "startedAt": event["time"]},
        "sessionStats": _add(values["sessionStats"], steps=1),
    }


def _step_end(values: Json, event: Json) -> Json:
    return {"_step": None}


def _user_message(values: Json, event: Json) -> Json:
    if event["data"]["source"]["kind"] != "user":
        return {}
    return {"sessionListMetadata": {**values["sessionListMetadata"], "lastPromptAt": event["time"]}}


def _assistant_message(values: Json, event: Json) -> Json:
    data = event["data"]
    usage = data.get("usage", {})
    changes: Json = {"tokenUsage": _add_usage(values, usage)}
    if values["_step"] and data["stream"]:
        started, first = values["_step"]["startedAt"], data["stream"][0]
        first_token = max(started, first.get("time", first.get("time0", started)))
        changes["sessionStats"] = _add(
            values["sessionStats"],
            llmMs=max(0, event["time"] - started),
            ttftMs=first_token - started,
            ttftSteps=1,
            decodeMs=max(0, event["time"] - first_token),
            decodeTokens=usage.get("outputTokens", 0),
        )
    if text := message_text(data["message"]).strip()[:PREVIEW_CHARACTERS]:
        changes["preview"] = "\n".join([line for line in text.splitlines() if line.strip()][:PREVIEW_LINES])
    return changes


def _tool_call(values: Json, event: Json) -> Json:
    return {"_openCalls": {**values["_openCalls"], event["data"]["callId"]: event["time"]}}


def _tool_result(values: Json, event: Json) -> Json:
    calls = dict(values["_openCalls"])
    started = calls.pop(event["data"]["message"]["toolCallId"], event["time"])
    return {
        "_openCalls": calls,
        "sessionStats": _add(values["sessionStats"], toolMs=max(0, event["time"] - started)),
    }


def _title(values: Json, event: Json) -> Json:
    return {"title": event["data"]["title"], "_titleSource": event["data"]["source"]["kind"]}


def _discount(values: Json, event: Json) -> Json:
    return {
        key: _add(values[key], **{name: -amount for name, amount in event["data"][key].items()})
        for key in STATISTICS
    }


_FOLDS: dict[str, Callable[[Json, Json], Json]] = {
    "agent/inbox/spliced": _inbox_spliced,
    "turn/start": _turn_start,
    "turn/end": _turn_end,
    "step/start": _step_start,
    "step/end": _step_end,
    "user/message": _user_message,
    "assistant/message": _assistant_message,
    "assistant/attempt": _nothing,
    "system/message": _nothing,
    "tool/call": _tool_call,
    "tool/result": _tool_result,
    "approval/asked": _nothing,
    "approval/decided": _nothing,
    "agent-preset/selected": lambda _, event: {"agentPreset": event["data"]["agentPreset"]},
    "session/title": _title,
    "session/end-seed": _nothing,
    "model/selection": lambda _, event: {
        "modelSelection": dict.fromkeys(("lastUsed", "next"), event["data"])
    },
    "todo/write": lambda _, event: {"todos": event["data"]["todos"]},
    "webmux/state": lambda _, event: dict(event["data"]),
    "webmux/usage": lambda values, event: {"tokenUsage": _add_usage(values, event["data"])},
    "webmux/discount": _discount,
}
