"""The sample bots, and the kit that serves them."""

from importlib import import_module

from sample_bots.bot import Bot

_MODULES = {
    "random": "sample_bots.random_bot",
    "heuristic": "sample_bots.heuristic",
    "search": "sample_bots.search",
}
NAMES = tuple(_MODULES)


def load(name: str) -> Bot:
    """Import one of `NAMES` and no other, so that no bot waits for another's libraries."""
    bot: Bot = import_module(_MODULES[name]).BOT
    return bot
