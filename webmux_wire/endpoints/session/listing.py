"""Sessions at a glance: their rows, titles and projections."""

from operator import attrgetter
from typing import NamedTuple
from weakref import WeakKeyDictionary

from webmux_agents import jsontext
from webmux_agents.errors import Refusal
from webmux_agents.host import Host
from webmux_agents.jsontext import Json
from webmux_agents.session import Session
from webmux_wire.endpoint import NULL, Encoded, streaming, unary
from webmux_wire.stream import Stream

# What a list needs. Command menus and option lists would make each row many times larger.
ROW_PROJECTIONS = (
    *("title", "agentPreset", "sessionListMetadata", "launch", "hybrid", "mainTerminal"),
    *("status", "attention", "preview"),
)


def is_live(session: Session) -> bool:
    hybrid = session.values.get("hybrid")
    return hybrid is None or hybrid["state"] == "active"


def row(session: Session) -> Json:
    values = session.values
    hybrid = values.get("hybrid")
    result = {
        "sessionId": session.id,
        "updatedAt": session.updated_at,
        "running": session.running,
        "blank": values["sessionListMetadata"]["blank"],
        "agentAvailable": bool(hybrid) and is_live(session) and not values["hybrid"]["dormant"],
        "cwd": session.cwd,
        "projections": {
            "kind": "sequenced",
            "asOfSeq": session.cursor,
            "values": {key: values[key] for key in ROW_PROJECTIONS if key in values},
        },
    }
    if parent := session.header.get("parentSession"):
        result["parentSessionId"] = parent
    return result


class _CachedRow(NamedTuple):
    cursor: int
    updated_at: int
    json: bytes


_rows: WeakKeyDictionary[Session, _CachedRow] = WeakKeyDictionary()


def _cached_row(session: Session) -> _CachedRow:
    """A row changes only with an event."""
    cached = _rows.get(session)
    if cached is None or cached.cursor != session.cursor:
        cached = _rows[session] = _CachedRow(
            session.cursor, session.updated_at, jsontext.encode(row(session))
        )
    return cached


@unary("session/list")
def list_sessions(host: Host, *, cursor: str | None = None) -> Encoded:
    rows = sorted(map(_cached_row, host.sessions), key=attrgetter("updated_at"), reverse=True)
    return Encoded(b'{"items":[%b]}' % b",".join([it.json for it in rows]))


@unary("session/projections")
def projections(host: Host, *, session_id: str) -> object:
    session = host.sessions.find(session_id)
    return {"kind": "sequenced", **session.projections()} if session else NULL


@unary("session/rename")
async def rename(host: Host, *, session_id: str, title: str) -> Json:
    session = host.sessions.get(session_id)
    event = session.set_title(title, "user")
    if event is None:
        raise Refusal("session/title-invalid", "A title must not be blank", sessionId=session_id)
    await session.sync()
    return {"title": event["data"]["title"], "seq": event["seq"]}


@streaming("session/control")
async def control(host: Host, stream: Stream) -> None:
    def changed(session: Session, key: str, value: object, seq: int) -> None:
        stream.send({"type": "projection", "sessionId": session.id, "key": key, "value": value, "seq": seq})

    baseline = {session.id: session.projections() for session in host.sessions if is_live(session)}
    stream.send({"type": "baseline", "value": {"projections": baseline}})
    with host.sessions.on_projection.listening(changed):
        await stream.hold()
