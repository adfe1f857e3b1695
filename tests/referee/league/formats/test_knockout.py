import pytest
from msgspec.structs import replace

from referee.game.records import Places, Summary
from referee.league.formats.knockout import champion, ranked_by_bracket
from referee.league.settings import Schedule
from referee.ratings.standings import standings
from tests.referee.league.formats.playing import plan_of, play, tally

KNOCKOUT = Schedule("knockout")


def results(winner):
    """`winner(pairing, number)` wins both games of that set. With None the set is split."""

    def games(pairing, number):
        won = winner(pairing, number)
        return [
            Summary(number, pairing, Places((1, 2) if (won or name) == pairing[0] else (2, 1)))
            for name in pairing
        ]

    return games


def drawn(planner):
    return [
        ["".join(side.name for side in tie.sides if side) for tie in ties]
        for ties in planner.format.bracket()
    ]


def test_the_top_seeds_get_the_byes_and_the_best_two_meet_only_in_the_final():
    planner, stored = play(
        plan_of("fedcba", KNOCKOUT, sets=2), results(lambda pairing, _: max(pairing)), workers=3
    )
    assert drawn(planner) == [["f", "cb", "e", "da"], ["fc", "ed"], ["fe"]]
    assert (champion(planner.format.bracket()), len(stored), planner.rounds_done()) == ("f", 5 * 2, 3)


@pytest.mark.parametrize(
    ("decisive_set", "sets", "winner", "how"),
    [(2, 2, "a", "games"), (4, 4, "a", "extra sets"), (0, 7, "b", "seed")],
)
def test_a_level_match_goes_to_further_sets_and_at_last_to_the_better_seed(decisive_set, sets, winner, how):
    planner, _ = play(
        plan_of("ba", KNOCKOUT, sets=2),
        results(lambda _, number: "a" if number == decisive_set else None),
        workers=4,
    )
    [[final]] = planner.format.bracket()
    assert (final.sets, final.winner, final.decided_by) == (sets, winner, how)


def test_the_champion_is_first_even_with_a_lower_rating():
    narrow = results(
        lambda pairing, number: (
            "b" if pairing == ("b", "c") else "a" if "a" in pairing and number == 1 else None
        )
    )
    planner, stored = play(plan_of("abcd", KNOCKOUT, sets=9), narrow)
    table = ranked_by_bracket(standings(tally(stored)), planner.format.bracket())
    assert [(row.rank, row.name) for row in table.standings] == [(1, "a"), (2, "b"), (3, "d"), (4, "c")]


def test_a_withdrawn_bots_opponent_goes_on_and_its_earlier_wins_stand():
    plan, first = plan_of("abcd", KNOCKOUT), results(lambda pairing, _: pairing[0])
    _, stored = play(plan, first, stop_after=2)
    planner, after = play(replace(plan, withdrawn=frozenset("a")), first, stored=stored)
    [final] = planner.format.bracket()[-1]
    assert (final.winner, final.decided_by, after) == ("b", "withdrawal", stored)
