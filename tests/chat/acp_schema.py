"""Checks what webmux sends against the models that the official SDK generates from the ACP schema."""

from acp import schema

PARAMS = {
    "initialize": schema.InitializeRequest,
    "session/new": schema.NewSessionRequest,
    "session/load": schema.LoadSessionRequest,
    "session/resume": schema.ResumeSessionRequest,
    "session/fork": schema.ForkSessionRequest,
    "session/list": schema.ListSessionsRequest,
    "session/close": schema.CloseSessionRequest,
    "session/prompt": schema.PromptRequest,
    "session/cancel": schema.CancelNotification,
    "session/set_mode": schema.SetSessionModeRequest,
    "session/set_config_option": schema.SetSessionConfigOptionSelectRequest,
    # An extension, with the parameters of a prompt.
    "_session/steering": schema.PromptRequest,
}
FORM_ANSWERS = {
    "accept": schema.AcceptElicitationResponse,
    "decline": schema.DeclineElicitationResponse,
    "cancel": schema.CancelElicitationResponse,
}


def validate(message):
    assert message["jsonrpc"] == "2.0"
    if "method" in message:
        value, model = message["params"], PARAMS[message["method"]]
        if value.get("type") == "boolean":
            model = schema.SetSessionConfigOptionBooleanRequest
        assert ("id" in message) == (message["method"] != "session/cancel")
    elif "error" in message:
        value, model = message["error"], schema.Error
    else:
        value = message["result"]
        model = FORM_ANSWERS[value["action"]] if "action" in value else schema.RequestPermissionResponse
    # The models drop or repair what they do not know, so only a round trip shows that nothing was.
    assert model.model_validate(value).model_dump(mode="json", by_alias=True, exclude_unset=True) == value
