"""The files of a session, and the directories that a new one may start in."""

import asyncio
import os

from webmux_agents.errors import Refusal, bad_request
from webmux_agents.files import git, path_search, reading
from webmux_agents.files.watching import PathWatch
from webmux_agents.host import Host
from webmux_agents.jsontext import Json
from webmux_agents.session import Session
from webmux_wire.endpoint import streaming, unary
from webmux_wire.stream import Stream


def _scope(host: Host, session_id: str) -> Session:
    if session := host.sessions.find(session_id):
        return session
    raise Refusal("gateway/lookup-not-found", f'There is no session "{session_id}"', sessionId=session_id)


async def _root(host: Host, session_id: str, root: str) -> str:
    session = _scope(host, session_id)
    if root == "temp":
        return str(await host.temp_folders.folder(session))
    if root == "worktree":
        return await asyncio.to_thread(
            lambda: git.find_worktree(session.cwd) or os.path.realpath(session.cwd)
        )
    if root != "cwd":
        raise bad_request("root is cwd, worktree or temp")
    return await asyncio.to_thread(os.path.realpath, session.cwd)


def _window(wanted: object) -> tuple[int, int] | None:
    if wanted is None:
        return None
    if isinstance(wanted, dict) and wanted.keys() <= {"offset", "length"}:
        offset, length = wanted.get("offset", 0), wanted.get("length", reading.MAX_PAGE_BYTES)
        if type(offset) is int and type(length) is int and offset >= 0 and length >= 1:
            return offset, length
    raise bad_request("options.range takes an offset from 0 and a length from 1")


@unary("workspaceFiles/stat")
async def stat(host: Host, *, workspace_file_scope_id: str, path: str) -> Json:
    return await asyncio.to_thread(reading.describe, _scope(host, workspace_file_scope_id).cwd, path)


@unary("workspaceFiles/read")
async def read(
    host: Host, *, workspace_file_scope_id: str, path: str, offset: int = 1, limit: int = reading.MAX_LINES
) -> Json:
    cwd = _scope(host, workspace_file_scope_id).cwd
    return await asyncio.to_thread(reading.read_lines, cwd, path, offset, limit)


@unary("workspaceFiles/readBytes")
async def read_bytes(
    host: Host, *, workspace_file_scope_id: str, path: str, options: Json | None = None
) -> Json:
    cwd, options = _scope(host, workspace_file_scope_id).cwd, options or {}
    if options.keys() - {"range", "baseFile", "followLink"} or not isinstance(
        options.get("baseFile", ""), str
    ):
        raise bad_request("options takes range, followLink, and baseFile as a path")
    if "baseFile" in options:
        path = await asyncio.to_thread(reading.beside, cwd, options["baseFile"], path)
    if options.get("followLink"):
        path = await asyncio.to_thread(reading.link_target, cwd, path)
    return await asyncio.to_thread(reading.read_bytes, cwd, path, _window(options.get("range")))


@unary("workspaceFiles/list")
async def list_directory(
    host: Host,
    *,
    workspace_file_scope_id: str,
    path: str,
    root: str = "cwd",
    limit: int = reading.DEFAULT_ENTRIES,
) -> Json:
    directory = await _root(host, workspace_file_scope_id, root)
    return await asyncio.to_thread(reading.list_directory, directory, path, limit)


@unary("workspaceFiles/search")
async def search(host: Host, *, workspace_file_scope_id: str, query: str, root: str = "cwd") -> Json:
    return await path_search.find(await _root(host, workspace_file_scope_id, root), query)


@unary("workspaceFiles/roots")
async def roots(host: Host, *, workspace_file_scope_id: str) -> Json:
    paths = {root: await _root(host, workspace_file_scope_id, root) for root in ("cwd", "worktree")}
    return paths | {"temp": str(host.temp_folders.path_of(_scope(host, workspace_file_scope_id)))}


def _watch_target(root: str, path: str) -> str:
    target = reading.link_target(root, path)
    return reading.confine(root, path) if os.path.isdir(target) else target


@streaming("workspaceFiles/changes")
async def changes(
    host: Host, stream: Stream, *, workspace_file_scope_id: str, path: str, root: str = "cwd"
) -> None:
    target = await asyncio.to_thread(_watch_target, await _root(host, workspace_file_scope_id, root), path)
    with (
        PathWatch(host.inotify, target) as watch,
        _scope(host, workspace_file_scope_id).on_removed.listening(stream.end),
    ):
        await watch.arm()
        stream.send({"kind": "ready"})
        while True:
            stream.send({"kind": "change", "change": await watch.next_change()})
            await stream.drained()


@unary("directories/list")
async def list_subdirectories(host: Host, *, path: str = "~") -> Json:
    return await asyncio.to_thread(reading.list_subdirectories, path)
