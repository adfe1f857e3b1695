"""A Spades bot. Change `bid` and `play`.

A card is its rank and then its suit: "QS" is the queen of spades. `decision` holds all that your seat knows,
such as `decision.cards`, `decision.legal`, `decision.bids` and `decision.trick.cards`.
"""

from typing import Any


def bid(decision: Any) -> int:
    """A trick for each ace and king, and for each spade beyond a fair share."""
    cards = decision.cards
    honours = sum(card[0] in "AK" for card in cards)
    spades = sum(card[1] == "S" for card in cards)
    return max(1, honours + max(0, spades - len(cards) // 4))


def play(decision: Any) -> str:
    """Win as cheaply as possible until the contract is made. After that, a trick is only a bag."""
    legal: list[str] = sorted(decision.legal, key=cost)
    trick = decision.trick.cards
    if tricks_needed(decision) <= 0:
        return legal[0]
    if not trick:
        return max(legal, key=rank)
    led = trick[0][1]
    best = max(strength(card, led) for card in trick)
    if decision.rules.players == 4 and len(trick) >= 2 and strength(trick[-2], led) == best:
        return legal[0]  # our partner is winning
    return next((card for card in legal if strength(card, led) > best), legal[0])


def rank(card: str) -> int:
    return "23456789TJQKA".index(card[0])


def cost(card: str) -> int:
    return rank(card) + (13 if card[1] == "S" else 0)


def strength(card: str, led: str) -> int:
    return cost(card) if card[1] in (led, "S") else -1


def tricks_needed(decision: Any) -> int:
    sides = len(decision.scores)
    ours = slice(decision.seat % sides, None, sides)
    return int(sum(decision.bids[ours]) - sum(decision.tricks_won[ours]))
