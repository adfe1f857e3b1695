"""A request's body and query as typed values, or one sentence that says what is wrong with them."""

import re
from typing import IO, Any, get_args

import msgspec
from flask import request
from werkzeug.exceptions import RequestEntityTooLarge

from referee.errors import BadInput
from referee.service.paging import MAX_ID
from referee.validation import check_known, typed_value, whole_number
from referee.web.body_limits import MAX_BODY

MAX_DEPTH = 8

_TOO_DEEP = f"The body is nested more than {MAX_DEPTH} levels deep."
_KINDS = {
    "str": "text",
    "int": "a whole number",
    "bool": "true or false",
    "array": "a list",
    "object": "an object",
    "datetime": "a time such as 2030-05-01T18:00:00+02:00",
}


def read_json(shape: type[msgspec.Struct]) -> msgspec.Struct:
    """The Content-Type is ignored, because `curl -d` calls everything a form."""
    request.max_content_length = MAX_BODY
    content = request.get_data()
    if not content.strip():
        raise BadInput("The body is empty: send a JSON object.")
    try:
        given = _with_whole_numbers(msgspec.json.decode(content.decode("utf-8-sig")), MAX_DEPTH)
    except RecursionError:
        raise BadInput(_TOO_DEEP) from None
    except UnicodeDecodeError:
        raise BadInput("The body is not UTF-8 text.") from None
    except msgspec.DecodeError as error:
        cause = str(error).removeprefix("JSON is malformed: ")[:100]
        raise BadInput(f"The body is not valid JSON: {cause}.") from None
    if not isinstance(given, dict):
        raise BadInput("The body must be a JSON object.")
    return _as_shape(given, shape)


def read_upload(shape: type[msgspec.Struct]) -> tuple[msgspec.Struct, IO[bytes] | None]:
    """Fields and perhaps a file: a multipart form, a raw file with its fields in the query, or JSON alone."""
    if request.mimetype == "multipart/form-data" and "boundary" in request.mimetype_params:
        files = [file.stream for _, file in request.files.items(multi=True)]
        if len(files) > 1:
            raise BadInput(f"The form must hold exactly one file, and this one holds {len(files)}.")
        return _as_shape(request.args.to_dict() | request.form.to_dict(), shape), files[0] if files else None
    if "name" in request.args and not request.is_json:
        return _as_shape(request.args.to_dict(), shape), request.stream
    try:
        return read_json(shape), None
    except (BadInput, RequestEntityTooLarge):
        large = (request.content_length or 0) > MAX_BODY
        if request.is_json or not (large or request.get_data().lstrip()[:1] not in (b"", b"{", b"[")):
            raise
        raise BadInput(
            "The body is not JSON. To send it as the bot's file, add ?name=NAME to the address."
        ) from None


def _as_shape(given: dict[str, Any], shape: type[msgspec.Struct]) -> msgspec.Struct:
    check_known("field", given, shape.__struct_fields__)
    try:
        return msgspec.convert(given, shape)
    except msgspec.ValidationError as error:
        raise BadInput(_sentence(str(error))) from None


def read_file() -> bytes:
    """The raw body, or the one file of a multipart form."""
    if request.mimetype != "multipart/form-data":
        return request.get_data()
    files = [file for _, file in request.files.items(multi=True)]
    if len(files) != 1:
        raise BadInput(f"The form must hold exactly one file, and this one holds {len(files)}.")
    return files[0].stream.read()


def read_query(key: str, hint: Any, default: object) -> Any:
    """A flag, a whole number from 1, or text. A flag with no value is true."""
    text = request.args.get(key)
    if text is None:
        return default
    kind = plain_type(hint)
    if kind is bool:
        if text.lower() not in ("", "true", "1", "false", "0"):
            raise BadInput(f"{key} must be true or false, not {text[:64]!r}.")
        return text.lower() not in ("false", "0")
    return whole_number(key, typed_value(text), 1, MAX_ID) if kind is int else text


def plain_type(hint: Any) -> Any:
    """`int` for `int | None`."""
    return (get_args(hint) or [hint])[0]


def _with_whole_numbers(value: object, depth: int) -> object:
    """JSON does not tell 3.0 from 3, and some languages can write only the first."""
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        return int(value)
    if isinstance(value, list | dict) and not depth:
        raise BadInput(_TOO_DEEP)
    if isinstance(value, list):
        return [_with_whole_numbers(item, depth - 1) for item in value]
    if isinstance(value, dict):
        return {key: _with_whole_numbers(item, depth - 1) for key, item in value.items()}
    return value


def _sentence(complaint: str) -> str:
    """msgspec's complaint, without its notation."""
    if missing := re.fullmatch(r"Object missing required field `(\w+)`", complaint):
        return f"The body needs the field {missing[1]}."
    problem, _, place = complaint.partition(" - at `$.")
    wanted = re.match(r"Expected `(\w+)", problem) or re.search(r"(datetime)", problem)
    field = place.rstrip("`") or "The body"
    if wanted and wanted[1] in _KINDS:
        return f"{field} must be {_KINDS[wanted[1]]}."
    return f"{field} is not valid: {problem}."
