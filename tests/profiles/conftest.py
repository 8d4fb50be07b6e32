import os

import pytest

from webmux_agents.profiles import PROFILES
from webmux_agents.profiles.base import Launch


@pytest.fixture
def launch(tmp_path):
    """Turns a command into its profile and a Launch, with `tmp_path` as the home directory."""
    project = tmp_path.resolve() / "project"
    project.mkdir()

    def launch(command, env=None, cwd=project, **fields):
        argv = command.split() if isinstance(command, str) else command
        (profile,) = (it for it in PROFILES if it.executable == os.path.basename(argv[0]))
        environment = {"HOME": str(tmp_path), **(env or {})}
        plain = Launch(profile.parse(argv), f"/opt/{argv[0]}", environment, str(cwd), **fields)
        return profile, plain._replace(configured=profile.configured(plain))

    return launch


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
        return path

    return write
