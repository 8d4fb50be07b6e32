"""Install the real agents that the tests and benchmarks run, with a Node that suits them, into the cache."""

import argparse
import fcntl
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "webmux"
NODE_MAJOR = 22
PINNED = {
    "claude": {"@anthropic-ai/claude-code": "2.1.316", "@agentclientprotocol/claude-agent-acp": "0.99.1"},
    "codex": {"@openai/codex": "0.165.0", "@agentclientprotocol/codex-acp": "2.3.0"},
    "opencode": {"@opencode/cli": "2.2.5"},
    "omp": {"@oh-my-pi/pi-coding-agent": "18.2.3", "bun": "1.5.0"},
}
WITH_LATEST = "claude", "codex"


def folder(agent: str, latest: bool = False) -> Path:
    return CACHE / "agents" / (f"{agent}-latest" if latest and agent in WITH_LATEST else agent)


def node_directory() -> Path | None:
    """Where a recent enough `node` and its `npm` are."""
    for node in (shutil.which("node", path=CACHE / f"node{NODE_MAJOR}" / "bin"), shutil.which("node")):
        if node and Path(node).with_name("npm").exists():
            version = subprocess.run([node, "--version"], capture_output=True, text=True).stdout
            if version and int(version[1:].partition(".")[0]) >= NODE_MAJOR:
                return Path(node).parent
    return None


def installed_versions(agent: str, latest: bool = False) -> dict[str, str]:
    manifests = {
        name: folder(agent, latest) / "node_modules" / name / "package.json" for name in PINNED[agent]
    }
    return {name: json.loads(it.read_text())["version"] for name, it in manifests.items() if it.exists()}


def install_node() -> Path:
    if not shutil.which("micromamba"):
        sys.exit(f"The agents need Node {NODE_MAJOR} or newer. Install it, or micromamba to fetch it.")
    prefix = CACHE / f"node{NODE_MAJOR}"
    shutil.rmtree(prefix, ignore_errors=True)
    channel = "--override-channels", "--channel=conda-forge"
    run("micromamba", "create", "--yes", "--quiet", f"--prefix={prefix}", *channel, f"nodejs={NODE_MAJOR}")
    return prefix / "bin"


def install(agent: str, latest: bool) -> None:
    target = folder(agent, latest)
    wanted = [f"{name}@{'latest' if latest else version}" for name, version in PINNED[agent].items()]
    # Written last, so that an interrupted install is repeated.
    stamp = target / "installed"
    if latest or not stamp.exists() or stamp.read_text().split() != wanted:
        print("Installing", *wanted, file=sys.stderr)
        target.mkdir(exist_ok=True)
        stamp.unlink(missing_ok=True)
        quiet = "--no-audit", "--no-fund", "--loglevel=error"
        run("npm", "install", f"--prefix={target}", "--save-exact", *quiet, *wanted)
        stamp.write_text(" ".join(wanted))
    if latest:
        print(*(f"{name} {version}" for name, version in installed_versions(agent, latest).items()), sep="\n")


def run(*command: str) -> None:
    if status := subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
        sys.exit(f"{' '.join(command)} failed with status {status}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--latest",
        action="store_true",
        help="also the newest Claude Code and Codex, which tests use when WEBMUX_TEST_LATEST=1",
    )
    options = parser.parse_args()
    (CACHE / "agents").mkdir(parents=True, exist_ok=True)
    with (CACHE / "agents" / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        os.environ["PATH"] = f"{node_directory() or install_node()}:{os.environ['PATH']}"
        for agent in PINNED:
            install(agent, latest=False)
        for agent in WITH_LATEST if options.latest else ():
            install(agent, latest=True)


if __name__ == "__main__":
    main()
