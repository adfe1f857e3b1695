import pytest
from msgspec.structs import replace

from protocol.rules import Rules
from referee.ratings.standings import HeadToHead, Standing, Standings
from referee.report.standings import Facts


@pytest.fixture
def table():
    """Standings from pools of names, best first and 100 Elo apart. The better bot of a pair won 7-1-2."""

    def build(*pools, level=(), unplayed=(), **fields):
        rows, pairs = [], []
        for number, names in enumerate(pools, 1):
            for index, name in enumerate(names):
                elo = 1600.0 - 100 * index
                peers = [other for other in names if (name, other) in level or (other, name) in level]
                row = Standing(
                    index + 1,
                    name,
                    elo,
                    elo - 40,
                    elo + 40,
                    20,
                    12,
                    1,
                    7,
                    3,
                    number,
                    peers,
                    0,
                    False,
                    None,
                    (index + 1, index + 1 + len(peers)),
                    0.5**index / 2,
                )
                rows.append(replace(row, **fields))
                for worse in names[index + 1 :]:
                    pairs += [HeadToHead(name, worse, 7, 1, 2), HeadToHead(worse, name, 2, 1, 7)]
        return Standings(rows, list(pools), pairs, list(unplayed))

    return build


@pytest.fixture
def facts():
    finished = Facts("Spring league", Rules(), 1000, 60, 60, "ab" * 32, None, False, frozenset())
    return lambda **changes: replace(finished, **changes)
