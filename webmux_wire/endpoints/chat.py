"""What a chat view needs beyond `session/*`."""

from webmux_agents.host import Host
from webmux_agents.jsontext import Json
from webmux_wire.endpoint import unary


@unary("chat/resumeQueue")
def resume_queue(host: Host, *, session_id: str) -> None:
    chat = host.chats.of(host.sessions.get(session_id))
    if chat.queue.paused:
        host.supervisor.admit_prompt(chat.session)
        chat.queue.resume()
        chat.advance()


@unary("chat/clearQueue")
async def clear_queue(host: Host, *, session_id: str) -> None:
    chat = host.chats.of(host.sessions.get(session_id))
    chat.queue.clear(must_write=True)
    chat.advance()
    await chat.session.sync()


@unary("chat/setOption")
async def set_option(host: Host, *, session_id: str, config_id: str, value: str | bool) -> Json:
    session = host.sessions.get(session_id)
    await host.supervisor.wake(session)
    await host.chats.of(session).choose_option(config_id, value)
    await session.sync()
    return {"options": session.values["options"]}


@unary("chat/setPermissions")
async def set_permissions(host: Host, *, session_id: str, mode: str) -> None:
    session = host.sessions.get(session_id)
    host.chats.of(session).requests.set_mode(mode)
    await session.sync()


@unary("chat/answer")
def answer(
    host: Host,
    *,
    session_id: str,
    request_id: str,
    option_id: str | None = None,
    action: str | None = None,
    content: Json | None = None,
) -> None:
    host.chats.of(host.sessions.get(session_id)).requests.answer(request_id, option_id, action, content)
