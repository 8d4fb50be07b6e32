"""The `attention` projection: why a session wants its user. It stays until something clears it."""

from typing import Literal

from webmux_agents.jsontext import Json
from webmux_agents.session import Session, now_ms

Kind = Literal["question", "permission", "error", "done", "notify", "bell"]
Source = Literal["agent", "terminal"]

_STRENGTH = {"question": 5, "permission": 5, "error": 4, "done": 3, "notify": 2, "bell": 1}


def raised(current: Json | None, kind: Kind, source: Source) -> Json:
    """The attention after a signal. A weaker or repeated one changes nothing."""
    if current and (current["kind"] == kind or _STRENGTH[current["kind"]] > _STRENGTH[kind]):
        return current
    return {"kind": kind, "source": source, "since": now_ms()}


def raise_attention(session: Session, kind: Kind, source: Source) -> None:
    session.set_state(attention=raised(session.values.get("attention"), kind, source))


def clear_attention(session: Session) -> None:
    session.set_state(attention=None)
