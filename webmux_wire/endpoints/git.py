"""The changes in a session's Git worktree."""

import asyncio
from contextlib import aclosing

from webmux_agents.errors import Refusal
from webmux_agents.files import git
from webmux_agents.host import Host
from webmux_agents.jsontext import Json
from webmux_wire.endpoint import streaming, unary
from webmux_wire.stream import Stream


async def _worktree(host: Host, session_id: str) -> str:
    cwd = host.sessions.get(session_id).cwd
    if root := await asyncio.to_thread(git.find_worktree, cwd):
        return root
    raise Refusal("git/not-a-repository", f"{cwd} is not in a Git repository", path=cwd)


@unary("git/status")
async def status(host: Host, *, session_id: str) -> Json:
    return await git.status(await _worktree(host, session_id))


@unary("git/diff")
async def diff(host: Host, *, session_id: str, path: str, area: str, old_path: str | None = None) -> Json:
    return await git.diff(await _worktree(host, session_id), path, area, old_path or path)


@streaming("git/follow")
async def follow(host: Host, stream: Stream, *, session_id: str) -> None:
    with host.sessions.get(session_id).on_removed.listening(stream.end):
        async with aclosing(git.follow_status(await _worktree(host, session_id), host.inotify)) as statuses:
            async for current in statuses:
                stream.send(current)
                await stream.drained()
