"""The one exception that is meant for users."""

from webmux_agents.jsontext import Json


class Refusal(Exception):
    """A request that cannot be met. `code` is a wire error code; `message` names the cause."""

    def __init__(self, code: str, message: str, **details: object) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = details

    def as_json(self) -> Json:
        return {"code": self.code, "message": self.message, "details": self.details}


def bad_request(message: str) -> Refusal:
    return Refusal("gateway/bad-request", message)


def limit_reached(what: str, limit: int) -> Refusal:
    return Refusal("gateway/limit-reached", f"The limit of {limit} {what} is reached", limit=limit)


def storage_unavailable(message: str) -> Refusal:
    return Refusal("storage/unavailable", message)


def system_refusal(error: OSError) -> Refusal:
    """Any step can find the system out of descriptors or memory. That is no fault to trace in webmux."""
    return Refusal("gateway/internal", f"The system refused: {error.strerror or error}")
