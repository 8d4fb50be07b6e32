"""One profile per agent. No other package names an agent."""

from webmux_agents.profiles.base import Profile
from webmux_agents.profiles.claude_code import ClaudeCode

# In the order of the first-start presets.
PROFILES: tuple[Profile, ...] = (ClaudeCode(),)
