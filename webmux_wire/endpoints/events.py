"""`$events`: what happens to sessions, host-wide, and the questions that wait for any client's answer."""

import uuid
from pathlib import Path

from webmux_agents.errors import Refusal, bad_request
from webmux_agents.host import Host
from webmux_agents.jsontext import Json
from webmux_agents.session import Session
from webmux_wire.endpoint import UNARY, Endpoint, streaming
from webmux_wire.endpoints.session.listing import row
from webmux_wire.stream import Stream


def _why_interrupted(hybrid: Json | None) -> str | None:
    match hybrid:
        case {"state": "interrupted", "error": {"message": str(message)}}:
            return message
    return None


@streaming("$events")
async def events(host: Host, stream: Stream) -> None:
    def emit(name: str, *args: object) -> None:
        stream.send({"type": "emit", "event": f"api-session/{name}", "args": args})

    def appended(session: Session, event: Json) -> None:
        if host.chats.is_catching_up(session) or event["seq"] <= session.inherited_through:
            return  # History is not news.
        match event:
            case {"type": "turn/start"}:
                emit("status", session.id, True)
            case {"type": "turn/end", "data": {"reason": reason}}:
                if reason["kind"] == "error":
                    emit("error", session.id, reason["error"]["message"])
                emit("status", session.id, False)
            case {"type": "user/message", "data": {"source": {"kind": "user"}}}:
                emit("activity", session.id, event["time"])
            case {"type": "webmux/notice", "data": {"code": "agent-exited", "text": text}}:
                emit("error", session.id, text)
            case {"type": "webmux/state", "data": {"hybrid": hybrid}}:
                if (message := _why_interrupted(hybrid)) and session.id not in interrupted:
                    emit("error", session.id, message)
                (interrupted.add if message else interrupted.discard)(session.id)

    interrupted = {session.id for session in host.sessions if _why_interrupted(session.values.get("hybrid"))}
    client_id = str(uuid.uuid4())
    stream.send({"type": "ready", "clientId": client_id, "host": {"home": str(Path.home())}})
    with (
        host.sessions.on_added.listening(lambda session: emit("added", row(session))),
        host.sessions.on_removed.listening(lambda session: emit("removed", session.id)),
        host.sessions.on_event.listening(appended),
        host.chats.waterfalls.connected(client_id, stream.send),
    ):
        await stream.hold()


def result(host: Host, *, client_id: str, event_id: str, outcome: Json) -> None:
    if not client_id or not event_id or not _is_outcome(outcome):
        raise bad_request(
            "It needs a clientId, an eventId and an outcome of the kind next, result or rejected"
        )
    host.chats.waterfalls.receive(client_id, event_id, outcome)


def _is_outcome(outcome: Json) -> bool:
    match outcome:
        case {"kind": "next", **rest}:
            return not rest
        case {"kind": "result", **rest}:
            return rest.keys() <= {"value"}
        case {"kind": "rejected", "error": {"name": str(), "message": str(), **more}, **rest}:
            return not rest and more.keys() <= {"code", "details"} and isinstance(more.get("code", ""), str)
    return False


class _ResultEndpoint(Endpoint):
    """Unlike other endpoints, it has one code for all that is wrong with its arguments."""

    def bind(self, payload: object, wrong_type_code: str) -> Json:
        try:
            return super().bind(payload, wrong_type_code)
        except Refusal as refusal:
            raise bad_request(refusal.message) from None


UNARY["$events/result"] = _ResultEndpoint("$events/result", result, {})
