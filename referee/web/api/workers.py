"""The workers and the queue."""

from referee.service import operations
from referee.web.api.routes import route
from referee.web.asking import actor, site


@route("GET", "/workers", "organiser")
def get_workers() -> operations.Operations:
    """The workers that are in touch, and the leagues that wait for them."""
    return operations.get_operations(site(), actor())
