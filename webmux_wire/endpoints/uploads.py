"""Uploads, and the temp folder that holds them."""

from webmux_agents.errors import Refusal, bad_request
from webmux_agents.host import Host
from webmux_agents.jsontext import Json
from webmux_agents.temp_folders import MAX_UPLOAD_BYTES, upload_too_large
from webmux_wire.endpoint import route, unary
from webmux_wire.messages import Request, Response

_STATUS = {
    "gateway/bad-request": 400,
    "session/not-found": 404,
    "upload/timed-out": 408,
    "upload/too-large": 413,
}


@unary("uploads/folder")
async def folder(host: Host, *, session_id: str) -> Json:
    return {"path": str(await host.temp_folders.folder(host.sessions.get(session_id)))}


@route("/api/session.upload", "POST")
async def upload(host: Host, request: Request) -> Response:
    try:
        if not request.query.get("sessionId"):
            raise bad_request("sessionId is missing")
        session = host.sessions.get(request.query["sessionId"])
        if int(request.headers.get("content-length", 0)) > MAX_UPLOAD_BYTES:
            raise upload_too_large()
        path, size = await host.temp_folders.receive(session, request.query.get("name", ""), request.chunks())
    except Refusal as refusal:
        return Response.json(_STATUS.get(refusal.code, 507), {"error": refusal.as_json()})
    return Response.json(200, {"receiptId": path.name, "name": path.name, "path": str(path), "bytes": size})
