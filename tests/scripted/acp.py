"""The ACP side, in the shapes of claude-agent-acp 0.99.1.

`SCRIPTED_WITHOUT` lists capabilities to leave out (image, embeddedContext, steering, loadSession, list,
resume, close, fork), and `SCRIPTED_VERSION` changes the version that it reports.
"""

import itertools
import json
import os
import signal
import sys
import threading
import time

from tests.scripted import store
from tests.scripted.rig import fault, note
from tests.scripted.turn import Failure, Interrupted, Turn, end_commands

VERSION = os.environ.get("SCRIPTED_VERSION", "0.99.1")
PAGE = 25
USAGE = {"inputTokens": 1200, "outputTokens": 25, "cachedReadTokens": 0, "cachedWriteTokens": 0}
MODES = {"default": "Manual", "acceptEdits": "Accept edits", "plan": "Plan", "auto": "Auto"}
if os.environ.get("IS_SANDBOX"):
    MODES["bypassPermissions"] = "Bypass permissions"
MODELS = {"default": "Default (recommended)", "opus": "Opus", "sonnet": "Sonnet", "haiku": "Haiku"}
EFFORTS = {name: name.title() for name in ("default", "low", "medium", "high", "xhigh", "max")}
SELECTS = {"mode": ("mode", MODES), "model": ("model", MODELS), "effort": ("thought_level", EFFORTS)}
COMMANDS = [
    {"name": "compact", "description": "Summarize the conversation so far", "input": {"hint": "<focus>"}},
    {"name": "context", "description": "Show current context usage", "input": None},
    {"name": "init", "description": "Write a file that describes the codebase", "input": None},
    {"name": "__remote-workflow", "description": "Internal", "input": None},
]


def config_options(conversation):
    selects = [
        {
            "id": key,
            "name": key.title(),
            "category": category,
            "type": "select",
            "currentValue": conversation.options[key],
            "options": [{"value": value, "name": name} for value, name in choices.items()],
        }
        for key, (category, choices) in SELECTS.items()
    ]
    fast = {"id": "fast", "name": "Fast mode", "category": "model_config", "type": "boolean"}
    return [*selects, {**fast, "currentValue": conversation.options["fast"]}]


class Connector:
    def __init__(self):
        self.conversations, self.turns, self.answers = {}, {}, {}
        self.request_ids = itertools.count()
        self.writing, self.turn_ending, self.one_turn = threading.Lock(), threading.Lock(), threading.Lock()
        self.registration = store.Registration("sdk-ts")
        self.cost = 0
        self.methods = {
            "initialize": self.initialize,
            "session/new": self.new,
            "session/load": self.load,
            "session/resume": self.resume,
            "session/fork": self.fork,
            "session/list": self.list,
            "session/close": self.close,
            "session/set_config_option": self.set_option,
            "session/prompt": self.prompt,
            "session/cancel": self.cancel,
            "_session/steering": self.steer,
        }

    def send(self, **message):
        with self.writing:
            try:
                sys.stdout.buffer.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
                sys.stdout.buffer.flush()
            except BrokenPipeError:
                self.exit()

    def notify(self, conversation_id, **update):
        self.send(method="session/update", params={"sessionId": conversation_id, "update": update})

    def receive(self, message):
        method, params = message.get("method"), message.get("params", {})
        if method is None:
            note("answer", message=message)
            self.answers[message["id"]] = message
            return
        note("request", method=method, params=params)
        if method == "session/prompt" and params["sessionId"] in self.conversations:
            # Before the next line is read, which may already cancel it.
            params["turn"] = self.turns[params["sessionId"]] = Turn(self, self.find(params))
        if "id" in message:
            threading.Thread(target=self.handle, args=[message["id"], method, params], daemon=True).start()
        elif method in self.methods and fault(method) != "ignore":
            self.methods[method](params)

    def handle(self, request_id, method, params):
        action = fault(method)
        if action == "ignore":
            return
        try:
            if action == "error":
                raise Failure(-32603, f"Internal error: scripted failure at {method}")
            if method not in self.methods:
                raise Failure(-32601, f"Method not found: {method}")
            result = self.methods[method](params)
        except Failure as failure:
            self.send(id=request_id, error={"code": failure.code, "message": failure.message})
            return
        except Exception as error:
            self.send(id=request_id, error={"code": -32603, "message": f"Internal error: {error!r}"})
            raise
        self.send(id=request_id, result=result)
        if "modes" in result:
            conversation_id = result.get("sessionId") or params["sessionId"]
            self.notify(
                conversation_id, sessionUpdate="available_commands_update", availableCommands=COMMANDS
            )

    def show(self, turn, update):
        self.notify(turn.conversation.id, **update)

    def request(self, turn, method, params):
        request_id = next(self.request_ids)
        self.send(id=request_id, method=method, params={"sessionId": turn.conversation.id, **params})
        while request_id not in self.answers:
            if turn.stopped.wait(0.005):
                self.send(method="$/cancel_request", params={"requestId": request_id})
                raise Interrupted
        answer = self.answers.pop(request_id)
        if "error" in answer:
            raise Failure(answer["error"]["code"], answer["error"]["message"])
        return answer["result"]

    def unprompted(self, conversation, play):
        with self.one_turn:
            Turn(self, conversation).play(play)
            self.report_usage(conversation, "task-notification")

    def report_usage(self, conversation, origin):
        self.cost += 0.005
        usage = {"used": 1225, "size": 1_000_000, "cost": {"amount": round(self.cost, 3), "currency": "USD"}}
        meta = {"_claude/origin": {"kind": origin}}
        self.notify(conversation.id, sessionUpdate="usage_update", **usage, _meta=meta)

    def find(self, params):
        if params["sessionId"] not in self.conversations:
            raise Failure(-32002, "Resource not found")
        return self.conversations[params["sessionId"]]

    def initialize(self, params):
        without = os.environ.get("SCRIPTED_WITHOUT", "").replace(",", " ").split()
        sessions = {name: {} for name in ("list", "resume", "close", "fork") if name not in without}
        return {
            "protocolVersion": 1,
            "agentCapabilities": {
                "promptCapabilities": {name: name not in without for name in ("image", "embeddedContext")},
                "loadSession": "loadSession" not in without,
                "sessionCapabilities": sessions,
            },
            "agentInfo": {"name": "scripted-agent", "title": "Scripted demo", "version": VERSION},
            "authMethods": [],
            "_meta": {"steering": {"supported": "steering" not in without}},
        }

    def open(self, params, conversation_id):
        if not os.path.isdir(params["cwd"]):
            raise Failure(-32602, f"Invalid params: no such directory: {params['cwd']}")
        if conversation_id and not store.read(conversation_id):
            raise Failure(-32002, "Resource not found")
        conversation = self.conversations.get(conversation_id)
        conversation = conversation or store.Conversation("acp", params["cwd"], conversation_id)
        if conversation.options["mode"] not in MODES:
            conversation.options["mode"] = "default"
        self.conversations[conversation.id] = conversation
        self.registration.enabled = True
        self.registration.update(sessionId=conversation.id, cwd=conversation.cwd)
        return conversation

    def describe(self, conversation):
        available = [{"id": mode, "name": name} for mode, name in MODES.items()]
        modes = {"currentModeId": conversation.options["mode"], "availableModes": available}
        return {"modes": modes, "configOptions": config_options(conversation)}

    def new(self, params):
        conversation = self.open(params, None)
        return {"sessionId": conversation.id, **self.describe(conversation)}

    def resume(self, params):
        return self.describe(self.open(params, params["sessionId"]))

    def load(self, params):
        conversation = self.open(params, params["sessionId"])
        for update in conversation.updates:
            self.notify(conversation.id, **update)
        return self.describe(conversation)

    def fork(self, params):
        if not (entries := store.read(params["sessionId"])):
            raise Failure(-32002, "Resource not found")
        copy = store.Conversation("acp", params["cwd"])
        for entry in entries:
            copy.append(entry)
        copy.close()
        return {"sessionId": copy.id}

    def list(self, params):
        rows, start = store.listing(params.get("cwd")), int(params.get("cursor") or 0)
        more = {"nextCursor": str(start + PAGE)} if start + PAGE < len(rows) else {}
        return {"sessions": rows[start : start + PAGE], **more}

    def close(self, params):
        conversation = self.find(params)
        self.cancel(params)
        with self.one_turn:
            end_commands()
            self.conversations.pop(conversation.id).close()
            self.registration.remove()
        return {}

    def set_option(self, params):
        conversation, key, value = self.find(params), params["configId"], params["value"]
        if not (isinstance(value, bool) if key == "fast" else key in SELECTS and value in SELECTS[key][1]):
            raise Failure(-32602, f"Invalid params: Invalid value for config option {key}: {value}")
        conversation.options[key] = value
        if key == "mode":
            self.notify(conversation.id, sessionUpdate="current_mode_update", currentModeId=value)
        return {"configOptions": config_options(conversation)}

    def prompt(self, params):
        conversation, blocks = self.find(params), params["prompt"]
        turn, untitled = params["turn"], conversation.title is None
        with self.one_turn:
            try:
                while blocks:
                    turn.answer(blocks)
                    with self.turn_ending:
                        blocks = turn.steered.pop(0) if turn.steered else None
                        if blocks:
                            turn.stopped.clear()
                        else:
                            self.forget(turn)
            finally:
                self.forget(turn)
            self.report_usage(conversation, "human")
        if untitled:
            self.notify(conversation.id, sessionUpdate="session_info_update", title=conversation.title)
        return {"stopReason": turn.stop_reason, "usage": {**USAGE, "totalTokens": 1225}}

    def forget(self, turn):
        if self.turns.get(turn.conversation.id) is turn:
            del self.turns[turn.conversation.id]

    def cancel(self, params):
        if turn := self.turns.get(params["sessionId"]):
            turn.stopped.set()

    def steer(self, params):
        conversation = self.find(params)
        with self.turn_ending:
            if turn := self.turns.get(conversation.id):
                turn.steered.append(params["prompt"])
                turn.stopped.set()
                return {"outcome": "injected"}
        if params.get("_meta", {}).get("steering", {}).get("idleBehavior") == "promptRequired":
            return {"outcome": "promptRequired", "reason": "noRunningTurn"}
        work = [conversation, lambda turn: turn.answer(params["prompt"])]
        threading.Thread(target=self.unprompted, args=work, daemon=True).start()
        return {"outcome": "startedNewTurn"}

    def exit(self, *signal_details):
        if fault("acp-exit") != "ignore":
            end_commands()
            self.registration.remove()
            os._exit(0)


def main(arguments):
    if arguments[:1] in (["--version"], ["-v"]):
        print(VERSION)
        return
    note(
        "start", side="acp", arguments=arguments, env=dict(os.environ) if "TEST_SERVER" in os.environ else {}
    )
    fault("acp-start")
    connector = Connector()
    signal.signal(signal.SIGTERM, connector.exit)
    for line in sys.stdin.buffer:
        connector.receive(json.loads(line))
    while True:
        connector.exit()
        time.sleep(1)
