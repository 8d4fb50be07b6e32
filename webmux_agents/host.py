"""Everything that one server runs, wired together."""

from contextlib import AsyncExitStack
from pathlib import Path

from webmux_agents.acp.chats import Chats
from webmux_agents.files.inotify import Inotify
from webmux_agents.hybrid.claims import Claims
from webmux_agents.hybrid.environments import Environments
from webmux_agents.hybrid.presets import Presets
from webmux_agents.hybrid.records import Records
from webmux_agents.hybrid.services import Services
from webmux_agents.hybrid.supervisor import Supervisor
from webmux_agents.hybrid.warm import WarmPool
from webmux_agents.jobs.roster import Jobs
from webmux_agents.launch_configs import LaunchConfigs
from webmux_agents.memory import MemoryReturn
from webmux_agents.push import Push
from webmux_agents.sessions import Sessions
from webmux_agents.settings import Settings
from webmux_agents.store import JsonStore
from webmux_agents.temp_folders import TempFolders
from webmux_agents.terminal.terminals import Terminals
from webmux_agents.workspaces import Workspaces


class Host:
    def __init__(self, state_directory: Path) -> None:
        self.state_directory = state_directory
        self.start_directory = str(Path.cwd())
        self._stores: list[JsonStore] = []
        self.sessions = Sessions(state_directory / "sessions")
        self.settings = Settings(self.store("settings.json"))
        self.workspaces = Workspaces(self.store("workspaces.json"), self.sessions)
        self.temp_folders = TempFolders(state_directory, self.sessions)
        environments = Environments(state_directory)
        self.terminals = Terminals(self.sessions, environments.marker_prefix)
        self.chats = Chats(self.sessions, self.temp_folders.resolve_upload)
        self.inotify = Inotify()
        self.jobs = Jobs(self.chats, self.inotify)
        self.launch_configs = LaunchConfigs(self.store("launch-configs.json"))
        self.presets = Presets(self.launch_configs, self.settings, environments)
        self.supervisor = Supervisor(
            Services(
                sessions=self.sessions,
                settings=self.settings,
                configs=self.launch_configs,
                terminals=self.terminals,
                chats=self.chats,
                running_jobs=self.jobs.running,
                on_jobs_change=self.jobs.on_change,
                environments=environments,
                records=Records(self.store("hybrid-sessions.json")),
                claims=Claims(),
                warm=WarmPool(environments.new_marker),
            )
        )
        self.push = Push(self.store("push.json"), self.sessions, self.settings)
        self._running = AsyncExitStack()

    def store(self, name: str) -> JsonStore:
        self._stores.append(JsonStore(self.state_directory / name))
        return self._stores[-1]

    def problems(self) -> list[str]:
        """Why stored files cannot be read or written."""
        problems = [store.problem for store in self._stores]
        problems += self.sessions.unreadable.values()
        problems += {session.log.problem for session in self.sessions}
        return [problem for problem in problems if problem]

    async def start(self) -> None:
        """Read the stored state. Runs before the first client is served, so it may block."""
        self._running.callback(MemoryReturn(self.sessions).close)
        self.sessions.load()
        self._running.push_async_callback(self.sessions.close)
        self.settings.load()
        self.workspaces.load()
        self._running.push_async_callback(self.workspaces.close)
        self.temp_folders.sweep()
        self._running.push_async_callback(self.temp_folders.close)
        self.terminals.recover()
        self._running.push_async_callback(self.terminals.close)
        self._running.push_async_callback(self.jobs.close)
        self.chats.load()
        self._running.push_async_callback(self.chats.close)
        await self.launch_configs.load()
        await self.supervisor.start()
        self._running.push_async_callback(self.supervisor.shut_down)
        self.push.load()
        self._running.push_async_callback(self.push.close)

    async def close(self) -> None:
        await self._running.aclose()
