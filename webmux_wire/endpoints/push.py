"""Web Push subscriptions."""

from webmux_agents.host import Host
from webmux_agents.jsontext import Json
from webmux_wire.endpoint import streaming, unary
from webmux_wire.stream import Stream


@unary("push/status")
async def status(host: Host, *, endpoint: str | None = None) -> Json:
    return await host.push.status(endpoint)


@unary("push/subscribe")
async def subscribe(
    host: Host, *, endpoint: str, keys: Json, language: str | None = None, origin: str | None = None
) -> None:
    await host.push.subscribe(endpoint, keys, language, origin)


@unary("push/unsubscribe")
async def unsubscribe(host: Host, *, endpoint: str) -> None:
    await host.push.unsubscribe(endpoint)


@unary("push/test")
async def send_test(host: Host, *, endpoint: str) -> None:
    await host.push.send_test(endpoint)


@streaming("push/looking")
async def looking(host: Host, stream: Stream, *, session_id: str, endpoint: str) -> None:
    with host.push.looking(endpoint, host.sessions.get(session_id).id):
        stream.send({"type": "looking"})
        await stream.hold()
