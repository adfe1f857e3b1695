"""Who meets whom, and in which round. No bot plays twice in one round."""

from collections import Counter
from collections.abc import Container, Iterable
from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

Pairing = tuple[str, ...]
Group = tuple[int, ...]

EVERY_TRIPLE_UP_TO = 8


def rounds(names: Iterable[str], sides: int) -> list[list[Pairing]]:
    """One pass of a round robin. It depends only on the names, and not on their order."""
    bots = sorted(names)
    return [
        [tuple(bots[index] for index in sorted(group)) for group in round_]
        for round_ in _rounds(len(bots), sides)
    ]


def rounds_a_pass(count: int, sides: int) -> int:
    return len(_rounds(count, sides))


def sets_a_pass(names: Iterable[str], withdrawn: Container[str], sides: int) -> int:
    playing = np.array([name not in withdrawn for name in sorted(names)], bool)
    return int(playing[groups_a_pass(len(playing), sides)].all(axis=1).sum())


@lru_cache(maxsize=32)
def groups_a_pass(count: int, sides: int) -> NDArray[np.int16]:
    """A row for each pairing of one pass, with its bots numbered in order of name."""
    groups = list(combinations(range(count), 2)) if sides == 2 else _triples(count)
    return np.array(groups, np.int16).reshape(-1, sides)


@lru_cache(maxsize=8)
def _rounds(count: int, sides: int) -> list[list[Group]]:
    return _circle(count) if sides == 2 else _pack(_triples(count))


def _circle(count: int) -> list[list[Group]]:
    """The circle method. With an odd count, the fixed place is empty and its opponent rests."""
    ring = count - 1 + count % 2
    circle: list[list[Group]] = []
    for turn in range(ring):
        circle.append([((turn + step) % ring, (turn - step) % ring) for step in range(1, ring // 2 + 1)])
        if ring < count:
            circle[-1].append((turn, ring))
    return circle


def _triples(count: int) -> list[Group]:
    if count <= EVERY_TRIPLE_UP_TO:
        return list(combinations(range(count), 3))
    for last_sum in range(2, count):
        triples, most_meetings = _triples_that_sum_to((0, 1, last_sum), count)
        if most_meetings == 3:
            break
    return triples


def _triples_that_sum_to(sums: Group, count: int) -> tuple[list[Group], int]:
    """Two bots and a sum fix the third, so three sums bring each pair together three times, less the
    times that the third is one of the two. A pair that is left with fewer than two meetings gets more."""
    pairs = list(combinations(range(count), 2))
    triples: set[Group] = {
        (a, b, c) for a, b in pairs for total in sums if (c := (total - a - b) % count) > b
    }
    met = Counter(pair for triple in triples for pair in combinations(triple, 2))
    for a, b in pairs:
        while met[a, b] < 2:
            options = {tuple(sorted((a, b, c))) for c in range(count) if c not in (a, b)} - triples
            best = min(
                options, key=lambda triple: (sum(met[p] ** 2 for p in combinations(triple, 2)), triple)
            )
            triples.add(best)
            met.update(combinations(best, 2))
    return sorted(triples), max(met.values())


def _pack(groups: list[Group]) -> list[list[Group]]:
    """Fill each round from the groups whose bots have played least."""
    played: Counter[int] = Counter()
    packed = []
    while groups:
        groups.sort(key=lambda group: played[group[0]] + played[group[1]] + played[group[2]])
        busy: set[int] = set()
        round_, rest = [], []
        for group in groups:
            if busy.isdisjoint(group):
                busy.update(group)
                round_.append(group)
            else:
                rest.append(group)
        played.update(busy)
        packed.append(round_)
        groups = rest
    return packed
