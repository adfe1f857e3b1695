"""Which cards may be played to a trick, and which one wins it."""

from protocol.cards import DECK, RANK, SPADES, SUITS, Card

STRENGTH: dict[str, dict[Card, int]] = {
    led: {
        card: RANK[card] + 13 if card[1] == SPADES else RANK[card] if card[1] == led else -1 for card in DECK
    }
    for led in SUITS
}
"""By the suit led, each card's strength in the trick. A discard has -1."""


def legal_plays(cards: list[Card], trick: list[Card], spades_broken: bool) -> list[Card]:
    """The playable cards, in the order held. The result may be `cards` itself."""
    if trick:
        led = trick[0][1]
        return [card for card in cards if card[1] == led] or cards
    if spades_broken:
        return cards
    return [card for card in cards if card[1] != SPADES] or cards


def winning_position(trick: list[Card]) -> int:
    """Where the best card so far lies, counting from the lead."""
    return trick.index(max(trick, key=STRENGTH[trick[0][1]].__getitem__))
