"""The sample bots, and the kit that serves them."""

import os
import sys
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sample_bots.bot import Bot

_MODULES = {
    "random": "sample_bots.random_bot",
    "heuristic": "sample_bots.heuristic",
    "search": "sample_bots.search",
}
NAMES = tuple(_MODULES)


def load(name: str) -> "Bot":
    """Import one of `NAMES` and no other, so that no bot waits for another's libraries."""
    bot: Bot = import_module(_MODULES[name]).BOT
    return bot


def import_protocol() -> None:
    """Import the parts of `protocol` that bots use. They stay in reach when a bot's protocol.py takes the name."""
    for part in ("cards", "messages", "review", "rules", "scoring", "tricks"):
        import_module(f"protocol.{part}")


def _pass_other_protocol() -> None:
    """A program that has a protocol.py beside it finds that one first."""
    ours = PathFinder.find_spec("protocol", [os.path.dirname(__path__[0])])  # noqa: PTH120 (quicker to import)
    found = find_spec("protocol")
    if ours and found and found.origin != ours.origin:
        theirs, sys.modules["protocol"] = sys.modules.get("protocol"), module_from_spec(ours)
        import_protocol()
        del sys.modules["protocol"]
        if theirs:
            sys.modules["protocol"] = theirs


_pass_other_protocol()
