"""`launchConfigs/*`: the commands that sessions are started from."""

from webmux_agents.host import Host
from webmux_agents.jsontext import Json
from webmux_agents.launch_configs import checked_command, checked_environment
from webmux_wire.endpoint import unary


@unary("launchConfigs/list")
async def list_configs(host: Host) -> Json:
    items = [{**config.listed(), "hybridSupport": support} for config, support in await host.presets.survey()]
    problem = host.launch_configs.store.problem
    return {"items": items, "problem": problem} if problem else {"items": items}


@unary("launchConfigs/get")
async def get(host: Host, *, id_: str) -> Json:
    config = host.launch_configs.get(id_)
    support = await host.presets.support(config.cmd, config.env)
    return {**config.listed(), "env": config.env, "hybridSupport": support}


@unary("launchConfigs/save")
async def save(
    host: Host,
    *,
    name: str,
    cmd: list[str],
    mode: str,
    id_: str | None = None,
    env: dict[str, str] | None = None,
    auto_approve: bool | None = None,
    icon: str | None = None,
) -> Json:
    fields = {"name": name, "cmd": cmd, "mode": mode, "env": env, "autoApprove": auto_approve, "icon": icon}
    given = {key: value for key, value in fields.items() if value is not None}
    return {"id": (await host.launch_configs.save(id_, given)).id}


@unary("launchConfigs/delete")
async def delete(host: Host, *, id_: str) -> None:
    await host.launch_configs.delete(id_)


@unary("launchConfigs/check")
async def check(host: Host, *, cmd: list[str], env: dict[str, str] | None = None) -> Json:
    return await host.presets.support(checked_command(cmd), checked_environment(env or {}))
