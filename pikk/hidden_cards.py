"""Deals the cards that one seat has not seen. Every deal that fits the play is equally likely."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from math import factorial, prod
from random import Random

from protocol.cards import SPADES, SUITS, Card, deck_for
from protocol.messages import Decision
from protocol.tricks import legal_plays

Counts = tuple[int, ...]
"""A number of cards for each pile."""

Group = tuple[tuple[int, ...], int]
"""The piles that may hold some cards, and the number of those cards."""


def played_by_seat(decision: Decision) -> tuple[list[list[Card]], list[set[str]]]:
    """The cards that each seat has played, and the suits in which they show it to be void."""
    players = decision.rules.players
    played: list[list[Card]] = [[] for _ in range(players)]
    voids: list[set[str]] = [set() for _ in range(players)]
    broken = False
    for trick in (*decision.tricks, decision.trick):
        for position, card in enumerate(trick.cards):
            seat, before = (trick.leader + position) % players, trick.cards[:position]
            played[seat].append(card)
            for suit in SUITS:
                # The seat has none of a suit if holding one would have made its card illegal.
                if suit != card[1] and card not in legal_plays([card, "A" + suit], before, broken):
                    voids[seat].add(suit)
            broken = broken or card[1] == SPADES
    return played, voids


def unseen_cards(decision: Decision, played: Sequence[Sequence[Card]]) -> list[Card]:
    seen = {*decision.cards, *(decision.discards or ()), decision.offer}.union(*played)
    return [card for card in deck_for(decision.rules.players) if card not in seen]


def share_out(
    cards: Sequence[Card], sizes: Counts, voids: Sequence[set[str]], random: Random
) -> list[list[Card]]:
    """Piles of these sizes, each with no card of its void suits. Raises ValueError if there are none."""
    holders = {
        suit: tuple(pile for pile, void in enumerate(voids) if sizes[pile] and suit not in void)
        for suit in SUITS
    }
    alike: dict[tuple[int, ...], list[Card]] = {}
    for card in cards:
        alike.setdefault(holders[card[1]], []).append(card)
    # The cards that any pile may hold come last, where they just fill the room that is left.
    groups = tuple((piles, len(alike[piles])) for piles in sorted(alike, key=len))

    piles: list[list[Card]] = [[] for _ in sizes]
    for index, (holding, _) in enumerate(groups):
        if not (ways := _ways(groups[index:], sizes)):
            raise ValueError("no deal fits its voids")
        [split] = random.choices([*ways], [*ways.values()])
        group = alike[holding]
        random.shuffle(group)
        for pile, count in zip(piles, split):
            pile += group[:count]
            del group[:count]
        sizes = _less(sizes, split)
    return piles


@lru_cache(maxsize=4096)
def _ways(groups: tuple[Group, ...], room: Counts) -> dict[Counts, int]:
    """For each split of the first group among the piles, the number of whole deals that have it."""
    (holders, size), later = groups[0], groups[1:]
    options = [
        (range(min(free, size) + 1) if later else (free,)) if pile in holders else (0,)
        for pile, free in enumerate(room)
    ]
    ways = {}
    for split in product(*options):
        if sum(split) == size:
            left = _less(room, split)
            if rest := sum(_ways(later, left).values()) if later else not any(left):
                ways[split] = factorial(size) // prod(map(factorial, split)) * rest
    return ways


def _less(room: Counts, split: Counts) -> Counts:
    return tuple(free - taken for free, taken in zip(room, split))
