"""The site itself: its health, its options, and whom it takes the caller for."""

from typing import Literal

from msgspec import Struct
from werkzeug.exceptions import ServiceUnavailable

from referee.service import options
from referee.store.models import Options
from referee.web.api.routes import route
from referee.web.auth import actor, site


class Health(Struct):
    status: Literal["ok"]


class Me(Struct):
    role: str
    """organiser, assistant or team."""
    name: str | None


@route("GET", "/health", "anyone")
def get_health() -> Health:
    """Whether the site is ready. It answers 503, with the reason, while it cannot store anything."""
    if trouble := site().trouble:
        raise ServiceUnavailable(trouble)
    return Health("ok")


@route("GET", "/me", "team")
def get_me() -> Me:
    """Whose token this is."""
    return Me(actor().role, actor().name)


@route("GET", "/options", "organiser")
def get_options() -> Options:
    """The site's options."""
    return options.get_options(site(), actor())


@route("PATCH", "/options", "organiser")
def change_options(body: options.OptionChanges) -> Options:
    """Change some of the site's options. What is left out stays as it is."""
    return options.change_options(site(), actor(), body)
