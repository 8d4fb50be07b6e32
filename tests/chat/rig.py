"""The chat engine in this process, on a clock that tests move, with the test itself as the agent.

For races and time-outs, which real processes cannot be made to hit at will. Every message that the engine
sends is checked against the ACP schema.
"""

import asyncio
import itertools
import json
import uuid
from contextlib import contextmanager
from unittest import mock

from tests.chat import acp_schema, rules
from webmux_agents import proc
from webmux_agents.acp.chats import Chats
from webmux_agents.acp.connector import Connector
from webmux_agents.acp.dialect import Dialect
from webmux_agents.acp.prompts import user_message
from webmux_agents.sessions import Sessions

CONVERSATION = "conversation"
INFO = {
    "protocolVersion": 1,
    "agentCapabilities": {
        "loadSession": True,
        "promptCapabilities": {"image": True, "embeddedContext": True},
        "sessionCapabilities": {"resume": {}},
    },
    "_meta": {"steering": {"supported": True}},
}
OPTIONS = [
    {"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_once", "allow_always", "reject_once")
]


def text(value):
    return {"type": "text", "text": value}


def chunk(role, value, message_id=None):
    kind = {"user": "user_message_chunk", "agent": "agent_message_chunk", "thought": "agent_thought_chunk"}[
        role
    ]
    return {"sessionUpdate": kind, "content": text(value), "messageId": message_id or str(uuid.uuid4())}


class Loop(asyncio.SelectorEventLoop):
    """Its time stands still, and work meant for a thread is done on the spot."""

    def __init__(self):
        super().__init__()
        self.now = 0
        self.errors = []
        self.set_exception_handler(lambda loop, context: self.errors.append(context))

    def time(self):
        return self.now

    def run_in_executor(self, executor, function, *arguments):
        async def run():
            return function(*arguments)

        return self.create_task(run())

    def settle(self):
        """Runs until all tasks wait."""
        while self._ready or any(timer.when() <= self.now for timer in self._scheduled):
            self.call_soon(self.stop)
            self.run_forever()
        assert not self.errors

    def start(self, function, *arguments, **keywords):
        """Calls a plain or async function on the loop, and returns its task once all has settled."""

        async def call():
            result = function(*arguments, **keywords)
            return await result if asyncio.iscoroutine(result) else result

        task = self.create_task(call())
        self.settle()
        return task


class Agent:
    """Stands in for the process: a transport to the connector, and a puppet to the test."""

    def __init__(self, loop, pipes):
        self.received = []
        self.conversation = CONVERSATION
        self.returncode = None
        self._loop, self._pipes = loop, pipes
        self._ids = itertools.count()

    def get_pid(self):
        return 0

    def get_returncode(self):
        return self.returncode

    def get_pipe_transport(self, descriptor):
        return self

    def is_closing(self):
        return False

    def get_write_buffer_size(self):
        return 0

    def close(self):
        pass

    def write(self, data):
        self.received.append(json.loads(data))

    def calls(self, method):
        return [message for message in self.received if message.get("method") == method]

    def texts(self, method="session/prompt"):
        return [call["params"]["prompt"][0]["text"] for call in self.calls(method)]

    def answers(self):
        return [message.get("result", message) for message in self.received if "method" not in message]

    def send(self, *messages):
        """All in one read."""
        self.send_bytes(b"".join(json.dumps({"jsonrpc": "2.0", **it}).encode() + b"\n" for it in messages))

    def send_bytes(self, data):
        self._pipes.pipe_data_received(1, data)
        self._loop.settle()

    def notification(self, update):
        return {"method": "session/update", "params": {"sessionId": self.conversation, "update": update}}

    def response(self, method, **result):
        return {"id": self.calls(method)[-1]["id"], "result": result}

    def update(self, *updates):
        self.send(*map(self.notification, updates))

    def reply(self, method, **result):
        self.send(self.response(method, **result))

    def end_turn(self, reason="end_turn"):
        self.reply("session/prompt", stopReason=reason)

    def ask(self, method, /, **params):
        self.send(
            {"id": next(self._ids), "method": method, "params": {"sessionId": self.conversation, **params}}
        )

    def ask_permission(self, call_id="call", options=OPTIONS, **tool):
        self.ask("session/request_permission", toolCall={"toolCallId": call_id, **tool}, options=options)

    def exit(self, status=1):
        if self.returncode is None:
            self.returncode = status
            self._pipes.pipe_connection_lost(1, None)
            self._pipes.process_exited()

    def die(self):
        self.exit()
        self._loop.settle()


class Rig:
    def __init__(self, directory, loop):
        self.directory, self.loop = directory, loop
        self.agents = []
        self.sessions = Sessions(directory / "sessions")
        self.sessions.load()
        self.session = self.sessions.find("s") or self.do(
            self.sessions.create, "s", "/", agentPreset="preset"
        )
        self.chats = Chats(self.sessions, self._resolve_upload)
        self.do(self.chats.load)
        self.chat = self.chats.of(self.session)
        live = self.chat.timeline.live
        self.followed = [{"cursor": self.session.cursor, "assistantStream": live.baseline()}]
        self.session.on_event.add(lambda event: self.followed.append({"type": "event", "event": event}))
        live.on_item.add(lambda item: self.followed.append(json.loads(item)))

    @property
    def agent(self):
        return self.agents[-1]

    @property
    def values(self):
        return self.session.values

    def do(self, function, *arguments, **keywords):
        return self.loop.start(function, *arguments, **keywords).result()

    def wait(self, seconds):
        self.loop.now += seconds
        self.loop.settle()

    def spawn(self):
        """Returns the task of `Connector.start`, which waits for the answer to `initialize`."""

        async def subprocess_exec(protocol, *argv, **options):
            pipes = protocol()
            self.agents.append(Agent(self.loop, pipes))
            return self.agent, pipes

        self.loop.subprocess_exec = subprocess_exec
        return self.loop.start(Connector.start, ["agent"], {}, "/", marker=None)

    def disconnect(self):
        connector = self.chat.connector
        self.do(self.chat.close)
        if connector:
            self.do(connector.close)

    def connect(self, dialect=None, replay=None, info=INFO, options=None, **setup):
        """Opens a new conversation, or loads one that replays these updates."""
        self.disconnect()
        starting = self.spawn()
        self.agent.reply("initialize", **info)
        arguments = starting.result(), dialect or Dialect(), None if replay is None else CONVERSATION
        attaching = self.loop.start(self.chat.attach, *arguments, replay=True, options=options or {})
        self.agent.update(*replay or ())
        self.agent.reply("session/new" if replay is None else "session/load", sessionId=CONVERSATION, **setup)
        attaching.add_done_callback(lambda _: self.chat.start_queue())
        self.loop.settle()
        return self.agent

    def prompt(self, *parts, request_id=None, **how):
        content = [text(part) if isinstance(part, str) else part for part in parts]
        message = user_message(content, request_id or str(uuid.uuid4()))
        self.do(self.chats.admission(self.session).submit, message, lambda: None, **how)
        return message["id"]

    def act(self, item_id, kind, **action):
        self.do(self.chats.admission(self.session).update, item_id, {"kind": kind, **action}, lambda: None)

    def answer(self, option_id=None, action=None, content=None):
        self.do(self.chat.requests.answer, self.values["requests"][0]["id"], option_id, action, content)

    def exchange(self, question, answer):
        self.prompt(question)
        self.agent.update(chunk("agent", answer))
        self.agent.end_turn()

    def queued(self):
        return [message["content"][0]["text"] for message in self.values["inbox"]["next-turn"]]

    def events(self):
        return list(self.session.log.events())

    def outline(self):
        return rules.outline(self.events())

    def close(self):
        self.disconnect()
        for agent in self.agents:
            agent.die()
        self.do(self.sessions.close)

    async def _resolve_upload(self, session, receipt_id):
        return self.directory / receipt_id


@contextmanager
def open_rig(directory):
    """On leaving, the log, the live frames and all that was sent must have kept the rules."""

    async def end_tree(*arguments):
        rig.agent.exit(-15)

    loop = Loop()
    no_processes = mock.patch.multiple(proc, end_tree=end_tree, tree=lambda *arguments: set())
    with no_processes, mock.patch("logging.Logger.handle") as logged:
        rig = Rig(directory, loop)
        try:
            yield rig
        finally:
            rig.close()
            left = asyncio.all_tasks(loop)
            loop.close()
    assert not left and not logged.call_args_list, [call.args[0].exc_info for call in logged.call_args_list]
    rules.check_log(rig.events())
    rules.check_follow(rig.followed)
    for agent in rig.agents:
        for message in agent.received:
            acp_schema.validate(message)
