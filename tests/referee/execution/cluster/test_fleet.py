import pytest
from msgspec.structs import replace

from referee.execution.cluster.broker import RELEASE, BatchReport, Presence
from referee.execution.cluster.fleet import Fleet
from referee.execution.cluster.leases import Permission
from referee.league.batch import Need, Outcome, PlayedSet
from tests.referee.execution.cluster.batches import batch

SET = PlayedSet(1, [b"{}"], [])


def worker(name, **changes):
    return replace(Presence(name, name, RELEASE, name, 2, 2, "amd64", 2**30, {}), **changes)


def fleet_of(*workers, earlier_holders=()):
    fleet = Fleet("run", "amd64", earlier_holders, now=0)
    for presence in workers:
        fleet.hear_presence(presence, now=0)
    return fleet


def assign(fleet, *batches, now=0):
    return [fleet.assign(each, lambda _: None, now) for each in batches]


def test_batches_are_spread_over_the_workers_until_every_slot_is_taken():
    assert assign(fleet_of(worker("x"), worker("y")), *map(batch, "12345")) == ["x", "y", "x", "y", None]


def test_workers_on_one_machine_share_its_cores_for_hosted_bots_only():
    fleet = fleet_of(worker("x", machine="m"), worker("y", machine="m"))
    assert (fleet.slots, fleet.hosted_slots) == (4, 2)
    assert assign(fleet, *(batch(n, "sample") for n in "123"), batch("4")) == ["x", "x", None, "y"]


@pytest.mark.parametrize(
    ("changes", "takes_urls", "note"),
    [
        ({"release": "0.0.1"}, False, "runs Pikk 0.0.1"),
        ({"sandbox": None}, True, "no Docker"),
        ({"sandbox": "arm64"}, True, "arm64, not amd64"),
    ],
)
def test_a_worker_that_differs_from_the_site_gets_no_containers_and_a_note(changes, takes_urls, note):
    fleet = fleet_of(worker("x", **changes))
    assert (bool(fleet.free(Need.NOTHING)), fleet.free(Need.SANDBOX)) == (takes_urls, [])
    assert note in next(fleet.states()).note


@pytest.mark.parametrize(("now", "chosen"), [(59, "y"), (61, "x")])
def test_warm_bots_draw_a_batch_unless_one_failed_there_in_the_last_minute(now, chosen):
    fleet = fleet_of(worker("x"), worker("y"))
    assign(fleet, batch("1", "sample"))
    fleet.hear_report(BatchReport("run", "1", outcome=Outcome(failure="No disk.")), now=0)
    assert assign(fleet, batch("2", "sample"), now=now) == [chosen]


def test_a_report_counts_once_and_only_for_the_run_that_sent_its_batch():
    fleet, posted = fleet_of(worker("x")), []
    fleet.assign(batch("1"), posted.append, now=0)
    fleet.hear_report(BatchReport("earlier", "1", outcome=Outcome(9)), now=1)
    for report in [BatchReport("run", "1", played=SET)] * 2 + [
        BatchReport("run", "1", outcome=Outcome(1))
    ] * 2:
        fleet.hear_report(report, now=1)
    assert (posted, fleet.permissions(), next(fleet.states()).sets) == ([SET, Outcome(1)], {}, 1)


@pytest.mark.parametrize(("kind", "wait"), [("sample", 0), ("url", 17 + 2)])
def test_a_silent_workers_batch_ends_with_no_failure_once_it_cannot_be_calling_a_url(kind, wait):
    fleet, posted = fleet_of(worker("x")), []
    fleet.assign(sent := batch("1", kind), posted.append, now=0)
    assert (fleet.give_up_silent(now=10), fleet.permissions()) == (([], []), {"1": Permission.PLAY})
    assert (fleet.give_up_silent(now=11), fleet.permissions(), fleet.slots) == (
        ([worker("x")], [sent]),
        {},
        0,
    )
    if wait:
        fleet.give_up_silent(now=11 + wait - 0.1)
        assert posted == []
        fleet.give_up_silent(now=11 + wait)
    assert posted == [Outcome()]


def test_heartbeats_keep_a_long_batch_alive_but_not_one_that_never_arrived():
    fleet = fleet_of(worker("x"))
    assign(fleet, batch("long"), never_arrived := batch("lost"))
    fleet.hear_presence(worker("x", batches={"long": "run"}), now=9)
    assert fleet.give_up_silent(now=11) == ([], [never_arrived])


def test_a_cancelled_batch_gets_no_lease_back_and_ends_as_soon_as_its_worker_says_so():
    fleet, posted = fleet_of(worker("x")), []
    fleet.assign(batch("1"), posted.append, now=0)
    fleet.wind_down("1")
    assert fleet.permissions() == {"1": Permission.WIND_DOWN}
    fleet.cancel("1", now=1)
    fleet.wind_down("1")
    assert fleet.permissions() == {}
    fleet.hear_report(BatchReport("run", "1", outcome=Outcome()), now=2)
    assert posted == [Outcome()]


def test_after_a_restart_nothing_is_sent_until_the_earlier_batches_have_stopped():
    fleet = fleet_of(worker("x"), earlier_holders=["y"])
    assert not fleet.free(Need.NOTHING)
    fleet.hear_presence(worker("y", batches={"1": "earlier"}), now=1)
    assert not fleet.free(Need.NOTHING)
    fleet.hear_presence(worker("y"), now=2)
    assert len(fleet.free(Need.NOTHING)) == 2


def test_after_a_restart_a_worker_that_is_not_heard_is_waited_for_until_its_lease_is_over():
    fleet = fleet_of(earlier_holders=["cut off"])
    for now, free in [(9, False), (11, True)]:
        fleet.hear_presence(worker("x"), now)
        fleet.give_up_silent(now)
        assert bool(fleet.free(Need.NOTHING)) == free
