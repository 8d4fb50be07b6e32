"""`agentPresets/*`: launch configs under the name that the wire reference gives them."""

import json

from webmux_agents.host import Host
from webmux_agents.hybrid.presets import why_broken
from webmux_agents.jsontext import Json
from webmux_agents.launch_configs import LaunchConfig
from webmux_wire.endpoint import unary

_DESCRIPTIONS = {"terminal": "Terminal", "hybrid": "Chat and terminal", "chat": "Chat"}


def _naming(config: LaunchConfig) -> Json:
    return {"name": config.name, "description": _DESCRIPTIONS[config.mode]}


@unary("agentPresets/list")
async def list_presets(host: Host) -> Json:
    survey = await host.presets.survey()
    default, presets = host.presets.default_among(survey), []
    for config, support in survey:
        preset = {"id": config.id, "isDefault": config == default, **_naming(config)}
        broken = why_broken(config, support)
        presets.append({**preset, "broken": broken} if broken else preset)
    return {"presets": presets, "modeSelectionEnabled": True}


@unary("agentPresets/read")
def read(host: Host, *, agent_preset: str) -> Json:
    config = host.launch_configs.get(agent_preset)
    # Any JSON value is valid YAML.
    lines = [f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in config.listed().items()]
    return {"agentPreset": config.id, **_naming(config), "content": "- " + "\n  ".join(lines) + "\n"}


@unary("agentPresets/select", aliases={"agentId": "sessionId"})
async def select(host: Host, *, session_id: str, agent_preset: str) -> str:
    await host.supervisor.select(host.sessions.get(session_id), agent_preset)
    return agent_preset
