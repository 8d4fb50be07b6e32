"""The shells that a user may open."""

import os
import pwd
from contextlib import suppress
from pathlib import Path

from webmux_agents.jsontext import Json

# /etc/shells also lists programs that are no use in a tab.
_NOT_SHELLS = ("nologin", "false", "git-shell", "rbash", "tmux", "screen")


def available_shells() -> list[Json]:
    """Blocking. The default comes first, and each name once."""
    candidates = [os.environ.get("SHELL", "")]
    with suppress(KeyError):
        candidates.append(pwd.getpwuid(os.getuid()).pw_shell)
    with suppress(OSError):
        candidates += sorted(Path("/etc/shells").read_text(errors="replace").split("\n"))
    by_name: dict[str, Json] = {}
    for path in (*candidates, "/bin/sh"):
        name = os.path.basename(path)
        if path.startswith("/") and name not in _NOT_SHELLS and os.access(path, os.X_OK):
            by_name.setdefault(name, {"path": path, "name": name, "args": []})
    return list(by_name.values())
