"""Making a nil, covering a partner's, and breaking an opponent's."""

from protocol.cards import RANK, SPADES, Card
from sample_bots.heuristic.counting import Count
from sample_bots.heuristic.tactics import cheapest, duck
from sample_bots.heuristic.valuation import exposure


def make(count: Count, legal: list[Card]) -> Card:
    """Shed the most dangerous card that cannot win."""
    losers = [card for card in legal if not count.wins_so_far(card)]
    if losers:
        return max(losers, key=lambda card: (_danger(count, card[1]), RANK[card]))
    if count.trick:
        return min(legal, key=RANK.__getitem__) if count.behind else max(legal, key=RANK.__getitem__)
    return min(legal, key=lambda card: (not count.above(card), count.below(card), -count.above(card)))


def cover(count: Count, legal: list[Card], partner: int) -> Card | None:
    """The card that protects the partner's nil, or None if the partner is clear of this trick."""
    if not count.trick:
        return min(legal, key=lambda card: _lead_risk(count, card, partner))
    winners = [card for card in legal if count.wins_so_far(card)]
    if not winners:
        return cheapest(count, legal)
    if count.winner == partner:
        return winners[0]
    if partner not in count.behind or count.trick[0][1] in count.voids[partner]:
        return None
    fewest_above = count.above(winners[-1])
    ruffing = winners[0][1] != count.trick[0][1]
    return next(card for card in winners if ruffing or count.above(card) == fewest_above)


def attack(count: Count, legal: list[Card], target: int) -> Card | None:
    """The card most likely to leave the nil bidder winning, or None if this trick cannot catch them."""
    if not count.trick:
        lead = max(legal, key=lambda card: (count.chance_forced_over(target, card), -RANK[card]))
        return lead if count.chance_forced_over(target, lead) else None
    if count.winner == target:
        return duck(count, legal)
    led = count.trick[0][1]
    if target not in count.behind or led in count.voids[target]:
        return None
    if any(card[1] == SPADES != led or (card[1] == led and count.above(card) < 3) for card in count.trick):
        return None
    return duck(count, legal)


def _danger(count: Count, suit: str) -> float:
    return exposure(count, suit) + (suit == SPADES)


def _lead_risk(count: Count, card: Card, partner: int) -> tuple[float, bool, int, int]:
    """Safest are masters and the partner's voids. Of those, side suits and cheap cards go first."""
    void = card[1] in count.voids[partner]
    return (
        count.chance_forced_over(partner, card),
        card[1] == SPADES,
        0 if void else count.above(card),
        RANK[card],
    )
