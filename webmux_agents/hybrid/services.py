"""What the parts of this package share."""

from collections.abc import Callable
from typing import NamedTuple

from webmux_agents.acp.chats import Chats
from webmux_agents.hybrid.claims import Claims
from webmux_agents.hybrid.environments import Environments
from webmux_agents.hybrid.records import Records
from webmux_agents.hybrid.warm import WarmPool
from webmux_agents.jsontext import Json
from webmux_agents.launch_configs import LaunchConfigs
from webmux_agents.listeners import Listeners
from webmux_agents.session import Session
from webmux_agents.sessions import Sessions
from webmux_agents.settings import Settings
from webmux_agents.terminal.terminals import Terminals


class Services(NamedTuple):
    sessions: Sessions
    settings: Settings
    configs: LaunchConfigs
    terminals: Terminals
    chats: Chats
    running_jobs: Callable[[Session], list[Json]]
    on_jobs_change: Listeners[[Session]]
    environments: Environments
    records: Records
    claims: Claims
    warm: WarmPool
