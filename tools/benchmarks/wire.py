"""The cost of a call, and of starting."""

import json
import selectors
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack

from tests.support import raw, scripted
from tests.support.server import Server
from tools.benchmarks.report import Report

CONNECTIONS = 8
ROUNDS = 7
STORED_SESSIONS = 200

BARE_RESPONDER = """
import asyncio, h11

class Responder(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.http = transport, h11.Connection(h11.SERVER)

    def data_received(self, data):
        self.http.receive_data(data)
        while (event := self.http.next_event()) is not h11.NEED_DATA:
            if isinstance(event, h11.EndOfMessage):
                headers = [("content-type", "application/json"), ("content-length", "2")]
                events = h11.Response(status_code=200, headers=headers), h11.Data(b"{}"), h11.EndOfMessage()
                self.transport.write(b"".join(map(self.http.send, events)))
                self.http.start_next_cycle()

async def main():
    server = await asyncio.get_running_loop().create_server(Responder, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()

asyncio.run(main())
"""


def list_request(token: str) -> bytes:
    envelope = {"type": "client-request", "rpcId": "1", "method": "session/list", "payload": {"args": {}}}
    body = json.dumps(envelope).encode()
    headers = {"authorization": f"Bearer {token}", "content_type": "application/json"}
    return raw.head("POST", "/api/session/list", content_length=len(body), **headers) + body


def calls_per_second(port: int, request: bytes, seconds: float = 1) -> float:
    with ExitStack() as stack:
        selector = stack.enter_context(selectors.DefaultSelector())
        for _ in range(CONNECTIONS):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            selector.register(connection, selectors.EVENT_READ, connection)
            connection.sendall(request)
        answered, started = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - started) < seconds:
            for key, _ in selector.select():
                answer = key.data.recv(1 << 16)
                if not (answer.startswith(b"HTTP/1.1 200") and answer.endswith(b"}")):
                    raise RuntimeError(f"not one whole answer: {answer!r}")
                answered += 1
                key.data.sendall(request)
        return answered / elapsed


def measure_calls(report: Report, server: Server) -> None:
    request = list_request(server.token)
    with subprocess.Popen([sys.executable, "-c", BARE_RESPONDER], stdout=subprocess.PIPE) as peer:
        try:
            ports = (server.port, int(peer.stdout.readline()))
            rounds = [[calls_per_second(port, request) for port in ports] for _ in range(ROUNDS)]
        finally:
            peer.terminate()
    ours, bare = map(statistics.median, zip(*rounds, strict=True))
    work = f"`session/list`, 2 sessions, {CONNECTIONS} connections"
    report.ratio(work, ours, "a bare h11 responder", bare, "calls/s", at_least=0.6)


def measure_start(report: Report, server: Server) -> None:
    ours, imports = [], []
    for _ in range(ROUNDS):
        server.stop()
        started = time.perf_counter()
        server.start()
        _, answer = raw.exchange(server, list_request(server.token))
        ours.append(1000 * (time.perf_counter() - started))
        if len(json.loads(answer)["result"]["value"]["items"]) != STORED_SESSIONS:
            raise RuntimeError("a stored session is missing")
        started = time.perf_counter()
        subprocess.run(
            [sys.executable, "-c", "import asyncio, h11, wsproto, ptyprocess"], env=server.env, check=True
        )
        imports.append(1000 * (time.perf_counter() - started))
    work = f"Start to first answer, {STORED_SESSIONS} stored sessions"
    report.ratio(work, statistics.median(ours), "the imports", statistics.median(imports), "ms", at_most=2.5)


def run(report: Report) -> None:
    with tempfile.TemporaryDirectory() as root, Server(root) as server:
        client = server.client()
        preset = scripted.save_config(server, client)

        def add_session() -> str:
            session_id = client.call("session/create", cwd=str(server.project), agentPreset=preset)[
                "sessionId"
            ]
            client.prompt(session_id, "hello")
            client.wait_for_values(session_id, lambda values: values.get("preview"))
            return session_id

        live = [add_session() for _ in range(2)]
        measure_calls(report, server)
        for _ in range(STORED_SESSIONS - len(live)):
            client.call("session/close", sessionId=add_session())
        measure_start(report, server)
