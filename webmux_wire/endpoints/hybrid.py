"""`hybrid/*`: switching sides, resuming and removing."""

import os
from collections.abc import Collection
from typing import TypeVar

from webmux_agents.errors import bad_request
from webmux_agents.host import Host
from webmux_agents.hybrid.launcher import is_conversation_id
from webmux_agents.hybrid.machine import CHOICES, SIDES
from webmux_agents.hybrid.passage import Wish
from webmux_agents.hybrid.terminal_side import DEFAULT_SIZE
from webmux_agents.jsontext import Json
from webmux_wire.endpoint import unary

Word = TypeVar("Word", bound=str)


def one_of(field: str, value: str, allowed: Collection[Word]) -> Word:
    for word in allowed:
        if word == value:
            return word
    raise bad_request(f"{field} must be one of {', '.join(allowed)}")


def checked_directory(cwd: str) -> str:
    if not os.path.isabs(cwd) or "\0" in cwd:
        raise bad_request("cwd must be an absolute path")
    return cwd.rstrip(os.sep) or os.sep


def wish(conversation_id: str | None, confirm: list[str] | None, cols: int | None, rows: int | None) -> Wish:
    if conversation_id is not None and not is_conversation_id(conversation_id):
        raise bad_request("agentSessionId is not the id of a conversation")
    size = (cols or DEFAULT_SIZE[0], rows or DEFAULT_SIZE[1]) if cols or rows else None
    return Wish(conversation_id, confirm or (), size)


@unary("hybrid/switch")
async def switch(
    host: Host,
    *,
    session_id: str,
    to: str,
    agent_session_id: str | None = None,
    confirm: list[str] | None = None,
    cols: int | None = None,
    rows: int | None = None,
) -> Json:
    target, wanted = one_of("to", to, SIDES), wish(agent_session_id, confirm, cols, rows)
    return await host.supervisor.switch(host.sessions.get(session_id), target, wanted)


@unary("hybrid/choose")
def choose(host: Host, *, session_id: str, choice: str) -> None:
    host.supervisor.choose(host.sessions.get(session_id), one_of("choice", choice, CHOICES))


@unary("hybrid/resume")
async def resume(
    host: Host,
    *,
    session_id: str,
    side: str,
    agent_session_id: str | None = None,
    confirm_without_env: bool = False,
    confirm: list[str] | None = None,
    cols: int | None = None,
    rows: int | None = None,
) -> Json:
    target, wanted = one_of("side", side, SIDES), wish(agent_session_id, confirm, cols, rows)
    session = host.sessions.get(session_id)
    return await host.supervisor.resume(session, target, wanted, without_env=confirm_without_env)


@unary("hybrid/remove")
async def remove(host: Host, *, session_id: str) -> None:
    await host.supervisor.remove(host.sessions.get(session_id))


@unary("hybrid/conversations")
async def conversations(host: Host, *, agent_preset: str, cwd: str) -> Json:
    config = host.launch_configs.get(agent_preset)
    return {"items": await host.supervisor.conversations(config, checked_directory(cwd))}
