"""Settings and quick commands, shared by all devices."""

from webmux_agents.host import Host
from webmux_agents.jsontext import Json
from webmux_wire.endpoint import streaming, unary
from webmux_wire.stream import Stream


@unary("settings/get")
def get(host: Host) -> Json:
    return host.settings.values


@unary("settings/update")
async def update(host: Host, *, values: Json) -> Json:
    await host.settings.update(values)
    return host.settings.values


@streaming("settings/follow")
async def follow(host: Host, stream: Stream) -> None:
    stream.send(host.settings.values)
    with host.settings.on_change.listening(lambda: stream.send(host.settings.values)):
        await stream.hold()
