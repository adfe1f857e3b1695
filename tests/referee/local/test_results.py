import json

import msgspec
import pytest

from referee.errors import BadInput
from referee.local.results import RatedGame, Results


def tally(*changes):
    game = {"seats": ["a", "b"] * 2, "result": {"places": [1, 2]}}
    lines = [json.dumps(game | {"set": number} | change) for number, change in enumerate(changes)]
    return Results([("f", [msgspec.json.decode(line, type=RatedGame) for line in lines])]).tally


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ({"rules": {"target": 300}}, "target is 500 in game 2 of f, but 300 in game 3 of f"),
        ({"rules": {"floor": -200}}, "floor is None in game 2 of f, but -200"),
        ({"seats": ["a", "b"]}, "players is 4 in game 1 of f, but 2"),
        ({"seats": ["a", "b", "c"], "result": {"places": [1, 2, 3]}}, "players is 4 in game 1 of f, but 3"),
        ({"rules": "house"}, "rules in game 3 of f are not valid"),
    ],
)
def test_games_under_other_rules_or_at_another_table_size_are_refused_by_the_difference(other, words):
    with pytest.raises(BadInput, match=words):
        tally({}, {"rules": {}}, other)


def test_the_same_rules_may_be_spelled_in_any_way_or_left_out():
    assert tally({"rules": {"nil": 100, "target": 500}}, {}, {"rules": {"target": 500}}).games == 3
