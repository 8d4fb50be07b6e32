"""A replay's updates and a log's events, each cut into the exchanges that the alignment compares. No I/O."""

import re
import uuid
from collections.abc import Iterable

from webmux_agents.acp.alignment import Logged, Replayed, normalise
from webmux_agents.acp.content import plain_text, to_block
from webmux_agents.acp.dialect import Dialect
from webmux_agents.acp.timeline import CHUNK_TYPES, COMPACTION_UPDATES, TOOL_UPDATES
from webmux_agents.jsontext import Json
from webmux_agents.projections import message_text

# The types of the events that `logged_exchanges` reads.
CONVERSATION_EVENTS = ("turn/start", "turn/end", "user/message", "assistant/message", "webmux/compaction")


class Replay:
    """Collects what `session/load` sends."""

    def __init__(self, dialect: Dialect) -> None:
        self.exchanges: list[Replayed] = []
        self._dialect = dialect
        # The kind and id of the message or compaction that the last update belonged to.
        self._current: tuple[str, object] | None = None
        # Where the thoughts start that lead up to the next piece.
        self._thoughts_start: int | None = None

    def add(self, update: Json) -> bool:
        """Returns whether the update is part of the conversation."""
        kind = update["sessionUpdate"]
        if kind in COMPACTION_UPDATES:
            current = "compaction", update.get("compactionId")
            if current != self._current:
                self._begin(Replayed("compaction"))
            self.exchanges[-1].text += normalise(plain_text(update.get("summary")))
            self.exchanges[-1].updates.append(update)
        elif kind == "user_message_chunk":
            current = self._add_user(update)
        elif kind in CHUNK_TYPES or kind in TOOL_UPDATES:
            current = kind, update.get("messageId")
            self._add_agent(update, continues=current == self._current)
        else:
            return False
        self._current = current
        return True

    def _begin(self, exchange: Replayed) -> None:
        self.exchanges.append(exchange)
        self._thoughts_start = None

    def _add_user(self, update: Json) -> tuple[str, object]:
        current = "user", update.get("messageId")
        content = update["content"] if isinstance(update.get("content"), dict) else {}
        if content.get("type") == "text":
            text = content["text"] if isinstance(content.get("text"), str) else ""
            if (summary := self._dialect.compaction_summary(text)) is not None:
                self._begin(_summary(summary))
                return "summary", None
            content = _typed_content(text, self._dialect)
        if not content:
            return current if current == self._current else ("made up", None)
        if current != self._current:
            self._begin(Replayed("user"))
        self.exchanges[-1].prompt.append(content)
        self.exchanges[-1].text += _compared_text(content)
        return current

    def _add_agent(self, update: Json, continues: bool) -> None:
        if not self.exchanges:
            self._begin(Replayed("lead"))
        exchange, kind = self.exchanges[-1], update["sessionUpdate"]
        if kind == "agent_thought_chunk" and self._thoughts_start is None:
            self._thoughts_start = len(exchange.updates)
        elif kind == "tool_call":
            self._add_piece(exchange, None)
        elif kind == "agent_message_chunk" and (text := _compared_text(update.get("content"))):
            if continues and exchange.pieces and (last := exchange.pieces[-1]):
                exchange.pieces[-1] = last + text
            else:
                self._add_piece(exchange, text)
        exchange.updates.append(update)

    def _add_piece(self, exchange: Replayed, piece: str | None) -> None:
        start, self._thoughts_start = self._thoughts_start, None
        exchange.pieces.append(piece)
        exchange.piece_starts.append(len(exchange.updates) if start is None else start)


def logged_exchanges(events: Iterable[Json], dialect: Dialect) -> list[Logged]:
    exchanges: list[Logged] = []
    turn_start = 0
    # The first and the last exchange that the open turn began.
    first = last = None
    compaction_id = None
    for event in events:
        kind, data = event["type"], event["data"]
        if kind == "turn/start":
            turn_start, first, last = event["seq"], None, None
        elif kind == "user/message":
            last = Logged("user", normalise(dialect.typed_text(message_text(data))), start_seq=turn_start)
            last.has_attachments = any(block["type"] != "text" for block in data["content"])
            first = first or last
            exchanges.append(last)
        elif kind == "webmux/compaction" and data["status"] == "completed":
            if data["id"] != compaction_id or exchanges[-1].kind != "compaction":
                exchanges.append(last := Logged("compaction"))
            compaction_id, exchanges[-1].text = data["id"], normalise(data.get("summary", ""))
        elif kind == "assistant/message":
            exchanges = exchanges or [Logged("lead")]
            exchanges[-1].pieces += _pieces(data["message"])
            if last is None and not data["stream"]:  # A replay had the reply that this prompt lacked.
                exchanges[-1].stored, exchanges[-1].ending = _is_message(exchanges[-1]), "completed"
        elif kind == "turn/end" and first and last:
            last.ending = data["reason"]["kind"]
            was_heard = last.ending == "completed" or (last.ending == "aborted" and bool(first.pieces))
            first.stored = was_heard and _is_message(first)
    return exchanges


def _is_message(exchange: Logged) -> bool:
    is_blank = not exchange.text and not exchange.has_attachments
    return exchange.kind == "user" and not is_blank and not exchange.text.startswith("/")


def _pieces(message: Json) -> list[str | None]:
    text = normalise(message_text(message))
    calls = [None for block in message["content"] if block["type"] == "tool-call"]
    return [text, *calls] if text else [*calls]


def _compared_text(content: object) -> str:
    return normalise(to_block(content, lambda _: None).get("text", ""))


def _typed_content(text: str, dialect: Dialect) -> Json:
    if image := re.fullmatch(r"\[@[^\]]*\]\(data:image/\w+;base64,([^)]*)\)", text):
        return {"type": "image", "data": image[1]}
    typed = dialect.typed_text(text)
    return {"type": "text", "text": typed.strip() if typed != text else text} if typed.strip() else {}


def _summary(text: str) -> Replayed:
    summary = [{"type": "text", "text": text}]
    update = {"sessionUpdate": "compaction_update", "compactionId": str(uuid.uuid4()), "summary": summary}
    return Replayed("compaction", normalise(plain_text(summary)), updates=[update])
