"""An ACP side that misbehaves, or writes at a set pace."""

import json
import os
import sys
import time

from tests.scripted.turn import behaviour


def write(turn, data):
    with turn.side.writing:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


@behaviour
def garbage(turn, argument):
    write(turn, b'not json\n{"jsonrpc": "2.0", "method": \n\xff\xfe\n[1, 2]\n' * 1000)
    turn.say("after the garbage")


@behaviour
def hugeline(turn, argument):
    write(turn, b'{"jsonrpc": "2.0", "method": "x", "params": {"text": "' + b"x" * (50 << 20) + b'"}}\n')
    turn.say("after the long line")


@behaviour
def noise(turn, argument):
    for _ in range(500):
        sys.stderr.buffer.write(b"noise\n" * 10_000)
    turn.say("after the noise")


@behaviour
def hangup(turn, argument):
    os.close(1)
    time.sleep(600)


@behaviour
def form(turn, argument):
    # Asks with the fields given as JSON, and says the answer.
    schema = {"type": "object", "properties": json.loads(argument)}
    answer = turn.request("elicitation/create", mode="form", message="Fill this in", requestedSchema=schema)
    turn.say(json.dumps(answer))


@behaviour
def clock(turn, argument):
    # N chunks at 1,000 a second, each with the time it was written.
    started = time.monotonic()
    for number in range(int(argument)):
        time.sleep(max(0, started + number / 1000 - time.monotonic()))
        content = {"type": "text", "text": f"{time.monotonic():.6f} "}
        turn.update("agent_message_chunk", content=content, messageId="clock")
