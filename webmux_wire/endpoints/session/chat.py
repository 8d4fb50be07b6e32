"""Talking to a session's agent: prompts, the queue, images and the model."""

import re
from functools import partial

from webmux_agents.acp import options
from webmux_agents.acp.configuration import NotOffered
from webmux_agents.acp.prompts import user_message
from webmux_agents.acp.queue import not_queued
from webmux_agents.errors import Refusal, bad_request
from webmux_agents.host import Host
from webmux_agents.jsontext import Json
from webmux_wire.endpoint import unary

ACCEPTED = {"accepted": True}
MAX_REQUEST_ID = 256

# By form, as the client's time zone database may be newer than this host's, if it has one.
_AREAS = "Africa|America|Antarctica|Arctic|Asia|Atlantic|Australia|Etc|Europe|Indian|Pacific"
_AREAS += "|Brazil|Canada|Chile|Mexico|US"
_TIME_ZONE = rf"UTC|({_AREAS})(/[A-Za-z][A-Za-z0-9_+-]{{0,30}}){{1,2}}"


@unary("session/prompt")
async def prompt(
    host: Host,
    *,
    request_id: str,
    session_id: str,
    mode: str,
    content: list[Json],
    client_time_zone: str | None = None,
    hold: bool = False,
) -> Json:
    if mode not in ("queue", "steer"):
        raise bad_request('mode must be "queue" or "steer"')
    if not 0 < len(request_id) <= MAX_REQUEST_ID:
        raise bad_request(f"requestId must have 1 to {MAX_REQUEST_ID} characters")
    if client_time_zone is not None and not re.fullmatch(_TIME_ZONE, client_time_zone):
        message = 'clientTimeZone must be "UTC" or a name such as "Europe/Paris"'
        raise Refusal("session/invalid-time-zone", message, value=client_time_zone[:200])
    session = host.sessions.get(session_id)
    request, admit = (
        user_message(content, request_id, client_time_zone),
        partial(host.supervisor.admit_prompt, session),
    )
    await host.chats.admission(session).submit(request, admit, steer=mode == "steer", hold=hold)
    await session.sync()
    return ACCEPTED


@unary("session/updateQueue")
async def update_queue(host: Host, *, session_id: str, item_id: str, action: Json) -> Json:
    session = host.sessions.find(session_id)
    if session is None:
        raise not_queued(item_id)
    host.chats.admission(session).update(item_id, action, partial(host.supervisor.admit_prompt, session))
    await session.sync()
    return ACCEPTED


@unary("session/cancel")
def cancel(host: Host, *, session_id: str) -> Json:
    session = host.sessions.get(session_id)
    if (session.values.get("hybrid") or {}).get("side") != "acp":
        raise Refusal("session/agent-busy", "The session is not on the chat side", reason="wrong_side")
    host.chats.of(session).cancel()
    return ACCEPTED


@unary("session/attachment")
async def attachment(host: Host, *, session_id: str, attachment_id: str) -> Json:
    return await host.chats.of(host.sessions.get(session_id)).media.read(attachment_id)


@unary("session/modelCatalog")
def model_catalog(host: Host) -> Json:
    # Not the default that a new session would get: finding that out may start a shell.
    return options.catalog(host.sessions, host.settings.values.get("defaultPreset") or "")


@unary("session/selectModel")
async def select_model(
    host: Host, *, session_id: str, provider: str, model: str, reasoning_effort: str | None = None
) -> Json:
    if not provider or not model or reasoning_effort == "":
        raise bad_request("provider, model and reasoningEffort must not be empty")
    session = host.sessions.get(session_id)
    try:
        if provider != session.values["agentPreset"]:
            raise NotOffered(f'The provider of this session is "{session.values["agentPreset"]}"')
        await host.supervisor.wake(session)
        await host.chats.of(session).choose_model(model, reasoning_effort)
    except NotOffered as error:
        raise Refusal("session/model-unavailable", str(error), provider=provider, model=model) from None
    await session.sync()
    return {"selected": options.selection(session)}
