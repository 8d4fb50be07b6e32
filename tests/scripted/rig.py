"""What tests see and steer: a journal of what the agent did, and faults that they plant as files.

A fault is `{"action": …, "times": N or null}` in `<config>/scripted/faults/<point>`, with `_` for `/`.

Points:  tui-start, tui-register, tui-report, tui-interrupt, tui-exit, acp-start, acp-exit, any ACP method.
Actions: exit    the process dies with status 1 and a line on stderr
         hang    it waits at that point until the fault is removed
         ignore  the step is left out: no registration, no OSC 7501, Esc or SIGTERM without effect, no answer
         error   (ACP methods) the request fails with -32603
"""

import fcntl
import json
import os
import sys
import time

CONFIG = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
RIG = f"{CONFIG}/scripted"


def note(event, **details):
    os.makedirs(RIG, exist_ok=True)
    with open(f"{RIG}/journal.jsonl", "ab", buffering=0) as journal:
        journal.write(json.dumps({"event": event, "pid": os.getpid(), **details}).encode() + b"\n")


def fault(point):
    """Carries out `exit` and `hang`; returns any other action, or None."""
    path = f"{RIG}/faults/{point.replace('/', '_')}"
    action = _claim(path)
    if action:
        note("fault", point=point, action=action)
    if action == "exit":
        print(f"scripted failure at {point}", file=sys.stderr, flush=True)
        os._exit(1)
    if action == "hang":
        while os.path.exists(path):
            time.sleep(0.02)
        return None
    return action


def _claim(path):
    try:
        with open(path, "r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            planted = json.load(file)
            if planted["times"] == 0:
                return None
            if planted["times"] is not None:
                planted["times"] -= 1
                file.seek(0)
                json.dump(planted, file)
                file.truncate()
            return planted["action"]
    except FileNotFoundError:
        return None
