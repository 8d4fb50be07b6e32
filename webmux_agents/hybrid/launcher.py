"""From a launch command to the processes of either side."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Literal

from webmux_agents.acp.connector import Connector
from webmux_agents.environment import child_environment
from webmux_agents.errors import Refusal
from webmux_agents.hybrid.command import Command, profile_of
from webmux_agents.hybrid.environments import Environments, find_program
from webmux_agents.hybrid.presets import describe_adapter
from webmux_agents.hybrid.warm import Spawn
from webmux_agents.jsontext import Json
from webmux_agents.profiles import PROFILES
from webmux_agents.profiles.base import ChatStart, Launch, Profile, TuiStart
from webmux_agents.profiles.flags import words

# Shorter values, such as "1" or "true", are no secrets and turn up in any text.
MIN_SECRET_CHARACTERS = 8
MAX_ID_CHARACTERS = 200


class AnyAcpAgent(Profile):
    """For a `chat` config, whose command runs as it is."""

    def __init__(self, executable: str) -> None:
        self.executable = self.title = os.path.basename(executable)
        self.flags = {}
        adapters = (it for it in PROFILES if it.adapter and it.adapter.executable == self.executable)
        # The ACP side of a known agent has the same habits here as in a hybrid session.
        self._known = profile_of(executable) or next(adapters, None) or Profile()
        self.dialect = self._known.dialect

    def chat(self, launch: Launch, *, waking: bool) -> ChatStart:
        return ChatStart([launch.line.executable, *words(launch.line.arguments)], options=launch.chosen)

    def load_failure(self, error: Refusal) -> Literal["occupied", "missing"] | None:
        return self._known.load_failure(error)

    def version_notice(self, initialized: Json, tui_version: str | None) -> str | None:
        return None


def is_conversation_id(text: str) -> bool:
    """An id goes into a command line, where it must not pass for a flag."""
    return 0 < len(text) <= MAX_ID_CHARACTERS and text.isprintable() and not text.startswith("-")


async def list_conversations(connector: Connector, cwd: str) -> list[Json] | None:
    """Newest first, as clients get them. None if the agent cannot list."""
    if not connector.offers_method("list"):
        return None
    return [
        {
            "agentSessionId": item["sessionId"],
            "title": item["title"][:200] if isinstance(item.get("title"), str) else None,
            "updatedAt": _milliseconds(item.get("updatedAt")),
        }
        for item in await connector.conversations(cwd)
        if is_conversation_id(item["sessionId"])
    ]


def _milliseconds(timestamp: object) -> int | None:
    try:
        moment = datetime.fromisoformat(str(timestamp))
    except ValueError:
        return None
    return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)


class Launcher:
    def __init__(
        self, environments: Environments, session_id: str, cmd: Sequence[str], mode: str, cwd: str
    ) -> None:
        self._environments = environments
        self._session_id = session_id
        self._command = Command.parse(cmd)
        self._cwd = cwd
        executable = self._command.argv[0]
        self.profile = (profile_of(executable) if mode == "hybrid" else None) or AnyAcpAgent(executable)
        self.line = self.profile.parse(self._command.argv)
        # As `resolve` last found them.
        self.has_agent = self.has_adapter = True
        self.version: str | None = None
        self._config_env: Mapping[str, str] = {}
        self._seen_env: Mapping[str, str] | None = None

    async def resolve(self, config_env: Mapping[str, str], *, reread: bool = True) -> Launch:
        """Look for the programs. The start-up files run once, and with `reread` again if one is missing."""
        if config_env != self._config_env:
            self._config_env, self._seen_env = config_env, None
        if self._seen_env is not None:
            launch = await asyncio.to_thread(self._look_up, self._seen_env)
            if (self.has_agent and self.has_adapter) or not reread:
                return launch
        await asyncio.to_thread(self._real_directory)
        env = child_environment(self._session_id, config_env)
        self._seen_env = await self._environments.read(self._command.shell, env, self._cwd, afresh=True)
        return await asyncio.to_thread(self._look_up, self._seen_env)

    def forget_environment(self) -> None:
        self._seen_env = None

    def require_agent(self) -> None:
        if not self.has_agent:
            raise Refusal("agent/not-found", f"The command {self.line.executable} was not found")

    def missing_adapter(self) -> Json | None:
        adapter = self.profile.adapter
        return describe_adapter(adapter, False) if adapter and not self.has_adapter else None

    def require_chat_side(self) -> None:
        if missing := self.missing_adapter():
            message = f"{missing['title']} is not installed. Install it with: {missing['installCommand']}"
            raise Refusal("hybrid/connector-missing", message, **missing)
        self.require_agent()

    def for_terminal(self, launch: Launch, start: TuiStart) -> Spawn:
        return Spawn(
            Command(self._command.shell, start.argv).for_terminal(), self._env(launch, start), launch.cwd
        )

    def for_chat(self, launch: Launch, start: ChatStart) -> Spawn:
        return Spawn(
            Command(self._command.shell, start.argv).for_pipes(), self._env(launch, start), launch.cwd
        )

    def explain(self, refusal: Refusal) -> Refusal:
        refusal, adapter = self._redacted(refusal), self.profile.adapter
        # The connector's file is there but cannot be run, as when Node is missing.
        if adapter and refusal.code == "agent/not-found" and "stderr" in refusal.details:
            message = f"{adapter.title} cannot be run. {refusal.message}"
            return Refusal("hybrid/connector-missing", message, **describe_adapter(adapter, False))
        return refusal

    def redact(self, text: str) -> str:
        """A program's last words may repeat its environment."""
        for name, value in sorted(self._config_env.items(), key=lambda item: -len(item[1])):
            if len(value) >= MIN_SECRET_CHARACTERS:
                text = text.replace(value, f"${name}")
        return text

    def _redacted(self, refusal: Refusal) -> Refusal:
        if not refusal.code.startswith("agent/"):
            return refusal
        details = {key: self.redact(it) if isinstance(it, str) else it for key, it in refusal.details.items()}
        return Refusal(refusal.code, self.redact(refusal.message), **details)

    def _env(self, launch: Launch, start: TuiStart | ChatStart) -> dict[str, str]:
        gaps = {name: value for name, value in start.env.items() if name not in launch.env}
        return child_environment(self._session_id, {**gaps, **self._config_env})

    def _real_directory(self) -> str:
        if not os.path.isdir(self._cwd):
            message = f"The working directory {self._cwd} no longer exists"
            raise Refusal("hybrid/directory-missing", message, cwd=self._cwd)
        return os.path.realpath(self._cwd)

    def _look_up(self, env: Mapping[str, str]) -> Launch:
        cwd, adapter = self._real_directory(), self.profile.adapter
        executable = find_program(self.line.executable, env, cwd)
        self.has_agent = executable is not None
        self.version = self.profile.installed_version(executable) if executable and adapter else None
        self.has_adapter = adapter is None or find_program(adapter.executable, env, cwd) is not None
        launch = Launch(self.line, executable or self.line.executable, env, cwd)
        return launch._replace(configured=self.profile.configured(launch))
