"""Setting the agent's config options."""

from collections.abc import Mapping

from webmux_agents.acp import options
from webmux_agents.acp.agent_state import add_notice, set_options
from webmux_agents.acp.connector import AgentError
from webmux_agents.acp.link import Link
from webmux_agents.errors import Refusal
from webmux_agents.jsontext import Json
from webmux_agents.session import Session


class NotOffered(Exception):
    """A model or effort that the agent does not have."""


async def set_model(session: Session, link: Link, model: str, effort: str | None) -> dict[str, object]:
    """Set both or neither, and return them by option id."""
    before = options.by_category(session.values["options"], options.MODEL)
    chosen = await _select(session, link, options.MODEL, model)
    try:
        # Which efforts there are shows only once the model is set.
        return chosen | (await _select(session, link, options.EFFORT, effort) if effort else {})
    except NotOffered:
        if before:
            await _try_to_set(session, link, before, before["currentValue"])
        raise


async def set_option(session: Session, link: Link, option: Json, value: object) -> None:
    if option.get("_meta") == options.FROM_MODES:
        await link.request("session/set_mode", {"modeId": value})
        set_options(session, options.with_mode(session.values["options"], str(value)))
        return
    params = {"configId": option["id"], "value": value} | ({"type": "boolean"} if type(value) is bool else {})
    result = await link.request("session/set_config_option", params)
    if isinstance(result.get("configOptions"), list):
        set_options(session, options.replaced(session.values["options"], result["configOptions"]))


async def apply_options(session: Session, link: Link, wanted: Mapping[str, object]) -> None:
    """Set what can be set, and say what cannot. A mode that could allow more than was wanted is refused."""
    model, mode = (options.by_category(session.values["options"], it) for it in (options.MODEL, options.MODE))
    # The model goes first, as it decides what other options there are.
    for config_id in sorted(wanted, key=lambda key: model is None or key != model["id"]):
        value, option = wanted[config_id], options.by_id(session.values["options"], config_id)
        # The mode is set even where it looks right: permissions must not rest on an adapter's default.
        if config_id == (mode["id"] if mode else options.MODE):
            problem = await _set_mode(session, link, config_id, value)
        elif option and option["currentValue"] == value:
            continue
        else:
            problem = await _try_to_set(session, link, option, value)
        if problem:
            text = f"{config_id} was not set to {value}: {problem}"
            add_notice(session, "option-skipped", text, "warning", configId=config_id, value=value)


async def _set_mode(session: Session, link: Link, config_id: str, wanted: object) -> str | None:
    """Returns why it was not set, if the mode in force allows no more."""
    option = options.by_id(session.values["options"], config_id)
    problem = await _try_to_set(session, link, option, wanted)
    in_force = options.current_values(session.values["options"]).get(config_id)
    if not problem and (in_force == wanted or in_force not in link.dialect.modes):
        return None
    problem = problem or f"the agent went to {in_force}"
    if link.dialect.is_within(in_force, wanted):
        return problem
    message = (
        f"The agent would not take the mode {wanted}, and {in_force or 'its own'} may allow more: {problem}"
    )
    chosen = session.values.get("chosenOptions") or {}
    # Otherwise a mode that the agent has dropped would keep the conversation shut for good.
    if config_id in chosen and wanted not in link.dialect.modes and not options.accepts(option, wanted):
        session.set_state(chosenOptions={key: it for key, it in chosen.items() if key != config_id})
        message += "\nThe agent no longer has that mode. Try again to go on without it"
    raise Refusal("agent/mode-refused", message)


async def _select(session: Session, link: Link, category: str, value: str) -> dict[str, object]:
    option = options.by_category(session.values["options"], category)
    if option is None or not options.accepts(option, value):
        raise NotOffered(f'The agent does not offer "{value[:200]}"')
    if problem := await _try_to_set(session, link, option, value):
        raise NotOffered(problem)
    return {option["id"]: value}


async def _try_to_set(session: Session, link: Link, option: Json | None, value: object) -> str | None:
    # An unlisted value is left to the agent, which may know it as another name for a listed one.
    if option is None or type(value) is not type(option["currentValue"]):
        return "the agent has no such option"
    try:
        await set_option(session, link, option, value)
    except AgentError as error:
        return error.message
    return None
