"""How a bot plays, counted from its records. The counts of any games add up, in any order."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from protocol.messages import FaultKind
from protocol.rules import Rules
from protocol.scoring import score_side
from protocol.tricks import winning_position
from referee.game.game import forfeiting_fault
from referee.game.records import HandRecord, Record

Key = TypeVar("Key")


class Statistics(Struct, omit_defaults=True):
    """A hand counts if it was finished, and the bot had not forfeited by its end."""

    games: int = 0
    hands: int = 0
    contracts_bid: int = 0
    """One for each hand in which the bot's side bid any tricks."""
    contracts_made: int = 0
    nils_bid: int = 0
    """By seat, blind nils included."""
    nils_made: int = 0
    bags: int = 0
    tricks_by_bid: dict[int, dict[int, int]] = {}
    """For each bid of a seat, how often that seat took each number of tricks."""
    faults: dict[FaultKind, int] = {}
    calls: int = 0
    """The replies that were valid and in time. Only these are timed."""
    total_ms: float = 0.0
    max_ms: float = 0.0
    histogram: dict[float, int] = {}
    """Replies by the upper edge of their bucket, in milliseconds."""

    def add(self, other: "Statistics") -> None:
        self.games += other.games
        self.hands += other.hands
        self.contracts_bid += other.contracts_bid
        self.contracts_made += other.contracts_made
        self.nils_bid += other.nils_bid
        self.nils_made += other.nils_made
        self.bags += other.bags
        for bid, tricks in other.tricks_by_bid.items():
            _merge(self.tricks_by_bid.setdefault(bid, {}), tricks.items())
        _merge(self.faults, other.faults.items())
        self._add_replies(other.calls, other.total_ms, other.max_ms, other.histogram.items())

    @property
    def bags_a_hand(self) -> float | None:
        return self.bags / self.hands if self.hands else None

    @property
    def mean_ms(self) -> float | None:
        return self.total_ms / self.calls if self.calls else None

    @property
    def median_ms(self) -> float | None:
        return self._percentile(50)

    @property
    def p99_ms(self) -> float | None:
        return self._percentile(99)

    def _percentile(self, percent: int) -> float | None:
        """An upper bound, since only the bucket is known."""
        seen = 0
        for edge, count in sorted(self.histogram.items()):
            seen += count
            if 100 * seen >= percent * self.calls:
                return min(edge, self.max_ms)
        return None

    def _add_replies(
        self, calls: int, total_ms: float, max_ms: float, histogram: Iterable[tuple[float, int]]
    ) -> None:
        self.calls += calls
        # Records hold hundredths. Rounding to them keeps the sum the same in any order.
        self.total_ms = round(self.total_ms + total_ms, 2)
        self.max_ms = max(self.max_ms, max_ms)
        _merge(self.histogram, histogram)


def count_game(record: Record, by_bot: Mapping[str, Statistics]) -> None:
    """Add one game to the statistics of each of its bots.

    The record is trusted. Replaying it would take several times as long, for every game that a site stores.
    """
    rules, sides = _contracts_only(record.rules), record.rules.sides
    bots = [by_bot[name] for name in record.seats]
    for bot in bots[:sides]:
        bot.games += 1
    for fault in record.faults:
        _merge(bots[fault.seat].faults, [(fault.kind, 1)])
    for bot, times in zip(bots, record.reply_times):
        bot._add_replies(times.calls, times.total_ms, times.max_ms, times.histogram)

    own_hands = [_hands_before_forfeit(record, side) for side in range(sides)]
    not_blind = [False] * rules.players
    for index, hand in enumerate(record.hands):
        if hand.scores is None:
            continue
        bids, won = cast(list[int], hand.bids), tricks_won(hand)
        for side in range(sides):
            if index >= own_hands[side]:
                continue
            bot = bots[side]
            points, bags = score_side(rules, side, bids, not_blind, won, 0)
            bot.hands += 1
            bot.bags += bags
            bot.contracts_bid += points != bags
            bot.contracts_made += points > bags
            for bid, tricks in zip(bids[side::sides], won[side::sides]):
                taken = bot.tricks_by_bid.setdefault(bid, {})
                taken[tricks] = taken.get(tricks, 0) + 1
                if bid == 0:
                    bot.nils_bid += 1
                    bot.nils_made += tricks == 0


def tricks_won(hand: HandRecord) -> list[int]:
    """By seat, the tricks of the hand that were completed."""
    players, plays = len(hand.bids), hand.plays
    won = [0] * players
    leader = hand.dealer + 1
    for end in range(players, len(plays) + 1, players):
        leader = (leader + winning_position(plays[end - players : end])) % players
        won[leader] += 1
    return won


@lru_cache(maxsize=64)
def _contracts_only(rules: Rules) -> Rules:
    """With nils worth nothing and bags never paid for, a hand scores its bags plus or minus its contract."""
    return replace(rules, nil=0, blind_nil=0, bag_limit=rules.hand_size + 1)


def _hands_before_forfeit(record: Record, side: int) -> int:
    if side in record.absent:
        return 0
    fault = forfeiting_fault(record.faults, side, record.rules.sides)
    return fault.hand_number - 1 if fault else len(record.hands)


def _merge(counts: dict[Key, int], more: Iterable[tuple[Key, int]]) -> None:
    for key, count in more:
        counts[key] = counts.get(key, 0) + count
