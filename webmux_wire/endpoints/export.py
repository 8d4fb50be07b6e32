"""The download of a session's log."""

from collections.abc import AsyncGenerator

from webmux_agents import export
from webmux_agents.errors import Refusal
from webmux_agents.host import Host
from webmux_wire.endpoint import route
from webmux_wire.messages import HttpError, Request, Response


async def _body(entries: list[export.Entry]) -> AsyncGenerator[bytes, None]:
    pieces = export.archive(entries)
    try:
        async for piece in pieces:
            yield piece
    except OSError as error:
        # The status is sent, so only a broken connection can say that the archive is not whole.
        raise ConnectionAbortedError from error
    finally:
        await pieces.aclose()


@route("/api/session.export", "GET", "HEAD")
async def download(host: Host, request: Request) -> Response:
    session_id, descendants = request.query.get("sessionId"), request.query.get("includeDescendants", "false")
    if not session_id:
        raise HttpError(400, "missing sessionId query parameter")
    if descendants not in ("true", "false"):
        raise HttpError(400, "includeDescendants must be true or false")
    try:
        session = host.sessions.get(session_id)
        entries = await export.plan(
            export.with_descendants(session, host.sessions if descendants == "true" else ())
        )
    except (OSError, Refusal) as error:
        if isinstance(error, Refusal) and error.code == "session/not-found":
            raise HttpError(404, "session not found") from None
        raise HttpError(500, "session log export failed to prepare the stored artifact") from None
    disposition = f'attachment; filename="dsh-session-{export.safe_name(session_id)}.zip"'
    return Response(200, _body(entries), "application/zip", {"content-disposition": disposition})
