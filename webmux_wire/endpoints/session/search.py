"""Search in the messages of all sessions."""

from webmux_agents import search
from webmux_agents.errors import storage_unavailable
from webmux_agents.host import Host
from webmux_agents.jsontext import Json
from webmux_wire.endpoint import unary


@unary("session/search")
async def search_sessions(host: Host, *, query: str) -> Json:
    try:
        return await search.search(host.sessions, query)
    except OSError as error:
        raise storage_unavailable(f"Cannot read a session's history: {error.strerror}") from None
