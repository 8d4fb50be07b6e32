"""The jobs of all sessions. They live in memory, as none outlasts the server."""

from functools import partial

from webmux_agents.acp.chat import Chat
from webmux_agents.acp.chats import Chats
from webmux_agents.errors import Refusal
from webmux_agents.files.inotify import Inotify
from webmux_agents.jobs.client_terminals import ClientTerminals
from webmux_agents.jobs.job import Job
from webmux_agents.jobs.shell_calls import ShellCalls
from webmux_agents.jsontext import Json
from webmux_agents.listeners import Listeners
from webmux_agents.session import Session
from webmux_agents.tasks import Tasks

MAX_FINISHED_JOBS = 50


class Jobs:
    def __init__(self, chats: Chats, inotify: Inotify) -> None:
        self._inotify = inotify
        self._by_session: dict[str, dict[str, Job]] = {}
        self._tasks = Tasks()
        # Called when a session's job comes, changes state or goes; not for output.
        self.on_change: Listeners[[Session]] = Listeners()
        chats.on_created.add(self._serve)

    async def close(self) -> None:
        """The agents have ended by now, and their commands with them."""
        await self._tasks.close()

    def of(self, session_id: str) -> list[Job]:
        return list(self._by_session.get(session_id, {}).values())

    def running(self, session: Session) -> list[Json]:
        """The jobs that run on after their tool call or their turn."""
        return [job.view() for job in self.of(session.id) if job.in_background]

    def get(self, session_id: str | None, job_id: str) -> Job:
        for owner, jobs in self._by_session.items():
            if job_id in jobs and session_id in (None, owner):
                return jobs[job_id]
        details = {} if session_id is None else {"sessionId": session_id}
        raise Refusal("job/not-found", f'There is no job "{job_id}"', **details, jobId=job_id)

    def _serve(self, chat: Chat) -> None:
        session = chat.session
        add = partial(self._add, session)
        calls = ShellCalls(chat, self._inotify, self._tasks, add)
        terminals = ClientTerminals(chat, self._tasks, add)
        # Calls that one of our terminals runs. The terminal is their job.
        delegated: set[str] = set()

        def tool_changed(tool: Json) -> None:
            if terminal := terminals.open.get(tool["terminalId"]):
                delegated.add(tool["callId"])
                if twin := calls.forget(tool["callId"]):
                    self._remove(session, [twin])
                terminal.start_showing()
            elif tool["callId"] not in delegated and chat.connector:
                calls.update(chat.connector, tool)

        chat.on_tool.add(tool_changed)
        session.on_event.add(lambda event: delegated.clear() if event["type"] == "turn/start" else None)
        session.on_removed.add(lambda: self._remove(session, self.of(session.id)))

    def _add(self, session: Session, job: Job) -> None:
        self._remove(session, [it for it in self.of(session.id) if it.is_settled][: -MAX_FINISHED_JOBS + 1])
        self._by_session.setdefault(session.id, {})[job.id] = job
        job.on_state.add(partial(self.on_change.emit, session))
        self.on_change.emit(session)

    def _remove(self, session: Session, unwanted: list[Job]) -> None:
        for job in unwanted:
            job.settle("killed")
            self._by_session[session.id].pop(job.id, None)
            self.on_change.emit(session)
        if not self.of(session.id):
            self._by_session.pop(session.id, None)
