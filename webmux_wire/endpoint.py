"""Endpoint declarations. A handler's keyword-only parameters are its wire arguments:

    @unary("session/rename")
    def rename(host: Host, *, session_id: str, title: str) -> Json: ...

takes exactly `sessionId` and `title`, both strings. A parameter with a default is optional.
"""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Any, NamedTuple, TypeVar, get_args, get_origin

from webmux_agents.errors import Refusal, bad_request
from webmux_agents.host import Host
from webmux_agents.jsontext import Json
from webmux_wire.messages import Request, Response

Handler = TypeVar("Handler", bound=Callable[..., Any])
RouteHandler = Callable[[Host, Request], Awaitable[Response]]

# What a unary handler returns for `value: null`. Returning None leaves `value` out.
NULL = object()


class Encoded(NamedTuple):
    """What a unary handler returns for a value that is JSON already."""

    json: bytes


@dataclass(frozen=True)
class Field:
    parameter: str
    annotation: Any
    required: bool


class Endpoint:
    def __init__(self, name: str, handler: Callable[..., Any], aliases: dict[str, str]) -> None:
        self.name = name
        self.handler = handler
        self._aliases = aliases
        code, defaults = handler.__code__, handler.__kwdefaults__ or {}
        parameters = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
        self.fields = {
            _wire_name(name): Field(name, handler.__annotations__[name], name not in defaults)
            for name in parameters
        }

    def bind(self, payload: object, wrong_type_code: str) -> Json:
        """Check a payload against the declaration, and return the handler's keyword arguments."""
        if not isinstance(payload, dict) or list(payload) != ["args"] or type(payload["args"]) is not dict:
            raise bad_request('payload must be exactly {"args": {...}}')
        args = self._flatten(payload["args"])
        missing = [f'"{name}"' for name, field in self.fields.items() if field.required and name not in args]
        unexpected = [f'"{name[:64]}"' for name in args if name not in self.fields][:16]
        if missing or unexpected:
            kinds = (("missing", missing), ("unexpected", unexpected))
            found = "; ".join(f"{kind} {', '.join(names)}" for kind, names in kinds if names)
            message = f"args fields do not match the descriptor: {found}"
            raise gateway_error(self.name, "gateway/arguments-invalid", message)
        for name, value in args.items():
            if not _matches(value, self.fields[name].annotation):
                raise invalid_field(self.name, name, wrong_type_code)
        return {self.fields[name].parameter: value for name, value in args.items()}

    def _flatten(self, args: Json) -> Json:
        """Accept the nested spelling that clients written for DeepSeek Harness send."""
        for wrapper in ("request", "_request", "range"):
            nested = args.get(wrapper)
            if isinstance(nested, dict) and not nested.keys() & args.keys():
                args = {name: value for name, value in args.items() if name != wrapper} | nested
        for alias, name in self._aliases.items():
            if alias in args and name not in args:
                args = {name if key == alias else key: value for key, value in args.items()}
        return args


UNARY: dict[str, Endpoint] = {}
STREAMS: dict[str, Endpoint] = {}
ROUTES: dict[tuple[str, str], RouteHandler] = {}


def unary(name: str, aliases: dict[str, str] | None = None) -> Callable[[Handler], Handler]:
    """Declare `POST /api/<name>`. The handler, plain or async, takes the host and returns the value."""
    return _declarer(UNARY, name, aliases or {})


def streaming(name: str) -> Callable[[Handler], Handler]:
    """Declare a stream. The async handler takes the host and a `Stream`; its return ends the stream."""
    return _declarer(STREAMS, name, {})


def route(path: str, *methods: str) -> Callable[[RouteHandler], RouteHandler]:
    """Declare a plain HTTP route under /api/, for bodies that are no envelope."""

    def declare(handler: RouteHandler) -> RouteHandler:
        ROUTES.update({(method, path): handler for method in methods})
        return handler

    return declare


def canonical(name: str) -> str:
    """`session.list` is an older spelling of `session/list`."""
    return name if "/" in name else name.replace(".", "/", 1)


def gateway_error(endpoint: str, code: str, message: str, **details: object) -> Refusal:
    return Refusal(code, f"typert gateway: {endpoint}: {message}", endpoint=endpoint, **details)


def invalid_field(endpoint: str, field: str, code: str = "gateway/input-invalid") -> Refusal:
    return gateway_error(endpoint, code, f'wire field "{field}" failed boundary validation', field=field)


def _declarer(table: dict[str, Endpoint], name: str, aliases: dict[str, str]) -> Callable[[Handler], Handler]:
    def declare(handler: Handler) -> Handler:
        table[name] = Endpoint(name, handler, aliases)
        return handler

    return declare


def _wire_name(parameter: str) -> str:
    return re.sub("_(.)", lambda match: match[1].upper(), parameter.rstrip("_"))


def _matches(value: object, annotation: Any) -> bool:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is UnionType:
        # `| None` marks a field that may be left out; on the wire it is never null.
        return any(_matches(value, option) for option in arguments if option is not NoneType)
    if origin is list:
        return isinstance(value, list) and all(_matches(item, arguments[0]) for item in value)
    if origin is dict:
        return isinstance(value, dict) and all(_matches(item, arguments[1]) for item in value.values())
    return (
        annotation in (Any, object) or type(value) is annotation or (annotation, type(value)) == (float, int)
    )
