"""At start-up: settle what the last server left, however it ended."""

import asyncio

from webmux_agents import proc
from webmux_agents.errors import Refusal
from webmux_agents.hybrid.conversation import lasting
from webmux_agents.hybrid.records import Record
from webmux_agents.hybrid.services import Services
from webmux_agents.session import Session
from webmux_agents.sessions import folder_name

# Enough for an agent to save its work. It is spent only if something is left.
SWEEP_GRACE_SECONDS = 1


async def recover(services: Services) -> None:
    records, sessions = services.records, services.sessions
    records.load()
    prefix = services.environments.marker_prefix
    await proc.end_leftovers(list(records.roots.values()), prefix, SWEEP_GRACE_SECONDS)
    for session_id in list(records.roots):
        records.set_root(session_id, None)
    unwanted = []
    for session in sessions:
        if session.values.get("hybrid"):
            _interrupt(services, session)
        elif "launch" in session.values or not len(session.log):
            unwanted.append(_remove(services, session))
    await asyncio.gather(*unwanted)
    for session_id in list(records.by_id):
        if not sessions.find(session_id) and folder_name(session_id) not in sessions.unreadable:
            records.forget(session_id)


def _interrupt(services: Services, session: Session) -> None:
    published = session.values["hybrid"]
    if published["state"] == "active":
        side = published["side"]
        published = {key: value for key, value in published.items() if key not in ("connector", "candidates")}
        published |= {
            "state": "interrupted",
            "side": (published["from"] or published["to"]) if side == "switching" else side,
            **dict.fromkeys(("from", "to", "phase")),
            **dict.fromkeys(("dormant", "canSwitch", "warm"), False),
            "reason": "inactive",
            "notices": lasting(published["notices"]),
            "error": Refusal("hybrid/server-restarted", "The server was restarted").as_json(),
        }
        session.set_state(hybrid=published, mainTerminal=None, status="exited", attention=None)
    if (record := services.records.by_id.get(session.id)) and _catch_up(record, session):
        services.records.save_soon()


def _catch_up(record: Record, session: Session) -> bool:
    """The log is written at once, and the record a moment later. Returns whether it was behind."""
    published = session.values["hybrid"]
    latest = (published["state"], published["side"], published["agentSessionId"])
    if latest == (record.state, record.side, record.agent_session_id):
        return False
    if published["agentSessionId"] != record.agent_session_id:
        record.adopt(published["agentSessionId"], stored=False)
    record.state, record.side = latest[:2]
    return True


def rebuild_record(services: Services, session: Session) -> Record:
    """For a session whose record is lost, as when a damaged file was deleted."""
    services.records.store.require_usable()
    published, launch = session.values["hybrid"], session.values["launch"]
    config = services.configs.find(session.values["agentPreset"])
    if config is None or config.mode != launch["mode"]:
        message = "The session's record and its launch config are both gone, so its command is unknown"
        raise Refusal(
            "agent-preset/not-found", message, agentPreset=session.values["agentPreset"], available=[]
        )
    record = Record.of(session, config, published["side"])
    _catch_up(record, session)
    services.records.by_id[session.id] = record
    return record


async def _remove(services: Services, session: Session) -> None:
    try:
        await services.sessions.remove(session)
    except Refusal:
        session.set_state(mainTerminal=None, status="exited")
