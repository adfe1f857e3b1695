"""Checks a record against the rules and, given the seed, against the deals."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from hashlib import blake2b
from operator import ne

import msgspec
from msgspec import Struct, structs

from protocol.rules import Rules
from referee.game import deals
from referee.game.records import Origin, Record
from referee.game.replay import Replay, ReplayedMove, WrongRecord
from referee.game.sets import ids_of, seating


class Checked(Struct, gc=False):
    """One record, judged by itself."""

    id: str
    set: str
    sides: int
    origin: Origin | None
    problem: str | None = None
    deals: list[bytes] | None = None
    """A hash of each, if there was no seed to check them by."""


def check_record(seeds: Mapping[str, str], rules: Rules | None, record: Record) -> Checked:
    """`seeds` are by their hashes."""
    checked = Checked(record.id, record.set, record.rules.sides, record.origin)
    try:
        if rules and record.rules != rules:
            raise WrongRecord("its rules are not the league's")
        check_play(record)
        if seeds:
            _check_deals(record, seeds)
        else:
            dealt = ([hand.stock] if hand.stock else [*map(sorted, hand.dealt)] for hand in record.hands)
            checked.deals = [blake2b(msgspec.json.encode(cards), digest_size=8).digest() for cards in dealt]
    except WrongRecord as wrong:
        checked.problem = str(wrong)
    return checked


def cross_check(games: Iterable[Checked]) -> Iterator[Checked]:
    """Adds what only the other records can show. Without the seed, a set's games vouch for each other's deals."""
    seen: set[str] = set()
    open_sets: dict[str, list[Checked]] = {}
    for game in games:
        if game.id in seen:
            game.problem = "it appears twice"
        elif game.deals is not None:
            others = open_sets.setdefault(game.set, [])
            if other := next((o for o in others if any(map(ne, o.deals or (), game.deals))), None):
                game.problem = f"its deals are not those of {other.id}, in the same set"
            elif len(others) + 1 == game.sides:
                del open_sets[game.set]
            else:
                others.append(game)
        seen.add(game.id)
        yield game


def check_play(record: Record) -> None:
    deque(checked_moves(Replay(record)), maxlen=0)


def checked_moves(replay: Replay) -> Iterator[ReplayedMove]:
    """The record is known to be right only once the last move has been taken."""
    record = replay.record
    sides = record.rules.sides
    if len({*record.seats}) != sides or record.seats[sides:] not in ([], record.seats[:sides]):
        raise WrongRecord(f"its seats do not make {sides} sides of one bot each")
    if origin := record.origin:
        if len(origin.pairing) != sides or origin.rotation not in range(sides):
            raise WrongRecord(f"its `origin` is not that of a game of {sides} sides")
        if record.seats != seating(origin, record.rules):
            raise WrongRecord("its seats are not those that its `origin` gives")
    if len(record.reply_times) not in (0, len(record.seats)):
        raise WrongRecord("its `reply_times` are not one for each seat")
    yield from replay.moves()
    game = replay.game
    if len(record.hands) != len(game.hands):
        raise WrongRecord(f"it has {len(record.hands)} hands, but the game ends after {len(game.hands)}")
    for number, (recorded, played) in enumerate(zip(record.hands, game.hands), 1):
        if recorded != played:
            for field in recorded.__struct_fields__:
                found, expected = getattr(recorded, field), getattr(played, field)
                if found != expected and (
                    field != "dealt" or [*map(sorted, found)] != [*map(sorted, expected)]
                ):
                    raise WrongRecord(f"hand {number} has {field} {found}, but the rules give {expected}")
    if record.faults != game.faults:
        raise WrongRecord("its faults do not fit the decisions that were made")
    assert game.result is not None
    if record.result != game.result:
        found, expected = structs.asdict(record.result), structs.asdict(game.result)
        raise WrongRecord(f"its result is {found}, but the rules give {expected}")


def _check_deals(record: Record, seeds: Mapping[str, str]) -> None:
    origin, players = record.origin, record.rules.players
    if origin is None:
        raise WrongRecord("it has no `origin` to deal it again from")
    if origin.seed_hash not in seeds:
        raise WrongRecord("it was not dealt from this seed")
    seed = seeds[origin.seed_hash]
    if (record.set, record.id, record.game_ids) != ids_of(seed, origin, players):
        raise WrongRecord("its ids are not those that the seed gives")
    for number, hand in enumerate(record.hands, 1):
        deck = deals.shuffle(seed, record.set, players, number)
        if (hand.stock or hand.dealt) != (deck if players == 2 else deals.deal(deck, players, hand.dealer)):
            raise WrongRecord(f"hand {number} was not dealt from the seed")
