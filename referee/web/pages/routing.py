"""The blueprint of the pages, and what all of them share: who may read, paging, and words for time."""

from typing import Any

from flask import Blueprint, request, url_for

from referee.errors import NotSignedIn
from referee.service.paging import DEFAULT_LIMIT, Paging
from referee.service.people.access import need_reader
from referee.web.auth import actor, site

blueprint = Blueprint("pages", __name__)

_PARAMETERS = ("bot", "league", "cursor", "ladders", "faults", "versions", "showings")
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))


@blueprint.before_request
def admit_readers() -> None:
    try:
        need_reader(site(), actor())
    except NotSignedIn:
        raise NotSignedIn("The organiser shows this site only to those who have signed in.") from None


def paging(parameter: str = "cursor", limit: int = DEFAULT_LIMIT) -> Paging:
    return Paging(request.args.get(parameter, type=int), limit)


@blueprint.app_template_global()
def page_url(parameter: str, cursor: int | None) -> str:
    """This page, with one of its lists moved to another place."""
    kept: dict[str, Any] = {key: request.args[key] for key in _PARAMETERS if key in request.args}
    kept[parameter] = cursor
    return url_for(request.endpoint or "", **kept, **(request.view_args or {}))


@blueprint.app_template_filter()
def time_span(seconds: float, units: int = 2) -> str:
    """As in "2 hours 5 minutes", rounded to the smallest unit that is shown."""
    largest = next((index for index, (_, size) in enumerate(_UNITS) if seconds >= size), len(_UNITS) - 1)
    step = _UNITS[min(largest + units, len(_UNITS)) - 1][1]
    rest = max(1, round(seconds / step)) * step
    words = []
    for unit, size in _UNITS:
        number, rest = divmod(rest, size)
        if number:
            words.append(f"{number:,} {unit}{'' if number == 1 else 's'}")
    return " ".join(words)
