"""How to win a trick, and how to lose one."""

from protocol.cards import RANK, SPADES, Card
from protocol.tricks import winning_position
from sample_bots.heuristic.counting import Count

SAFE = 0.55
"""A card this likely to stand is treated as a winner."""

CLOSE = 0.12


def take(count: Count, legal: list[Card], partner: int | None) -> Card:
    """Win this trick for the side as cheaply as is safe, or else spend as little as possible on it."""
    rivals = [seat for seat in count.behind if seat != partner]
    if not count.trick:
        return _lead(count, legal, partner, rivals)

    chances = {card: count.chance_stands(card, rivals) for card in legal if count.wins_so_far(card)}
    if not chances:
        return cheapest(count, legal)
    best = max(chances.values())
    if count.winner == partner:
        standing = count.chance_stands(count.trick[winning_position(count.trick)], rivals)
        if best - standing < 0.4:
            return cheapest(count, legal)
    ruffing = count.trick[0][1] != legal[0][1] or legal[0][1] != legal[-1][1]
    if best < SAFE and partner in count.behind and not ruffing:
        return cheapest(count, legal)
    if best < SAFE and count.players == 3:
        return next(iter(chances))
    return next(card for card, chance in chances.items() if chance >= best - CLOSE)


def duck(count: Count, legal: list[Card]) -> Card:
    """Lose this trick with the card most likely to win a later one."""
    losers = [card for card in legal if not count.wins_so_far(card)]
    if losers:
        return max(losers, key=lambda card: (card[1] == SPADES, -count.above(card), RANK[card]))
    chances = {card: count.chance_stands(card, count.behind) for card in legal}
    least = min(legal, key=lambda card: (chances[card], count.below(card)))
    # A trick that cannot be lost may as well use up a high card.
    return least if chances[least] < 0.9 else max(legal, key=RANK.__getitem__)


def cheapest(count: Count, legal: list[Card]) -> Card:
    """The card least missed. Shortening a suit brings a ruff nearer, unless it bares an honour."""

    def loss(card: Card) -> tuple[bool, float, int]:
        held = count.held[card[1]]
        guards_an_honour = len(held) == count.above(held[-1]) + 1 <= 3
        shortness = 0.05 * len(held) if count.held[SPADES] else 0
        return card[1] == SPADES, 0.5 ** count.above(card) + 0.4 * guards_an_honour + shortness, RANK[card]

    return min(legal, key=loss)


def _lead(count: Count, legal: list[Card], partner: int | None, rivals: list[int]) -> Card:
    def promise(card: Card) -> tuple[float, int]:
        suit, held = card[1], count.held[card[1]]
        stands = count.chance_stands(card, rivals)
        master = not count.above(card)
        if suit == SPADES:
            # A master spade will keep. It is led to draw trumps when ours are the longest.
            longest = len(held) * (count.players - 1) > len(count.unseen[suit]) > 0
            return (0.7 if master and longest else -0.2), -RANK[card]
        if master and stands >= SAFE:
            return 2 - stands / 2, -RANK[card]
        ruffed = max(count.chance_ruffs(seat, suit) for seat in rivals)
        partner_ruffs = 0 if partner is None else count.chance_ruffs(partner, suit)
        touching = len(held) > 1 and count.above(held[-2]) == 1
        exposes_honour = not touching and 0 < count.above(held[-1]) <= 2
        towards_ruff = 0.3 / len(held) if count.held[SPADES] else 0
        value = partner_ruffs - 0.3 * ruffed - 0.2 * exposes_honour + towards_ruff
        return value + 0.3 * (touching and count.above(card) == 1), -RANK[card]

    return max(legal, key=promise)
