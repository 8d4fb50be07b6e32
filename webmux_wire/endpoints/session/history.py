"""A session's events: pages of the past, and the stream of new ones."""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack

from webmux_agents import jsontext
from webmux_agents.errors import Refusal, bad_request
from webmux_agents.host import Host
from webmux_agents.jsontext import Json
from webmux_agents.paging import DEFAULT_MESSAGES, PageSize, read_page
from webmux_agents.session import Session
from webmux_wire.endpoint import gateway_error, streaming, unary
from webmux_wire.stream import Stream


def _addressed_session(host: Host, address: Json) -> Session:
    match address:
        case {"kind": "session", "sessionId": str(session_id)}:
            return host.sessions.get(session_id)
        case {"kind": "subagent", "parentSessionId": str(parent), "childSessionId": str(child)}:
            message = "An agent's subagents are part of its own session and have no address"
            raise Refusal("subagent/not-found", message, parentSessionId=parent, childSessionId=child)
    raise ValueError('address must be {"kind": "session", "sessionId": "..."}')


def _page_size(max_messages: int, turn_window: Json | None) -> PageSize:
    if max_messages < 1:
        raise ValueError("maxMessages must be positive")
    if turn_window is None:
        return PageSize(max_messages)
    minimums = [turn_window.get("minMessages"), turn_window.get("minTurns")]
    if not all(type(minimum) is int and minimum >= 0 for minimum in minimums):
        raise ValueError("turnWindow needs minMessages and minTurns, as whole numbers")
    return PageSize(max_messages, *minimums)


def _event_item(event: Json) -> bytes:
    return jsontext.encode({"type": "event", "event": event})


@unary("session/page")
async def page(
    host: Host,
    *,
    address: Json,
    through_seq: int,
    before_seq: int | None = None,
    max_messages: int = DEFAULT_MESSAGES,
    turn_window: Json | None = None,
) -> Json:
    try:
        size, session = _page_size(max_messages, turn_window), _addressed_session(host, address)
    except ValueError as error:
        raise bad_request(str(error)) from None
    if not -1 <= through_seq <= session.cursor:
        raise bad_request(f"throughSeq must be between -1 and the session's cursor, {session.cursor}")
    if before_seq is not None and before_seq < 0:
        raise bad_request("beforeSeq must not be negative")
    stop = through_seq + 1 if before_seq is None else min(through_seq + 1, before_seq)
    return await asyncio.to_thread(read_page, session.log, stop, size)


@streaming("session/follow")
async def follow(
    host: Host,
    stream: Stream,
    *,
    address: Json,
    max_messages: int = DEFAULT_MESSAGES,
    turn_window: Json | None = None,
    assistant_stream: bool = False,
) -> None:
    try:
        size, session = _page_size(max_messages, turn_window), _addressed_session(host, address)
    except ValueError as error:
        raise gateway_error(stream.endpoint, "gateway/arguments-invalid", str(error)) from None
    host.supervisor.notice_viewer(session)
    snapshot = {
        "type": "snapshot",
        "header": session.header,
        "cursor": session.cursor,
        "projections": session.projections(),
    }
    # What happens while the page is read from disk follows the snapshot.
    held_back: list[bytes] = []
    send: Callable[[bytes], None] = held_back.append
    with ExitStack() as listening:
        listening.enter_context(session.on_removed.listening(stream.end))
        listening.enter_context(session.on_event.listening(lambda event: send(_event_item(event))))
        if assistant_stream:
            live = host.chats.of(session).timeline.live
            snapshot["assistantStream"] = live.baseline()
            listening.enter_context(live.on_item.listening(lambda item: send(item)))
        stream.send(snapshot | await asyncio.to_thread(read_page, session.log, len(session.log), size))
        for item in held_back:
            stream.send_encoded(item)
        send = stream.send_encoded
        await stream.hold()
