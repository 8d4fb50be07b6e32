"""Settings that all devices share."""

import asyncio
from collections.abc import Callable

from webmux_agents.errors import Refusal
from webmux_agents.jsontext import Json
from webmux_agents.listeners import Listeners
from webmux_agents.store import JsonStore

MAX_SLEEP_MINUTES = 7 * 24 * 60
MAX_QUICK_COMMANDS = 50
MAX_NAME_CHARACTERS = 40
MAX_TEXT_CHARACTERS = 4096
ATTENTION_KINDS = ("question", "permission", "error", "done", "notify", "bell")

DEFAULTS: Json = {
    "chatIdleSleepMinutes": 30,
    "defaultPreset": None,
    "quickCommands": [{"name": "", "body": body, "enter": True} for body in ("/resume", "/new")],
    "tempFolderPrompt": (
        "This session has a temporary folder, {dir}, and my uploads are in {dir}/uploads. "
        "Save reports, screenshots and other deliverables in that folder rather than in the repository, "
        "and give me their paths relative to it. It is deleted when the session is removed."
    ),
    "pushKinds": [kind for kind in ATTENTION_KINDS if kind != "bell"],
    "pushShowTitle": True,
}


def _minutes(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, (int, float)) or not 0 <= value <= MAX_SLEEP_MINUTES:
        raise ValueError(f"must be a number from 0 to {MAX_SLEEP_MINUTES}")
    return value


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("must be true or false")
    return value


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or len(value) > MAX_TEXT_CHARACTERS:
        raise ValueError(f"must be text of 1 to {MAX_TEXT_CHARACTERS} characters")
    # In a terminal, a carriage return or a final newline would press Enter.
    return value.replace("\r\n", "\n").replace("\r", "\n").rstrip("\n")


def _name(value: object) -> str:
    if not isinstance(value, str) or len(value) > MAX_NAME_CHARACTERS:
        raise ValueError(f"must be text of at most {MAX_NAME_CHARACTERS} characters")
    return value.strip()


def _push_kinds(value: object) -> list[str]:
    if not isinstance(value, list) or not all(kind in ATTENTION_KINDS for kind in value):
        raise ValueError(f"must be a list of some of {', '.join(ATTENTION_KINDS)}")
    return [kind for kind in ATTENTION_KINDS if kind in value]


def _quick_commands(value: object) -> list[Json]:
    if not isinstance(value, list) or len(value) > MAX_QUICK_COMMANDS:
        raise ValueError(f"must be a list of at most {MAX_QUICK_COMMANDS} commands")
    commands = []
    for number, command in enumerate(value, 1):
        if not isinstance(command, dict):
            raise ValueError(f'item {number} must be an object with a "body"')
        given = {key: field for key, field in command.items() if field is not None}
        try:
            commands.append(_checked({"name": "", "body": "", "enter": False} | given, _COMMAND_CHECKS))
        except ValueError as error:
            raise ValueError(f"item {number}: {error}") from None
    return commands


_Checks = dict[str, Callable[[object], object]]
_COMMAND_CHECKS: _Checks = {"name": _name, "body": _text, "enter": _switch}
_CHECKS: _Checks = {
    "chatIdleSleepMinutes": _minutes,
    "defaultPreset": lambda value: _text(value).strip(),
    "quickCommands": _quick_commands,
    "tempFolderPrompt": _text,
    "pushKinds": _push_kinds,
    "pushShowTitle": _switch,
}


def _checked(values: Json, checks: _Checks) -> Json:
    result = {}
    for key, value in values.items():
        if key not in checks:
            raise ValueError(f'"{key[:64]}" is not one of {", ".join(checks)}')
        try:
            result[key] = checks[key](value)
        except ValueError as error:
            raise ValueError(f'"{key}" {error}') from None
    return result


def _chosen(values: Json) -> Json:
    """The checked values. Null stands for the default, and defaults are not stored."""
    return _checked({key: it for key, it in values.items() if it is not None or key not in _CHECKS}, _CHECKS)


class Settings:
    def __init__(self, store: JsonStore) -> None:
        self._store = store
        self._chosen: Json = {}
        self._updating = asyncio.Lock()
        self.values: Json = dict(DEFAULTS)
        self.on_change: Listeners[[]] = Listeners()

    def load(self) -> None:
        """Blocking, for start-up."""
        stored = self._store.load(lambda file: _chosen({k: v for k, v in file.items() if k != "version"}))
        self._adopt(stored or {})

    async def update(self, changes: Json) -> None:
        async with self._updating:
            try:
                chosen = _chosen(self._chosen | changes)
            except ValueError as error:
                raise Refusal("settings/rejected", f"The setting {error}", ns="webmux") from None
            await self._store.save(chosen)
            self._adopt(chosen)
        self.on_change.emit()

    def _adopt(self, chosen: Json) -> None:
        self._chosen = chosen
        self.values = DEFAULTS | chosen
