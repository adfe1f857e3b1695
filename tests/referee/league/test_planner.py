from msgspec.structs import replace

from protocol.messages import Info
from protocol.rules import Rules
from referee.hosting.conditions import Conditions
from referee.hosting.sources import Source
from referee.league.batch import Entrant, Need, Outcome, PlayedSet
from referee.league.estimate import last_round_within
from referee.league.planner import Capacity, Plan, Planner

ROOM = Capacity(slots=4, offers=Need.CORE, reserved={})


def schedule_of(names, sets):
    entrants = tuple(Entrant(name, Source("sample", "random"), Info(1)) for name in names)
    return Planner(Plan("key", entrants, Conditions(Rules(), 500), sets, ((1, "seed"),)))


def numbers(batch):
    return [deal.origin.set_number for deal in batch.deals]


def called(batch):
    return "".join(entrant.name for entrant in batch.entrants)


def finish(planner, batch, silent=(), now=0):
    accepted = [planner.accept(batch, PlayedSet(number, [], list(silent))) for number in numbers(batch)]
    planner.close(batch, Outcome(0.001), now)
    return accepted


def test_no_match_runs_far_ahead_of_the_others():
    planner = schedule_of("abcde", 40)
    played = {}
    while batch := planner.next_batch(ROOM, 0):
        finish(planner, batch)
        played[batch.deals[0].origin.pairing] = numbers(batch)[-1]
        least = min(played.values()) if len(played) == 10 else 0
        assert max(played.values()) <= 2 + least * 1.3
    assert planner.finished


def test_hosted_bots_wait_for_a_core():
    assert schedule_of("ab", 1).next_batch(Capacity(4, Need.NOTHING, {}), 0) is None


def test_a_set_that_is_reported_twice_counts_once():
    planner = schedule_of("ab", 1)
    batch = planner.next_batch(ROOM, 0)
    assert [planner.accept(batch, PlayedSet(1, [], [])) for _ in range(2)] == [True, False]


def test_an_outage_costs_only_the_earliest_of_the_sets_in_play():
    planner = schedule_of("ab", 3)
    first, second, third = (planner.next_batch(ROOM, 0) for _ in range(3))
    assert [finish(planner, batch, "b") for batch in (third, first, second)] == [[False], [True], [False]]
    again = planner.next_batch(ROOM, 0)
    assert (numbers(again), again.doubtful) == ([2], {"b": 30})
    assert planner.next_batch(ROOM, 0) is None


def play_out(planner, starts, now=0):
    """Gives each batch's pairing and the bots called. `starts` says whether b comes up, each time it is wanted."""
    history = []
    while batch := planner.next_batch(ROOM, now):
        if "b" in called(batch) and not starts():
            planner.close(batch, Outcome(down={"b": "gone"}), now)
        else:
            history.append(("".join(batch.deals[0].origin.pairing), called(batch)))
            finish(planner, batch, now=now)
    assert planner.finished
    return history


def test_one_failed_start_costs_nothing():
    answers = iter([False])
    history = play_out(schedule_of("abc", 3), lambda: next(answers, True))
    assert all(pairing == bots for pairing, bots in history)


def test_a_bot_that_does_not_come_back_forfeits_one_match_and_is_tried_again_for_the_next():
    answers = iter([False, False])
    history = play_out(schedule_of("abc", 3), lambda: next(answers, True))
    assert set(history) == {("bc", ""), ("ac", "ac"), ("ab", "ab")}


def test_a_dead_bot_forfeits_every_match_and_holds_up_no_other():
    history = play_out(schedule_of("abcd", 3), lambda: False)
    assert {pairing for pairing, bots in history if not bots} == {"ab", "bc", "bd"}


def test_fast_matches_do_not_run_away_with_a_time_budget():
    planner, seconds = schedule_of("abcde", 100), 0
    planner.revise(replace(planner.plan, last_round=1))
    while not planner.finished:
        slow = []
        while batch := planner.next_batch(ROOM, 0):
            slow.append(batch) if "e" in called(batch) else finish(planner, batch)
        for batch in slow:
            seconds += 60 * len(finish(planner, batch))
        planner.revise(replace(planner.plan, last_round=last_round_within(planner, seconds + 1, 1200)))
    assert 1000 < seconds < 1400


def test_a_failure_scores_nothing_and_the_third_pauses_the_league():
    planner = schedule_of("ab", 1)
    for now in (0, 100, 200):
        assert not planner.paused
        batch = planner.next_batch(ROOM, now)
        assert numbers(batch) == [1]
        planner.close(batch, Outcome(failure="It broke."), now)
    assert (planner.paused, planner.sets_done, planner.next_batch(ROOM, 300)) == ("It broke.", 0, None)
