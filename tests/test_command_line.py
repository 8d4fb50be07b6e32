"""run, attach, ls and open, in a real PTY."""

import json
import os
import select
import signal
import termios
import time
from contextlib import ExitStack

import pytest
from ptyprocess import PtyProcess

from tests.support import scripted
from tests.support.command_line import webmux
from tests.support.server import WEBMUX, Server
from tests.support.waiting import PATIENCE, wait_for
from webmux_agents import __version__
from webmux_wire.client.local_terminal import RESET_MODES

SHELL = ["env", "PS1=ready>", "bash", "--norc"]


class LocalTerminal:
    """webmux in a PTY, under a shell that stays so that the terminal can be inspected afterwards."""

    def __init__(self, server, arguments):
        script = 'read; (echo "pid=$BASHPID."; exec "$@"); echo "status=$?."; read'
        self.process = PtyProcess.spawn(
            ["bash", "-c", script, "bash", *WEBMUX, *arguments],
            cwd=server.project,
            env=server.env | {"TERM": "xterm", "TMUX": "outer", "FROM_CALLER": "yes"},
            dimensions=(30, 100),
        )
        self.settings = termios.tcgetattr(self.process.fd)
        self.unread = self.output = b""
        self.type("\n")
        self.expect("pid=")
        self.pid = int(self.expect("."))

    def type(self, text):
        data = text.encode()
        while data:
            data = data[os.write(self.process.fd, data) :]

    def expect(self, text):
        """Returns what came before it."""
        deadline = time.monotonic() + PATIENCE
        while text.encode() not in self.unread:
            ready = select.select([self.process.fd], [], [], max(0, deadline - time.monotonic()))[0]
            assert ready, f"no {text!r} in {self.unread[-2000:]!r}"
            data = os.read(self.process.fd, 1 << 16)
            self.unread += data
            self.output += data
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode(errors="replace")

    def exit_status(self):
        """Also checks that the terminal is as it was found."""
        self.expect("status=")
        status = int(self.expect("."))
        assert termios.tcgetattr(self.process.fd) == self.settings
        after_reset = self.output.rpartition(RESET_MODES.encode())[2]
        assert b"\x1b" not in after_reset
        assert b"Traceback" not in self.output
        return status


@pytest.fixture
def terminal(server):
    with ExitStack() as terminals:

        def start(*arguments):
            local = LocalTerminal(server, arguments)
            terminals.callback(local.process.close)
            return local

        yield start


def detached(server, *arguments):
    return webmux(server, "run", "--detach", *arguments).stdout.strip()


def follow(client, session_id, **args):
    terminal_id = client.values(session_id)["mainTerminal"]
    return client.open("terminal/follow", agentId=session_id, id=terminal_id, attachmentId="web", **args)


def test_run_has_the_callers_directory_environment_and_size_and_returns_the_status(server, terminal):
    script = 'echo "<$PWD $FROM_CALLER $ADDED ${TMUX-none} $TERM $(stty size)>"; exit 7'
    local = terminal("run", "--env", "ADDED=a=b", "--", "sh", "-c", script)
    local.expect(f"<{server.project} yes a=b none xterm-256color 30 100>")
    assert local.exit_status() == 7


@pytest.mark.parametrize(
    "key", ["\x1d", "\x1b[93;5u", "\x1b[93;133:1u", "\x1b[27;5;93~", "\x1b[221;27;29;1;8;1_"]
)
def test_the_detach_key_leaves_the_program_running_and_attach_restores_its_screen(server, terminal, key):
    local = terminal("run", "--", *SHELL)
    local.expect("ready>")
    local.type(f"printf '\\e[?1049h\\e[?1000h\\e[31m%s\\n' $((6*7))界\r{key}")
    assert local.exit_status() == 0
    [session] = json.loads(webmux(server, "ls", "--json").stdout)
    again = terminal("attach", session["id"].removeprefix("session-")[:8])
    again.expect("42界")
    again.type("exit 3\r")
    assert again.exit_status() == 3


def test_a_large_paste_arrives_whole_even_with_the_detach_key_in_it(server, terminal):
    paste = "\x1b[200~" + "界\x1d" * 100_000 + "\x1b[201~"
    script = f"stty raw -echo; echo ready; head -c {len(paste.encode())} >pasted"
    local = terminal("run", "--", "sh", "-c", script)
    local.expect("ready")
    local.type(paste)
    assert local.exit_status() == 0
    assert (server.project / "pasted").read_text() == paste


def test_resizing_the_local_terminal_resizes_the_session(server, client, terminal):
    session_id = detached(server, "--", *SHELL)
    local = terminal("attach", session_id)
    local.expect("ready>")
    watcher = follow(client, session_id, observe=True)
    assert watcher.next()["info"]["cols"] == 100
    local.process.setwinsize(20, 60)
    watcher.until(
        lambda item: item["type"] == "state" and (item["info"]["cols"], item["info"]["rows"]) == (60, 20)
    )


def test_after_losing_control_keys_are_discarded_until_enter(server, client, terminal):
    session_id = detached(server, "--", *SHELL)
    local = terminal("attach", session_id)
    local.expect("ready>")
    browser = follow(client, session_id)
    browser.next()
    browser.send({"type": "write", "data": "echo $((1+1))nd\r"})
    local.expect("2nd")
    local.type("touch discarded\r")
    browser.until(
        lambda item: item["type"] == "state" and item["info"].get("controllerId", "").startswith("cli-")
    )
    browser.cancel()
    local.type("echo $((1+2))rd\r")
    local.expect("3rd")
    assert not (server.project / "discarded").exists()


def test_observing_neither_types_nor_resizes(server, client, terminal):
    session_id = detached(server, "--", *SHELL)
    local = terminal("attach", "--observe", session_id)
    local.expect("ready>")
    local.type("typed\r\x1d")
    assert local.exit_status() == 0
    snapshot = follow(client, session_id).next()
    assert (snapshot["screen"], snapshot["info"]["cols"]) == ("ready>", 80)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_restores_the_terminal(terminal, number):
    local = terminal("run", "--", *SHELL)
    local.expect("ready>")
    os.kill(local.pid, number)
    assert local.exit_status() == 128 + number


def test_a_server_that_dies_restores_the_terminal(server, terminal):
    local = terminal("run", "--", *SHELL)
    local.expect("ready>")
    server.stop(signal.SIGKILL)
    assert local.exit_status() == 3
    assert b"connection to the server was lost" in local.output


def test_a_switch_to_chat_detaches_and_the_chat_side_refuses_attach(server, client, terminal):
    config = client.call("launchConfigs/get", id=scripted.save_config(server, client))
    local = terminal("run", "--launch-config", config["name"])
    local.expect("\x1b[?2004h")
    [session] = json.loads(webmux(server, "ls", "--json").stdout)
    assert session["hybrid"]["side"] == "tui"
    assert ", terminal" in webmux(server, "ls").stdout
    local.type("hello\r")
    local.expect("echo:")
    client.wait_for_values(session["id"], lambda values: values["hybrid"]["canSwitch"])
    client.call("hybrid/switch", sessionId=session["id"], to="acp")
    assert local.exit_status() == 0
    assert b"switched to the chat view" in local.output
    assert ", chat" in webmux(server, "ls").stdout
    refused = webmux(server, "attach", session["id"])
    assert refused.returncode == 1
    assert "has no terminal now" in refused.stderr


def test_ls_shows_titles_as_text_and_open_prints_a_link_without_the_token(server):
    session = json.loads(detached(server, "--json", "--name", "构建\x1b[2J", "--", "sleep", "1000"))
    short_id = session["id"].removeprefix("session-")[:8]
    header, line = webmux(server, "ls").stdout.splitlines()
    assert header.split() == ["ID", "STATUS", "TITLE", "DIRECTORY"]
    assert line.split() == [short_id, line.split()[1], "构建?[2J", str(server.project)]
    assert "???[2J" in webmux(server, "ls", env={"PYTHONIOENCODING": "latin-1"}).stdout
    assert webmux(server, "open", short_id).stdout == f"{server.url}#/s/{session['id']}\n"


def test_no_child_inherits_a_token(start_server):
    server = start_server(env={"WEBMUX_TOKEN": "first-secret", "MINIHARNESS_WEB_TOKEN": "second-secret"})
    client = server.client()
    detached(server, "--", "sh", "-c", "env >tmp && mv tmp from-run")
    client.call("session/create", cmd=["sh", "-c", "env >tmp2 && mv tmp2 from-api"])
    for name in ("from-run", "from-api"):
        wait_for((server.project / name).exists)
        assert "WEBMUX_SESSION_ID=" in (server.project / name).read_text()
        assert "-secret" not in (server.project / name).read_text()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["run", "--launch-config", "nope"], 2, "There are: "),
        (["run", "--launch-config", "Shell", "--", "ls"], 2, "neither a command nor --env"),
        (["run", "--env", "novalue"], 2, "is not NAME=VALUE"),
        (["run", "--cwd", "missing"], 2, "missing is not a directory"),
        (["run", "--", "no-such-command"], 1, "no-such-command"),
        (["attach", "nope"], 1, "There is no session 'nope'"),
        (["--port", "http"], 2, "is not a port"),
    ],
)
def test_bad_input_is_named(server, arguments, status, message):
    result = webmux(server, *arguments)
    assert result.returncode == status
    assert message in result.stderr


def test_without_a_server_commands_exit_3_and_start_none(tmp_path):
    server = Server(tmp_path)
    for arguments in (["ls"], ["run", "--", "true"], ["attach", "a"], ["open", "a"]):
        result = webmux(server, *arguments)
        assert (result.returncode, "No server is running" in result.stderr) == (3, True)
    assert not server.state.exists()
    assert webmux(server, "--version").stdout == f"webmux {__version__}\n"


def test_a_state_directory_with_a_long_path_is_reachable(start_server, tmp_path):
    server = start_server(root=tmp_path / ("long" * 30))
    assert (
        webmux(server, "--state-dir", str(server.state), "ls", env={"WEBMUX_STATE_DIR": "/none"}).returncode
        == 0
    )
