"""Spades in one Python process, on the referee's own rules: for search, training and experiments."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pikk.bots import bot
from pikk.game import Game
from pikk.records import Choice, choices, read_records, write_records
from pikk.sampling import sample
from protocol.messages import Decision
from protocol.rules import Rules
from referee.errors import BadInput, PikkError
from referee.game.illegal import IllegalMove, MalformedMove
from referee.game.records import Record, Result
from sample_bots.bot import Bot

if TYPE_CHECKING:
    from pikk.environment import SpadesEnv
    from pikk.leagues import DuelOutcome, LeagueOutcome, duel, league

__all__ = [
    "BadInput",
    "Bot",
    "Choice",
    "Decision",
    "DuelOutcome",
    "Game",
    "IllegalMove",
    "LeagueOutcome",
    "MalformedMove",
    "PikkError",
    "Record",
    "Result",
    "Rules",
    "bot",
    "choices",
    "duel",
    "env",
    "league",
    "read_records",
    "sample",
    "write_records",
]


def env(*, reward: str = "win", render_mode: str | None = None, **rules: Any) -> "SpadesEnv":
    """A PettingZoo AEC environment. Any house rule is a keyword, and `reward` is "win" or "points"."""
    try:
        from pikk.environment import SpadesEnv
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in ("pettingzoo", "gymnasium"):
            raise
        message = 'pikk.env needs PettingZoo: install Pikk with its extra `rl`, as in pip install ".[rl]".'
        raise ModuleNotFoundError(message, name=error.name) from None
    return SpadesEnv(reward, render_mode, rules)


if not TYPE_CHECKING:

    def __getattr__(name):
        # Ratings need NumPy, which a bot that only searches should not wait for.
        if name not in __all__:
            raise AttributeError(f"module 'pikk' has no attribute {name!r}")
        return getattr(import_module("pikk.leagues"), name)

    def __dir__():
        return __all__
