"""ACP updates in, a session's turns, steps, messages and tool calls out. No I/O and no clock of its own."""

import uuid
from collections import deque
from typing import Protocol

from webmux_agents.acp.content import MAX_TEXT, KeepImage, clip, plain_text, text_field, to_message_block
from webmux_agents.acp.dialect import Dialect
from webmux_agents.acp.live_text import Attempt, LiveText
from webmux_agents.acp.tool_calls import ToolCall
from webmux_agents.jsontext import Json
from webmux_agents.listeners import Listeners

CHUNK_TYPES = {"agent_message_chunk": "text", "agent_thought_chunk": "reasoning"}
TOOL_UPDATES = ("tool_call", "tool_call_update")
COMPACTION_UPDATES = ("compaction_update", "compaction_summary_chunk")
MAX_BLOCKS = 256
MAX_OPEN_CALLS = 256
# A command may report on after its turn has ended.
REMEMBERED_CALLS = 64
REMEMBERED_IDS = 1024


class Journal(Protocol):
    """The part of a session that a timeline uses."""

    values: Json

    @property
    def cursor(self) -> int: ...

    def append(self, kind: str, data: Json, *, must_write: bool = False, **envelope: object) -> Json: ...


def log_result(journal: Journal, place: Json, call: ToolCall) -> None:
    view = call.view if call.finished else {**call.view, "status": "unfinished"}
    message = {
        "id": str(uuid.uuid4()),
        "role": "tool",
        "content": call.result_blocks,
        "source": {"kind": "tool", "callId": call.id},
        "toolCallId": call.id,
        "isError": view["status"] != "completed",
    }
    data = {**place, "message": message, "meta": view}
    if message["isError"]:
        data["error"] = {"name": "ToolError", "code": view["status"].upper()}
    journal.append("tool/result", data, sourceEventSeqs=[call.seq])
    call.logged = call.view


class Timeline:
    def __init__(self, journal: Journal, keep_image: KeepImage) -> None:
        self.dialect = Dialect()
        self.live = LiveText()
        self.replaying = False
        self.in_turn = False
        self.on_tool: Listeners[[Json]] = Listeners()
        self._journal = journal
        self._keep_image = keep_image
        self._turn = self._step = 0
        self._last_message = ""
        self._step_has_answer = False
        self._attempt: Attempt | None = None
        self._message_id: object = None
        self._cut_off_id: object = None
        self._open_calls: dict[str, ToolCall] = {}
        self._past_calls: dict[str, ToolCall] = {}
        self._used_ids: deque[str] = deque(maxlen=REMEMBERED_IDS)
        self._compaction: Json = {}

    @property
    def has_open_calls(self) -> bool:
        return bool(self._open_calls)

    @property
    def last_reply(self) -> str:
        """The text of the turn's newest message."""
        return self._attempt.text if self._attempt else self._last_message

    def start_turn(self) -> None:
        self.in_turn, self._last_message = True, ""
        self._turn, self._step = self._journal.values["turnBoundary"]["lastTurn"] + 1, 0
        self._journal.append("turn/start", {"turn": self._turn})

    def user_message(self, message: Json) -> Json:
        self._settle()
        self._enter_step()
        return self._journal.append("user/message", message)

    def end_turn(self, reason: Json, usage: Json | None = None) -> None:
        self._announce()
        carried = self._attempt is not None
        self._cut_off_id = self._message_id if reason["kind"] == "aborted" else None
        self._commit(_finish_reason(reason), usage)
        if usage and not carried:
            self._journal.append("webmux/usage", usage)
        for key in list(self._open_calls):
            self._close(key)
        if self._compaction.get("status") == "in_progress":
            self._compacted({"compactionId": self._compaction["id"], "status": "cancelled"})
        if self._step:
            self._journal.append("step/end", self._place)
        self.in_turn = False
        self._journal.append("turn/end", {"turn": self._turn, "reason": reason})

    def is_new_content(self, update: Json) -> bool:
        """Whether `update` needs a turn, unlike the late end of something that a past turn began."""
        kind = update["sessionUpdate"]
        if kind in CHUNK_TYPES:
            return self._cut_off_id is None or update.get("messageId") != self._cut_off_id
        if kind == "tool_call":
            call = self._past_calls.get(text_field(update, "toolCallId"))
            return call is None or call.finished
        return False

    def update(self, update: Json) -> None:
        kind = update["sessionUpdate"]
        if kind in CHUNK_TYPES and self.in_turn:
            self._chunk(CHUNK_TYPES[kind], update)
        elif kind in TOOL_UPDATES:
            self._tool_update(update)
        elif kind in COMPACTION_UPDATES:
            self._compacted(update)

    def call_in_question(self, asked: Json) -> tuple[ToolCall, Json]:
        """Log the call that a permission request is about. Returns it, and the view for the request."""
        # A request repeats the call, often with less in it than the updates had.
        fields = {key: value for key, value in asked.items() if value and key != "status"}
        call = self._open_call(text_field(asked, "toolCallId") or str(uuid.uuid4()))
        title = call.view["title"]
        call.merge(fields, self.dialect, self._keep_image)
        shown = call.view
        call.view = {**shown, "title": title or shown["title"]}
        self._announce()
        return call, shown

    def terminal_output(self, terminal_id: str, text: str, exit_code: int | None) -> None:
        for call in (*self._open_calls.values(), *self._past_calls.values()):
            if call.terminal_id == terminal_id:
                call.add_output(text, exit_code)

    def flush(self) -> None:
        """Log what has changed in tool calls. The owner calls it a moment after their updates."""
        if any(call.seq is None and call.view.get("rawInput") != {} for call in self._open_calls.values()):
            self._announce()
        for call in (*self._open_calls.values(), *self._past_calls.values()):
            if call.seq is not None:
                self._log_view(call)

    def forget_calls(self) -> None:
        self.flush()
        self._past_calls.clear()

    @property
    def _place(self) -> Json:
        return {"turn": self._turn, "step": self._step}

    def _enter_step(self) -> None:
        """Be in a step that can take an answer. A result belongs in its call's step, so that one goes on."""
        if self._step:
            if not self._step_has_answer or any(call.seq is not None for call in self._open_calls.values()):
                return
            self._journal.append("step/end", self._place)
        self._step, self._step_has_answer = self._step + 1, False
        self._journal.append("step/start", self._place)

    def _current_attempt(self) -> Attempt:
        if self._attempt is None:
            self._enter_step()
            live = None if self.replaying else self.live
            self._attempt = Attempt(live, self._turn, self._step, self._journal.cursor)
        return self._attempt

    def _chunk(self, block_type: str, update: Json) -> None:
        block = to_message_block(update.get("content"), self._keep_image)
        if block.get("text") == "":
            return
        self._announce()
        self._close_finished()
        if attempt := self._attempt:
            is_other_message = update.get("messageId") != self._message_id
            is_full = attempt.length >= MAX_TEXT or len(attempt.blocks) >= MAX_BLOCKS
            # A thought may have an id of its own and still lead up to the text that follows.
            if is_full or (is_other_message and attempt.writing != "reasoning"):
                self._commit({"kind": "stop"})
            elif is_other_message:
                attempt.end_text()
        self._message_id = update.get("messageId")
        if block["type"] == "text":
            self._current_attempt().add_text(block_type, block["text"])
        else:
            self._current_attempt().add_block(block)

    def _commit(self, finish: Json, usage: Json | None = None) -> None:
        attempt, self._attempt = self._attempt, None
        if attempt is None:
            return
        attempt.finish(finish, usage)
        values = self._journal.values
        model = values["modelSelection"]["next"] or {"provider": values["agentPreset"] or "", "model": ""}
        source = {"kind": "model", "provider": model["provider"], "model": model["model"]}
        message = {"id": attempt.id, "role": "assistant", "content": attempt.blocks, "source": source}
        data = {**self._place, "message": message, "stream": attempt.records}
        if usage:
            data["usage"] = usage
        if finish["kind"] == "aborted":
            data["interrupted"] = True
        self._step_has_answer, self._last_message = True, attempt.text
        attempt.committed(self._journal.append("assistant/message", data)["seq"])

    def _settle(self) -> None:
        """Log all that is under way, so that what comes next follows it."""
        self._announce()
        self._close_finished()
        self._commit({"kind": "stop"})

    def _tool_update(self, update: Json) -> None:
        key = text_field(update, "toolCallId")
        is_start = update["sessionUpdate"] == "tool_call"
        if key in self._past_calls and key not in self._open_calls and not self.is_new_content(update):
            call = self._past_calls[key]
        elif key and self.in_turn and (is_start or key in self._open_calls or "title" in update):
            call = self._open_call(key)
        else:
            return
        call.merge(update, self.dialect, self._keep_image)
        if self.replaying:
            return  # Output may follow the final status, so a replayed call is closed by what comes next.
        if key in self._open_calls:
            # A call may start as a placeholder, and `tool/call` has to wait for its arguments.
            if call.view["status"] != "pending" or (not is_start and "rawInput" in update):
                self._announce()
            self._close_finished()
        extras = {"callId": call.id, "outputDelta": self.dialect.output_delta(update)}
        self.on_tool.emit({**call.view, **extras, "terminalId": call.terminal_id})

    def _open_call(self, key: str) -> ToolCall:
        if key not in self._open_calls:
            self._close_finished()
            if len(self._open_calls) >= MAX_OPEN_CALLS:
                self._announce()
                self._close(next(iter(self._open_calls)))
            # Clients know a call by its id, and an agent may use one again.
            reused = key in self._used_ids
            self._used_ids.append(key)
            self._open_calls[key] = ToolCall(f"{key}~{self._journal.cursor}" if reused else key)
        return self._open_calls[key]

    def _announce(self) -> None:
        calls = [call for call in self._open_calls.values() if call.seq is None]
        if not calls:
            return
        requests = [{"name": call.tool_name, "arguments": call.arguments} for call in calls]
        for call, request in zip(calls, requests, strict=True):
            self._current_attempt().add_block({"type": "tool-call", "id": call.id, **request})
        self._commit({"kind": "tool-calls"})
        for call, request in zip(calls, requests, strict=True):
            call.seq = self._journal.append("tool/call", {**self._place, "callId": call.id, **request})["seq"]
            if not call.finished:
                self._log_view(call)

    def _log_view(self, call: ToolCall) -> None:
        if call.view is not call.logged and call.view != call.logged:
            call.logged = call.view
            self._journal.append("webmux/tool", {"callId": call.id, "tool": call.interim_view()})

    def _close_finished(self) -> None:
        for key in [key for key, call in self._open_calls.items() if call.finished]:
            self._announce()
            self._close(key)

    def _close(self, key: str) -> None:
        self._past_calls.pop(key, None)
        call = self._past_calls[key] = self._open_calls.pop(key)
        log_result(self._journal, self._place, call)
        if len(self._past_calls) > REMEMBERED_CALLS:
            finished = (key for key, call in self._past_calls.items() if call.finished)
            del self._past_calls[next(finished, next(iter(self._past_calls)))]

    def _compacted(self, update: Json) -> None:
        compaction_id = text_field(update, "compactionId")
        known = self._compaction if self._compaction.get("id") == compaction_id else {"id": compaction_id}
        summary = known.get("summary", "")
        if update.get("sessionUpdate") == "compaction_summary_chunk":
            self._compaction = {**known, "summary": clip(summary + plain_text([update.get("content")]))}
            return
        self._compaction = {**known, "status": text_field(update, "status", 32) or "completed"}
        if summary := plain_text(update.get("summary")) or summary:
            self._compaction["summary"] = summary
        if self._compaction != known:
            self._settle()
            self._journal.append("webmux/compaction", self._compaction)


def _finish_reason(turn_end: Json) -> Json:
    match turn_end["kind"]:
        case "aborted" | "interrupted":
            return {"kind": "aborted", "failure": {"message": "The turn was stopped", "code": "ABORTED"}}
        case "error":
            return {"kind": "error", "failure": turn_end["error"]}
        case "max-tokens":
            return {"kind": "max-tokens"}
    return {"kind": "stop"}
