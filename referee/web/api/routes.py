"""The one declaration of a route, from which come its rights check, its decoding and its documentation."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, get_type_hints

import msgspec
from flask import Blueprint, Flask, Response, request
from flask.blueprints import BlueprintSetupState

from referee.service.paging import DEFAULT_LIMIT, MAX_LIMIT, Paging
from referee.service.people.access import need_organiser, need_reader, need_sign_in
from referee.validation import typed_value, whole_number
from referee.web.api.names import NameConverter, keeping_slashes
from referee.web.api.reading import read_file, read_json, read_query, read_upload
from referee.web.auth import actor, site

PREFIX = "/api/v1"
JSON = "application/json"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

Who = Literal["anyone", "reader", "team", "organiser"]
"""A reader is anyone, unless the site requires sign-in. The organiser can do all that a team can."""
Handler = TypeVar("Handler", bound=Callable[..., object])

blueprint = Blueprint("api", __name__, url_prefix=PREFIX)


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    who: Who
    status: int
    media: str
    handler: Callable[..., object]
    in_path: dict[str, Any]
    in_query: dict[str, tuple[Any, object]]
    """Each parameter's type and default."""
    paged: bool
    body: Any
    upload: bool
    reply: Any


ROUTES: list[Route] = []


def route(
    method: str, path: str, who: Who, status: int = 200, media: str = JSON, reply: Any = None
) -> Callable[[Handler], Handler]:
    """Declare a route by its handler's signature, and describe it by the handler's docstring.

    A parameter named in `path` comes from there. `body` is a Struct, or bytes for a file. `upload` is a
    large file that may come with the Struct. `paging` is the cursor and the limit. Any other comes from
    the query. The return type is the reply's, and a handler that makes its own Response gives `media` or
    `reply` instead. A `dry_run` creates nothing, so its status is 200.
    """

    def declare(handler: Handler) -> Handler:
        hints = get_type_hints(handler)
        returned, body, paged = hints.pop("return"), hints.pop("body", None), bool(hints.pop("paging", None))
        upload = bool(hints.pop("upload", None))
        in_path = {key: hints.pop(key) for key in re.findall(r"{(\w+)}", path)}
        parameters = inspect.signature(handler).parameters
        in_query = {key: (hint, parameters[key].default) for key, hint in hints.items()}
        shape = reply if returned is Response else returned
        declared = Route(
            method, path, who, status, media, handler, in_path, in_query, paged, body, upload, shape
        )
        ROUTES.append(declared)
        blueprint.add_url_rule(
            path.format_map(
                {key: f"<{'int' if hint is int else 'name'}:{key}>" for key, hint in in_path.items()}
            ),
            handler.__name__,
            lambda **given: _answer(declared, given),
            methods=[method],
            merge_slashes=False,
        )
        return handler

    return declare


def download(response: Response, name: str) -> Response:
    response.headers["Content-Disposition"] = f'attachment; filename="{name}"'
    return response


@blueprint.record_once
def _install_names(state: BlueprintSetupState) -> None:
    assert isinstance(state.app, Flask)
    state.app.url_map.converters["name"] = NameConverter
    state.app.wsgi_app = keeping_slashes(state.app.wsgi_app, f"{PREFIX}/")  # type: ignore[assignment, method-assign]


def _answer(declared: Route, given: dict[str, Any]) -> Response:
    # The use cases check too. Checking first means that a stranger's body is never read.
    if declared.who == "organiser":
        need_organiser(actor())
    elif declared.who == "team":
        need_sign_in(actor())
    elif declared.who == "reader":
        need_reader(site(), actor())

    given |= {key: read_query(key, *parameter) for key, parameter in declared.in_query.items()}
    if declared.paged:
        given["paging"] = Paging(read_query("cursor", int, None), _limit())
    if declared.upload:
        given["body"], given["upload"] = read_upload(declared.body)
    elif declared.body:
        given["body"] = read_file() if declared.body is bytes else read_json(declared.body)

    result = declared.handler(**given)
    if isinstance(result, Response):
        return result
    content = b"" if result is None else msgspec.json.encode(result) + b"\n"
    return Response(content, 200 if given.get("dry_run") else declared.status, mimetype=JSON)


def _limit() -> int:
    return whole_number("limit", typed_value(request.args.get("limit", str(DEFAULT_LIMIT))), 1, MAX_LIMIT)
