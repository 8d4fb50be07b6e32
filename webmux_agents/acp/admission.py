"""Taking a user's messages into the queue, each one once."""

import asyncio
from collections.abc import Awaitable, Callable
from itertools import islice
from pathlib import Path

from webmux_agents.acp import prompts
from webmux_agents.acp.chat import Chat
from webmux_agents.acp.history import events_of_types
from webmux_agents.acp.media import attachment_invalid
from webmux_agents.acp.queue import MAX_QUEUED, NEXT_TURN
from webmux_agents.acp.recovery import SPLICED
from webmux_agents.attention import clear_attention
from webmux_agents.errors import Refusal, bad_request
from webmux_agents.jsontext import Json
from webmux_agents.projections import message_text

REMEMBERED_REQUESTS = 1024


class Admission:
    def __init__(self, chat: Chat, resolve_upload: Callable[[str], Awaitable[Path]]) -> None:
        self._chat = chat
        self._queue = chat.queue
        self._resolve_upload = resolve_upload
        # Oldest first. Read from the log when first needed.
        self._request_ids: dict[str, None] | None = None
        # Keeps messages in the order they came, however long their attachments take.
        self._admitting = asyncio.Lock()

    async def submit(
        self, request: Json, admit: Callable[[], None], *, steer: bool = False, hold: bool = False
    ) -> None:
        """Queue `request`, a message whose content is wire parts. `admit` refuses it or wakes the agent."""
        request_id = request["source"]["rpcId"]
        prompts.check_parts(request["content"])
        async with self._admitting:
            if self._request_ids is None:
                self._request_ids = await asyncio.to_thread(self._read_request_ids)
            if request_id in self._request_ids:
                return
            self._queue.require_room()
            self._require_allowed(request)
            content = await prompts.accept_parts(request["content"], self._chat.media, self._resolve_upload)
            # Nothing is awaited from here on, so no switch can come between the check and the queue.
            admit()
            self._queue.add(
                {**request, "content": content}, steer=steer and self._chat.can_steer, first=steer
            )
            self._request_ids[request_id] = None
            if len(self._request_ids) > REMEMBERED_REQUESTS:
                del self._request_ids[next(iter(self._request_ids))]
        if not self._chat.requests:
            clear_attention(self._chat.session)
        if not hold:
            self._queue.resume()
        self._chat.advance()

    def update(self, item_id: str, action: Json, admit: Callable[[], None]) -> None:
        match action:
            case {"kind": "edit", "content": list(parts)}:
                self._edit(item_id, parts)
            case {"kind": "remove"}:
                self._queue.remove(item_id)
            case {"kind": "up"}:
                self._queue.move_up(item_id)
            case {"kind": "steer"}:
                if self._queue.find(item_id)[0] != NEXT_TURN or not self._chat.can_steer:
                    message = "Steering needs a running turn, a queued message and an agent that offers it"
                    raise Refusal("session/steer-unavailable", message, itemId=item_id)
                self._queue.steer(item_id)
            case {"kind": "send-now"}:
                self._queue.find(item_id)
                admit()
                self._queue.move_up(item_id, MAX_QUEUED)
                self._queue.resume()
                self._chat.cancel(pause=False)
            case _:
                raise bad_request("action.kind must be edit (with content), remove, steer, up or send-now")
        self._chat.advance()

    def _edit(self, item_id: str, parts: list[object]) -> None:
        if not all(isinstance(part, dict) and part.get("type") == "text" for part in parts):
            raise attachment_invalid("QUEUE_EDIT_NON_TEXT", "Only the text of a queued message can be edited")
        texts = [{"type": "text", "text": part.get("text")} for part in parts if isinstance(part, dict)]
        kept = [block for block in self._queue.find(item_id)[2]["content"] if block["type"] != "text"]
        prompts.check_parts(texts, kept_attachments=len(kept))
        self._require_allowed({"content": texts})
        self._queue.edit(item_id, texts)

    def _require_allowed(self, message: Json) -> None:
        if reason := self._chat.timeline.dialect.why_blocked(message_text(message)):
            raise Refusal("chat/command-blocked", reason)

    def _read_request_ids(self) -> dict[str, None]:
        log = self._chat.session.log
        splices = events_of_types(log.lines_backwards(len(log)), SPLICED)
        newest_first = (
            message["source"]["rpcId"] for event in splices for message in event["data"]["inserted"]
        )
        return dict.fromkeys(reversed(list(islice(newest_first, 4 * REMEMBERED_REQUESTS))))
