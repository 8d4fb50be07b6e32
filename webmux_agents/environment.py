"""The environment that children get."""

import os
import resource
from collections.abc import Mapping
from contextlib import suppress

TOKEN_VARIABLES = ("WEBMUX_TOKEN", "MINIHARNESS_WEB_TOKEN")

# Programs pick their escape sequences by these, and the terminal they name is not the one they get.
_HOST_TERMINAL_NAMES = {"STY", "WINDOW", "TERMCAP", "COLUMNS", "LINES", "WINDOWID", "COLORFGBG"}
_HOST_TERMINAL_PREFIXES = (
    *("TMUX", "ZELLIJ", "KITTY_", "ITERM_", "WEZTERM_", "GHOSTTY_", "WARP_", "VTE_", "WT_"),
    *("TERM_PROGRAM", "TERM_SESSION_ID", "LC_TERMINAL", "KONSOLE_", "ALACRITTY_", "GNOME_TERMINAL_"),
)
# Read before the server raises its own: programs that use select() rely on the usual limit.
_DESCRIPTOR_LIMITS = resource.getrlimit(resource.RLIMIT_NOFILE)


def restore_descriptor_limit() -> None:
    """For a child, between fork and exec."""
    with suppress(ValueError):  # The hard limit was lowered since.
        resource.setrlimit(resource.RLIMIT_NOFILE, _DESCRIPTOR_LIMITS)


def without_host_terminal(environment: Mapping[str, str]) -> dict[str, str]:
    return {
        name: value
        for name, value in environment.items()
        if name not in _HOST_TERMINAL_NAMES and not name.startswith(_HOST_TERMINAL_PREFIXES)
    }


def child_environment(
    session_id: str, overrides: Mapping[str, str], inherited: Mapping[str, str] = os.environ
) -> dict[str, str]:
    environment = {
        **without_host_terminal(inherited),
        "TERM": "xterm-256color",
        "COLORTERM": "truecolor",
        "TERM_PROGRAM": "webmux",
        "WARP_CLI_AGENT_PROTOCOL_VERSION": "1",
        **overrides,
        "WEBMUX_SESSION_ID": session_id,
    }
    return {name: value for name, value in environment.items() if name not in TOKEN_VARIABLES}
