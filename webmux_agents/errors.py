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
