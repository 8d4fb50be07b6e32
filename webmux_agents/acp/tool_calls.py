"""A tool call, merged field by field from its updates. No I/O."""

from webmux_agents import jsontext
from webmux_agents.acp.content import MAX_TEXT, KeepImage, clip, objects, text_field, to_block
from webmux_agents.acp.dialect import Dialect
from webmux_agents.jsontext import Json

MAX_CONTENT = 1 << 20
# A running command is logged again and again, so those views keep only the end of its output.
INTERIM_TEXT = 8 << 10
STATUSES = ("pending", "in_progress", "completed", "failed")


class ToolCall:
    def __init__(self, call_id: str) -> None:
        self.id = call_id
        self.name = ""
        # Replaced, never altered: listeners hold on to it.
        self.view: Json = {"title": "", "kind": "other", "status": "pending", "locations": [], "content": []}
        self.terminal_id: str | None = None
        # The seq of its `tool/call` event, and the view that the log has.
        self.seq: int | None = None
        self.logged: Json | None = None

    @property
    def finished(self) -> bool:
        return self.view["status"] in ("completed", "failed")

    @property
    def tool_name(self) -> str:
        return self.name or str(self.view["kind"])

    @property
    def arguments(self) -> str:
        return jsontext.encode(self.view.get("rawInput", {})).decode()

    @property
    def result_blocks(self) -> list[Json]:
        content = self.view["content"]
        texts = [item["text"] for item in content if item["type"] == "text"] + [self.view.get("output", "")]
        text = clip("\n".join(filter(None, texts)))
        return [{"type": "text", "text": text}, *(item for item in content if item["type"] == "image")]

    def interim_view(self) -> Json:
        if self.finished or self.view["kind"] != "execute":
            return self.view
        content = [
            {**item, "text": item["text"][-INTERIM_TEXT:]} if item["type"] == "text" else item
            for item in self.view["content"]
        ]
        output = {"output": self.view["output"][-INTERIM_TEXT:]} if "output" in self.view else {}
        return {**self.view, "content": content, **output}

    def merge(self, update: Json, dialect: Dialect, keep_image: KeepImage) -> None:
        self.name = text_field(update, "name", 200) or self.name
        view = self.view = dict(self.view)
        view.update({key: text for key in ("title", "kind") if (text := text_field(update, key))})
        if update.get("status") in STATUSES:
            view["status"] = update["status"]
        if isinstance(update.get("locations"), list):
            view["locations"] = _locations(update["locations"])
        if update.get("rawInput") is not None:
            view["rawInput"] = _bounded(update["rawInput"])
        if isinstance(update.get("content"), list):
            self._replace_content(objects(update["content"]), keep_image)
        self.add_output(dialect.output_delta(update), dialect.exit_code(update))
        if not view["content"] and "output" not in self.view and isinstance(update.get("rawOutput"), str):
            self.view["content"] = [{"type": "text", "text": clip(update["rawOutput"])}]

    def add_output(self, text: str, exit_code: int | None) -> None:
        if text:
            self.view = {**self.view, "output": (self.view.get("output", "") + text)[-MAX_TEXT:]}
        if exit_code is not None:
            self.view = {**self.view, "exitCode": exit_code}

    def _replace_content(self, items: list[Json], keep_image: KeepImage) -> None:
        content, size = [], 0
        for item in items:
            if size > MAX_CONTENT:
                content.append({"type": "unknown", "name": "more"})
                break
            if item.get("type") == "terminal":
                self.terminal_id = text_field(item, "terminalId")
                continue
            content.append(_content_item(item, keep_image))
            size += sum(len(value) for value in content[-1].values() if isinstance(value, str))
        # Some agents show a diff only when they ask for permission.
        if not any(item["type"] == "diff" for item in content):
            content = [item for item in self.view["content"] if item["type"] == "diff"] + content
        self.view["content"] = content


def _locations(locations: object) -> list[Json]:
    return [
        {"path": path} | ({"line": location["line"]} if type(location.get("line")) is int else {})
        for location in objects(locations, 100)
        if (path := text_field(location, "path"))
    ]


def _bounded(raw_input: object) -> object:
    if len(jsontext.encode(raw_input)) <= MAX_TEXT:
        return raw_input
    fields = list(raw_input.items())[:32] if isinstance(raw_input, dict) else [("input", raw_input)]
    return {key[:200]: clip(str(value), INTERIM_TEXT) for key, value in fields}


def _content_item(item: Json, keep_image: KeepImage) -> Json:
    match item:
        case {"type": "diff", "path": str(path), "newText": str(new)}:
            old = item["oldText"] if isinstance(item.get("oldText"), str) else None
            if old and max(len(old), len(new)) > MAX_TEXT:
                old, new = _changed_lines(old, new)
            return {"type": "diff", "path": path[:4096], "oldText": old and clip(old), "newText": clip(new)}
        case {"type": "content", "content": content}:
            return to_block(content, keep_image)
    return {"type": "unknown", "name": text_field(item, "type", 64) or "unknown"}


def _changed_lines(old_text: str, new_text: str, context: int = 3) -> tuple[str, str]:
    """Two large files without the lines they start and end with, so that a cut does not hide the change."""
    old, new = old_text.splitlines(keepends=True), new_text.splitlines(keepends=True)
    start = max(0, _common_start(old, new) - context)
    old, new = old[start:], new[start:]
    end = max(0, _common_start(old[::-1], new[::-1]) - context)
    return "".join(old[: len(old) - end]), "".join(new[: len(new) - end])


def _common_start(old: list[str], new: list[str]) -> int:
    shorter = min(len(old), len(new))
    return next((index for index in range(shorter) if old[index] != new[index]), shorter)
