"""The workers and the queue."""

from referee.service import monitoring
from referee.web.api.routes import route
from referee.web.auth import actor, site


@route("GET", "/workers", "organiser")
def get_workers() -> monitoring.Operations:
    """The workers that are in touch, and the leagues that wait for them."""
    return monitoring.get_operations(site(), actor())
