"""The message that is being written, and its `assistant-stream` frames. No I/O."""

import uuid

from webmux_agents import jsontext
from webmux_agents.jsontext import Json
from webmux_agents.listeners import Listeners
from webmux_agents.session import now_ms


class LiveText:
    """A session's frames. Their revision runs on across attempts and connectors."""

    def __init__(self) -> None:
        self.revision = 0
        self.active: Attempt | None = None
        # Each stream item, encoded once for all followers.
        self.on_item: Listeners[[bytes]] = Listeners()

    def baseline(self) -> Json:
        active = {"activeAttempt": self.active.baseline()} if self.active else {}
        return {"revision": self.revision, **active}

    def publish(self, frame: Json) -> None:
        self.revision += 1
        if self.on_item:
            frame["revision"] = self.revision
            self.on_item.emit(jsontext.encode({"type": "assistant-stream", "frame": frame}))


class Attempt:
    """One assistant message in the making. Without `live` it is history, and has no frames or timings."""

    def __init__(self, live: LiveText | None, turn: int, step: int, cursor: int) -> None:
        self.id = str(uuid.uuid4())
        self.blocks: list[Json] = []
        self.records: list[Json] = []
        self.length = 0
        # The type of the text block that is open, if any.
        self.writing: str | None = None
        self._live = live
        self._place = {"attemptId": self.id, "startedAfterSeq": cursor, "turn": turn, "step": step}
        self._pieces: list[str] = []
        self._chunks = 0
        self._last_time = 0
        if live:
            live.active = self
            live.publish({"type": "start", **self._place})

    @property
    def text(self) -> str:
        finished = [block["text"] for block in self.blocks if block["type"] == "text"]
        return "".join(finished + self._pieces if self.writing == "text" else finished)

    def baseline(self) -> Json:
        # The last record still grows.
        stream = [
            {**record, "dt": record["dt"][:], "texts": record["texts"][:]} if "texts" in record else record
            for record in self.records
        ]
        return {**self._place, "nextIndex": self._chunks, "stream": stream}

    def add_text(self, block_type: str, text: str) -> None:
        if self.writing != block_type:
            self._start_block(block_type)
            self.writing = block_type
        self._pieces.append(text)
        self.length += len(text)
        if not self._live:
            return
        index, previous = len(self.blocks), self._last_time
        self._publish({"type": f"{block_type}-delta", "index": index, "text": text})
        if len(self._pieces) == 1:
            record = {"time0": self._last_time, "index": index, "dt": [], "texts": self._pieces}
            self.records.append({"type": f"{block_type}-chunks", **record})
        else:
            self.records[-1]["dt"].append(self._last_time - previous)

    def add_block(self, block: Json) -> None:
        self._start_block(block["type"])
        self._end_block(block)

    def end_text(self) -> None:
        if self.writing:
            block = {"type": self.writing, "text": "".join(self._pieces)}
            self.writing, self._pieces = None, []
            self._end_block(block)

    def finish(self, reason: Json, usage: Json | None) -> None:
        self.end_text()
        if usage:
            self._record({"type": "usage", "usage": usage})
        self._record({"type": "finish", "reason": reason})

    def committed(self, seq: int) -> None:
        if self._live:
            self._live.active = None
            outcome = {"kind": "committed", "eventType": "assistant/message", "seq": seq}
            self._live.publish(
                {"type": "end", "attemptId": self.id, "index": self._chunks, "outcome": outcome}
            )

    def _start_block(self, block_type: str) -> None:
        self.end_text()
        self._record({"type": "block-start", "index": len(self.blocks), "blockType": block_type})

    def _end_block(self, block: Json) -> None:
        self._record({"type": "block-end", "index": len(self.blocks), "block": block})
        self.blocks.append(block)

    def _record(self, chunk: Json) -> None:
        if self._live:
            self._publish(chunk)
            self.records.append({"type": "chunk", "time": self._last_time, "chunk": chunk})

    def _publish(self, chunk: Json) -> None:
        assert self._live
        self._last_time = max(self._last_time, now_ms())
        frame = {"type": "chunk", "attemptId": self.id, "index": self._chunks, "time": self._last_time}
        self._chunks += 1
        self._live.publish({**frame, "chunk": chunk})
