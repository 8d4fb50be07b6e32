"""The three model APIs that the agents speak: how to read a request, and how to stream a reply."""

import json
import uuid
from typing import NamedTuple


class Message(NamedTuple):
    role: str  # user, assistant or tool
    text: str  # one block; "[image]" for an image


class ToolCall(NamedTuple):
    name: str
    arguments: dict


def fresh(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:12]}"


def messages(body):
    """The conversation in a request of any of the three APIs, block by block."""
    for item in body.get("messages") or body.get("input"):
        if item.get("type", "").endswith("_call_output"):
            yield Message("tool", _flat(item["output"]))
        elif item.get("role") in ("user", "assistant", "tool"):
            content = item.get("content") or []
            for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
                if block["type"] == "tool_result":
                    yield Message("tool", _flat(block.get("content", "")))
                elif "image" in block["type"]:
                    yield Message(item["role"], "[image]")
                elif "text" in block:
                    yield Message(item["role"], block["text"])


def tool_names(body):
    inline = [item for item in body.get("input", []) if "tools" in item]
    tools = [tool for holder in (body, *inline) for tool in holder.get("tools") or []]
    tools += [member for tool in tools for member in tool.get("tools", [])]
    return [tool.get("function", tool).get("name") for tool in tools]


def _flat(content):
    return content if isinstance(content, str) else "".join(block.get("text", "") for block in content)


def anthropic_messages(model, reply):
    """`reply` is a ToolCall, or pieces of text."""
    usage = {"input_tokens": 1200, "output_tokens": 25}
    message = {"id": fresh("msg"), "type": "message", "role": "assistant", "model": model, "content": []}
    yield {"type": "message_start", "message": {**message, "stop_reason": None, "usage": usage}}
    if calling := isinstance(reply, ToolCall):
        block = {"type": "tool_use", "id": fresh("toolu"), "name": reply.name, "input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}]
    else:
        block, deltas = {"type": "text", "text": ""}, ({"type": "text_delta", "text": it} for it in reply)
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield from ({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas)
    yield {"type": "content_block_stop", "index": 0}
    stop = {"stop_reason": "tool_use" if calling else "end_turn", "stop_sequence": None}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def openai_responses(model, reply):
    response = {"id": fresh("resp"), "model": model}
    yield {"type": "response.created", "response": response}
    if isinstance(reply, ToolCall):
        item = {"type": "function_call", "id": fresh("fc"), "call_id": fresh("call"), "name": reply.name}
        item["arguments"] = json.dumps(reply.arguments)
    else:
        item, text = {"type": "message", "id": fresh("msg"), "role": "assistant", "content": []}, ""
        yield {"type": "response.output_item.added", "output_index": 0, "item": item}
        for piece in reply:
            text += piece
            where = {"item_id": item["id"], "output_index": 0, "content_index": 0}
            yield {"type": "response.output_text.delta", **where, "delta": piece}
        item["content"] = [{"type": "output_text", "text": text}]
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    usage = {"input_tokens": 1200, "output_tokens": 25, "total_tokens": 1225}
    yield {"type": "response.completed", "response": {**response, "usage": usage}}


def openai_chat(model, reply):
    head = {"id": fresh("chatcmpl"), "object": "chat.completion.chunk", "created": 0, "model": model}
    if calling := isinstance(reply, ToolCall):
        function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
        deltas = [
            {"tool_calls": [{"index": 0, "id": fresh("call"), "type": "function", "function": function}]}
        ]
    else:
        deltas = ({"content": piece} for piece in reply)
    for delta in deltas:
        yield {**head, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    last = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if calling else "stop"}
    usage = {"prompt_tokens": 1200, "completion_tokens": 25, "total_tokens": 1225}
    yield {**head, "choices": [last], "usage": usage}


STREAMS = {"messages": anthropic_messages, "responses": openai_responses, "completions": openai_chat}
