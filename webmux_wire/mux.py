"""Many streams over one WebSocket. A stream that fails or falls behind affects no other."""

import json
from collections.abc import Callable

from webmux_agents import jsontext
from webmux_agents.errors import Refusal, limit_reached
from webmux_agents.host import Host
from webmux_agents.jsontext import Json
from webmux_agents.tasks import Tasks
from webmux_wire.endpoint import STREAMS, canonical, gateway_error
from webmux_wire.limits import MAX_STREAMS_PER_CONNECTION
from webmux_wire.messages import Request
from webmux_wire.stream import UNDECODABLE, Stream, StreamId
from webmux_wire.websocket import WebSocket

MAX_NAME_CHARACTERS = 256

_FRAME_SHAPES = {
    "open": [{"type", "streamId", "endpoint", "payload"}],
    "item": [{"type", "streamId", "value"}, {"type", "streamId"}],
    "end": [{"type", "streamId"}],
    "cancel": [{"type", "streamId"}],
}


def parse_frame(text: str) -> Json:
    """Raises ValueError, naming what is wrong."""
    try:
        frame = jsontext.decode(text)
    except ValueError as error:
        frame = _item_with_lossy_value(text)
        if frame is None:
            raise ValueError(f"the frame is not JSON: {error}") from None
    if (
        not isinstance(frame, dict)
        or type(frame.get("type")) is not str
        or frame["type"] not in _FRAME_SHAPES
    ):
        raise ValueError("a frame's type is open, item, end or cancel")
    if frame.keys() not in _FRAME_SHAPES[frame["type"]]:
        fields = ", ".join(sorted(_FRAME_SHAPES[frame["type"]][0]))
        raise ValueError(f"the fields of this frame are exactly {fields}")
    if type(frame["streamId"]) is not int and not _is_name(frame["streamId"]):
        raise ValueError(f"streamId is an integer or a string of 1 to {MAX_NAME_CHARACTERS} characters")
    if frame["type"] == "open" and not _is_name(frame["endpoint"]):
        raise ValueError(f"endpoint is a string of 1 to {MAX_NAME_CHARACTERS} characters")
    return frame


def _is_name(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) <= MAX_NAME_CHARACTERS


def _item_with_lossy_value(text: str) -> Json | None:
    """NaN or Infinity in an uplink item fails its own stream, not the connection."""
    try:
        frame = json.loads(text)
    except (ValueError, RecursionError):
        return None
    is_item = isinstance(frame, dict) and frame.get("type") == "item"
    return {**frame, "value": UNDECODABLE} if is_item else None


class Mux(WebSocket):
    def __init__(
        self, request: Request, host: Host, tasks: Tasks, on_lost: Callable[["Mux"], object]
    ) -> None:
        super().__init__(request)
        self.local = request.local
        self._host = host
        self._tasks = tasks
        self._on_lost = on_lost
        self._streams: dict[StreamId, Stream] = {}
        # Streams with queued frames, in the order of their turns.
        self._waiting: dict[Stream, None] = {}

    def text_received(self, text: str, size: int) -> None:
        try:
            frame = parse_frame(text)
        except ValueError as error:
            self.close(1008, str(error))
            return
        stream = self._streams.get(frame["streamId"])
        if frame["type"] == "open":
            if stream:
                self.close(1008, "this streamId is already open")
            else:
                self._open(frame)
        elif stream is None:
            pass  # Its end crossed this frame on the way.
        elif frame["type"] == "cancel":
            stream.cancel()
        elif stream.endpoint == "$events":
            pass  # The gateway's own stream has no uplink.
        elif frame["type"] == "item":
            stream.item_received(frame.get("value"), size)
        else:
            stream.end_received()

    def wait_for_turn(self, stream: Stream) -> None:
        self._waiting[stream] = None

    def forget(self, stream: Stream) -> None:
        if self._streams.get(stream.id) is stream:
            del self._streams[stream.id]
        self._waiting.pop(stream, None)

    def became_writable(self) -> None:
        while self._waiting and self.writable:
            stream = next(iter(self._waiting))
            del self._waiting[stream]
            if stream.send_next():
                self._waiting[stream] = None

    def close(self, code: int, reason: str) -> None:
        super().close(code, reason)
        self._cancel_streams()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._cancel_streams()
        self._on_lost(self)

    def _cancel_streams(self) -> None:
        for stream in list(self._streams.values()):
            stream.cancel()

    def _open(self, frame: Json) -> None:
        if len(self._streams) >= 2 * MAX_STREAMS_PER_CONNECTION:
            self.close(1008, "too many streams, and their refusals go unread")
            return
        stream = self._streams[frame["streamId"]] = Stream(
            self, frame["streamId"], canonical(frame["endpoint"])
        )
        if len(self._streams) > MAX_STREAMS_PER_CONNECTION:
            stream.end(limit_reached("streams on one connection", MAX_STREAMS_PER_CONNECTION))
        else:
            stream.task = self._tasks.spawn(self._run(stream, frame["payload"]))

    async def _run(self, stream: Stream, payload: object) -> None:
        try:
            endpoint = STREAMS.get(stream.endpoint)
            if endpoint is None:
                message = "no active Remote method exports this endpoint"
                raise gateway_error(stream.endpoint, "gateway/invocation-unavailable", message)
            try:
                arguments = endpoint.bind(payload, "gateway/arguments-invalid")
            except Refusal as refusal:
                details = {**refusal.details, "endpoint": endpoint.name}
                raise Refusal("gateway/arguments-invalid", refusal.message, **details) from None
            await endpoint.handler(self._host, stream, **arguments)
        except Exception as error:
            stream.fail(error)
        else:
            stream.end()
