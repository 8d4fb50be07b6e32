"""The agent's open permission requests and forms. Whatever is not a clear yes grants nothing."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from webmux_agents import jsontext
from webmux_agents.acp import forms
from webmux_agents.acp.connector import RpcId
from webmux_agents.acp.content import MAX_TEXT, objects, text_field
from webmux_agents.acp.dialect import FormApproval
from webmux_agents.acp.link import Link
from webmux_agents.acp.timeline import Timeline
from webmux_agents.acp.tool_calls import ToolCall
from webmux_agents.acp.waterfalls import Waterfalls
from webmux_agents.errors import Refusal, bad_request
from webmux_agents.jsontext import Json
from webmux_agents.session import Session

MAX_OPEN_REQUESTS = 32
PERMISSION, FORM = "session/request_permission", "elicitation/create"
CANCELLED: dict[str, Json] = {PERMISSION: {"outcome": {"outcome": "cancelled"}}, FORM: {"action": "cancel"}}

_FORM_OPTIONS = [
    {"optionId": "allow", "name": "Allow", "kind": "allow_once"},
    {"optionId": "deny", "name": "Deny", "kind": "reject_once"},
]


@dataclass
class _Request:
    link: Link
    rpc_id: RpcId
    method: str
    # Its entry in the `requests` projection.
    view: Json
    # Set for a permission request that came as a form.
    approval: FormApproval | None = None
    event_id: str = ""

    def option(self, *kinds: str) -> Json | None:
        return next((it for kind in kinds for it in self.view["options"] if it["kind"] == kind), None)

    def automatic_choice(self) -> Json | None:
        # Approving a plan ends plan mode, which is the user's to decide.
        if self.view["kind"] != "permission" or self.view["tool"]["kind"] == "switch_mode":
            return None
        return self.option("allow_once", "allow_always")

    def result_for(self, option: Json | None) -> Json:
        if option is None:
            return CANCELLED[self.method]
        if self.approval:
            content = self.approval.allow if option["kind"] == "allow_once" else self.approval.deny
            return {"action": "accept", "content": content}
        return {"outcome": {"outcome": "selected", "optionId": option["optionId"]}}


class Requests:
    def __init__(
        self, session: Session, timeline: Timeline, waterfalls: Waterfalls, changed: Callable[[], None]
    ) -> None:
        self._session = session
        self._timeline = timeline
        self._waterfalls = waterfalls
        self._changed = changed
        self._open: dict[str, _Request] = {}
        # The user has just approved a plan or allowed something for good, which may change the agent's mode.
        self.answer_sets_options = False

    def __len__(self) -> int:
        return len(self._open)

    @property
    def oldest_kind(self) -> str | None:
        return next((request.view["kind"] for request in self._open.values()), None)

    def open(self, link: Link, rpc_id: RpcId, method: str, params: Json) -> None:
        if len(self._open) >= MAX_OPEN_REQUESTS:
            link.connector.respond(rpc_id, CANCELLED[method])
            return
        request = _Request(link, rpc_id, method, {"id": str(uuid.uuid4())})
        message = text_field(params, "message", MAX_TEXT)
        if method == PERMISSION:
            asked = params["toolCall"] if isinstance(params.get("toolCall"), dict) else {}
            call, tool = self._timeline.call_in_question(asked)
            request.view |= {
                "kind": "permission",
                "callId": call.id,
                "tool": tool,
                "options": _options(params),
            }
            self._ask_permission(request, {"toolName": call.tool_name, "callId": call.id})
        elif approval := link.dialect.form_approval(params):
            title, _, details = message.strip().partition("\n")
            content = [{"type": "text", "text": details}] if details else []
            tool = {**ToolCall("").view, "title": title, "content": content}
            request.approval = approval
            request.view |= {"kind": "permission", "tool": tool, "options": _FORM_OPTIONS}
            self._ask_permission(request, {"toolName": "other"})
        else:
            self._ask_form(request, message, params)

    def answer(
        self, request_id: str, option_id: str | None, action: str | None, content: Json | None
    ) -> None:
        request = self._open.get(request_id)
        if request is None:
            raise Refusal("chat/answered", "The request has been answered or withdrawn", requestId=request_id)
        if action == "cancel" and option_id is None:
            self._cancel(request)
        elif request.view["kind"] == "permission":
            option = next((it for it in request.view["options"] if it["optionId"] == option_id), None)
            if option is None or action is not None:
                raise bad_request("optionId must be one of the request's options")
            self._choose(request, option)
        elif action == "decline":
            self._close(request, {"action": "decline"})
        elif action == "accept" and request.view["supported"]:
            try:
                forms.check_content(request.view["schema"], content or {})
            except ValueError as error:
                raise bad_request(f"The answer does not fit the form: {error}") from None
            self._close(request, {"action": "accept", "content": content or {}})
        else:
            raise bad_request('action must be "decline", "cancel" or, for a supported form, "accept"')

    def set_mode(self, mode: str) -> None:
        if mode not in ("ask", "auto"):
            raise bad_request('mode must be "ask" or "auto"')
        self._session.set_state(permissions={"currentValue": mode}, must_write=True)
        for request in list(self._open.values()) if mode == "auto" else ():
            if option := request.automatic_choice():
                self._choose(request, option)

    def withdrawn(self, rpc_id: object) -> None:
        for request in [request for request in self._open.values() if request.rpc_id == rpc_id]:
            self._cancel(request)

    def cancel_all(self, *, keep_forms: bool = False) -> None:
        self.answer_sets_options = False
        for request in list(self._open.values()):
            if not keep_forms or request.view["kind"] != "form":
                self._cancel(request)

    def _ask_permission(self, request: _Request, subject: Json) -> None:
        is_automatic = self._session.values.get("permissions", {}).get("currentValue") == "auto"
        if is_automatic and (option := request.automatic_choice()):
            request.link.connector.respond(request.rpc_id, request.result_for(option))
            return
        if title := request.view["tool"]["title"]:
            subject["reason"] = title
        self._session.append("approval/asked", {"id": request.view["id"], **subject})
        settle = partial(self._settle_approval, request)
        request.event_id = self._waterfalls.ask("approval/request", self._session.id, subject, settle)
        self._open[request.view["id"]] = request
        self._publish()

    def _ask_form(self, request: _Request, message: str, params: Json) -> None:
        schema = params.get("requestedSchema")
        usable = params.get("mode", "form") == "form" and len(jsontext.encode(schema)) <= MAX_TEXT
        if not usable or not isinstance(schema, dict):
            schema, usable = {}, False
        supported = usable and forms.is_supported(schema)
        request.view |= {"kind": "form", "message": message, "schema": schema, "supported": supported}
        if supported:
            questions = {"questions": forms.to_questions(message, schema)}
            settle = partial(self._settle_questions, request)
            request.event_id = self._waterfalls.ask(
                "user-questions/request", self._session.id, questions, settle
            )
        self._open[request.view["id"]] = request
        self._publish()

    def _settle_approval(self, request: _Request, value: object) -> None:
        outcome = value.get("kind") if isinstance(value, dict) else value
        # Never an "always" option: the client has said nothing about other calls.
        if outcome == "allowed-once" and (option := request.option("allow_once")):
            self._choose(request, option)
        elif outcome == "cancelled":
            self._cancel(request)
        else:
            result = request.result_for(request.option("reject_once"))
            self._close(request, result, outcome="rejected" if outcome == "rejected" else "unavailable")

    def _settle_questions(self, request: _Request, value: object) -> None:
        try:
            content = forms.from_answers(request.view["schema"], value)
        except ValueError:
            self._cancel(request)
        else:
            self._close(request, {"action": "accept", "content": content})

    def _choose(self, request: _Request, option: Json) -> None:
        outcome = "allowed-once" if option["kind"].startswith("allow") else "rejected"
        is_plan = request.view["tool"]["kind"] == "switch_mode"
        self.answer_sets_options = is_plan or option["kind"] == "allow_always"
        self._close(request, request.result_for(option), outcome=outcome)

    def _cancel(self, request: _Request) -> None:
        self._close(request, CANCELLED[request.method])

    def _close(self, request: _Request, result: Json, outcome: str = "cancelled") -> None:
        del self._open[request.view["id"]]
        self._waterfalls.withdraw(request.event_id)
        if request.view["kind"] == "permission":
            self._session.append("approval/decided", {"id": request.view["id"], "outcome": outcome})
        else:
            # Without the content, which may hold a secret.
            record = {
                "id": request.view["id"],
                "message": request.view["message"],
                "action": result["action"],
            }
            self._session.append("webmux/form", record)
        request.link.connector.respond(request.rpc_id, result)
        self._publish()

    def _publish(self) -> None:
        self._session.set_state(requests=[request.view for request in self._open.values()])
        self._changed()


def _options(params: Json) -> list[Json]:
    return [
        {
            "optionId": option["optionId"],
            "name": text_field(option, "name"),
            "kind": text_field(option, "kind"),
        }
        for option in objects(params.get("options"), 32)
        if isinstance(option.get("optionId"), str)
    ]
