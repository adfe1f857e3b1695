import pytest
from msgspec.structs import replace

from protocol.messages import Info
from protocol.rules import Rules
from referee.hosting.conditions import Conditions
from referee.hosting.sources import Source
from referee.league.batch import Entrant, Need, Outcome, PlayedSet
from referee.league.batch_size import Capacity
from referee.league.estimate import last_round_within
from referee.league.plan import Plan
from referee.league.planner import Planner
from tests.fake_executor import played_set

CAPACITY = Capacity(slots=4, offers=Need.SANDBOX, reserved={})


def planner_of(names, sets, source=Source("sample", "random")):  # noqa: B008
    entrants = tuple(Entrant(name, source, Info(1)) for name in names)
    return Planner(Plan("key", entrants, Conditions(Rules(max_hands=1), 500), sets, ((1, "seed"),)))


def numbers(batch):
    return [deal.origin.set_number for deal in batch.deals]


def called(batch):
    return "".join(entrant.name for entrant in batch.entrants)


def finish(planner, batch, silent=(), now=0):
    accepted = [planner.accept(batch, PlayedSet(number, [], list(silent))) for number in numbers(batch)]
    planner.close(batch, Outcome(0.001, seating_seconds=1), now)
    return accepted


@pytest.mark.parametrize("kind", ["sample", "docker"])
def test_no_match_runs_far_ahead_of_the_others(kind):
    planner = planner_of("abcde", 40, Source(kind, "random"))
    played = {}
    while batch := planner.next_batch(CAPACITY, 0):
        finish(planner, batch)
        played[batch.deals[0].origin.pairing] = numbers(batch)[-1]
        least = min(played.values()) if len(played) == 10 else 0
        assert max(played.values()) <= 2 + least * 1.3
    assert planner.finished


def test_hosted_bots_wait_for_a_core():
    assert planner_of("ab", 1).next_batch(Capacity(4, Need.NOTHING, {}), 0) is None


def test_a_set_that_is_reported_twice_counts_once():
    planner = planner_of("ab", 1)
    batch = planner.next_batch(CAPACITY, 0)
    assert [planner.accept(batch, PlayedSet(1, [], [])) for _ in range(2)] == [True, False]


def test_an_outage_costs_only_the_earliest_of_the_sets_in_play():
    planner = planner_of("ab", 3)
    first, second, third = (planner.next_batch(CAPACITY, 0) for _ in range(3))
    assert [finish(planner, batch, "b") for batch in (third, first, second)] == [[False], [True], [False]]
    again = planner.next_batch(CAPACITY, 0)
    assert (numbers(again), again.doubtful) == ([2], {"b": 30})
    assert planner.next_batch(CAPACITY, 0) is None


def play_out(planner, starts, now=0):
    """Gives each batch's pairing and the bots called. `starts` says whether b comes up, each time it is wanted."""
    history = []
    while batch := planner.next_batch(CAPACITY, now):
        if "b" in called(batch) and not starts():
            planner.close(batch, Outcome(down={"b": "gone"}), now)
        else:
            history.append(("".join(batch.deals[0].origin.pairing), called(batch)))
            finish(planner, batch, now=now)
    assert planner.finished
    return history


def test_one_failed_start_costs_nothing():
    answers = iter([False])
    history = play_out(planner_of("abc", 3), lambda: next(answers, True))
    assert all(pairing == bots for pairing, bots in history)


def test_a_bot_that_does_not_come_back_forfeits_one_match_and_is_tried_again_for_the_next():
    answers = iter([False, False])
    history = play_out(planner_of("abc", 3), lambda: next(answers, True))
    assert set(history) == {("bc", ""), ("ac", "ac"), ("ab", "ab")}


def test_a_dead_bot_forfeits_every_match_and_holds_up_no_other():
    history = play_out(planner_of("abcd", 3), lambda: False)
    assert {pairing for pairing, bots in history if not bots} == {"ab", "bc", "bd"}


def test_fast_matches_do_not_run_away_with_a_time_budget():
    planner, seconds = planner_of("abcde", 100), 0
    planner.revise(replace(planner.plan, last_round=1))
    while not planner.finished:
        slow = []
        while batch := planner.next_batch(CAPACITY, 0):
            slow.append(batch) if "e" in called(batch) else finish(planner, batch)
        for batch in slow:
            seconds += 60 * len(finish(planner, batch))
        planner.revise(replace(planner.plan, last_round=last_round_within(planner, seconds + 1, 1200)))
    assert 1000 < seconds < 1400


def test_a_failure_scores_nothing_and_the_third_pauses_the_league():
    planner = planner_of("ab", 1)
    for now in (0, 100, 200):
        assert not planner.paused
        batch = planner.next_batch(CAPACITY, now)
        assert numbers(batch) == [1]
        planner.close(batch, Outcome(failure="It broke."), now)
    assert planner.paused.endswith("It broke.")
    assert (planner.sets_done, planner.next_batch(CAPACITY, 300)) == (0, None)


def test_a_hosted_bot_that_hangs_at_every_start_is_absent_after_three_tries():
    planner, tries = planner_of("abcdefgh", 2), []
    play_out(planner, lambda: tries.append(1))
    assert len(tries) == 3
    assert planner.absent["b"].endswith("The last time, it gone.")


def test_a_bot_at_a_url_is_tried_for_each_match_however_long_it_is_down():
    planner, tries = planner_of("abcdefgh", 2, Source("url", "http://127.0.0.1:9")), []
    play_out(planner, lambda: tries.append(1))
    assert (len(tries), planner.absent) == (1 + 7, {})


def crash_through(planner, crashes):
    """Gives the number of sets in which b was called. It dies on every card of those that `crashes` picks."""
    calls = 0
    while batch := planner.next_batch(CAPACITY, 0):
        for deal in batch.deals:
            calls += "b" in called(batch)
            if "b" in called(batch) and crashes(calls):
                played = replace(played_set(batch, deal, silent="b", restarts={"b": 6}), silent=[])
            else:
                played = played_set(batch, deal)
            assert planner.accept(batch, played)
        planner.close(batch, Outcome(1), 0)
    assert planner.finished
    return calls


def test_a_bot_that_dies_on_every_card_is_absent_after_three_sets():
    planner = planner_of("abcde", 4)
    assert crash_through(planner, lambda calls: True) == 3
    assert "crashed" in planner.absent["b"]


def test_a_bot_that_dies_now_and_then_plays_on():
    planner = planner_of("abcde", 4)
    assert (crash_through(planner, lambda calls: calls % 3), planner.absent) == (16, {})


def test_the_others_play_on_without_a_bot_whose_upload_is_damaged_and_it_forfeits_nothing():
    planner, met = planner_of("abcd", 2), set()
    while batch := planner.next_batch(CAPACITY, 0):
        assert not planner.paused and not batch.absent
        if "b" in called(batch):
            planner.close(batch, Outcome(unplayable={"b": "Its file is damaged."}), 0)
        else:
            met.add(called(batch))
            finish(planner, batch)
    assert met == {"ac", "ad", "cd"}
    assert planner.paused == "Play is paused, because the bot b cannot play. Its file is damaged."
    planner.resume()
    assert {bots for _, bots in play_out(planner, lambda: True)} == {"ab", "bc", "bd"}


def test_sets_that_are_added_to_a_finished_league_come_from_its_new_seed():
    planner = planner_of("abc", 1)
    play_out(planner, lambda: True)
    planner.revise(replace(planner.plan, sets=2, seeds=((1, "seed"), (planner.rounds_done() + 1, "new"))))
    [deal] = planner.next_batch(CAPACITY, 0).deals
    assert (deal.seed, deal.origin.set_number, deal.origin.round) == ("new", 2, 4)
