"""The updates that describe the agent's state, as projections. No I/O."""

from webmux_agents.acp import options
from webmux_agents.acp.content import objects, text_field
from webmux_agents.acp.dialect import Dialect
from webmux_agents.jsontext import Json
from webmux_agents.session import Session

_TODO_STATUSES = ("pending", "in_progress", "completed")


def apply_update(session: Session, dialect: Dialect, update: Json) -> None:
    current = session.values.get("options", [])
    match update:
        case {"sessionUpdate": "usage_update", "used": int(used), "size": int(size)}:
            _set_usage(session, used, size, update.get("cost"))
        case {"sessionUpdate": "available_commands_update", "availableCommands": commands}:
            session.set_state(commands=_menu(commands, dialect))
        case {"sessionUpdate": "config_option_update", "configOptions": list(reported)}:
            set_options(session, options.replaced(current, reported))
        case {"sessionUpdate": "current_mode_update", "currentModeId": str(mode)}:
            set_options(session, options.with_mode(current, mode))
        case {"sessionUpdate": "session_info_update", "title": str(title)}:
            session.set_title(title, "provider")
        case {"sessionUpdate": "plan", "entries": entries} | {"plan": {"type": "items", "entries": entries}}:
            _set_todos(session, entries)
        case {"sessionUpdate": "plan_removed"}:
            _set_todos(session, [])


def set_options(session: Session, current: list[Json]) -> None:
    session.set_state(options=current)
    selected = options.selection(session)
    if selected and selected != session.values["modelSelection"]["next"]:
        session.append("model/selection", selected)


def add_notice(session: Session, code: str, text: str, severity: str = "info", /, **params: object) -> None:
    session.append("webmux/notice", {"severity": severity, "code": code, "text": text, "params": params})


def _set_usage(session: Session, used: int, size: int, cost: object) -> None:
    # Only some updates carry the cost, which is a running total.
    usage = {**session.values.get("usage", {}), "used": used, "size": size}
    match cost:
        case {"amount": int(amount) | float(amount), "currency": str(currency)}:
            usage["cost"] = {"amount": amount, "currency": currency[:16]}
    session.set_state(usage=usage, contextPressure={"pressureTokens": used, "contextWindow": size})


def _set_todos(session: Session, entries: object) -> None:
    todos = [
        {
            "content": text_field(entry, "content"),
            "status": entry["status"] if entry.get("status") in _TODO_STATUSES else "pending",
        }
        for entry in objects(entries, 200)
    ]
    if todos != (session.values["todos"] or []):
        session.append("todo/write", {"todos": todos})


def _menu(commands: object, dialect: Dialect) -> list[Json]:
    left_out = dialect.hidden_commands | dialect.blocked_commands
    menu = []
    for command in objects(commands):
        name = text_field(command, "name", 200).removeprefix("/")
        if name and name not in left_out and not name.startswith("__"):
            menu.append({"name": name, "description": text_field(command, "description", 300)})
            if isinstance(command.get("input"), dict) and (hint := text_field(command["input"], "hint", 200)):
                menu[-1]["hint"] = hint
    return menu
