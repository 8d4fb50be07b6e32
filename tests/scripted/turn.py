"""One turn, as behaviours see it. It speaks in ACP updates, which either side shows in its own way."""

import importlib
import os
import sys
import threading

from tests.scripted.rig import note
from tests.scripted.store import new_id

BEHAVIOURS = {}
ALLOW = {"optionId": "allow-once", "name": "Yes", "kind": "allow_once"}
ALWAYS = {"optionId": "allow-with-updates", "name": "Yes, and do not ask again", "kind": "allow_always"}
REJECT = {"optionId": "reject", "name": "No", "kind": "reject_once"}
REJECTED = "The user doesn't want to proceed with this tool use."


class Interrupted(Exception):
    pass


class Failure(Exception):
    def __init__(self, code, message):
        super().__init__(message)
        self.code, self.message = code, message


def behaviour(function):
    """Makes `function(turn, argument)` the answer to `@<name> <argument>`. @help shows a docstring."""
    BEHAVIOURS[function.__name__.rstrip("_")] = function
    return function


def behaviours():
    for name in sorted(os.listdir(f"{os.path.dirname(__file__)}/behaviours")):
        if name.endswith(".py"):
            importlib.import_module(f"tests.scripted.behaviours.{name[:-3]}")
    return BEHAVIOURS


def text_block(text):
    return {"type": "text", "text": text}


def text_content(text):
    return [{"type": "content", "content": text_block(text)}]


class Turn:
    """`side` is the TUI or the connector. Both have `show`, `request` and `unprompted`."""

    def __init__(self, side, conversation):
        self.side, self.conversation = side, conversation
        self.cwd = conversation.cwd
        self.blocks = []
        self.stopped = threading.Event()
        self.steered = []
        self.stop_reason = "end_turn"
        self.unsaved = None
        self._message_id = None
        self._tool_was_cut = False

    def answer(self, blocks):
        """Plays the whole turn. Raises Failure."""
        self.blocks = blocks
        text = "\n".join(block["text"] for block in blocks if block["type"] == "text")
        self._save_prompt(text)
        name, _, argument = text[1:].partition(" ")
        if text.startswith(("@", "/compact")) and name in behaviours():
            self.play(lambda turn: BEHAVIOURS[name](turn, argument.strip()))
        else:
            self.play(lambda turn: turn.say("echo: ", text))

    def play(self, script):
        try:
            script(self)
        except Interrupted:
            if not self.steered:
                self.stop_reason = "cancelled"
                suffix = " for tool use" if self._tool_was_cut else ""
                self._save_user([text_block(f"[Request interrupted by user{suffix}]")])
        finally:
            self.end_message()

    def say(self, *pieces):
        for piece in pieces:
            self._chunk("agent_message_chunk", piece)

    def think(self, *pieces):
        for piece in pieces:
            self._chunk("agent_thought_chunk", piece)

    def end_message(self):
        self._save_chunks()
        self._message_id = None

    def update(self, kind, /, saved=False, **fields):
        """Sends any update; a saved one is replayed too."""
        update = {"sessionUpdate": kind, **fields}
        if saved:
            self.end_message()
            self.conversation.append({"update": update})
        self.side.show(self, update)

    def pause(self, seconds):
        if self.stopped.wait(seconds):
            raise Interrupted

    def request(self, method, /, **params):
        """Asks the user or the client, and returns the result."""
        return self.side.request(self, method, params)

    def permission(self, call, options=(ALLOW, ALWAYS, REJECT)):
        """The id of the option chosen."""
        outcome = self.request("session/request_permission", toolCall=call, options=list(options))["outcome"]
        if outcome["outcome"] != "selected":
            raise Interrupted
        return outcome["optionId"]

    def tool(self, name, kind, title, arguments, run, *, ask=False, content=(), locations=()):
        """`run(call)` gives the tool's output, or None for a refusal. So does this."""
        self.end_message()
        identity = {"toolCallId": f"toolu_{os.urandom(6).hex()}", "_meta": {"claudeCode": {"toolName": name}}}
        details = {"title": title, "rawInput": arguments, "content": [*content], "locations": [*locations]}
        call = {**identity, "name": name, "kind": kind, "status": "pending", **details}
        self.update("tool_call", **{**call, "title": name, "rawInput": {}, "content": [], "locations": []})
        self.conversation.append({"update": {"sessionUpdate": "tool_call", **call}})
        self.update("tool_call_update", **identity, **details)
        mode, output = self.conversation.options["mode"], None
        unasked = mode in ("auto", "bypassPermissions") or (mode, kind) == ("acceptEdits", "edit")
        try:
            if not ask or unasked or self.permission(call) != "reject":
                output = run(call)
        except Interrupted:
            self._tool_was_cut = True
            raise
        finally:
            text = REJECTED if output is None else output
            result = {"status": "failed" if output is None else "completed", "rawOutput": text}
            if kind != "edit" or output is None:
                result["content"] = text_content(f"```{'console' if kind == 'execute' else ''}\n{text}\n```")
            self.update("tool_call_update", saved=True, **identity, **result)
        return output

    def _chunk(self, kind, text):
        self._message_id = self._message_id or f"msg_{os.urandom(6).hex()}"
        if self.unsaved and self.unsaved["sessionUpdate"] != kind:
            self._save_chunks()
        so_far = self.unsaved["content"]["text"] if self.unsaved else ""
        whole = text_block(so_far + text)
        self.unsaved = {"sessionUpdate": kind, "content": whole, "messageId": self._message_id}
        self.update(kind, content=text_block(text), messageId=self._message_id)

    def _save_chunks(self):
        update, self.unsaved = self.unsaved, None
        if update:
            self.conversation.append({"update": update})

    def _save_prompt(self, text):
        conversation = self.conversation
        note(
            "prompt", side=conversation.side, conversation=conversation.id, text=text, **conversation.options
        )
        conversation.begin(text)
        conversation.append({"restores": {key: conversation.options[key] for key in ("mode", "model")}})
        shown, contexts = [], []
        for block in self.blocks:
            uri = block.get("resource", block).get("uri")
            shown.append(text_block(f"[@{os.path.basename(uri)}]({uri})") if uri else block)
            if "text" in block.get("resource", {}):
                contexts.append(
                    text_block(f'\n<context ref="{uri}">\n{block["resource"]["text"]}\n</context>')
                )
        self._save_user(shown + contexts)

    def _save_user(self, blocks):
        self.end_message()
        message_id = new_id()
        for block in blocks:
            update = {"sessionUpdate": "user_message_chunk", "content": block, "messageId": message_id}
            self.conversation.append({"update": update})


def background_commands():
    """The commands that run now. Their module is slow to import, and there are none before it is."""
    tools = sys.modules.get("tests.scripted.behaviours.tools")
    return list(tools.running) if tools else []


def end_commands():
    for process in background_commands():
        sys.modules["tests.scripted.behaviours.tools"].end(process)
