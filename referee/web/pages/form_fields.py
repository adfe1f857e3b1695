"""What the forms share: reading what was typed, and answering with a page, a refusal or a redirect."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

from flask import Blueprint, Response, make_response, redirect, render_template, request, url_for

from referee.errors import PikkError
from referee.service.paging import MAX_LIMIT, Page, Paging
from referee.validation import typed_value
from referee.web.errors import status_of
from referee.web.pages.wording import reworded

Item = TypeVar("Item")

blueprint = Blueprint("forms", __name__)


def text(field: str) -> str:
    return request.form.get(field, "")


def value(field: str, blank: object = None) -> Any:
    """A number if one was typed. Anything else goes on as it is, for the use case to refuse."""
    typed = text(field).strip()
    return typed_value(typed) if typed else blank


def ticked(field: str) -> bool:
    return field in request.form


def every(listing: Callable[[Paging], Page[Item]]) -> list[Item]:
    page = listing(Paging(limit=MAX_LIMIT))
    items = [*page.items]
    while page.next:
        page = listing(Paging(page.next, MAX_LIMIT))
        items += page.items
    return items


def show(template: str, refusal: PikkError | None = None, **values: object) -> Response:
    page = render_template(template, refusal=refusal, **values)
    for error in (refusal, *values.values()):
        if isinstance(error, PikkError):
            page = reworded(page, str(error))
    return make_response(page, status_of(refusal) if refusal else 200)


@blueprint.app_template_global()
def under_compose() -> bool:
    """Our Compose file sets this variable."""
    return "PIKK_SOCKET_VOLUME" in os.environ


def go_to(endpoint: str, **values: Any) -> Response:
    return make_response(redirect(url_for(endpoint, **values), 303))
