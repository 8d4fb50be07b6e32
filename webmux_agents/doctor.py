"""What stands between this machine and a working session, and how to fix each thing."""

import asyncio
import os
import re
import shlex
import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

from webmux_agents import __version__, proc
from webmux_agents.environment import child_environment
from webmux_agents.errors import Refusal
from webmux_agents.hybrid.command import Command, judge
from webmux_agents.hybrid.environments import Environments, find_program
from webmux_agents.launch_configs import LaunchConfig, LaunchConfigs
from webmux_agents.profiles.base import version_numbers
from webmux_agents.sessions import Sessions
from webmux_agents.settings import Settings
from webmux_agents.store import JsonStore

VERSION_SECONDS = 20
CONNECTOR_NODE = "22.0"


class Finding(NamedTuple):
    # A `note` is about something optional, such as an agent that is not installed.
    level: Literal["ok", "note", "fail"]
    subject: str
    text: str
    fix: str | None = None


async def examine(state_directory: Path) -> list[Finding]:
    """Changes nothing, so it may run beside a server."""
    stores = [JsonStore(path) for path in sorted(state_directory.glob("*.json"))]
    configs = LaunchConfigs(JsonStore(state_directory / "launch-configs.json"))
    settings = JsonStore(state_directory / "settings.json")
    sessions = Sessions(state_directory / "sessions")
    for store in stores:
        store.load(dict)
    configs.read()
    Settings(settings).load()
    sessions.load()
    problems = {store.path: store.problem for store in [*stores, configs.store, settings] if store.problem}
    repair = "Mend the file, or move it away to start afresh. A newer format needs a newer webmux."
    findings = [*_installation(), *_permissions(state_directory)]
    findings += [
        Finding("fail", "Stored file", it, repair)
        for it in [*problems.values(), *sessions.unreadable.values()]
    ]

    environments = Environments(
        Path(os.sep)
    )  # Not the state directory, whose server sweeps what has its mark.
    try:
        for found in await asyncio.gather(*(_examine_config(config, environments) for config in configs)):
            findings += found
    finally:
        await environments.close()
    return list(dict.fromkeys(findings))


def _installation() -> list[Finding]:
    findings = [Finding("ok", "webmux", f"{__version__} on Python {sys.version.split()[0]}")]
    if proc.status(os.getpid()) is None:
        findings.append(Finding("fail", "System", "no /proc to follow processes by", "Run webmux on Linux."))
    if os.geteuid() == 0:
        findings.append(
            Finding("note", "User", "the token would be root's shell", "Run webmux as another user.")
        )
    if find_spec("py_vapid") and find_spec("http_ece"):
        return [*findings, Finding("ok", "Web Push", "its libraries are installed")]
    install = f"{shlex.quote(sys.executable)} -m pip install py-vapid http-ece"
    return [*findings, Finding("note", "Web Push", "its libraries are not installed", install)]


def _permissions(directory: Path) -> list[Finding]:
    subject, name = "State directory", shlex.quote(str(directory))
    existing = next(path for path in [directory, *directory.parents] if os.path.exists(path))
    if not (existing.is_dir() and os.access(existing, os.R_OK | os.W_OK | os.X_OK)):
        fix = "Make it a directory that you own and can write, or pass another --state-dir."
        return [Finding("fail", subject, f"cannot write in {existing}", fix)]
    if existing != directory:
        return [Finding("ok", subject, f"{directory} will be made at the first start")]
    exposed = [path.name for path in directory.iterdir() if path.exists() and path.stat().st_mode & 0o077]
    if directory.stat().st_mode & 0o022 or (exposed and directory.stat().st_mode & 0o011):
        text = f"other users can reach {', '.join(sorted(exposed)) or 'it'}"
        return [Finding("fail", subject, text, f"chmod -R go= {name}")]
    space = os.statvfs(directory)
    if space.f_bavail * space.f_frsize < 50 << 20:
        return [Finding("fail", subject, "less than 50 MiB are free", f"Free space on the disk of {name}.")]
    return [Finding("ok", subject, f"{directory} is private and writable")]


async def _examine_config(config: LaunchConfig, environments: Environments) -> list[Finding]:
    command, verdict = Command.parse(config.cmd), judge(config.cmd)
    try:
        env = await environments.read(command.shell, child_environment("", config.env), os.sep)
    except Refusal as refusal:
        return [Finding("fail", config.name, refusal.message, "Mend the shell's start-up files.")]
    program, profile = find_program(command.argv[0], env, os.sep), verdict.profile
    if program is None:
        how = f"Run `npm install -g {profile.packages}`" if profile and not verdict.reason else "Install it"
        fix = f"{how}, or set PATH in the launch config."
        return [Finding("note", config.name, f"{command.argv[0]} is not installed", fix)]
    if config.mode != "hybrid":
        return [Finding("ok", config.name, program)]
    if profile is None or verdict.reason:
        return [Finding("fail", config.name, str(verdict.message), "Edit the launch config in Settings.")]
    checks = [_check_version(config.name, program, env, profile.verified_version, f"Update {profile.title}.")]
    missing = []
    if adapter := profile.adapter:
        node_fix = "Install Node.js 22 or newer; the connectors run on it."
        for subject, name, least, fix in [
            (adapter.title, adapter.executable, adapter.verified_version, adapter.install_command),
            ("Node.js", "node", CONNECTOR_NODE, node_fix),
        ]:
            if found := find_program(name, env, os.sep):
                checks.append(_check_version(subject, found, env, least, fix))
            else:
                missing.append(Finding("fail", subject, f"{name} is not installed, so there is no chat", fix))
    return [*await asyncio.gather(*checks), *missing]


async def _check_version(subject: str, program: str, env: Mapping[str, str], least: str, fix: str) -> Finding:
    status, output = await _ask_version(program, env)
    found = re.search(r"\d+(\.\d+)+", output)
    if status != 0 or not found:
        said = " ".join(output.split())[-300:] or "no answer"
        return Finding("fail", subject, f"`{program} --version` failed: {said}", fix)
    if version_numbers(found[0]) < version_numbers(least):
        return Finding("note", subject, f"{found[0]} at {program} is older than {least}", fix)
    return Finding("ok", subject, f"{found[0]} at {program}")


async def _ask_version(program: str, env: Mapping[str, str]) -> tuple[int | None, str]:
    try:
        child = await asyncio.create_subprocess_exec(
            *(program, "--version"),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            env=env,
            start_new_session=True,
        )
    except OSError as error:
        return None, str(error.strerror)
    process, output = proc.Process.of(child.pid), b""
    try:
        with suppress(TimeoutError):
            output, _ = await asyncio.wait_for(child.communicate(), VERSION_SECONDS)
    finally:
        await proc.end_tree(process, None, signal.SIGKILL)
    return await child.wait(), output.decode(errors="replace")
