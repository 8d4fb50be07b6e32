"""Turns with tool calls. Only a command that the prompt spells out changes anything on disk."""

import os
import signal
import subprocess
import threading

from tests.scripted.turn import ALLOW, REJECT, behaviour, text_content

running = set()


def start(command, cwd):
    """In a session of its own, as the real agent runs commands."""
    process = subprocess.Popen(
        ["/bin/sh", "-c", command],
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    running.add(process)
    return process


def end(process):
    running.discard(process)
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)


def conclude(turn, output):
    turn.say("tool rejected" if output is None else f"tool finished: {output}")


@behaviour
def bash(turn, argument):
    """asks for permission, then runs `echo made` or the command you give"""
    command = argument or "echo made"

    def run(call):
        process = start(command, turn.cwd)
        try:
            while True:
                try:
                    return process.communicate(timeout=0.05)[0].decode(errors="replace").rstrip()
                except subprocess.TimeoutExpired:
                    turn.pause(0)
        finally:
            end(process)

    arguments = {"command": command, "description": "Run it"}
    conclude(turn, turn.tool("Bash", "execute", command, arguments, run, ask=True))


@behaviour
def bg(turn, argument):
    # The command outlives the turn, and its end starts a turn that no prompt asked for.
    command = argument or "sleep 600"

    def watch(process):
        process.communicate()
        if process in running:
            running.discard(process)
            turn.side.unprompted(turn.conversation, lambda turn: turn.say("The background command ended."))

    def run(call):
        process = start(command, turn.cwd)
        task = f"b{process.pid}"
        meta = {"claudeCode": {"toolName": "Bash", "toolResponse": {"backgroundTaskId": task}}}
        turn.update("tool_call_update", toolCallId=call["toolCallId"], _meta=meta)
        threading.Thread(target=watch, args=[process], daemon=True).start()
        return f"Command running in background with ID: {task}."

    conclude(
        turn, turn.tool("Bash", "execute", command, {"command": command, "run_in_background": True}, run)
    )


@behaviour
def read(turn, argument):
    """pretends to read three files"""
    for name in argument.split() or ["notes.txt", "main.py", "README.md"]:
        path = os.path.join(turn.cwd, name)
        where = [{"path": path, "line": 1}]
        turn.tool(
            "Read", "read", f"Read {name}", {"file_path": path}, lambda call: "1\talpha", locations=where
        )
    conclude(turn, "read")


def change(turn, tool, name, old, new):
    path = os.path.join(turn.cwd, name)
    shown = {"content": [{"type": "diff", "path": path, "oldText": old, "newText": new}]}
    shown["locations"] = [{"path": path}]
    title = f"{tool} {name}"
    conclude(
        turn, turn.tool(tool, "edit", title, {"file_path": path}, lambda call: "saved", ask=True, **shown)
    )


@behaviour
def edit(turn, argument):
    """asks for permission and shows a diff (no file is touched)"""
    change(turn, "Edit", argument or "notes.txt", "alpha\nbeta\ngamma", "alpha\nBETA\ngamma")


@behaviour
def write(turn, argument):
    change(turn, "Write", argument or "new.txt", None, "one\ntwo\n")


@behaviour
def plan(turn, argument):
    """keeps a to-do list"""
    for first in ("pending", "in_progress"):
        steps = {"First step": first, "Second step": "pending"}
        entries = [
            {"content": step, "status": status, "priority": "medium"} for step, status in steps.items()
        ]
        turn.update("plan", saved=True, entries=entries)
    conclude(turn, "planned")


@behaviour
def exitplan(turn, argument):
    """asks you to approve a plan"""

    def run(call):
        approve = {**ALLOW, "optionId": "exit-plan-default", "name": "Yes, manually approve edits"}
        if turn.permission(call, [approve, {**REJECT, "name": "No, keep planning"}]) == "reject":
            return None
        turn.conversation.options["mode"] = "default"
        turn.update("current_mode_update", currentModeId="default")
        return "plan approved"

    text = "1. Do the thing"
    output = turn.tool("ExitPlanMode", "switch_mode", "Approve Plan", {}, run, content=text_content(text))
    conclude(turn, output)


@behaviour
def question(turn, argument):
    """asks two questions in a form"""

    def choices(**described):
        return [{"const": name, "title": name, "description": text} for name, text in described.items()]

    other = {"type": "string", "title": "Other", "description": "Type your own answer (optional)."}
    colour = {"type": "string", "title": "Colour", "description": "Which colour?"}
    sizes = {"type": "array", "title": "Sizes", "description": "Which sizes?"}
    properties = {
        "question_0": {**colour, "oneOf": choices(Red="Warm", Blue="Cool")},
        "question_0_custom": other,
        "question_1": {**sizes, "items": {"anyOf": choices(S="Small", L="Large")}},
        "question_1_custom": other,
    }

    def run(call):
        answer = turn.request(
            "elicitation/create",
            mode="form",
            toolCallId=call["toolCallId"],
            message="Please answer the following questions.",
            requestedSchema={"type": "object", "properties": properties},
        )
        if answer["action"] == "accept":
            return " ".join(f"{key}={value}" for key, value in answer.get("content", {}).items())
        return "no answer" if answer["action"] == "decline" else None

    conclude(turn, turn.tool("AskUserQuestion", "other", "Asking for your input", {}, run))
