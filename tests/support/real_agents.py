"""The real agents, each with a throw-away home, a dummy key and the mock model.

`tools/install_agents.py` installs them. Their tests are marked `agents` and run under `tools/offline`.
With WEBMUX_TEST_LATEST=1 they get the newest Claude Code and Codex.
"""

import functools
import itertools
import json
import os
from pathlib import Path

import pytest

from tests.support.mock_model import MockModel
from tools import install_agents

LATEST = os.environ.get("WEBMUX_TEST_LATEST") == "1"
node_directory = functools.cache(install_agents.node_directory)
_numbers = itertools.count(1)


class RealAgent:
    """`env` is complete: it is all that the agent needs, and names nothing of the user's."""

    name: str
    tui: tuple[str, ...]  # the TUI as it runs without webmux, with no background service
    acp: tuple[str, ...]
    resume: str

    def __init__(self, home, project, model):
        self.home, self.project, self.model = Path(home), Path(project).resolve(), model
        programs = install_agents.folder(self.name, LATEST) / "node_modules" / ".bin"
        assert (programs / self.name).exists(), f"{self.name} is not installed: run tools/install_agents.py"
        self.executable = str(programs / self.name)
        scratch = self.home / "tmp"
        scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.env = {
            "PATH": f"{programs}:{node_directory()}:/usr/bin:/bin",
            "HOME": str(self.home),
            "TMPDIR": str(scratch),
            "XDG_RUNTIME_DIR": str(scratch),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
        }
        self.env |= self.configure()

    def configure(self):
        """Writes the settings that spare the agent its start-up dialogs, and returns its variables."""
        raise NotImplementedError

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def save_config(self, client, *arguments, mode="hybrid", env=None):
        """Saves a launch config and returns its id. With `mode="chat"` it runs the ACP side alone."""
        command = [*(self.acp if mode == "chat" else [self.name]), *arguments]
        config = {"name": f"{self.name} {next(_numbers)}", "cmd": command, "mode": mode}
        return client.call("launchConfigs/save", **config, env=self.env | (env or {}))["id"]


class Claude(RealAgent):
    name, tui, acp, resume = "claude", ("claude",), ("claude-agent-acp",), "--resume"

    def configure(self):
        trust = {str(self.project): {"hasTrustDialogAccepted": True}}
        seen = {"hasCompletedOnboarding": True, "hasSeenAutoDefaultNudge": True}
        self.write(".claude/.claude.json", {**seen, "projects": trust})
        settings = {"permissions": {"defaultMode": "default"}, "skipDangerousModePermissionPrompt": True}
        self.write(".claude/settings.json", settings)
        return {
            "CLAUDE_CONFIG_DIR": str(self.home / ".claude"),
            "CLAUDE_CODE_TMPDIR": self.env["TMPDIR"],
            "CLAUDE_CODE_EXECUTABLE": self.executable,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "DISABLE_AUTOUPDATER": "1",
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_AUTH_TOKEN": "dummy",
        }


class Codex(RealAgent):
    name, tui, acp, resume = "codex", ("codex", "--no-daemon"), ("codex-acp",), "resume"

    def configure(self, first_lines=""):
        settings = f"""{first_lines}
            model = "gpt-6.1-terra"
            model_provider = "mock"
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            features = {{ plugins = false, apps = false }}
            tools.update_plan.enabled = true
            [model_providers.mock]
            name = "Mock"
            base_url = "{self.model.url}/v1"
            wire_api = "responses"
            env_key = "MOCK_API_KEY"
            request_max_retries = 0
            stream_max_retries = 0
            [projects."{self.project}"]
            trust_level = "trusted"
        """
        self.write(".codex/config.toml", settings)
        home = str(self.home / ".codex")
        return {"CODEX_HOME": home, "CODEX_PATH": self.executable, "MOCK_API_KEY": "dummy", "NO_BROWSER": "1"}


class OpenCode(RealAgent):
    name, tui, acp, resume = "opencode", ("opencode", "--standalone"), ("opencode", "acp"), "--session"

    def configure(self):
        model = {
            "reasoning": True,
            "modalities": {"input": ["text", "image"], "output": ["text"]},
            "limit": {"context": 128000, "output": 4096},
            "cost": {"input": 1, "output": 2},
        }
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"},
            "models": {"mock-1": model, "mock-2": model},
        }
        asking = {"bash": "ask", "edit": "ask"}
        settings = {"model": "mock/mock-1", "provider": {"mock": provider}, "permission": asking}
        self.write(".config/opencode/opencode.json", settings)
        return {f"OPENCODE_DISABLE_{it}": "1" for it in ("AUTOUPDATE", "MODELS_FETCH", "FREE_MODELS")}


class Omp(RealAgent):
    name, tui, acp, resume = "omp", ("omp",), ("omp", "acp"), "--resume"

    def configure(self):
        model = {"reasoning": True, "input": ["text", "image"], "contextWindow": 128000, "maxTokens": 4096}
        provider = {"baseUrl": f"{self.model.url}/v1", "api": "openai-completions", "apiKey": "dummy"}
        provider["models"] = [{"id": name, "name": name, **model} for name in ("mock-1", "mock-2")]
        probing = "ollama llama.cpp lm-studio alibaba-coding-plan charm-hyper commandcode kilo venice zenmux"
        settings = {
            "modelRoles": {"default": "mock/mock-1"},
            "startup": {"setupWizard": False, "checkUpdate": False},
            "marketplace": {"autoUpdate": "off"},
            "dev": {"autoqa": False},
            "disabledProviders": probing.split(),
        }
        # JSON is YAML too.
        self.write(".omp/agent/models.yml", {"providers": {"mock": provider}})
        self.write(".omp/agent/config.yml", settings)
        return {}


AGENTS = {agent.name: agent for agent in (Claude, Codex, OpenCode, Omp)}


@pytest.fixture
def model():
    with MockModel() as running:
        yield running


@pytest.fixture(params=AGENTS)
def agent(request, model, server):
    """Each agent in turn, at home in the test's server. `only` narrows the choice."""
    return AGENTS[request.param](server.home, server.project, model)


def only(*names):
    return pytest.mark.parametrize("agent", names, indirect=True)
