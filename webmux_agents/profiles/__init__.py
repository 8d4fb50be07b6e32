"""One profile per agent. No other package names an agent."""

from webmux_agents.profiles.base import Profile
from webmux_agents.profiles.claude_code import ClaudeCode
from webmux_agents.profiles.codex import Codex
from webmux_agents.profiles.omp import Omp
from webmux_agents.profiles.opencode import OpenCode

# In the order of the first-start presets.
PROFILES: tuple[Profile, ...] = (ClaudeCode(), Codex(), OpenCode(), Omp())
