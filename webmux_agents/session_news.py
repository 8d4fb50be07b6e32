"""What the server's own log says about sessions. Never a title, a command or a word of a conversation."""

import logging
from weakref import WeakKeyDictionary

from webmux_agents.jsontext import Json
from webmux_agents.session import Session
from webmux_agents.sessions import Sessions

MAX_CAUSE_CHARACTERS = 200

_SIDES = {"tui": "in the terminal", "acp": "in chat"}

logger = logging.getLogger(__name__)


def _headline(message: str) -> str:
    """Further lines hold what the agent printed last."""
    line = message.partition("\n")[0][:MAX_CAUSE_CHARACTERS]
    return "".join(character if character.isprintable() else "?" for character in line)


def _situation(hybrid: Json) -> str:
    if hybrid["state"] != "active":
        return str(hybrid["state"])
    return "asleep" if hybrid["dormant"] else _SIDES.get(hybrid["side"], "")


class SessionNews:
    def __init__(self, sessions: Sessions) -> None:
        self._last: WeakKeyDictionary[Session, tuple[str, Json | None]] = WeakKeyDictionary()
        sessions.on_event.add(self._appended)
        sessions.on_removed.add(lambda session: logger.info("%s: removed", session.id))

    def _appended(self, session: Session, event: Json) -> None:
        if event["seq"] <= session.inherited_through:
            return
        match event["type"], event["data"]:
            case "webmux/state", {"launch": {"name": name, "mode": mode}}:
                logger.info("%s: starting %r (%s) in %r", session.id, name, mode, session.cwd)
            case "webmux/state", {"hybrid": dict(hybrid)}:
                self._moved(session, _situation(hybrid), hybrid.get("error"))
            case "webmux/state", {"status": "exited"} if not session.values.get("hybrid"):
                logger.info("%s: its program has ended", session.id)
            case "webmux/notice", {"code": "agent-exited", "text": text}:
                logger.warning("%s: %s", session.id, _headline(text))
            case "turn/end", {"reason": {"kind": "error", "error": {"code": code}}}:
                logger.warning("%s: a turn failed (%s)", session.id, code)

    def _moved(self, session: Session, situation: str, error: Json | None) -> None:
        if self._last.get(session) == (situation, error):
            return
        self._last[session] = situation, error
        if error:
            logger.warning(
                "%s: %s (%s: %s)", session.id, situation, error["code"], _headline(error["message"])
            )
        elif situation:
            logger.info("%s: %s", session.id, situation)
