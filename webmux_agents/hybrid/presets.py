"""Launch configs as clients see them: with the hybrid verdict, and with what is installed."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress

from webmux_agents.environment import child_environment
from webmux_agents.errors import Refusal
from webmux_agents.hybrid.command import Command, judge
from webmux_agents.hybrid.environments import PROBE_SECONDS, Environments, find_program
from webmux_agents.jsontext import Json
from webmux_agents.launch_configs import LaunchConfig, LaunchConfigs
from webmux_agents.profiles import PROFILES
from webmux_agents.profiles.base import Adapter
from webmux_agents.settings import Settings

# How long a listing waits for a shell's start-up files. The next listing has their answer.
LISTING_SECONDS = 2


def describe_adapter(adapter: Adapter, installed: bool | None) -> Json:
    return {
        "installed": installed,
        "executable": adapter.executable,
        "title": adapter.title,
        "installCommand": adapter.install_command,
        "docsUrl": adapter.docs_url,
    }


def why_broken(config: LaunchConfig, support: Json) -> str | None:
    if config.mode == "hybrid" and not support["supported"]:
        return str(support["message"])
    if support["installed"] is False:
        return f"{Command.parse(config.cmd).argv[0]} is not installed"
    if config.mode == "hybrid" and (connector := support["connector"]) and connector["installed"] is False:
        return f"{connector['title']} is not installed: {connector['installCommand']}"
    return None


class Presets:
    def __init__(self, configs: LaunchConfigs, settings: Settings, environments: Environments) -> None:
        self._configs = configs
        self._settings = settings
        self._environments = environments

    async def support(
        self, cmd: Sequence[str], env: Mapping[str, str], seconds: float = LISTING_SECONDS
    ) -> Json:
        verdict, command = judge(cmd), Command.parse(cmd)
        profile, seen = verdict.profile, None
        with suppress(Refusal, TimeoutError):
            async with asyncio.timeout(seconds):
                seen = await self._environments.read(command.shell, child_environment("", env), os.sep)

        async def is_installed(name: str) -> bool | None:
            # A relative path depends on the session's directory.
            if seen is None or (os.sep in name and not os.path.isabs(name)):
                return None
            return bool(await asyncio.to_thread(find_program, name, seen, os.sep))

        adapter = profile.adapter if profile else None
        return {
            "supported": verdict.reason is None,
            "agent": profile and profile.name,
            "agentTitle": profile and profile.title,
            "reason": verdict.reason,
            "argument": verdict.argument,
            "message": verdict.message,
            "installed": await is_installed(command.argv[0]),
            "connector": adapter and describe_adapter(adapter, await is_installed(adapter.executable)),
            "supportedAgents": [
                {"agent": it.name, "title": it.title, "executable": it.executable} for it in PROFILES
            ],
        }

    async def survey(self, seconds: float = LISTING_SECONDS) -> list[tuple[LaunchConfig, Json]]:
        configs = list(self._configs)
        supports = await asyncio.gather(*(self.support(it.cmd, it.env, seconds) for it in configs))
        return list(zip(configs, supports, strict=True))

    def default_among(self, survey: list[tuple[LaunchConfig, Json]]) -> LaunchConfig | None:
        can_chat = (
            config
            for config, support in survey
            if config.mode != "terminal" and support["installed"] and not why_broken(config, support)
        )
        return self._chosen() or next(can_chat, None) or next(iter(self._terminals_first()), None)

    async def default(self) -> LaunchConfig:
        self._configs.store.require_usable()
        config = self._chosen() or self.default_among(await self.survey(PROBE_SECONDS))
        if config is None:
            raise Refusal("agent-preset/not-found", "There is no launch config", available=[])
        return config

    def _chosen(self) -> LaunchConfig | None:
        return self._configs.find(self._settings.values["defaultPreset"])

    def _terminals_first(self) -> list[LaunchConfig]:
        return sorted(self._configs, key=lambda config: config.mode != "terminal")
