"""webmux: terminals and coding agents in the browser."""

import argparse
import asyncio
import logging
import os
import signal
import sys
from pathlib import Path
from urllib.parse import quote

from webmux_agents import state_directory
from webmux_agents.errors import Refusal
from webmux_agents.host import Host
from webmux_wire import auth
from webmux_wire.server import Server
from webmux_wire.static_files import StaticFiles


async def serve(options: argparse.Namespace) -> None:
    directory = options.state_dir.absolute()
    with state_directory.locked(directory):
        token = None if options.no_auth else auth.token_from_environment() or auth.stored_token(directory)
        other_ui = os.environ.get("MINIHARNESS_WEBUI_DIST")
        host = Host(directory)
        server = Server(host, auth.Gate(token), StaticFiles(Path(other_ui) if other_ui else None))
        stopping = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        try:
            await server.bind(options.host, options.port)
            await host.start()
            await server.start()
            print(f"Open {server.url}{f'?token={quote(token)}' if token else ''}", flush=True)
            await stopping.wait()
        finally:
            await server.close()
            await host.close()


def main() -> int:
    parser = argparse.ArgumentParser(prog="webmux", description=__doc__)
    parser.add_argument("command", nargs="?", choices=["serve"])
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=7681)
    parser.add_argument("--state-dir", type=Path, default=state_directory.default_state_directory())
    parser.add_argument("--no-auth", action="store_true")
    options = parser.parse_args()
    if options.no_auth and not auth.is_loopback(options.host):
        parser.error("--no-auth works on a loopback address only")
    logging.basicConfig(level=logging.INFO)
    try:
        asyncio.run(serve(options))
    except Refusal as refusal:
        print(f"webmux: {refusal.message}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
