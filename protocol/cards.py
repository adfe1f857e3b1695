"""A card is its rank and then its suit: "QS" is the queen of spades."""

from collections.abc import Iterable

Card = str

RANKS = "23456789TJQKA"
SUITS = "CDHS"
SPADES = "S"
SUIT_NAMES = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}

DECK: tuple[Card, ...] = tuple(rank + suit for suit in SUITS for rank in RANKS)
RANK: dict[Card, int] = {card: RANKS.index(card[0]) for card in DECK}
"""0 for a two, up to 12 for an ace."""

_POSITION = {card: position for position, card in enumerate(DECK)}


def deck_for(players: int) -> tuple[Card, ...]:
    """Three players leave out the two of clubs, so that each gets 17 cards."""
    return DECK[1:] if players == 3 else DECK


def in_order(cards: Iterable[Card]) -> list[Card]:
    """Sort by suit, then by rank."""
    return sorted(cards, key=_POSITION.__getitem__)
