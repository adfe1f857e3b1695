"""Which cards may be played to a trick, and which one wins it."""

from itertools import filterfalse

from protocol.cards import DECK, RANK, SPADES, SUITS, Card

STRENGTH: dict[str, dict[Card, int]] = {
    led: {
        card: RANK[card] + 13 if card[1] == SPADES else RANK[card] if card[1] == led else -1 for card in DECK
    }
    for led in SUITS
}
"""By the suit led, each card's strength in the trick. A discard has -1."""

_IS_OF_SUIT = {suit: frozenset(card for card in DECK if card[1] == suit).__contains__ for suit in SUITS}


def legal_plays(cards: list[Card], trick: list[Card], spades_broken: bool) -> list[Card]:
    """The playable cards, in the order held. The result may be `cards` itself."""
    if trick:
        return [*filter(_IS_OF_SUIT[trick[0][1]], cards)] or cards
    if spades_broken:
        return cards
    return [*filterfalse(_IS_OF_SUIT[SPADES], cards)] or cards


def winning_position(trick: list[Card]) -> int:
    """Where the best card so far lies, counting from the lead."""
    best = trick[0]
    strength = STRENGTH[best[1]]
    for card in trick:
        if strength[card] > strength[best]:
            best = card
    return trick.index(best)
