"""A bot that plays by rules of thumb."""

from typing import cast

from protocol.cards import RANK, SPADES, Card
from protocol.messages import Decision
from protocol.tricks import winning_position
from sample_bots.bot import Bot


def bid(decision: Decision) -> int:
    spades = sum(card[1] == SPADES for card in decision.cards)
    return max(1, sum(card[0] in "AK" for card in decision.cards) + max(0, spades - 3))


def play(decision: Decision) -> Card:
    legal, trick = cast(list[Card], decision.legal), decision.trick.cards
    winners = [card for card in legal if winning_position([*trick, card]) == len(trick)]
    return max(winners, key=RANK.__getitem__) if winners else min(legal, key=RANK.__getitem__)


BOT = Bot(bid, play)
