"""Launch configs: the named commands that sessions are started from."""

import asyncio
import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from webmux_agents.errors import Refusal, limit_reached
from webmux_agents.hybrid.command import SHELLS, Command, judge
from webmux_agents.jsontext import Json
from webmux_agents.profiles import PROFILES
from webmux_agents.store import JsonStore

MAX_CONFIGS = 100
MAX_NAME_CHARACTERS = 64
MAX_ARGUMENTS = 128
MAX_VARIABLES = 64
MAX_TEXT_BYTES = 8192
MODES = ("terminal", "hybrid", "chat")


class LaunchConfig(NamedTuple):
    id: str
    name: str
    cmd: list[str]
    mode: str
    env: dict[str, str]
    auto_approve: bool = False
    icon: str | None = None

    def listed(self) -> Json:
        """Without the environment's values."""
        fields = {"id": self.id, "name": self.name, "cmd": self.cmd, "mode": self.mode}
        icon = {"icon": self.icon} if self.icon else {}
        return {**fields, "autoApprove": self.auto_approve, **icon, "envNames": list(self.env)}

    def stored(self) -> Json:
        return {key: value for key, value in self.listed().items() if key != "envNames"} | {"env": self.env}


def _invalid(field: str, problem: str, reason: str | None = None) -> Refusal:
    return Refusal("agent-preset/invalid", f'"{field}" {problem}', field=field, reason=reason or problem)


def _is_passable(text: object, most_bytes: int = MAX_TEXT_BYTES) -> bool:
    """Whether exec can pass it on."""
    try:
        return isinstance(text, str) and "\0" not in text and len(os.fsencode(text)) <= most_bytes
    except UnicodeEncodeError:
        return False


def checked_command(cmd: object) -> list[str]:
    if not isinstance(cmd, list) or not 1 <= len(cmd) <= MAX_ARGUMENTS or not cmd[0]:
        raise _invalid("cmd", f"must be a list of a command and at most {MAX_ARGUMENTS - 1} arguments")
    if not all(map(_is_passable, cmd)):
        raise _invalid("cmd", f"must hold text of at most {MAX_TEXT_BYTES} bytes an item, without NUL")
    return cmd


def checked_environment(
    env: object, most: int = MAX_VARIABLES, most_bytes: int = MAX_TEXT_BYTES
) -> dict[str, str]:
    if not isinstance(env, dict) or len(env) > most:
        raise _invalid("env", f"must be an object with at most {most} variables")
    for name, value in env.items():
        # A name with "=" is not repeated: what follows it is probably a value.
        if not name or "=" in name or not _is_passable(name):
            raise _invalid("env", 'has a name that is empty or holds "=" or NUL')
        if not _is_passable(value, most_bytes):
            raise _invalid("env", f"needs text of at most {most_bytes} bytes, without NUL, for {name}")
    return env


def _short_text(field: str, value: object) -> str:
    if not isinstance(value, str) or not 1 <= len(value.strip()) <= MAX_NAME_CHARACTERS:
        raise _invalid(field, f"must be text of 1 to {MAX_NAME_CHARACTERS} characters")
    if re.search(r"[\x00-\x1f\x7f-\x9f]", value.strip()):
        raise _invalid(field, "must not hold control characters")
    return value.strip()


def _checked(fields: Json) -> LaunchConfig:
    if unknown := fields.keys() - {"id", "name", "cmd", "mode", "env", "autoApprove", "icon"}:
        raise _invalid(min(unknown)[:MAX_NAME_CHARACTERS], "is not a field of a launch config")
    name, mode = _short_text("name", fields.get("name")), str(fields.get("mode")).strip().lower()
    if mode not in MODES:
        raise _invalid("mode", f"must be one of {', '.join(MODES)}")
    if not isinstance(fields.get("autoApprove", False), bool):
        raise _invalid("autoApprove", "must be true or false")
    return LaunchConfig(
        _short_text("id", fields.get("id", name)),
        name,
        checked_command(fields.get("cmd")),
        mode,
        checked_environment(fields.get("env", {})),
        fields.get("autoApprove", False),
        _short_text("icon", fields["icon"]) if fields.get("icon") else None,
    )


def require_hybrid_support(config: LaunchConfig) -> None:
    if config.mode == "hybrid" and (verdict := judge(config.cmd)).reason:
        raise _invalid("cmd", f"cannot be hybrid. {verdict.message}", verdict.reason)


def _require_unique_name(config: LaunchConfig, others: Iterable[LaunchConfig]) -> None:
    if any(other.name == config.name and other.id != config.id for other in others):
        raise _invalid("name", f'must be unique, and "{config.name}" is taken', "name_taken")


def _parse(document: dict[str, Any]) -> dict[str, LaunchConfig]:
    items = document["configs"]
    if not isinstance(items, list) or len(items) > MAX_CONFIGS or not all(type(it) is dict for it in items):
        raise ValueError(f'"configs" must be a list of at most {MAX_CONFIGS} objects')
    configs: dict[str, LaunchConfig] = {}
    for number, fields in enumerate(items, 1):
        try:
            config = _checked({key: value for key, value in fields.items() if value is not None})
            _require_unique_name(config, configs.values())
            if configs.setdefault(config.id, config) is not config:
                raise _invalid("id", "must be unique")
        except Refusal as refusal:
            raise ValueError(f"config {number}: {refusal.message}") from None
    return configs


def _presets() -> dict[str, LaunchConfig]:
    login_shell = os.environ.get("SHELL") or "/bin/sh"
    wrapper = name if (name := os.path.basename(login_shell)) in SHELLS else "bash"
    presets = [LaunchConfig("shell", "Shell", [login_shell], "terminal", {})]
    for profile in PROFILES:
        cmd = Command(wrapper, [profile.executable]).for_terminal()
        presets.append(LaunchConfig(profile.name, profile.title, cmd, "hybrid", {}))
    return {preset.id: preset for preset in presets}


class LaunchConfigs:
    def __init__(self, store: JsonStore) -> None:
        self.store = store
        self._by_id: dict[str, LaunchConfig] = {}
        self._changing = asyncio.Lock()

    def __iter__(self) -> Iterator[LaunchConfig]:
        return iter(self._by_id.values())

    def read(self) -> bool:
        """Blocking. Returns whether there is no file yet, so that the presets are in force."""
        stored = self.store.load(_parse)
        is_first_start = stored is None and not self.store.problem
        self._by_id = _presets() if is_first_start else stored or {}
        return is_first_start

    async def load(self) -> None:
        if self.read():
            with suppress(Refusal):  # The presets also serve where they cannot be written.
                await self._adopt(self._by_id)

    def find(self, config_id: str | None) -> LaunchConfig | None:
        return self._by_id.get(config_id or "")

    def get(self, config_id: str) -> LaunchConfig:
        self.store.require_usable()
        if config := self.find(config_id):
            return config
        message = f'There is no launch config "{config_id[:MAX_NAME_CHARACTERS]}"'
        raise Refusal("agent-preset/not-found", message, agentPreset=config_id, available=list(self._by_id))

    async def save(self, config_id: str | None, fields: Json) -> LaunchConfig:
        """`fields` are named as stored. An edit keeps those that are left out."""
        async with self._changing:
            self.store.require_usable()
            if config_id is None and len(self._by_id) >= MAX_CONFIGS:
                raise limit_reached("launch configs", MAX_CONFIGS)
            before = {"id": uuid.uuid4().hex[:12]} if config_id is None else self.get(config_id).stored()
            config = _checked(before | fields)
            require_hybrid_support(config)
            _require_unique_name(config, self)
            await self._adopt({**self._by_id, config.id: config})
        return config

    async def delete(self, config_id: str) -> None:
        async with self._changing:
            unwanted = self.get(config_id)
            await self._adopt({config.id: config for config in self if config is not unwanted})

    async def _adopt(self, configs: dict[str, LaunchConfig]) -> None:
        await self.store.save({"configs": [config.stored() for config in configs.values()]})
        self._by_id = configs
