"""An ACP agent that declares no capability. It echoes, unless a prompt tells it what to send.

`@send [message, …]` writes those messages; one with no `method` is a session update. `@exit` ends it.
It refuses to start while its directory holds a file named `broken`.
"""

import json
import os
import sys


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(fields):
    send(method="session/update", params={"sessionId": "only", "update": fields})


def run_turn(text):
    if text == "@exit":
        sys.exit("out of ideas")
    if text.startswith("@send "):
        for message in json.loads(text.removeprefix("@send ")):
            send(**message) if "method" in message else update(message)
    else:
        update({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": f"echo: {text}"}})


def main():
    if os.path.exists("broken"):
        sys.exit("no licence")
    for request in map(json.loads, sys.stdin):
        match request:
            case {"method": "initialize"}:
                send(id=request["id"], result={"protocolVersion": 1})
            case {"method": "session/new"}:
                send(id=request["id"], result={"sessionId": "only"})
            case {"method": "session/prompt", "params": {"prompt": parts}}:
                run_turn("".join(part["text"] for part in parts))
                send(id=request["id"], result={"stopReason": "end_turn"})
            case {"method": _, "id": request_id}:
                send(id=request_id, error={"code": -32601, "message": "Method not found"})


if __name__ == "__main__":
    main()
