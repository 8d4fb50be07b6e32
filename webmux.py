"""Terminals and coding agents in the browser: one conversation, as a TUI or as a chat."""

import argparse
import asyncio
import io
import os
import sys
from pathlib import Path
from typing import Any

from webmux_agents import __version__
from webmux_agents.errors import Refusal
from webmux_agents.state_directory import default_state_directory

EPILOG = """\
Without a command, webmux serves. `webmux COMMAND --help` describes each command.

environment:
  WEBMUX_STATE_DIR        the default for --state-dir
  WEBMUX_TOKEN            the token to ask for, in place of the generated one
  MINIHARNESS_WEB_TOKEN   the same, by the wire reference's name
  MINIHARNESS_WEBUI_DIST  a directory to serve in place of webmux's own page

exit status:
  0 done or detached, 1 refused, 2 usage, 3 no server is running;
  run and attach exit with the program's own status when it ends
"""

_EXIT_STATUS = {"cli/usage": 2, "cli/no-server": 3}


def _number(what: str, most: int, text: str) -> int:
    if not text.isdecimal() or int(text) > most:
        raise argparse.ArgumentTypeError(f"{text!r} is not {what} from 0 to {most}")
    return int(text)


def _port(text: str) -> int:
    return _number("a port", 65535, text)


def _scrollback(text: str) -> int:
    return _number("a number of lines", 20_000, text)  # A viewer gets all of them in one message.


def _web_address(text: str) -> str:
    if not text.lower().startswith(("http://", "https://")):
        raise argparse.ArgumentTypeError(f"{text!r} does not start with http:// or https://")
    return text.rstrip("/") + "/"


def _variable(text: str) -> tuple[str, str]:
    name, separator, value = text.partition("=")
    if not (name and separator):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="webmux",
        description=__doc__,
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"webmux {__version__}")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")

    def add_command(name: str, summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        _add_state_option(command)
        return command

    _add_state_option(parser)
    _add_serve_options(parser)
    _add_serve_options(add_command("serve", "run the server"))

    run = add_command("run", "start a session and attach this terminal to it")
    run.add_argument("--launch-config", metavar="NAME", help="run this launch config instead of a command")
    run.add_argument("--cwd", default=".", metavar="DIR", help="where it runs (default: here)")
    run.add_argument("--name", help="the session's title")
    run.add_argument(
        "--env", type=_variable, action="append", default=[], metavar="K=V", help="set a variable"
    )
    run.add_argument("--detach", action="store_true", help="print the session's id instead of attaching")
    run.add_argument("--json", action="store_true", help="with --detach, print the whole session")
    run.add_argument("argv", nargs=argparse.REMAINDER, metavar="-- COMMAND...", help="default: your shell")

    attach = add_command("attach", "attach this terminal to a session; Ctrl+] detaches")
    attach.add_argument("id", help="a session's id, or its first characters as `webmux ls` shows them")
    attach.add_argument("--observe", action="store_true", help="watch without typing or resizing")

    add_command("ls", "list the sessions").add_argument("--json", action="store_true", help="print JSON")

    link = add_command("open", "print the link to a session's page, without the token")
    link.add_argument("id", help="a session's id, or its first characters")
    link.add_argument("--browser", action="store_true", help="also open it in the default browser")

    token = add_command("token", "print the token")
    token.add_argument("--rotate", action="store_true", help="replace it and drop every open connection")

    add_command("doctor", "check the agents, their connectors and the state directory")
    return parser


def _add_state_option(parser: argparse.ArgumentParser) -> None:
    # A suppressed default lets an option stand before the command as well as after it.
    parser.add_argument(
        "--state-dir",
        type=lambda text: Path(text).expanduser().absolute(),
        default=argparse.SUPPRESS,
        metavar="DIR",
        help="where sessions and settings are kept (default: $XDG_STATE_HOME/webmux)",
    )


def _add_serve_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("options for serving", argument_default=argparse.SUPPRESS).add_argument
    add("--host", metavar="ADDRESS", help="the address to listen on (default: 127.0.0.1)")
    add("--port", type=_port, help="the port to listen on; 0 picks a free one (default: 7681)")
    add("--no-auth", action="store_true", help="ask for no token; on a loopback address only")
    add("--tls-cert", type=Path, metavar="FILE", help="serve HTTPS with this certificate chain (PEM)")
    add("--tls-key", type=Path, metavar="FILE", help="the certificate's private key, if in a file of its own")
    add("--public-url", type=_web_address, metavar="URL", help="the address that a proxy serves webmux at")
    add("--scrollback", type=_scrollback, metavar="LINES", help="what each terminal keeps (default: 5000)")
    add("--verbose", action="store_true", help="also log each refused request")


async def _dispatch(command: str, state_dir: Path, options: dict[str, Any]) -> int:
    # Each command imports only its own code: `ls` should not wait for the server's.
    if command == "serve":
        from webmux_wire.serving import ServeOptions, serve

        await serve(ServeOptions(state_dir, **options))
        return 0
    from webmux_wire.client.commands import COMMANDS

    return await COMMANDS[command](state_dir, argparse.Namespace(**options))


def main() -> int:
    options = vars(build_parser().parse_args())
    command = options.pop("command") or "serve"
    state_dir = options.pop("state_dir", None) or default_state_directory().absolute()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A title may hold what the locale cannot spell.
    try:
        return asyncio.run(_dispatch(command, state_dir, options))
    except Refusal as refusal:
        print(f"webmux: {refusal.message}", file=sys.stderr)
        return _EXIT_STATUS.get(refusal.code, 1)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # As in `webmux ls | head -1`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


if __name__ == "__main__":
    sys.exit(main())
