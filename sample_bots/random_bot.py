"""The baseline: it bids about its share of the tricks whatever it holds, and plays any legal card."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import TypeVar, cast

from protocol.cards import Card
from protocol.messages import Decision
from sample_bots.bot import Bot

Option = TypeVar("Option")


def _pick(decision: Decision, question: str, options: Sequence[Option]) -> Option:
    """A uniform choice that depends only on the request, so that a league can be played again exactly."""
    position = f"{decision.game} {decision.hand_number} {question} {len(decision.cards)}"
    return options[int.from_bytes(blake2b(position.encode(), digest_size=8).digest()) % len(options)]


def bid(decision: Decision) -> int:
    share = decision.rules.hand_size // decision.rules.players
    return _pick(decision, "bid", (share - 1, share, share + 1))


def play(decision: Decision) -> Card:
    return _pick(decision, "play", cast(list[Card], decision.legal))


def draw(decision: Decision) -> bool:
    return _pick(decision, "draw", (True, False))


BOT = Bot(bid, play, draw)
