"""Commands as other agents run them."""

import json
import os
import subprocess
import threading

from tests.scripted.behaviours import tools
from tests.scripted.turn import behaviour


def announce(turn, command, **fields):
    identity = {"toolCallId": f"call_{os.urandom(6).hex()}"}
    details = {"kind": "execute", "title": command, "rawInput": {"command": command}}
    turn.update("tool_call", **identity, **details, status="in_progress", **fields)
    return identity


@behaviour
def terminal(turn, argument):
    # Has the client run a command line, or the `terminal/create` given as JSON, and says what came back.
    params = json.loads(argument) if argument.startswith("{") else {"command": argument}
    kill, leave = params.pop("kill", False), params.pop("leave", False)
    call = announce(turn, params["command"])
    created = turn.request("terminal/create", **params)
    turn.update("tool_call_update", **call, content=[{"type": "terminal", **created}])
    if not leave:
        if kill:
            turn.request("terminal/kill", **created)
        status = turn.request("terminal/wait_for_exit", **created)
        output = turn.request("terminal/output", **created)
        turn.request("terminal/release", **created)
        turn.update("tool_call_update", **call, status="completed")
        turn.say(json.dumps({"waited": status, **output}))


@behaviour
def linger(turn, argument):
    # Streams the output in `_meta`, and lets the command live on after a cancel.
    process = tools.start(argument, turn.cwd)
    call = announce(turn, argument, content=[{"type": "terminal", "terminalId": "not-the-clients"}])

    def report():
        for line in process.stdout:
            turn.update("tool_call_update", **call, _meta={"terminal_output_delta": {"data": line.decode()}})
        meta = {"terminal_exit": {"exit_code": process.wait()}}
        turn.update("tool_call_update", **call, status="completed", _meta=meta)

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    while reporter.is_alive():
        turn.pause(0.02)


@behaviour
def tofile(turn, argument):
    # Starts a background command whose output goes to a file.
    def run(call):
        with open(os.path.join(turn.cwd, "task.output"), "wb") as output:
            script = f"source /dev/null && eval {json.dumps(argument)} < /dev/null"
            options = {"cwd": turn.cwd, "stdout": output, "start_new_session": True}
            tools.running.add(subprocess.Popen(["bash", "-c", script], **options))
        return "Started."

    turn.tool("Bash", "execute", argument, {"command": argument, "run_in_background": True}, run)


@behaviour
def builtin(turn, argument):
    # A command that runs inside the agent.
    announce(turn, "sleep 600")
    turn.pause(600)
