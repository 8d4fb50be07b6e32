"""Made-up conversations, as events."""


def event(kind, **data):
    return {"type": kind, "data": data}


def turn(number, question="question", answer="answer"):
    def message(role, text, source):
        return {
            "id": f"{role}-{number}",
            "role": role,
            "content": [{"type": "text", "text": text}],
            "source": source,
        }

    reply = message("assistant", answer, {"kind": "model", "provider": "mock", "model": "mock"})
    usage = {"inputTokens": 10, "outputTokens": 2}
    return [
        event("turn/start", turn=number),
        event("step/start", turn=number, step=1),
        event("user/message", **message("user", question, {"kind": "user", "rpcId": str(number)})),
        event("assistant/message", turn=number, step=1, message=reply, stream=[], usage=usage),
        event("step/end", turn=number, step=1),
        event("turn/end", turn=number, reason={"kind": "completed"}),
    ]


def turns(count, first=1, **texts):
    return [item for number in range(first, first + count) for item in turn(number, **texts)]
