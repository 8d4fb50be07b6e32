"""Workspaces, pins and the archive."""

from contextlib import suppress

from webmux_agents.errors import Refusal
from webmux_agents.host import Host
from webmux_agents.jsontext import Json
from webmux_agents.session import Session
from webmux_wire.endpoint import streaming, unary
from webmux_wire.stream import Stream


@unary("workspace/create")
async def create(host: Host, *, path: str) -> Json:
    view, created = await host.workspaces.create(path)
    return {"workspace": view, "created": created}


@unary("workspace/initializeDefault")
async def initialize_default(host: Host) -> Json | None:
    if host.workspaces.registry.views:
        return None
    view, _ = await host.workspaces.create(host.start_directory)
    return {"workspace": view}


@unary("workspace/rename")
async def rename(host: Host, *, workspace_id: str, title: str) -> Json:
    return {"workspace": await host.workspaces.rename(workspace_id, title)}


@unary("workspace/delete")
async def delete(host: Host, *, workspace_id: str) -> Json:
    await host.workspaces.delete(workspace_id)
    return {"deleted": True}


@unary("workspace/insertBefore")
async def insert_before(host: Host, *, workspace_id: str, before_workspace_id: str | None = None) -> Json:
    return {"workspaceIds": await host.workspaces.move(workspace_id, before_workspace_id)}


@unary("workspace/insertSessionBefore")
async def insert_session_before(
    host: Host, *, workspace_id: str, session_id: str, before_session_id: str | None = None
) -> Json:
    return {"workspace": await host.workspaces.move_session(workspace_id, session_id, before_session_id)}


def _activity(host: Host, session: Session) -> list[Json]:
    # A plain shell counts as running after any output, so only an agent's own status tells of a turn.
    in_turn = session.running or (session.values.get("hybrid") and session.values.get("status") == "running")
    return [
        {"kind": kind} for kind, active in (("turn", in_turn), ("job", host.jobs.running(session))) if active
    ]


async def _stop_activity(host: Host, session: Session) -> None:
    if session.values["hybrid"]["side"] != "acp":
        await host.supervisor.close(session)
        return
    # A chat stays open, as clients of the wire reference have no call that resumes a closed one.
    host.chats.of(session).cancel()
    for job in host.jobs.of(session.id):
        if not job.is_settled:
            with suppress(Refusal):  # With no process of its own, it ends with the turn.
                await job.kill()


@unary("workspace/archiveSession")
async def archive_session(host: Host, *, session_id: str, stop_activity: bool = False) -> Json:
    session = host.sessions.get(session_id)
    if not stop_activity and (activity := _activity(host, session)):
        message = "The session is still working; stop it first, or pass stopActivity"
        raise Refusal("workspace/session-active", message, sessionId=session_id, activity=activity)
    await host.workspaces.set_archived(session_id, True)
    if stop_activity and _activity(host, session):
        await _stop_activity(host, session)
    return {"archivedSessionIds": host.workspaces.registry.archived}


@unary("workspace/unarchiveSession")
async def unarchive_session(host: Host, *, session_id: str) -> Json:
    return {"archivedSessionIds": await host.workspaces.set_archived(session_id, False)}


@unary("workspace/pinSession")
async def pin_session(host: Host, *, session_id: str) -> Json:
    return {"pinnedSessionIds": await host.workspaces.set_pinned(session_id, True)}


@unary("workspace/unpinSession")
async def unpin_session(host: Host, *, session_id: str) -> Json:
    return {"pinnedSessionIds": await host.workspaces.set_pinned(session_id, False)}


@streaming("workspace/follow")
async def follow(host: Host, stream: Stream) -> None:
    stream.send({"type": "baseline", "value": host.workspaces.registry.as_json()})
    with host.workspaces.on_change.listening(stream.send):
        await stream.hold()
