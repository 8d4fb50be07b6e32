"""A conversation that is open on a connector."""

from dataclasses import dataclass

from webmux_agents.acp.connector import REQUEST_SECONDS, Connector
from webmux_agents.acp.dialect import Dialect
from webmux_agents.jsontext import Json


@dataclass(frozen=True)
class Link:
    connector: Connector
    dialect: Dialect
    conversation_id: str

    @property
    def capabilities(self) -> dict[str, bool]:
        offers = self.connector.offers
        return {
            "image": offers("agentCapabilities", "promptCapabilities", "image"),
            "embeddedContext": offers("agentCapabilities", "promptCapabilities", "embeddedContext"),
            "steering": offers("_meta", "steering", "supported"),
            "fork": self.connector.offers_method("fork"),
        }

    async def request(self, method: str, params: Json, seconds: float | None = REQUEST_SECONDS) -> Json:
        return await self.connector.request(method, {"sessionId": self.conversation_id, **params}, seconds)

    def cancel(self) -> None:
        self.connector.notify("session/cancel", {"sessionId": self.conversation_id})
