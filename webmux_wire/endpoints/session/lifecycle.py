"""Creating, closing and forking sessions."""

import os

from webmux_agents.errors import Refusal, bad_request
from webmux_agents.host import Host
from webmux_agents.hybrid.machine import SIDES
from webmux_agents.hybrid.supervisor import Order
from webmux_agents.jsontext import Json
from webmux_agents.launch_configs import LaunchConfig, checked_command, checked_environment
from webmux_agents.session import Session
from webmux_wire.endpoint import unary
from webmux_wire.endpoints.hybrid import checked_directory, one_of, wish

MAX_ID_CHARACTERS = 256
# A caller's whole environment, which is larger than what anybody types into a config.
MAX_ONE_OFF_VARIABLES = 4096
MAX_ONE_OFF_VALUE_BYTES = 128 << 10


def _one_off(cmd: list[str], env: dict[str, str]) -> LaunchConfig:
    env = checked_environment(env, MAX_ONE_OFF_VARIABLES, MAX_ONE_OFF_VALUE_BYTES)
    return LaunchConfig("", os.path.basename(checked_command(cmd)[0]), cmd, "terminal", env)


def _require_same(session: Session, cwd: str, preset: str | None) -> None:
    if session.cwd != cwd:
        message = f'The session "{session.id}" exists in another directory'
        details = {"requestedCwd": cwd, "existingCwd": session.cwd}
        raise Refusal("session/conflict", message, sessionId=session.id, **details)
    if preset not in (None, existing := session.values["agentPreset"]):
        message = f'The session "{session.id}" exists with another preset'
        details = {"requestedPreset": preset} | ({"existingPreset": existing} if existing else {})
        raise Refusal("agent-preset/conflict", message, sessionId=session.id, **details)


@unary("session/create")
async def create(
    host: Host,
    *,
    cwd: str | None = None,
    workspace_id: str | None = None,
    session_id: str | None = None,
    agent_preset: str | None = None,
    start_side: str = "acp",
    title: str | None = None,
    agent_session_id: str | None = None,
    cols: int | None = None,
    rows: int | None = None,
    cmd: list[str] | None = None,
    env: dict[str, str] | None = None,
    inherit_env: bool = True,
    confirm: list[str] | None = None,
) -> Json:
    if cwd is not None and workspace_id is not None:
        raise bad_request("Give either cwd or workspaceId")
    if cmd is not None and agent_preset is not None:
        raise bad_request("Give either cmd or agentPreset")
    if cmd is None and (env is not None or not inherit_env):
        raise bad_request("env and inheritEnv go with cmd. A preset has its own environment")
    if session_id is not None and not (0 < len(session_id) <= MAX_ID_CHARACTERS and session_id.isprintable()):
        raise bad_request(f"sessionId must be 1 to {MAX_ID_CHARACTERS} printable characters")
    side, wanted = one_of("startSide", start_side, SIDES), wish(agent_session_id, confirm, cols, rows)
    if workspace_id is not None:
        cwd = host.workspaces.path_of(workspace_id)
    cwd = checked_directory(host.start_directory if cwd is None else cwd)

    session = await host.supervisor.existing(session_id) if session_id else None
    if session is None:
        if cmd is not None:
            config = _one_off(cmd, env or {})
        else:
            config = (
                await host.presets.default()
                if agent_preset is None
                else host.launch_configs.get(agent_preset)
            )
        if agent_session_id and config.mode == "terminal":
            raise bad_request("agentSessionId needs a preset in hybrid or chat mode")
        side = "acp" if config.mode == "chat" else side
        order = Order(config, cwd, session_id, side, title, wanted, os.environ if inherit_env else {})
        session = await host.supervisor.create(order)
    _require_same(session, cwd, agent_preset)
    if workspace_id is not None:
        await host.workspaces.attach(workspace_id, session)
    preset = session.values["agentPreset"]
    return {"sessionId": session.id, "agentPreset": preset} if preset else {"sessionId": session.id}


@unary("session/close")
async def close(host: Host, *, session_id: str) -> None:
    await host.supervisor.close(host.sessions.get(session_id))


@unary("session/fork")
async def fork(host: Host, *, session_id: str, at_seq: int | None = None) -> Json:
    child = await host.supervisor.fork(host.sessions.get(session_id), at_seq)
    if workspace_id := host.workspaces.holding(session_id):
        await host.workspaces.attach(workspace_id, child)
    return {"sessionId": child.id}
