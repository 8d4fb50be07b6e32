"""The agent's config options, and the models among them. No I/O."""

from collections.abc import Iterable

from webmux_agents.acp.content import objects, text_field
from webmux_agents.jsontext import Json
from webmux_agents.session import Session

MODE, MODEL, EFFORT = "mode", "model", "thought_level"
# Marks the option made from `modes`, for an agent that has no config options.
FROM_MODES = {"webmux": {"method": "session/set_mode"}}


def from_setup(result: Json) -> list[Json]:
    """The options in the result of `session/new`, `load` or `resume`."""
    options = usable(result.get("configOptions"))
    match result.get("modes"):
        case {"currentModeId": str(current), "availableModes": modes} if not by_category(options, MODE):
            offered = [
                {"value": text_field(mode, "id"), "name": text_field(mode, "name")} for mode in objects(modes)
            ]
            option = {"id": MODE, "name": "Mode", "category": MODE, "type": "select", "currentValue": current}
            options.append({**option, "options": offered, "_meta": FROM_MODES})
    return options


def usable(options: object) -> list[Json]:
    return [
        option
        for option in objects(options, 100)
        if text_field(option, "id")
        and (option.get("type"), type(option.get("currentValue"))) in (("select", str), ("boolean", bool))
    ]


def replaced(current: list[Json], reported: object) -> list[Json]:
    """The options after the agent has reported all of its own anew."""
    return usable(reported) + [option for option in current if option.get("_meta") == FROM_MODES]


def with_mode(options: list[Json], mode: str) -> list[Json]:
    target = by_category(options, MODE)
    return [{**option, "currentValue": mode} if option is target else option for option in options]


def current_values(options: object) -> Json:
    return {option["id"]: option["currentValue"] for option in objects(options)}


def by_id(options: list[Json], config_id: str) -> Json | None:
    return next((option for option in options if option["id"] == config_id), None)


def by_category(options: list[Json], category: str) -> Json | None:
    selects = [option for option in options if option["type"] == "select"]
    return next((it for it in selects if it.get("category") == category), None) or by_id(selects, category)


def choices(option: Json | None) -> list[Json]:
    """A select's values as `{id, name, description?}`, with its groups flattened."""
    entries = objects(option.get("options"), 5000) if option else []
    flat = [it for entry in entries for it in (objects(entry["options"]) if "options" in entry else [entry])]
    return [
        {"id": entry["value"], "name": text_field(entry, "name") or entry["value"]}
        | ({"description": description} if (description := text_field(entry, "description")) else {})
        for entry in flat
        if isinstance(entry.get("value"), str)
    ]


def accepts(option: Json | None, value: object) -> bool:
    if option and option["type"] == "boolean":
        return isinstance(value, bool)
    return any(choice["id"] == value for choice in choices(option))


def selection(session: Session) -> Json | None:
    """The session's model. Its provider is the launch config, which decides what models there are."""
    options = session.values.get("options", [])
    model, effort = by_category(options, MODEL), by_category(options, EFFORT)
    if model is None:
        return None
    chosen = {"provider": session.values["agentPreset"], "model": model["currentValue"]}
    return chosen | ({"reasoningEffort": effort["currentValue"]} if effort else {})


def catalog(sessions: Iterable[Session], default_preset: str) -> Json:
    newest_first = sorted(sessions, key=lambda session: session.updated_at, reverse=True)
    groups: dict[str, Json] = {}
    defaults: dict[str, Json] = {}
    for session in newest_first:
        provider = session.values["agentPreset"]
        if provider not in groups and (selected := selection(session)):
            name = session.values.get("launch", {}).get("name", provider)
            groups[provider] = {"id": provider, "name": name, "models": _models(session.values["options"])}
            defaults[provider] = selected
    unknown = {"provider": default_preset, "model": ""}
    return {
        "default": defaults.get(default_preset) or next(iter(defaults.values()), unknown),
        "routableProviders": list(groups),
        "failures": [],
        "groups": list(groups.values()),
    }


def _models(options: list[Json]) -> list[Json]:
    # ACP reports the efforts of the current model only; selecting another one checks its own.
    effort = by_category(options, EFFORT)
    reasoning = {"efforts": choices(effort), "defaultEffort": effort["currentValue"]} if effort else None
    return [
        model | ({"reasoning": reasoning} if reasoning else {})
        for model in choices(by_category(options, MODEL))
    ]
