"""Workspaces (named directories that group sessions), and which sessions are pinned or archived."""

import asyncio
import os
import time
import uuid
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

from webmux_agents.errors import Refusal, bad_request, limit_reached
from webmux_agents.jsontext import Json
from webmux_agents.listeners import Listeners
from webmux_agents.session import Session, now_ms
from webmux_agents.sessions import Sessions, folder_name
from webmux_agents.store import JsonStore
from webmux_agents.tasks import Tasks

MAX_WORKSPACES = 500
MAX_TITLE_CHARACTERS = 120

_TEXT_FIELDS = ("workspaceId", "path", "title", "createdAt", "updatedAt")


def _timestamp() -> str:
    seconds, milliseconds = divmod(now_ms(), 1000)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{milliseconds:03}Z"


def _without(ids: list[str], unwanted: str) -> list[str]:
    return [other for other in ids if other != unwanted]


def _moved(ids: list[str], moving: str, before: str | None) -> list[str]:
    if before == moving:
        return ids
    others = _without(ids, moving)
    others.insert(len(others) if before is None else others.index(before), moving)
    return others


def _strings(value: object, name: str) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise ValueError(f"{name} must be text")
    return value


@dataclass
class Registry:
    """The whole state. Its fields are replaced, never altered, so a shallow copy makes a draft."""

    views: dict[str, Json] = field(default_factory=dict)
    archived: list[str] = field(default_factory=list)
    pinned: list[str] = field(default_factory=list)

    @classmethod
    def parse(cls, document: Json) -> "Registry":
        for view in document["items"]:
            _strings([view[name] for name in _TEXT_FIELDS], f"each of {', '.join(_TEXT_FIELDS)}")
            _strings(view["sessionIds"], "each of sessionIds")
        return cls(
            {view["workspaceId"]: view for view in document["items"]},
            _strings(document["archivedSessionIds"], "each of archivedSessionIds"),
            _strings(document["pinnedSessionIds"], "each of pinnedSessionIds"),
        )

    def as_json(self) -> Json:
        return {
            "items": list(self.views.values()),
            "archivedSessionIds": self.archived,
            "pinnedSessionIds": self.pinned,
        }

    def view(self, workspace_id: str) -> Json:
        if workspace_id not in self.views:
            message = f'There is no workspace "{workspace_id}"'
            raise Refusal("workspace/not-found", message, workspaceId=workspace_id)
        return self.views[workspace_id]

    def change(self, workspace_id: str, **fields: object) -> Json:
        view = self.view(workspace_id)
        if view | fields != view:
            self.views = {**self.views, workspace_id: view | fields | {"updatedAt": _timestamp()}}
        return self.views[workspace_id]

    def keep_sessions(self, keeps: Callable[[str], bool]) -> None:
        for workspace_id, view in self.views.items():
            self.change(workspace_id, sessionIds=list(filter(keeps, view["sessionIds"])))
        self.archived, self.pinned = list(filter(keeps, self.archived)), list(filter(keeps, self.pinned))

    def frames_since(self, old: "Registry") -> Iterator[Json]:
        for workspace_id, view in self.views.items():
            if view != old.views.get(workspace_id):
                yield {"type": "upsert", "workspace": view}
        for workspace_id in old.views.keys() - self.views.keys():
            yield {"type": "remove", "workspaceId": workspace_id}
        if list(self.views) != list(old.views):
            yield {"type": "order", "workspaceIds": list(self.views)}
        if self.archived != old.archived:
            yield {"type": "archived", "archivedSessionIds": self.archived}
        if self.pinned != old.pinned:
            yield {"type": "pinned", "pinnedSessionIds": self.pinned}


def _real_directory(path: str) -> str:
    if not os.path.isabs(path):
        raise Refusal("workspace/invalid-path", f'"{path}" is not an absolute path', path=path)
    if not os.path.isdir(path):
        raise Refusal("workspace/invalid-path", f'"{path}" is not a directory', path=path)
    return os.path.realpath(path)


class Workspaces:
    def __init__(self, store: JsonStore, sessions: Sessions) -> None:
        self._store = store
        self._sessions = sessions
        self._editing = asyncio.Lock()
        self._tasks = Tasks()
        self.registry = Registry()
        # Called with each frame of `workspace/follow`.
        self.on_change: Listeners[[Json]] = Listeners()
        sessions.on_removed.add(lambda session: self._tasks.spawn(self._forget(session.id)))

    def load(self) -> None:
        """Blocking, for start-up, after the sessions."""
        self.registry = self._store.load(Registry.parse) or Registry()
        self.registry.keep_sessions(
            lambda it: bool(self._sessions.find(it)) or folder_name(it) in self._sessions.unreadable
        )

    async def close(self) -> None:
        await self._tasks.close()

    def path_of(self, workspace_id: str) -> str:
        self._store.require_usable()
        return str(self.registry.view(workspace_id)["path"])

    def holding(self, session_id: str) -> str | None:
        """The id of the workspace that a session is in."""
        return next(
            (key for key, view in self.registry.views.items() if session_id in view["sessionIds"]), None
        )

    async def create(self, path: str) -> tuple[Json, bool]:
        """The workspace at `path`, and whether it is new."""
        path = await asyncio.to_thread(_real_directory, path)
        async with self._draft() as draft:
            for view in draft.views.values():
                if view["path"] == path:
                    return view, False
            if len(draft.views) >= MAX_WORKSPACES:
                raise limit_reached("workspaces", MAX_WORKSPACES)
            now = _timestamp()
            view = {"workspaceId": str(uuid.uuid4()), "path": path, "title": os.path.basename(path) or path}
            view |= {"sessionIds": [], "createdAt": now, "updatedAt": now}
            draft.views = {view["workspaceId"]: view, **draft.views}
        return view, True

    async def rename(self, workspace_id: str, title: str) -> Json:
        title = " ".join(title.split())
        if not 0 < len(title) <= MAX_TITLE_CHARACTERS:
            raise bad_request(f"A workspace's title has 1 to {MAX_TITLE_CHARACTERS} characters")
        async with self._draft() as draft:
            titles = [view["title"] for view in draft.views.values()]
            if title != draft.view(workspace_id)["title"] and title in titles:
                raise Refusal("workspace/name-conflict", f'Another workspace is called "{title}"', name=title)
            return draft.change(workspace_id, title=title)

    async def delete(self, workspace_id: str) -> None:
        """The directory and the sessions stay."""
        async with self._draft() as draft:
            unwanted = draft.view(workspace_id)
            draft.views = {key: view for key, view in draft.views.items() if view is not unwanted}

    async def move(self, workspace_id: str, before: str | None) -> list[str]:
        async with self._draft() as draft:
            draft.view(workspace_id)
            if before is not None:
                draft.view(before)
            draft.views = {key: draft.views[key] for key in _moved(list(draft.views), workspace_id, before)}
            return list(draft.views)

    async def attach(self, workspace_id: str, session: Session) -> None:
        try:
            async with self._draft() as draft:
                members = draft.view(workspace_id)["sessionIds"]
                if session.id not in members:
                    draft.change(workspace_id, sessionIds=[session.id, *members])
        except Refusal as refusal:
            message = f"The session did not join its workspace: {refusal.message}"
            details = {"sessionId": session.id, "workspaceId": workspace_id}
            raise Refusal("session/workspace-attach-failed", message, **details) from None

    async def move_session(self, workspace_id: str, session_id: str, before: str | None) -> Json:
        async with self._draft() as draft:
            members = draft.view(workspace_id)["sessionIds"]
            details = {"sessionId": session_id} | ({} if before is None else {"beforeSessionId": before})
            for named in details.values():
                if named not in members:
                    message = f'The session "{named}" is not in this workspace'
                    raise Refusal("workspace/move-invalid", message, workspaceId=workspace_id, **details)
            return draft.change(workspace_id, sessionIds=_moved(members, session_id, before))

    async def set_archived(self, session_id: str, archived: bool) -> list[str]:
        async with self._draft() as draft:
            if not archived:
                draft.archived = _without(draft.archived, session_id)
            elif self._sessions.get(session_id).id not in draft.archived:
                draft.archived = [*draft.archived, session_id]
                draft.pinned = _without(draft.pinned, session_id)
            return draft.archived

    async def set_pinned(self, session_id: str, pinned: bool) -> list[str]:
        async with self._draft() as draft:
            if not pinned:
                draft.pinned = _without(draft.pinned, session_id)
            elif self._sessions.get(session_id).id in draft.archived:
                raise bad_request("An archived session cannot be pinned")
            elif session_id not in draft.pinned:
                draft.pinned = [session_id, *draft.pinned]
            return draft.pinned

    async def _forget(self, session_id: str) -> None:
        async with self._draft() as draft:
            draft.keep_sessions(session_id.__ne__)

    @asynccontextmanager
    async def _draft(self) -> AsyncIterator[Registry]:
        """A copy to edit. It takes effect, and is announced, once it is on disk."""
        async with self._editing:
            self._store.require_usable()
            draft = replace(self.registry)
            yield draft
            if frames := list(draft.frames_since(self.registry)):
                await self._store.save(draft.as_json())
                self.registry = draft
                for frame in frames:
                    self.on_change.emit(frame)
