"""A model on loopback for the real agents. It answers `echo: <text>` and records what it was sent.

The user's last message may hold one of these (`@` and `/` would open a menu in a TUI):

    do:slow            streams word0, word1, … until the agent hangs up or the test calls `release`
    do:shell COMMAND   calls the agent's shell tool, then says `tool finished: <output>`
    do:background CMD  the same, in the background (Claude Code)
    do:question        calls the agent's tool for asking the user "Which colour?"
    do:call NAME JSON  calls any tool
    do:status N        fails with that HTTP status
"""

import itertools
import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import model_apis
from tests.support.model_apis import ToolCall
from tests.support.waiting import wait_for

# What agents add to a user's message.
ADDED = re.compile(r"(?s)<([a-z_-]+)\b[^>]*>.*</\1>|\[Request interrupted by user[a-z ]*\]|\A# AGENTS\.md.*")


class Request:
    def __init__(self, body):
        self.body = body
        self.model = body.get("model")
        self.tools = model_apis.tool_names(body)
        self.messages = list(model_apis.messages(body))
        self.output_schema = (body.get("text") or {}).get("format", {}).get("schema")
        # Agents also ask for titles and reviews.
        self.is_turn = bool(self.tools) and not self.output_schema

    @property
    def typed(self):
        """What the user wrote, in order."""
        texts = (ADDED.sub("", it.text).strip() for it in self.messages if it.role == "user")
        return [text for text in texts if text]

    @property
    def replies(self):
        return [it.text for it in self.messages if it.role == "assistant"]

    @property
    def effort(self):
        holder = self.body.get("output_config") or self.body.get("reasoning") or {}
        return holder.get("effort") or self.body.get("reasoning_effort")

    @property
    def tool_output(self):
        """The result of the tool call that the user's last message led to, if there is one yet."""
        for message in reversed(self.messages):
            if message.role == "tool":
                return message.text
            if message.role == "user" and ADDED.sub("", message.text).strip():
                break
        return None


def shell_call(tools, command, background=False):
    if "exec" in tools:  # Codex lists its shell tool only inside this one, but takes a direct call.
        return ToolCall("exec_command", {"cmd": command})
    name = next(name for name in ("Bash", "shell", "bash") if name in tools)
    extra = {"run_in_background": True} if background else {}
    return ToolCall(
        name, {"command": command, **({"description": "Run it"} if name != "bash" else {}), **extra}
    )


def question_call(tools):
    name = next(
        name for name in ("AskUserQuestion", "request_user_input", "question", "ask") if name in tools
    )
    options = [{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cool"}]
    extra = {"AskUserQuestion": {"multiSelect": False}, "question": {}}.get(name, {"id": "colour"})
    question = {"question": "Which colour?", "header": "Colour", "options": options, **extra}
    return ToolCall(name, {"questions": [question]})


class MockModel:
    def __init__(self):
        self.requests = []
        self._released = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    @property
    def turns(self):
        return [request for request in self.requests if request.is_turn]

    def request_for(self, text):
        """Waits for a turn whose last message has `text`, and returns the first such request."""
        return wait_for(
            lambda: next((it for it in self.turns if text in "".join(it.typed[-1:])), None),
            lambda: f"a request with {text!r} among {[it.typed for it in self.turns]}",
        )

    def release(self):
        """Ends the slow replies."""
        self._released.set()

    def reply(self, request):
        """An HTTP status, a ToolCall, or pieces of text."""
        if request.output_schema and "outcome" in request.output_schema.get("properties", {}):
            return [json.dumps({"outcome": "allow"})]
        if not request.is_turn:
            return [json.dumps({"title": "Mock title"}) if request.output_schema else "Mock title"]
        if request.tool_output is not None:
            return ["tool finished: ", request.tool_output[:200]]
        text = "".join(request.typed[-1:])
        order = re.search(r"do:(\w+) *(.*)", text)
        match order.groups() if order else None:
            case "slow", _:
                return self._slowly()
            case "shell" | "background" as kind, command:
                return shell_call(request.tools, command, kind == "background")
            case "question", _:
                return question_call(request.tools)
            case "call", rest:
                name, _, arguments = rest.partition(" ")
                return ToolCall(name, json.loads(arguments or "{}"))
            case "status", number:
                return int(number)
        return ["echo: ", text]

    def _slowly(self):
        for number in itertools.count():
            yield f"word{number}\n\n"
            if self._released.wait(0.2):
                return

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.release()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        stream = model_apis.STREAMS.get(self.path.partition("?")[0].rpartition("/")[2])
        if not stream:
            self.fail(404)
            return
        request = Request(json.loads(body))
        self.server.model.requests.append(request)
        reply = self.server.model.reply(request)
        if isinstance(reply, int):
            self.fail(reply)
            return
        if not request.body.get("stream"):  # Claude Code tries out a model that it does not know.
            self.begin(200, "application/json")
            opening = next(model_apis.anthropic_messages(request.model, []))
            self.wfile.write(json.dumps(opening["message"]).encode())
            return
        self.begin(200, "text/event-stream")
        for event in stream(request.model, reply):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if stream is model_apis.openai_chat:
            self.wfile.write(b"data: [DONE]\n\n")

    def do_GET(self):
        self.fail(404)

    def fail(self, status):
        kind = "authentication_error" if status == 401 else "invalid_request_error"
        self.begin(status, "application/json")
        self.wfile.write(
            json.dumps({"type": "error", "error": {"type": kind, "message": "mock failure"}}).encode()
        )

    def begin(self, status, content_type):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.end_headers()

    def handle(self):
        with suppress(ConnectionError):  # An interrupted agent hangs up.
            super().handle()

    def log_message(self, *arguments):
        pass
