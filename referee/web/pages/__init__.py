"""The pages that show things."""

from referee.web.pages import bots, downloads, games, ladders, leagues, manual
from referee.web.pages.routing import blueprint

__all__ = ["blueprint", "bots", "downloads", "games", "ladders", "leagues", "manual"]
