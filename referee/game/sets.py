"""A duplicate set: one sequence of deals, played once from each side's seats."""

from collections.abc import Sequence
from functools import partial

from protocol.rules import Rules
from referee.game import deals
from referee.game.game import Game
from referee.game.records import Origin, Record, ReplyTimes
from referee.game.views import Views


def seating(origin: Origin, rules: Rules) -> list[str]:
    """Who sits where. Every other set is seated in reverse, so that with three players
    no bot always plays after the same opponent."""
    order = origin.pairing if origin.set_number % 2 else origin.pairing[::-1]
    return [order[(seat + origin.rotation) % rules.sides] for seat in range(rules.players)]


def ids_of(seed: str, origin: Origin, players: int) -> tuple[str, str, list[str]]:
    """The set's id, the game's id, and for each seat the `game` field of its requests."""
    set_id = deals.set_id(origin.seed_hash, origin.pairing, origin.set_number)
    by_seat = [deals.game_id(seed, set_id, origin.rotation, seat) for seat in range(players)]
    return set_id, f"{set_id}-{origin.rotation}", by_seat


class SetGame:
    """One game of a set, dealt and seated, with all that its record needs."""

    def __init__(
        self, seed: str, origin: Origin, rules: Rules, deadline_ms: int, absent: Sequence[str] = ()
    ) -> None:
        self.origin = origin
        self.deadline_ms = deadline_ms
        self.set_id, self.id, self.game_ids = ids_of(seed, origin, rules.players)
        self.seats = seating(origin, rules)
        self.absent = [side for side in range(rules.sides) if self.seats[side] in absent]
        self.game = Game(rules, partial(deals.shuffle, seed, self.set_id, rules.players), self.absent)
        self.views = Views(self.game, self.game_ids, deadline_ms)

    def record(self, reply_times: Sequence[ReplyTimes] = ()) -> Record:
        game = self.game
        assert game.result is not None
        return Record(
            format=1,
            id=self.id,
            set=self.set_id,
            origin=self.origin,
            rules=game.rules,
            deadline_ms=self.deadline_ms,
            seats=self.seats,
            game_ids=self.game_ids,
            absent=self.absent,
            hands=game.hands,
            faults=game.faults,
            reply_times=list(reply_times),
            result=game.result,
        )
