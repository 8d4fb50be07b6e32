"""webmux with endpoints that put sessions into any state without running an agent."""

import sys
from pathlib import Path

import webmux
from webmux_wire.endpoint import unary

COMMAND = [sys.executable, str(Path(__file__))]


@unary("probe/session")
async def add_session(host, *, cwd: str = "/", session_id: str | None = None, parent: str | None = None):
    return (await host.sessions.create(session_id, cwd, **{"parentSession": parent} if parent else {})).id


@unary("probe/append")
def append(host, *, session_id: str, events: list[dict[str, object]]):
    for event in events:
        host.sessions.get(session_id).append(event["type"], event["data"])


@unary("probe/rewind")
async def rewind(host, *, session_id: str, start: int, end: int):
    await host.sessions.get(session_id).replace_range(start, end, "Rewound")


@unary("probe/attach")
async def attach(host, *, workspace_id: str, session_id: str):
    await host.workspaces.attach(workspace_id, host.sessions.get(session_id))


@unary("probe/resolveUpload")
async def resolve_upload(host, *, session_id: str, receipt_id: str):
    return str(await host.temp_folders.resolve_upload(host.sessions.get(session_id), receipt_id))


@unary("probe/remove")
async def remove(host, *, session_id: str):
    await host.sessions.remove(host.sessions.get(session_id))


if __name__ == "__main__":
    sys.exit(webmux.main())
