from msgspec.structs import replace

from protocol.messages import Info
from protocol.rules import Rules
from referee.hosting.crew import Terms
from referee.hosting.sources import Source
from referee.league.batch import Entrant, Need, Outcome, PlayedSet
from referee.league.estimate import last_round_within
from referee.league.schedule import Plan, Room, Schedule

ROOM = Room(slots=4, offers=Need.CORE, reserved={})


def schedule_of(names, sets):
    entrants = tuple(Entrant(name, Source("sample", "random"), Info(1)) for name in names)
    return Schedule(Plan("key", entrants, Terms(Rules(), 500), sets, ((1, "seed"),)))


def numbers(batch):
    return [deal.origin.set_number for deal in batch.deals]


def called(batch):
    return "".join(entrant.name for entrant in batch.entrants)


def finish(schedule, batch, silent=(), now=0):
    accepted = [schedule.accept(batch, PlayedSet(number, [], list(silent))) for number in numbers(batch)]
    schedule.close(batch, Outcome(0.001), now)
    return accepted


def test_no_match_runs_far_ahead_of_the_others():
    schedule = schedule_of("abcde", 40)
    played = {}
    while batch := schedule.next_batch(ROOM, 0):
        finish(schedule, batch)
        played[batch.deals[0].origin.pairing] = numbers(batch)[-1]
        least = min(played.values()) if len(played) == 10 else 0
        assert max(played.values()) <= 2 + least * 1.3
    assert schedule.finished


def test_hosted_bots_wait_for_a_core():
    assert schedule_of("ab", 1).next_batch(Room(4, Need.NOTHING, {}), 0) is None


def test_a_set_that_is_reported_twice_counts_once():
    schedule = schedule_of("ab", 1)
    batch = schedule.next_batch(ROOM, 0)
    assert [schedule.accept(batch, PlayedSet(1, [], [])) for _ in range(2)] == [True, False]


def test_an_outage_costs_only_the_earliest_of_the_sets_in_play():
    schedule = schedule_of("ab", 3)
    first, second, third = (schedule.next_batch(ROOM, 0) for _ in range(3))
    assert [finish(schedule, batch, "b") for batch in (third, first, second)] == [[False], [True], [False]]
    again = schedule.next_batch(ROOM, 0)
    assert (numbers(again), again.doubtful) == ([2], {"b": 30})
    assert schedule.next_batch(ROOM, 0) is None


def play_out(schedule, starts, now=0):
    """Gives each batch's pairing and the bots called. `starts` says whether b comes up, each time it is wanted."""
    history = []
    while batch := schedule.next_batch(ROOM, now):
        if "b" in called(batch) and not starts():
            schedule.close(batch, Outcome(down={"b": "gone"}), now)
        else:
            history.append(("".join(batch.deals[0].origin.pairing), called(batch)))
            finish(schedule, batch, now=now)
    assert schedule.finished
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
    schedule, seconds = schedule_of("abcde", 100), 0
    schedule.revise(replace(schedule.plan, last_round=1))
    while not schedule.finished:
        slow = []
        while batch := schedule.next_batch(ROOM, 0):
            slow.append(batch) if "e" in called(batch) else finish(schedule, batch)
        for batch in slow:
            seconds += 60 * len(finish(schedule, batch))
        schedule.revise(replace(schedule.plan, last_round=last_round_within(schedule, seconds + 1, 1200)))
    assert 1000 < seconds < 1400


def test_a_failure_scores_nothing_and_the_third_pauses_the_league():
    schedule = schedule_of("ab", 1)
    for now in (0, 100, 200):
        assert not schedule.paused
        batch = schedule.next_batch(ROOM, now)
        assert numbers(batch) == [1]
        schedule.close(batch, Outcome(failure="It broke."), now)
    assert (schedule.paused, schedule.sets_done, schedule.next_batch(ROOM, 300)) == ("It broke.", 0, None)
