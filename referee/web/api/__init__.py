"""The JSON API. Importing a resource's module declares its routes."""

from referee.web.api import bots, ladders, leagues, openapi, results, service, teams, workers
from referee.web.api.routes import blueprint

__all__ = ["blueprint", "bots", "ladders", "leagues", "openapi", "results", "service", "teams", "workers"]
