"""Every command but `serve`."""

import asyncio
import json
import os
import sys
import unicodedata
from argparse import Namespace
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from webmux_agents.environment import TOKEN_VARIABLES, without_host_terminal
from webmux_agents.errors import Refusal
from webmux_agents.jsontext import Json
from webmux_wire import tokens
from webmux_wire.client import local_terminal
from webmux_wire.client.attach import Attachment
from webmux_wire.client.connection import Connection
from webmux_wire.paths import ACCESS_PATH

_SIDES = {"tui": "terminal", "acp": "chat", "switching": "switching"}


async def run(state_directory: Path, options: Namespace) -> int:
    argv = options.argv[1:] if options.argv[:1] == ["--"] else options.argv
    if options.launch_config is not None and (argv or options.env):
        raise Refusal("cli/usage", "--launch-config takes neither a command nor --env")
    if options.json and not options.detach:
        raise Refusal("cli/usage", "--json needs --detach")
    cwd = os.path.abspath(options.cwd)
    if not os.path.isdir(cwd):
        raise Refusal("cli/usage", f"{cwd} is not a directory")
    connection = Connection(state_directory)
    if options.launch_config is None:
        inherited = without_host_terminal(os.environ)
        for name in ("TERM", "COLORTERM", "WEBMUX_SESSION_ID", *TOKEN_VARIABLES):
            inherited.pop(name, None)
        command = argv or [os.environ.get("SHELL", "/bin/sh")]
        launch = {"cmd": command, "env": inherited | dict(options.env), "inheritEnv": False}
    else:
        config = await _launch_config(connection, options.launch_config)
        if config["mode"] == "chat" and not options.detach:
            raise Refusal("cli/usage", f"{config['name']} is a chat and has no terminal; pass --detach")
        launch = {"agentPreset": config["id"], "startSide": "tui" if config["mode"] == "hybrid" else None}
    cols, rows = local_terminal.size() or (None, None)
    created = await connection.call(
        "session/create", cwd=cwd, title=options.name, cols=cols, rows=rows, **launch
    )
    session = await _find_session(connection, created["sessionId"])
    if options.detach:
        print(json.dumps(session, indent=2) if options.json else session["id"])
        return 0
    return await _attach(connection, session, observe=False)


async def attach(state_directory: Path, options: Namespace) -> int:
    connection = Connection(state_directory)
    return await _attach(connection, await _find_session(connection, options.id), observe=options.observe)


async def list_sessions(state_directory: Path, options: Namespace) -> int:
    sessions = await _sessions(Connection(state_directory))
    if options.json:
        print(json.dumps(sessions, indent=2))
        return 0
    table = [["ID", "STATUS", "TITLE", "DIRECTORY"]]
    table += [[_short_id(it["id"]), _status(it), it["title"] or "", it["cwd"]] for it in sessions]
    table = [[_printable(cell) for cell in row] for row in table]
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
    for row in table:
        cells = (cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        print("  ".join(cells).rstrip())
    return 0


async def open_page(state_directory: Path, options: Namespace) -> int:
    connection = Connection(state_directory)
    session = await _find_session(connection, options.id)
    link = f"{(await connection.request('GET', ACCESS_PATH))['url']}#/s/{quote(session['id'], safe='')}"
    print(link)
    if options.browser:
        import webbrowser

        if not await asyncio.to_thread(webbrowser.open, link):
            raise Refusal("cli/no-browser", "Found no browser to open")
    return 0


async def token(state_directory: Path, options: Namespace) -> int:
    try:
        access = await Connection(state_directory).request("POST" if options.rotate else "GET", ACCESS_PATH)
        current = access["token"]
    except Refusal as refusal:
        if refusal.code != "cli/no-server":
            raise
        if options.rotate:
            current = tokens.rotate_token(state_directory)
        else:
            current = tokens.token_from_environment() or tokens.stored_token(state_directory)
    if current is None:
        raise Refusal("cli/no-token", "This server runs with --no-auth and has no token")
    print(current)
    return 0


async def doctor(state_directory: Path, options: Namespace) -> int:
    from webmux_agents.doctor import examine

    findings = await examine(state_directory)
    for finding in findings:
        print(f"{finding.level:4}  {_printable(f'{finding.subject}: {finding.text}')}")
        if finding.fix:
            print(f"      fix: {finding.fix}")
    return 1 if any(finding.level == "fail" for finding in findings) else 0


COMMANDS: dict[str, Callable[[Path, Namespace], Awaitable[int]]] = {
    "run": run,
    "attach": attach,
    "ls": list_sessions,
    "open": open_page,
    "token": token,
    "doctor": doctor,
}


async def _attach(connection: Connection, session: Json, *, observe: bool) -> int:
    hybrid, name = session["hybrid"], _short_id(session["id"])
    if session["mainTerminal"] is None or (hybrid and (hybrid["side"], hybrid["state"]) != ("tui", "active")):
        message = f"{name} has no terminal now ({_status(session)}). Switch or resume it in the browser."
        raise Refusal("cli/no-terminal", message)
    if session["id"] == os.environ.get("WEBMUX_SESSION_ID"):
        raise Refusal("cli/no-terminal", f"This terminal is inside {name}; attaching would loop its output")
    ending = await Attachment(connection, session["id"], session["mainTerminal"], observe=observe).run()
    with suppress(OSError):  # The terminal may have hung up.
        print(f"\r\n[webmux: {_printable(name)}: {_printable(ending.message)}]", file=sys.stderr)
    return ending.status


async def _launch_config(connection: Connection, name: str) -> Json:
    listing = await connection.call("launchConfigs/list")
    if problem := listing.get("problem"):
        raise Refusal("storage/unavailable", problem)
    configs: dict[str, Json] = {config["name"]: config for config in listing["items"]}
    if name not in configs:
        raise Refusal("cli/usage", f"There is no launch config {name!r}. There are: {', '.join(configs)}")
    return configs[name]


async def _sessions(connection: Connection) -> list[Json]:
    shown = ("title", "status", "attention", "launch", "mainTerminal", "hybrid")
    return [
        {"id": row["sessionId"], "cwd": row["cwd"], "updatedAt": row["updatedAt"]}
        | {key: row["projections"]["values"].get(key) for key in shown}
        for row in (await connection.call("session/list"))["items"]
    ]


async def _find_session(connection: Connection, text: str) -> Json:
    sessions = await _sessions(connection)
    matches = [it for it in sessions if it["id"] == text]
    matches = matches or [it for it in sessions if text and it["id"].startswith((text, f"session-{text}"))]
    if not matches:
        raise Refusal("session/not-found", f"There is no session {text!r}; `webmux ls` lists them")
    if len(matches) > 1:
        raise Refusal("cli/usage", f"{text!r} fits {len(matches)} sessions; give more of the id")
    return matches[0]


def _short_id(session_id: str) -> str:
    is_generated = session_id.startswith("session-") and len(session_id) == len("session-") + 36
    return session_id.removeprefix("session-")[:8] if is_generated else session_id


def _status(session: Json) -> str:
    status, hybrid = str(session["status"] or "idle"), session["hybrid"]
    if hybrid is None:
        return status
    if hybrid["state"] != "active":
        return str(hybrid["state"])
    return f"{status}, {_SIDES[hybrid['side']]}{', asleep' if hybrid['dormant'] else ''}"


def _printable(text: str) -> str:
    """A title or a path must not send escape sequences to the user's terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
