"""The life of the server process, from its options to its last signal."""

import asyncio
import gc
import logging
import os
import resource
import select
import signal
import ssl
import stat
import sys
from asyncio.sslproto import SSLProtocol
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from webmux_agents import __version__, state_directory
from webmux_agents.environment import TOKEN_VARIABLES
from webmux_agents.errors import Refusal, bad_request
from webmux_agents.host import Host
from webmux_agents.session_news import SessionNews
from webmux_agents.terminal.terminals import DEFAULT_SCROLLBACK
from webmux_wire.auth import Gate, is_loopback
from webmux_wire.server import Server
from webmux_wire.static_files import StaticFiles
from webmux_wire.tokens import stored_token, token_from_environment

WANTED_DESCRIPTORS = 8192
TLS_BUFFER_BYTES = 32 << 10

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ServeOptions:
    state_dir: Path
    host: str = "127.0.0.1"
    port: int = 7681
    no_auth: bool = False
    tls_cert: Path | None = None
    tls_key: Path | None = None
    public_url: str | None = None
    scrollback: int = DEFAULT_SCROLLBACK
    verbose: bool = False


async def serve(options: ServeOptions) -> None:
    if options.no_auth and not is_loopback(options.host):
        raise Refusal(
            "cli/usage", f"--no-auth works on a loopback address only, and {options.host!r} is none"
        )
    tls = _tls_context(options)
    stopping = _prepare_process(options.verbose)
    with state_directory.locked(options.state_dir):
        host = Host(options.state_dir)
        host.terminals.scrollback = options.scrollback
        other_ui = os.environ.get("MINIHARNESS_WEBUI_DIST")
        static_files = StaticFiles(Path(other_ui) if other_ui else None)
        server = Server(host, _gate(options), static_files, options.public_url)
        try:
            await server.bind(options.host, options.port, tls)
            await host.start()
            SessionNews(host.sessions)
            await server.start()
            _announce(server, options)
            gc.freeze()  # What start-up made stays; later collections need not walk it again.
            await stopping.wait()
            logger.info("Stopping")
        finally:
            await server.close()
            await host.close()


def _gate(options: ServeOptions) -> Gate:
    given = token_from_environment()
    for name in TOKEN_VARIABLES:
        os.environ.pop(name, None)
    if options.no_auth:
        return Gate(None)
    return Gate(given) if given else Gate(stored_token(options.state_dir), options.state_dir)


def _tls_context(options: ServeOptions) -> ssl.SSLContext | None:
    if options.tls_cert is None:
        if options.tls_key:
            raise Refusal("cli/usage", "--tls-key needs --tls-cert")
        return None
    SSLProtocol.max_size = TLS_BUFFER_BYTES  # Each connection gets one at once; asyncio's own is 256 KiB.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    files = " and ".join(str(path) for path in (options.tls_cert, options.tls_key) if path)
    try:
        context.load_cert_chain(options.tls_cert, options.tls_key)
    except ssl.SSLError as error:
        raise bad_request(f"Found no certificate with its private key (PEM) in {files}: {error}") from None
    except OSError as error:
        raise bad_request(f"Cannot read {files}: {error.strerror}") from None
    return context


def _prepare_process(verbose: bool) -> asyncio.Event:
    """Returns the event that a signal to stop sets."""
    handler = logging.StreamHandler()
    handler.addFilter(_log_has_room)
    logging.basicConfig(
        handlers=[handler],
        level=logging.DEBUG if verbose else logging.INFO,
        format="%(asctime)s %(levelname)s %(message)s",
        datefmt="%Y-%m-%d %H:%M:%S",
    )
    logging.raiseExceptions = False  # A full disk under the log must not add tracebacks of its own.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = WANTED_DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, WANTED_DESCRIPTORS)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # If it came ignored, every exit code would be lost.
    # A key's echo waits this long for a busy worker thread, each time the loop needs the interpreter.
    sys.setswitchinterval(0.0005)

    loop = asyncio.get_running_loop()
    loop.set_exception_handler(_SystemErrors())
    stopping = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # Honour nohup.
            loop.add_signal_handler(number, stopping.set)
    return stopping


def _log_has_room(record: logging.LogRecord) -> bool:
    """A pipe that nobody reads, or a terminal after Ctrl+S, must cost log lines and not stop the server."""
    try:
        return bool(select.select([], [2], [], 0)[1])
    except OSError:
        return False


class _SystemErrors:
    """Logs what the system refused, such as a descriptor for `accept`, as one line and not in a flood."""

    def __init__(self) -> None:
        self._quiet_until = 0.0

    def __call__(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        error = context.get("exception")
        if not isinstance(error, OSError):
            loop.default_exception_handler(context)
        elif loop.time() >= self._quiet_until:
            self._quiet_until = loop.time() + 5
            logger.warning("%s: %s", context["message"], error)


def _announce(server: Server, options: ServeOptions) -> None:
    logger.info(
        "webmux %s listens at %s, with its state in %s", __version__, server.own_url, options.state_dir
    )
    for problem in server.host.problems():
        logger.warning("%s", problem)
    if not (is_loopback(options.host) or server.url.lower().startswith("https:") or options.tls_cert):
        logger.warning(
            "Keys, output and the token cross the network unencrypted. "
            "Pass --tls-cert, or --public-url https://... when a proxy adds TLS."
        )
    token = server.gate.token
    if token and server.gate.stored_in and not _is_output_logged():
        print(f"Open {server.url}?token={quote(token)}", flush=True)
    else:
        print(
            f"Open {server.url}", "and sign in with what `webmux token` prints" if token else "", flush=True
        )


def _is_output_logged() -> bool:
    """Whether standard output goes to the system's journal, or to a file that others can read."""
    status = os.fstat(1)
    is_shared_file = stat.S_ISREG(status.st_mode) and bool(status.st_mode & 0o044)
    return is_shared_file or os.environ.get("JOURNAL_STREAM") == f"{status.st_dev}:{status.st_ino}"
