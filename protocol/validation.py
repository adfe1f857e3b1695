"""Checks a value against one of the JSON Schemas, and says in one line what to fix."""

import json
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jsonschema import Draft202012Validator, ValidationError

SCHEMAS = files("protocol") / "schemas"

_LONGEST_QUOTE = 40
_CARD = 'a card such as "QS": a rank (2-9 T J Q K A), then a suit (C D H S)'
_TYPES = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "null": "null",
    "number": "a number",
    "object": "a JSON object",
    "string": "a string",
}
_BOUNDS = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "minItems": "a list of length {} or more",
    "maxItems": "a list of length {} or less",
    "pattern": "a string that matches {}",
    "uniqueItems": "a list without repeats",
}


def problem(name: str, value: object, *, quote: bool = True) -> str | None:
    """The first thing wrong with a decoded JSON value by the schema `name`, such as "bid-reply", or None.

    Without `quote`, the sentence holds nothing of the value.
    """
    validator = _validator(name)
    try:
        error = next(validator.iter_errors(value), None)
        return None if error is None else _describe(error, quote)
    except RecursionError:
        return "the body is nested too deeply"


@cache
def _validator(name: str) -> "Draft202012Validator":
    # Imported here because it is slow to import, and many commands never need it.
    from jsonschema import Draft202012Validator

    return Draft202012Validator(json.loads((SCHEMAS / f"{name}.json").read_bytes()))


def _describe(error: "ValidationError", quote: bool) -> str:
    # Of the alternatives in an `anyOf`, the one that got furthest into the value is the one that was meant.
    while error.context:
        error = max(error.context, key=lambda alternative: list(alternative.relative_path))
    schema: Any = error.schema
    found: Any = error.instance
    subject = f'"{error.json_path.removeprefix("$.")}"' if error.absolute_path else "the body"
    subject += f" is {_quote(found)}, but" if quote else ""
    hint = f", as in {json.dumps(schema['examples'][0])}" if "examples" in schema else ""
    if error.validator == "required":
        missing = next(field for field in schema["required"] if field not in found)
        return f'{subject} must have the field "{missing}"{hint}'
    return f"{subject} must be {_expected(str(error.validator), schema)}{hint}"


def _expected(keyword: str, schema: dict[str, Any]) -> str:
    wanted = schema[keyword]
    if schema.get("title") == "card":
        return _CARD
    if keyword == "type":
        return " or ".join(_TYPES[name] for name in ([wanted] if isinstance(wanted, str) else wanted))
    if keyword == "const":
        return json.dumps(wanted)
    if keyword == "enum":
        return f"one of {', '.join(map(str, wanted))}"
    return _BOUNDS[keyword].format(wanted)


def _quote(value: object) -> str:
    """Short, and ASCII, so that nothing a bot sends can break a line or steer a terminal."""
    text = json.dumps(value, default=repr)
    return text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 3]}..."
