"""An agent's forms: which ones can be filled in, whether an answer fits, and their shape as questions."""

import math
from typing import Any

from webmux_agents.acp.content import objects, text_field
from webmux_agents.jsontext import Json

MAX_FIELDS = 100
_TYPES = {"string": (str,), "boolean": (bool,), "integer": (int,), "number": (int, float), "array": (list,)}
_BOUNDS = {
    "string": ("minLength", "maxLength"),
    "array": ("minItems", "maxItems"),
    "integer": ("minimum", "maximum"),
    "number": ("minimum", "maximum"),
}


def is_supported(schema: Json) -> bool:
    fields = schema.get("properties", {})
    return isinstance(fields, dict) and len(fields) <= MAX_FIELDS and all(map(_can_fill, fields.values()))


def check_content(schema: Json, content: Json) -> None:
    """Raises ValueError unless `content` fills in the supported form. Patterns are left to the agent."""
    fields, required = schema.get("properties", {}), schema.get("required")
    for name in required if isinstance(required, list) else ():
        if str(name) in fields and name not in content:
            raise ValueError(f'"{name}" is required')
    for name, value in content.items():
        if name not in fields:
            raise ValueError(f'the form has no field "{name[:64]}"')
        if problem := _problem(fields[name], value):
            raise ValueError(f'"{name}" {problem}')


def to_questions(message: str, schema: Json) -> list[Json]:
    """The form as the `questions` of a `user-questions/request`."""
    fields = schema.get("properties", {})
    questions = []
    for name in _question_fields(fields):
        title, description = (text_field(fields[name], key) for key in ("title", "description"))
        # Agents disagree on which of the two holds the question and which a short heading.
        header, text = sorted((title, description), key=len)
        question: Json = {"id": name, "question": text or name, "detail": message}
        if header:
            question["header"] = header
        if choices := _choices(fields[name]):
            question["options"] = [option for _, option in choices]
        if fields[name]["type"] == "array":
            question["multiSelect"] = True
        questions.append(question)
    return questions or [{"id": "confirm", "question": message, "options": [{"label": "OK"}]}]


def from_answers(schema: Json, value: object) -> Json:
    """The form's content for the result of a `user-questions/request`. Raises ValueError."""
    if not isinstance(value, dict) or not isinstance(value.get("answers"), list):
        raise ValueError("the result has no answers")
    fields = schema.get("properties", {})
    notes = _question_fields(fields)
    content: Json = {}
    for answer in value["answers"] if fields else ():
        match answer:
            case {"id": str(name), "selected": list(labels)} if name in notes:
                content |= _answer_content(name, fields[name], notes[name], labels, answer.get("custom"))
            case _:
                raise ValueError("an answer names no question")
    check_content(schema, content)
    return content


def _answer_content(name: str, field: Json, note: str | None, labels: list[Any], custom: Any) -> Json:
    by_label = {option["label"]: value for value, option in _choices(field)}
    if not all(isinstance(label, str) and label in by_label for label in labels):
        raise ValueError("an answer is not among the options")
    content: Json = {}
    values = [by_label[label] for label in labels]
    if values:
        content[name] = values[0] if field["type"] != "array" and len(values) == 1 else values
    if custom and note:
        content[note] = custom
    elif custom:
        convert = {"integer": int, "number": float}.get(field["type"])
        content[name] = convert(str(custom)) if convert else custom
    return content


def _question_fields(fields: Json) -> dict[str, str | None]:
    """Each field that is a question, with the free-text field that belongs to it (`q0` and `q0_custom`)."""
    questions: dict[str, str | None] = {}
    choice = None
    for name, field in fields.items():
        if choice and name.startswith(f"{choice}_") and field["type"] == "string" and not _choices(field):
            questions[choice], choice = name, None
        else:
            questions[name], choice = None, name if _choices(field) else None
    return questions


def _can_fill(field: object) -> bool:
    if not isinstance(field, dict) or text_field(field, "type") not in _TYPES:
        return False
    return field["type"] != "array" or bool(_choices(field))


def _choices(field: Json) -> list[tuple[object, Json]]:
    """Each value that may be chosen, with its `{label, description?}`."""
    if field["type"] == "boolean":
        return [(True, {"label": "Yes"}), (False, {"label": "No"})]
    source = field.get("items") if field["type"] == "array" else field
    if not isinstance(source, dict):
        return []
    if isinstance(source.get("enum"), list):
        return [(value, {"label": str(value)}) for value in source["enum"]]
    choices = []
    for choice in objects(source.get("oneOf") or source.get("anyOf")):
        option = {"label": text_field(choice, "title") or str(choice.get("const"))}
        if description := text_field(choice, "description"):
            option["description"] = description
        choices.append((choice.get("const"), option))
    return choices


def _problem(field: Json, value: Any) -> str | None:
    kind = field["type"]
    if type(value) not in _TYPES[kind] or (isinstance(value, float) and not math.isfinite(value)):
        return f"must be of the type {kind}"
    allowed = [choice for choice, _ in _choices(field)]
    if allowed and not all(item in allowed for item in (value if kind == "array" else [value])):
        return "is not among the choices"
    if kind in _BOUNDS:
        size = len(value) if kind in ("string", "array") else value
        low, high = _BOUNDS[kind]
        if type(field.get(low)) in (int, float) and size < field[low]:
            return f"is below its {low} of {field[low]}"
        if type(field.get(high)) in (int, float) and size > field[high]:
            return f"is above its {high} of {field[high]}"
    return None
