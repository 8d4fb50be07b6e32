"""webmux with a few more endpoints, which reach the parts of the carrier that no real one can."""

import asyncio
import sys
from pathlib import Path

import webmux
from webmux_agents.errors import Refusal
from webmux_wire.endpoint import streaming, unary

COMMAND = [sys.executable, str(Path(__file__))]


@unary("probe/echo")
def echo(host, *, some_text: str, count: int = 0, flag: bool = False, names: list[str] | None = None):
    return {"someText": some_text, "count": count, "flag": flag, "names": names}


@unary("probe/nothing")
def nothing(host):
    return None


@unary("probe/crash")
async def crash(host):
    raise RuntimeError("it broke")


@unary("probe/bytes")
def binary(host):
    return {"first": b"\x00\xff\r\n--", "list": [1, bytearray(b"two"), {"deep": memoryview(b"three")}]}


@unary("probe/circular")
def circular(host):
    value = {}
    value["self"] = value
    return value


@unary("probe/tasks")
def tasks(host):
    return len(asyncio.all_tasks())


@unary("probe/objects")
def objects(host):
    return sys.getallocatedblocks()


@unary("probe/addSession")
async def add_session(host, *, events: list[dict[str, object]], session_id: str | None = None):
    session = host.sessions.find(session_id) or await host.sessions.create(session_id, "/")
    for event in events:
        session.append(event["type"], event["data"], must_write=True)
    return session.id


@streaming("probe/count")
async def count(host, stream, *, to: int, padding: int = 0, then: str = "end"):
    for number in range(to):
        stream.send({"number": number, "padding": "x" * padding})
    if then == "crash":
        raise RuntimeError("it broke")
    if then == "unsendable":
        raise Refusal("gateway/internal", "its details are no JSON", detail=object())
    if then == "hold":
        await stream.hold()


@streaming("probe/uplink")
async def uplink(host, stream, *, delay: float = 0):
    def consume(value):
        if value == "bad":
            raise ValueError
        stream.send(value)

    await asyncio.sleep(delay)
    stream.consume(consume)
    await stream.hold()


if __name__ == "__main__":
    sys.exit(webmux.main())
