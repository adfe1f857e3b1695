"""Checks a record against the rules and, given the seed, against the deals."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import structs

from protocol.rules import Rules
from referee.game import deals
from referee.game.records import Record
from referee.game.replay import Replay, WrongRecord
from referee.game.sets import SetGame, seating

_Dealt = tuple[str, list[int]]
"""A game's id, and a hash of each of its deals."""


def verdicts(
    records: Iterable[Record], seeds: Sequence[str] = (), rules: Rules | None = None
) -> Iterator[tuple[Record, str | None]]:
    """Each record, with what is wrong with it, or None."""
    by_hash = {deals.hash_of(seed): seed for seed in seeds}
    seen: set[str] = set()
    open_sets: dict[str, list[_Dealt]] = {}
    for record in records:
        try:
            if record.id in seen:
                raise WrongRecord("it appears twice")
            seen.add(record.id)
            if rules and record.rules != rules:
                raise WrongRecord("its rules are not the league's")
            check_play(record)
            if by_hash:
                _check_deals(record, by_hash)
            else:
                _check_against_its_set(record, open_sets)
        except WrongRecord as wrong:
            yield record, str(wrong)
        else:
            yield record, None


def check_play(record: Record) -> None:
    replay = Replay(record)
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
    for _ in replay.moves():
        pass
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


def _check_deals(record: Record, seeds: dict[str, str]) -> None:
    origin, players = record.origin, record.rules.players
    if origin is None:
        raise WrongRecord("it has no `origin` to deal it again from")
    if origin.seed_hash not in seeds:
        raise WrongRecord("it was not dealt from this seed")
    seed = seeds[origin.seed_hash]
    due = SetGame(seed, origin, record.rules, record.deadline_ms)
    if (record.id, record.set, record.game_ids) != (due.id, due.set_id, due.game_ids):
        raise WrongRecord("its ids are not those that the seed gives")
    for number, hand in enumerate(record.hands, 1):
        deck = deals.shuffle(seed, record.set, players, number)
        if (hand.stock or hand.dealt) != (deck if players == 2 else deals.deal(deck, players, hand.dealer)):
            raise WrongRecord(f"hand {number} was not dealt from the seed")


def _check_against_its_set(record: Record, open_sets: dict[str, list[_Dealt]]) -> None:
    """Without the seed, the games of a set can still vouch for each other's deals, in any order."""
    dealt = [hash(tuple(hand.stock or map(frozenset, hand.dealt))) for hand in record.hands]
    games = open_sets.setdefault(record.set, [])
    for other_id, other_dealt in games:
        if any(ours != theirs for ours, theirs in zip(dealt, other_dealt)):
            raise WrongRecord(f"its deals are not those of {other_id}, in the same set")
    games.append((record.id, dealt))
    if len(games) == record.rules.sides:
        del open_sets[record.set]
