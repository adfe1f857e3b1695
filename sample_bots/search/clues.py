"""What the play so far says about who holds each hidden card."""

from collections.abc import Iterator

import numpy as np

from protocol.cards import DECK, RANK, SPADES, SUITS, Card
from protocol.messages import Decision, Trick
from protocol.tricks import STRENGTH, winning_position
from sample_bots.search.masks import Array

IMPOSSIBLE = 1e-9
"""Not quite zero, so that a deal can always be finished. One that needs such a card is then dropped."""

KEPT_IN_THE_DRAW = np.array(
    [6 if card[1] == SPADES else max(0.5, 6 / 1.7 ** (12 - RANK[card])) for card in DECK], dtype=np.float32
)
"""With two players, the odds that a card was kept and not discarded."""


def card_odds(decision: Decision) -> Array:
    """By seat, then by card in the order of the deck, the relative odds that the seat holds the card."""
    players = decision.rules.players
    odds: Array = np.ones((players, len(SUITS), 13), dtype=np.float32)
    won = [0] * players
    broken = False
    for trick in (*decision.tricks, decision.trick):
        for position, card in enumerate(trick.cards):
            seat, led = (trick.leader + position) % players, trick.cards[0][1]
            if seat == decision.seat:
                continue
            if card[1] != led:
                odds[seat, SUITS.index(led)] = 0
            if position == 0 and led == SPADES and not broken:
                odds[seat, : SUITS.index(SPADES)] = 0
            if not decision.forfeited[seat % decision.rules.sides]:
                for suit, ranks, factor in _hints(decision, trick, position, won):
                    odds[seat, SUITS.index(suit), ranks] *= factor
        if trick.cards:
            broken = broken or any(card[1] == SPADES for card in trick.cards)
            won[(trick.leader + winning_position(trick.cards)) % players] += 1
    # However many hints agree, the player may just be odd.
    odds = np.where(odds > 0, np.maximum(odds, 0.04), IMPOSSIBLE).reshape(players, -1)
    return odds * KEPT_IN_THE_DRAW if players == 2 else odds


def _hints(
    decision: Decision, trick: Trick, position: int, won: list[int]
) -> Iterator[tuple[str, slice, float]]:
    """The cards that a sensible player would have preferred to the one played, and so is less likely to hold."""
    rules, bids = decision.rules, decision.bids
    seat, card = (trick.leader + position) % rules.players, trick.cards[position]
    nils = [other for other, bid in enumerate(bids) if bid == 0 and not won[other]]
    short = sum((bids[other] or 0) - won[other] for other in rules.seats_of(seat % rules.sides)) > 0
    suit, rank = card[1], RANK[card]
    if position == 0:
        if short and not nils and suit != SPADES and rank < 10:
            for side_suit in SUITS.replace(SPADES, ""):
                yield side_suit, slice(12, None), 0.3 if side_suit == suit else 0.5
        return

    led, ahead = trick.cards[0][1], winning_position(trick.cards[:position])
    best = trick.cards[ahead]
    wins = STRENGTH[led][card] > STRENGTH[led][best]
    last = position == rules.players - 1
    if seat in nils:
        if wins:
            yield suit, slice(RANK[best] if suit == best[1] else 0), 0.05
        else:
            yield suit, slice(rank, RANK[best] if suit == best[1] else None), 0.1
    elif short and not nils:
        if not wins:
            yield suit, slice(rank), 0.2
        elif last or suit != led:
            yield suit, slice(_just_over(best, suit), rank), 0.2
        partner_ahead = rules.players == 4 and ahead == position - 2
        if not wins and not partner_ahead:
            if suit != led:
                yield SPADES, slice(_just_over(best, SPADES), None), 0.3
            elif best[1] == led:
                yield led, slice(RANK[best] if last or position == 2 else 12, None), 0.2


def _just_over(best: Card, suit: str) -> int:
    return RANK[best] + 1 if best[1] == suit else 0
