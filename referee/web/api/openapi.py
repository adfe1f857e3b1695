"""The OpenAPI 3.1 document, made from the routes' declarations."""

import inspect
from collections.abc import Iterator
from functools import cache
from http import HTTPStatus
from typing import Any

import msgspec
from msgspec import Struct

from referee.service.paging import DEFAULT_LIMIT, MAX_ID, MAX_LIMIT
from referee.web.api.reading import plain_type
from referee.web.api.routes import JSON, PREFIX, ROUTES, XLSX, Route, route

Json = dict[str, Any]

_COMPONENT = "#/components/schemas/{name}"
_PLAIN: dict[type, Json] = {
    int: {"type": "integer", "minimum": 1, "maximum": MAX_ID},
    str: {"type": "string", "minLength": 1},
    bool: {"type": "boolean"},
}
_WHO = {
    "anyone": "Needs no token.",
    "reader": "Needs no token, unless the site requires sign-in.",
    "team": "Needs a team's token or the organiser's.",
    "organiser": "Needs the organiser's token or an assistant's.",
}
_REFUSALS = {
    "400": "The body or the query cannot be used.",
    "401": "A token is needed, or the one sent is not known.",
    "403": "The caller may not do this.",
    "404": "There is no such thing.",
    "409": "The request does not fit how things stand now.",
    "413": "The body is too large.",
    "429": "Too many requests.",
    "503": "The site cannot store anything now.",
}


class Refusal(Struct):
    error: str


@route("GET", "/openapi.json", "anyone")
def get_openapi() -> Json:
    """This document."""
    return document()


@cache
def document() -> Json:
    shapes = [Refusal, *(shape for declared in ROUTES for shape in (declared.body, declared.reply) if shape)]
    described, components = msgspec.json.schema_components(shapes, ref_template=_COMPONENT)
    schemas = dict(zip(shapes, described))
    _describe_rules(components)
    paths: Json = {}
    for declared in ROUTES:
        paths.setdefault(declared.path, {})[declared.method.lower()] = _operation(declared, schemas)
    refusals: Json = {
        status: {"description": meaning, "content": {JSON: {"schema": schemas[Refusal]}}}
        for status, meaning in _REFUSALS.items()
    }
    wait = {"description": "Seconds to wait.", "required": True, "schema": {"type": "integer"}}
    refusals["429"]["headers"] = {"Retry-After": wait}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Pikk", "version": "1", "description": "Teams, bots and leagues of Spades."},
        "servers": [{"url": PREFIX}],
        "paths": paths,
        "components": {
            "schemas": components,
            "responses": refusals,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _describe_rules(components: Json) -> None:
    """A draft takes its rules as any object, so that the check shared with `pikk league` words the refusal."""
    rules = components["Rules"] | {"additionalProperties": False}
    for name, schema in components.items():
        if name.endswith("Draft") and "rules" in schema["properties"]:
            schema["properties"]["rules"] = {"anyOf": [rules, {"type": "null"}], "default": None}


def _operation(declared: Route, schemas: dict[Any, Json]) -> Json:
    summary, _, more = (inspect.getdoc(declared.handler) or "").partition(". ")
    success: Json = {"description": HTTPStatus(declared.status).phrase}
    if declared.status != HTTPStatus.NO_CONTENT:
        success["content"] = {declared.media: {"schema": schemas[declared.reply]} if declared.reply else {}}
    refusals = [status for status in _REFUSALS if declared.method != "GET" or status not in ("409", "413")]
    operation: Json = {
        "operationId": declared.handler.__name__,
        "tags": [declared.handler.__module__.rpartition(".")[2]],
        "summary": summary.rstrip("."),
        "description": f"{more} {_WHO[declared.who]}".strip(),
        "x-who": declared.who,
        "security": [{"token": []}, *([{}] if declared.who in ("anyone", "reader") else [])],
        "parameters": list(_parameters(declared)),
        "responses": {str(declared.status): success}
        | {status: {"$ref": f"#/components/responses/{status}"} for status in refusals},
    }
    if "dry_run" in declared.in_query:
        operation["responses"]["200"] = success | {"description": "A dry run."}
    file = {"type": "string", "format": "binary"}
    if declared.upload:
        fields = {"name": _PLAIN[str], "team": _PLAIN[str], "file": file}
        bodies = {
            JSON: schemas[declared.body],
            "multipart/form-data": {"type": "object", "properties": fields, "required": ["name", "file"]},
            "application/octet-stream": file,
        }
        operation["requestBody"] = {
            "required": True,
            "content": {kind: {"schema": schema} for kind, schema in bodies.items()},
        }
    elif declared.body is bytes:
        form = {"type": "object", "properties": {"file": file}, "required": ["file"]}
        content = {
            "text/csv": {"schema": {"type": "string"}},
            XLSX: {"schema": file},
            "multipart/form-data": {"schema": form},
        }
        operation["requestBody"] = {"required": True, "content": content}
    elif declared.body:
        operation["requestBody"] = {"required": True, "content": {JSON: {"schema": schemas[declared.body]}}}
    return operation


def _parameters(declared: Route) -> Iterator[Json]:
    for key, hint in declared.in_path.items():
        yield {"name": key, "in": "path", "required": True, "schema": _PLAIN[hint]}
    for key, (hint, _) in declared.in_query.items():
        yield {"name": key, "in": "query", "schema": _PLAIN[plain_type(hint)]}
    for key in ("name", "team") if declared.upload else ():
        yield {"name": key, "in": "query", "description": "When the body is a file.", "schema": _PLAIN[str]}
    if declared.paged:
        meaning = "The `next` of the page before. Lists come newest first."
        yield {"name": "cursor", "in": "query", "description": meaning, "schema": _PLAIN[int]}
        limit = _PLAIN[int] | {"maximum": MAX_LIMIT, "default": DEFAULT_LIMIT}
        yield {"name": "limit", "in": "query", "schema": limit}
