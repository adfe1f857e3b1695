"""Checks a record against the rules and, given the seed, against the deals."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import structs

from protocol.rules import Rules
from referee.game import deals
from referee.game.records import Record
from referee.game.replay import Replay, WrongRecord
from referee.game.sets import SetGame


def verdicts(
    records: Iterable[Record], seeds: Sequence[str] = (), rules: Rules | None = None
) -> Iterator[tuple[Record, str | None]]:
    """Each record, with what is wrong with it, or None."""
    by_hash = {deals.hash_of(seed): seed for seed in seeds}
    seen: set[str] = set()
    previous: Record | None = None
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
            elif previous and previous.set == record.set and _differ(previous, record):
                raise WrongRecord(f"its deals are not those of {previous.id}, in the same set")
        except WrongRecord as wrong:
            previous = None
            yield record, str(wrong)
        else:
            previous = record
            yield record, None


def check_play(record: Record) -> None:
    replay = Replay(record)
    sides = record.rules.sides
    if len({*record.seats}) != sides or record.seats[sides:] not in ([], record.seats[:sides]):
        raise WrongRecord(f"its seats do not make {sides} sides of one bot each")
    for _ in replay.decisions():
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
    if origin is None or len(origin.pairing) != record.rules.sides:
        raise WrongRecord("it has no `origin` to deal it again from")
    if origin.seed_hash not in seeds:
        raise WrongRecord("it was not dealt from this seed")
    seed = seeds[origin.seed_hash]
    due = SetGame(seed, origin, record.rules, record.deadline_ms)
    if (record.id, record.set, record.seats, record.game_ids) != (
        due.id,
        due.set_id,
        due.seats,
        due.game_ids,
    ):
        raise WrongRecord("its ids or seats are not those that the seed gives")
    for number, hand in enumerate(record.hands, 1):
        deck = deals.shuffle(seed, record.set, players, number)
        if (hand.stock or hand.dealt) != (deck if players == 2 else deals.deal(deck, players, hand.dealer)):
            raise WrongRecord(f"hand {number} was not dealt from the seed")


def _differ(one: Record, other: Record) -> bool:
    return any((a.stock or a.dealt) != (b.stock or b.dealt) for a, b in zip(one.hands, other.hands))
