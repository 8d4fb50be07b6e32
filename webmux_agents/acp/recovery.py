"""Settling what a crash of the server left open in a log."""

from webmux_agents import projections
from webmux_agents.acp.agent_state import add_notice
from webmux_agents.acp.history import events_of_types
from webmux_agents.acp.queue import NEXT_STEP, NEXT_TURN, Queue
from webmux_agents.acp.timeline import log_result
from webmux_agents.acp.tool_calls import ToolCall
from webmux_agents.jsontext import Json
from webmux_agents.session import Session

SPLICED = "agent/inbox/spliced"


def recover(session: Session) -> None:
    """Blocking, for start-up. Reads the log only where a turn was open."""
    queue = Queue(session)
    if session.running:
        _end_turn(session, queue)
    queue.unsteer()
    queue.pause("restart")
    if session.values.get("requests"):
        session.set_state(requests=[], attention=None)


def note_unconfirmed(session: Session) -> None:
    text = "The agent did not confirm the last message. If it has not acted on it, send it again."
    add_notice(session, "steering-unconfirmed", text, "warning")


def _end_turn(session: Session, queue: Queue) -> None:
    boundary = session.values["turnBoundary"]
    events = list(session.log.events(boundary["openTurnStartSeq"]))
    step = session.values["_step"]
    place = {"turn": boundary["lastTurn"], "step": step["step"] if step else 0}
    _settle_messages(session, queue, events)

    calls: dict[str, ToolCall] = {}
    approvals: dict[str, None] = {}
    for event in events:
        match event["type"], event["data"]:
            case "tool/call", {"callId": call_id}:
                calls[call_id] = ToolCall(call_id)
                calls[call_id].seq = event["seq"]
            case "webmux/tool", {"callId": call_id, "tool": view} if call_id in calls:
                calls[call_id].view = view
            case "tool/result", {"message": {"toolCallId": call_id}}:
                calls.pop(call_id, None)
            case "approval/asked", {"id": approval_id}:
                approvals[approval_id] = None
            case "approval/decided", {"id": approval_id}:
                approvals.pop(approval_id, None)
    for approval_id in approvals:
        session.append("approval/decided", {"id": approval_id, "outcome": "cancelled"})
    for call in calls.values():
        log_result(session, place, call)
    if step:
        session.append("step/end", place)
    session.append("turn/end", {"turn": place["turn"], "reason": {"kind": "interrupted"}})


def _settle_messages(session: Session, queue: Queue, events: list[Json]) -> None:
    """A prompt is logged before it is sent, so one that is not in the turn goes back to the queue."""
    logged = {event["data"]["id"] for event in events if event["type"] == "user/message"}
    splices = [event for event in events if event["type"] == SPLICED]
    if not logged and splices and _is_taking(splices[-1]["data"]):
        message = _waiting_before(session, splices[-1]["seq"])[0]
        if message not in queue.steering:
            queue.put_back(message)
    # Steering is logged once it is confirmed. The one in flight may have arrived, so it is not sent again.
    if queue.steering and queue.steering[0]["id"] == session.values.get("_steered"):
        if queue.steering[0]["id"] not in logged:
            session.append("user/message", queue.steering[0])
            note_unconfirmed(session)
        queue.pop(NEXT_STEP)


def _is_taking(splice: Json) -> bool:
    return splice == {"target": NEXT_TURN, "start": 0, "removedCount": 1, "inserted": []}


def _waiting_before(session: Session, seq: int) -> list[Json]:
    values = projections.initial_values(session.header)
    for event in events_of_types(session.log.lines(0, seq), SPLICED):
        values.update(projections.fold(values, event))
    waiting: list[Json] = values["inbox"][NEXT_TURN]
    return waiting
