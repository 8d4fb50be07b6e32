"""`$events`: what happens to sessions, host-wide."""

import uuid
from pathlib import Path

from webmux_agents.host import Host
from webmux_agents.jsontext import Json
from webmux_agents.session import Session
from webmux_wire.endpoint import streaming
from webmux_wire.endpoints.session.listing import row
from webmux_wire.stream import Stream


@streaming("$events")
async def events(host: Host, stream: Stream) -> None:
    def emit(name: str, *args: object) -> None:
        stream.send({"type": "emit", "event": f"api-session/{name}", "args": args})

    def appended(session: Session, event: Json) -> None:
        match event:
            case {"type": "turn/start"}:
                emit("status", session.id, True)
            case {"type": "turn/end", "data": {"reason": reason}}:
                if reason["kind"] == "error":
                    emit("error", session.id, reason["error"]["message"])
                emit("status", session.id, False)
            case {"type": "user/message", "data": {"source": {"kind": "user"}}}:
                emit("activity", session.id, event["time"])

    stream.send({"type": "ready", "clientId": str(uuid.uuid4()), "host": {"home": str(Path.home())}})
    with (
        host.sessions.on_added.listening(lambda session: emit("added", row(session))),
        host.sessions.on_removed.listening(lambda session: emit("removed", session.id)),
        host.sessions.on_event.listening(appended),
    ):
        await stream.hold()
