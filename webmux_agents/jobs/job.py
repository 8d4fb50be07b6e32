"""One job: its state, and the end of its output. No I/O."""

import uuid
from collections.abc import Iterator

from webmux_agents.jsontext import Json
from webmux_agents.listeners import Listeners
from webmux_agents.session import now_ms

RETAINED_BYTES = 256 << 10
FRAME_BYTES = 64 << 10
MAX_LABEL_CHARACTERS = 1000


class Output:
    """The newest bytes of a UTF-8 text, addressed by their offset in all of it."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.earliest = 0
        self._bytes = bytearray()

    @property
    def total(self) -> int:
        return self.earliest + len(self._bytes)

    @property
    def text(self) -> str:
        return self._bytes.decode()

    def add(self, text: str) -> None:
        self._bytes += text.encode(errors="replace")
        cut = self._next_boundary(max(0, len(self._bytes) - self.limit))
        del self._bytes[:cut]
        self.earliest += cut

    def frames(self, offset: int) -> Iterator[Json]:
        """The `output` frames of `job/follow`, from `offset` to the present end."""
        while offset < self.total:
            start = self._next_boundary(max(0, offset - self.earliest))
            stop = self._next_boundary(min(len(self._bytes), start + FRAME_BYTES))
            chunk: Json = {"at": self.earliest + start, "text": self._bytes[start:stop].decode()}
            frame: Json = {"type": "output", "chunks": [chunk], "next": self.earliest + stop}
            if chunk["at"] > offset:
                chunk["gapBefore"] = frame["lossy"] = True
            offset = frame["next"]
            yield frame

    def _next_boundary(self, index: int) -> int:
        while index < len(self._bytes) and self._bytes[index] & 0xC0 == 0x80:
            index += 1
        return index


class Job:
    kind: str

    def __init__(self, owner: str, command: str, output_limit: int = RETAINED_BYTES) -> None:
        self.id = f"job-{uuid.uuid4().hex[:12]}"
        self.output = Output(output_limit)
        self.state: Json = {
            "owner": owner,
            "label": command[:MAX_LABEL_CHARACTERS],
            "status": "running",
            "startedAt": now_ms(),
        }
        self.on_state: Listeners[[]] = Listeners()
        self.on_output: Listeners[[]] = Listeners()

    @property
    def is_settled(self) -> bool:
        return "finishedAt" in self.state

    @property
    def in_background(self) -> bool:
        return self.state.get("progress") == "background"

    def view(self) -> Json:
        output = {"total": self.output.total, "earliest": self.output.earliest}
        return {
            "id": self.id,
            "kind": self.kind,
            **self.state,
            "outputLimitBytes": self.output.limit,
            "output": output,
        }

    def write(self, text: str) -> None:
        if text and not self.is_settled:
            self.output.add(text)
            self.on_output.emit()

    def change(self, **fields: object) -> None:
        """None takes a field away. A settled job stays as it is."""
        state = {key: value for key, value in (self.state | fields).items() if value is not None}
        if state != self.state and not self.is_settled:
            self.state = state
            self.on_state.emit()

    def settle(self, status: str, detail: str | None = None) -> None:
        status = "killed" if self.state["status"] == "stopping" else status
        self.change(status=status, detail=detail, progress=None, finishedAt=now_ms())

    async def kill(self) -> None:
        """Start ending its processes. Raises Refusal if it has none of its own."""
        raise NotImplementedError
