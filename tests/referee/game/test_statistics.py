from collections import Counter, defaultdict

import pytest
from msgspec import json
from msgspec.structs import replace

from protocol.rules import Rules
from referee.game.records import Record, ReplyTimes
from referee.game.statistics import Statistics, count_game
from tests.referee.game.playouts import KEPT_RECORDS, play_out, set_game

GAMES = [json.decode(line, type=Record) for line in KEPT_RECORDS.read_bytes().splitlines()]


def counted(*records):
    by_bot = defaultdict(Statistics)
    for record in records:
        count_game(record, by_bot)
    return by_bot


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("nil_tricks_count", [False, True])
def test_the_counts_are_those_of_the_game_as_it_was_played(players, nil_tricks_count):
    rules = Rules(players, 9999, 30, blind_nil=200, nil_tricks_count=nil_tricks_count, bag_limit=999)
    table = set_game(rules)
    by_bot = counted(play_out(table)[1])
    for side in range(rules.sides):
        bot = by_bot[table.seats[side]]
        hands = [
            [(hand.bids[s], hand.tricks_won[s]) for s in rules.seats_of(side)] for hand in table.game.history
        ]
        seats = Counter(seat for hand in hands for seat in hand)
        contracts = [
            (sum(bid for bid, _ in hand), sum(won for bid, won in hand if bid or nil_tricks_count))
            for hand in hands
        ]
        assert (bot.games, bot.hands, bot.bags_a_hand) == (1, 30, table.game.bags[side] / 30)
        assert bot.contracts_bid == sum(bid > 0 for bid, _ in contracts)
        assert bot.contracts_made == sum(0 < bid <= won for bid, won in contracts)
        assert bot.nils_bid == sum(times for (bid, _), times in seats.items() if bid == 0)
        assert {(bid, won): n for bid, row in bot.tricks_by_bid.items() for won, n in row.items()} == seats


def test_a_nil_is_made_by_taking_no_trick():
    bob = counted(GAMES[1])["bob"]
    assert (bob.nils_bid, bob.nils_made) == (1, 1)
    alice = counted(GAMES[3])["alice"]
    assert (alice.nils_bid, alice.nils_made) == (1, 0)


def test_a_hand_cut_short_is_left_out_but_its_faults_count():
    by_bot = counted(GAMES[1])
    assert (by_bot["alice"].hands, by_bot["bob"].hands) == (1, 1)
    assert by_bot["alice"].faults == {"timeout": 1, "unreachable": 1, "illegal": 1}


def test_hands_that_the_referee_played_for_a_side_are_left_out():
    assert {name: bot.hands for name, bot in counted(GAMES[5]).items()} == {"alice": 1, "bob": 0, "cécile": 1}
    table = set_game(Rules(players=3, max_hands=4, target=9999))
    while turn := table.game.turn:
        if turn[0] == 0 and table.game.hand.number == 2:
            table.game.fault("timeout", "late")
        else:
            table.game.advance(turn[2][0])
    assert [bot.hands for bot in counted(table.record()).values()] == [1, 4, 4]


def test_reply_times_merge_over_seats_and_a_percentile_never_passes_the_slowest():
    quick, slow = ReplyTimes(98, 49.0, 0.9, [(0.5, 50), (1.0, 48)]), ReplyTimes(2, 71.0, 37.0, [(40.0, 2)])
    alice = counted(replace(GAMES[0], reply_times=[quick, quick, slow, quick]))["alice"]
    assert (alice.calls, alice.mean_ms, alice.median_ms, alice.p99_ms, alice.max_ms) == (
        100,
        1.2,
        0.5,
        37,
        37,
    )


def test_nothing_counted_has_no_averages():
    empty = json.decode(b"{}", type=Statistics)
    assert [empty.bags_a_hand, empty.mean_ms, empty.median_ms, empty.p99_ms] == [None] * 4


def test_stored_statistics_add_up_to_those_counted_at_once():
    total = Statistics()
    for record in reversed(GAMES):
        total.add(json.decode(json.encode(counted(record)["alice"]), type=Statistics))
    assert total == counted(*GAMES)["alice"]
