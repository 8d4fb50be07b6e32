"""Unary calls: a `client-request` envelope in, a `server-response` out."""

import logging
import uuid
from collections.abc import AsyncGenerator
from types import CoroutineType

from webmux_agents import jsontext
from webmux_agents.errors import Refusal, bad_request, system_refusal
from webmux_agents.host import Host
from webmux_agents.jsontext import Json
from webmux_wire.endpoint import NULL, UNARY, Encoded, Endpoint, canonical
from webmux_wire.limits import MAX_BODY_BYTES, MAX_BODY_VALUES
from webmux_wire.messages import HttpError, Request, Response

Attachment = tuple[list[str | int], bytes]

logger = logging.getLogger(__name__)


async def answer_call(host: Host, request: Request) -> Response:
    if request.method != "POST":
        raise HttpError(404, "not found")
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HttpError(415, "content type must be application/json")
    body = await request.read(MAX_BODY_BYTES)
    # Parsed, each `{},` takes twenty times its size. Only base64 and prose make a real call large.
    if len(body) > MAX_BODY_VALUES and sum(map(body.count, b",[{")) > MAX_BODY_VALUES:
        raise HttpError(413, f"the body holds more than {MAX_BODY_VALUES} commas and brackets")
    try:
        envelope = jsontext.decode(body)
    except ValueError as error:
        raise HttpError(400, f"body is not JSON: {error}") from None
    endpoint = UNARY.get(canonical(request.path.removeprefix("/api/")))
    if endpoint is None:
        raise HttpError(404, "not found")
    rpc_id = envelope.get("rpcId") if isinstance(envelope, dict) else None
    try:
        value = endpoint.handler(host, **open_envelope(endpoint, envelope))
        if isinstance(value, CoroutineType):
            value = await value
    except Refusal as refusal:
        logger.debug("%s was refused: %s", endpoint.name, refusal.code)
        return failure(rpc_id if isinstance(rpc_id, str) else "invalid-request", refusal)
    except OSError as error:
        return failure(str(rpc_id), system_refusal(error))
    return success(str(rpc_id), value)


def open_envelope(endpoint: Endpoint, envelope: object) -> Json:
    if not isinstance(envelope, dict) or envelope.get("type") != "client-request":
        raise bad_request('the body must be an object with type "client-request"')
    if not isinstance(envelope.get("rpcId"), str):
        raise bad_request("rpcId must be a string")
    if not isinstance(envelope.get("method"), str) or canonical(envelope["method"]) != endpoint.name:
        raise bad_request(f'method must be "{endpoint.name}", as in the path')
    return endpoint.bind(envelope.get("payload"), "gateway/input-invalid")


def failure(rpc_id: str, refusal: Refusal) -> Response:
    return Response.json(200, _envelope(rpc_id, {"ok": False, "error": refusal.as_json()}))


def success(rpc_id: str, value: object) -> Response:
    if isinstance(value, Encoded):
        template = b'{"type":"server-response","rpcId":%b,"result":{"ok":true,"value":%b}}'
        return Response(200, template % (jsontext.encode(rpc_id), value.json), "application/json")
    result = {"ok": True} if value is None else {"ok": True, "value": None if value is NULL else value}
    try:
        try:
            return Response.json(200, _envelope(rpc_id, result))
        except TypeError:  # It holds bytes, which are rare enough not to be looked for first.
            return _multipart(rpc_id, value)
    except (RecursionError, ValueError):
        return failure(rpc_id, Refusal("gateway/internal", "gateway: circular RPC result"))


def _envelope(rpc_id: str, result: Json) -> Json:
    return {"type": "server-response", "rpcId": rpc_id, "result": result}


def _detach_bytes(value: object, path: list[str | int], found: list[Attachment]) -> object:
    if isinstance(value, (bytes, bytearray, memoryview)):
        found.append((path, bytes(value)))
        return None
    if isinstance(value, dict):
        return {key: _detach_bytes(item, [*path, key], found) for key, item in value.items()}
    if isinstance(value, list):
        return [_detach_bytes(item, [*path, index], found) for index, item in enumerate(value)]
    return value


def _multipart(rpc_id: str, value: object) -> Response:
    found: list[Attachment] = []
    envelope = _envelope(rpc_id, {"ok": True, "value": _detach_bytes(value, [], found)})
    envelope["attachments"] = [
        {"path": path, "codec": "bytes", "part": f"bytes-{index}"} for index, (path, _) in enumerate(found)
    ]
    metadata = jsontext.encode(envelope)
    boundary = uuid.uuid4().hex

    async def parts() -> AsyncGenerator[bytes, None]:
        # Clients tell text from files by the presence of a filename.
        yield f'--{boundary}\r\nContent-Disposition: form-data; name="metadata"\r\n\r\n'.encode() + metadata
        for index, (_, content) in enumerate(found):
            yield (
                f"\r\n--{boundary}\r\n"
                f'Content-Disposition: form-data; name="bytes-{index}"; filename="bytes-{index}"\r\n'
                "Content-Type: application/octet-stream\r\n\r\n"
            ).encode()
            yield content
        yield f"\r\n--{boundary}--\r\n".encode()

    return Response(200, parts(), f"multipart/form-data; boundary={boundary}")
