"""Running totals of results: all that ratings need, in a size that depends only on who met whom."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set
from functools import lru_cache
from itertools import chain, combinations
from operator import add

from msgspec import Struct, field
from msgspec.structs import astuple

from referee.game.records import Summary

Pairing = tuple[str, ...]
"""The bots of a game, in order of name."""

Placing = tuple[int, ...]
"""Their places in one game, in the same order."""

Totals = tuple[int, ...]
"""Sums over the sets of a pairing, laid out by `set_totals`. Whole numbers add up exactly in any order."""


class Forfeits(Struct):
    """The games from which a bot was absent. They count against it, and move no other bot's rating."""

    games: Counter[str] = field(default_factory=Counter)
    """By absent bot."""
    walkovers: Counter[str] = field(default_factory=Counter)
    """The games in which a bot was the only one present."""
    losses: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By absent bot and opponent."""
    draws: Counter[tuple[str, str]] = field(default_factory=Counter)
    """The same, where the opponent was absent too."""

    def count(self, game: Summary) -> None:
        sides = range(len(game.result.places))
        present = [side for side in sides if side not in game.absent]
        if len(present) == 1:
            self.walkovers[game.seats[present[0]]] += 1
        for side in {*game.absent}:
            self.games[game.seats[side]] += 1
            for other in sides:
                if other != side:
                    (self.losses if other in present else self.draws)[
                        game.seats[side], game.seats[other]
                    ] += 1


class Tally:
    def __init__(self) -> None:
        self.games = 0
        self.faults: Counter[str] = Counter()
        self.pairings: dict[Pairing, Totals] = {}
        """The results between bots that were both at the table."""
        self.forfeits = Forfeits()

    @property
    def names(self) -> list[str]:
        return sorted({*chain.from_iterable(self.pairings), *self.forfeits.games, *self.forfeits.walkovers})

    def add_set(self, games: Sequence[Summary]) -> None:
        """Count games that shared their deals. Games between other bots make a set of their own."""
        sets: defaultdict[Pairing, list[Placing]] = defaultdict(list)
        for game in games:
            pairing, placing = self._count_game(game)
            sets[pairing].append(placing)
        for pairing, placings in sets.items():
            self._add_placings(pairing, placings)

    def merge(self, other: "Tally") -> None:
        """Add the sets of another tally, which must hold no part of a set that this one holds."""
        self.games += other.games
        self.faults.update(other.faults)
        for ours, theirs in zip(astuple(self.forfeits), astuple(other.forfeits)):
            ours.update(theirs)
        for pairing, totals in other.pairings.items():
            self._add(pairing, totals)

    def without(self, names: Set[str]) -> "Tally":
        """The results that rate the other bots, as if these had never played. It is not for showing counts."""
        if not names:
            return self
        rest = Tally()
        rest.pairings = {
            pairing: totals for pairing, totals in self.pairings.items() if names.isdisjoint(pairing)
        }
        for kept, counts in zip(astuple(rest.forfeits), astuple(self.forfeits)):
            kept.update(
                {
                    key: n
                    for key, n in counts.items()
                    if names.isdisjoint([key] if isinstance(key, str) else key)
                }
            )
        return rest

    def _count_game(self, game: Summary) -> tuple[Pairing, Placing]:
        """Gives the bots that were at the table, and their places."""
        self.games += 1
        seats, places = game.seats, game.result.places
        for fault in game.faults:
            self.faults[seats[fault.seat]] += 1
        if game.absent:
            self.forfeits.count(game)
        elif len(places) == 2:  # Nearly every game, and several times faster than sorting.
            first, second = seats[0], seats[1]
            return ((first, second), places) if first < second else ((second, first), places[::-1])
        present = sorted((seats[side], place) for side, place in enumerate(places) if side not in game.absent)
        return tuple(name for name, _ in present), tuple(place for _, place in present)

    def _add_placings(self, pairing: Pairing, placings: list[Placing]) -> None:
        if len(pairing) > 1:
            self._add(pairing, set_totals(tuple(placings)))

    def _add(self, pairing: Pairing, totals: Totals) -> None:
        before = self.pairings.get(pairing)
        self.pairings[pairing] = totals if before is None else tuple(map(add, before, totals))


def tally_of(games: Iterable[Summary]) -> Tally:
    """Tally games that come in any order. A set is the games with the same `set` and the same bots."""
    tally = Tally()
    sets: defaultdict[tuple[str | int, Pairing], list[Placing]] = defaultdict(list)
    for game in games:
        pairing, placing = tally._count_game(game)
        sets[game.set, pairing].append(placing)
    for (_, pairing), placings in sets.items():
        tally._add_placings(pairing, placings)
    return tally


@lru_cache(maxsize=4096)
def set_totals(placings: tuple[Placing, ...]) -> Totals:
    """What one set of n games adds to its pairing's totals.

    First 1, n and n². Then n times each bot's points, at 2 for each opponent beaten and 1 for a draw.
    Then, for each pair of bots, the first one's wins, draws and losses and the product of their points.
    The products give the spread between sets, around whatever ratings are fitted later.
    Each pair ends with n times the first one's points and that product again, as if no third bot had played.
    """
    games, sides = len(placings), len(placings[0])
    points = [0] * sides
    results = {}
    for one, other in combinations(range(sides), 2):
        wins = sum(places[one] < places[other] for places in placings)
        losses = sum(places[one] > places[other] for places in placings)
        results[one, other] = (wins, games - wins - losses, losses)
        points[one] += games + wins - losses
        points[other] += games + losses - wins
    totals = [1, games, games * games, *(games * scored for scored in points)]
    for (one, other), (wins, draws, losses) in results.items():
        alone = 2 * wins + draws
        totals += (
            wins,
            draws,
            losses,
            points[one] * points[other],
            games * alone,
            alone * (2 * games - alone),
        )
    return tuple(totals)
