import pytest

from referee.errors import BadInput
from referee.league.settings import (
    Schedule,
    anchor_among,
    check_anchor,
    check_budget_links,
    check_schedule,
    check_settings,
)
from referee.ratings.anchor import Anchor


@pytest.mark.parametrize("given", ["lr=0.1=-20.5", {"lr=0.1": -20.5}, {"name": "lr=0.1", "elo": -20.5}])
def test_an_anchor_may_be_text_or_an_object(given):
    assert check_anchor(given) == Anchor("lr=0.1", -20.5)


@pytest.mark.parametrize(
    ("check", "words"),
    [
        (lambda: check_anchor("heuristic"), "NAME=ELO"),
        (lambda: check_anchor("a=nan"), "must be a number"),
        (lambda: check_anchor({"a": True}), "must be a number"),
        (lambda: anchor_among(Anchor("c", 0), "ab"), "c is not one of these bots"),
        (lambda: check_schedule("knock-out"), "did you mean knockout"),
        (lambda: check_schedule("adaptive"), "needs its budget"),
        (lambda: check_schedule("adaptive", 100, 0), "top must be a whole number"),
        (lambda: check_schedule(None, 100), "for the adaptive format"),
        (lambda: check_settings({"players": 3}, schedule=Schedule("knockout")), "cannot have three players"),
        (lambda: check_budget_links(Schedule("adaptive", 56), 30, 2), "that takes 58 games"),
    ],
)
def test_a_format_or_an_anchor_that_cannot_be_used_is_refused_in_a_sentence(check, words):
    with pytest.raises(BadInput, match=words):
        check()
