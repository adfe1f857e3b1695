"""Stores finished sets, whole and once, and reads them back."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import ColumnElement, and_, insert, select, true, update
from sqlalchemy.orm import Session

from referee.game.records import FaultySeat, Record, Result, Summary
from referee.game.statistics import Statistics, count_game
from referee.store.database import Database
from referee.store.models import Entry, StoredFault, StoredRecords, StoredSet

MAX_STORED_FAULTS = 10_000
"""For each entry. They are an index into the records, which keep every fault."""


class Brief(Struct):
    """A game as a list shows it. It also decodes as a `Summary`."""

    id: str
    set: str
    seats: list[str]
    result: Result
    faults: list[FaultySeat]


read_briefs = msgspec.json.Decoder(list[Brief]).decode
read_summaries = msgspec.json.Decoder(list[Summary]).decode
_read_record = msgspec.json.Decoder(Record).decode


def add_sets(
    session: Session, league_id: int, entry_ids: Mapping[str, int], sets: Sequence[list[bytes]]
) -> None:
    """Sets that are there already are passed over, so this may be repeated after a doubtful commit."""
    decoded = {games[0].set: (games, lines) for lines in sets if (games := [*map(_read_record, lines)])}
    ours = StoredSet.league_id == league_id
    for key in session.scalars(select(StoredSet.key).where(ours, StoredSet.key.in_(decoded))):
        del decoded[key]
    if not decoded:
        return
    rows = [_row(league_id, entry_ids, games) for games, _ in decoded.values()]
    ids = session.connection().execute(insert(StoredSet).returning(StoredSet.id, StoredSet.key), rows)
    blobs = [{"set_id": id_, "lines": zlib.compress(b"\n".join(decoded[key][1]) + b"\n")} for id_, key in ids]
    session.connection().execute(insert(StoredRecords), blobs)
    _count(session, entry_ids, [game for games, _ in decoded.values() for game in games])


def _row(league_id: int, entry_ids: Mapping[str, int], games: list[Record]) -> dict[str, object]:
    origin = games[0].origin
    assert origin
    briefs = [
        Brief(g.id, g.set, g.seats, g.result, [FaultySeat(fault.seat) for fault in g.faults]) for g in games
    ]
    entries = dict(zip(("first", "second", "third"), [*(entry_ids[name] for name in origin.pairing), 0]))
    where = {"league_id": league_id, "key": games[0].set, "number": origin.set_number, "round": origin.round}
    return where | entries | {"games": msgspec.json.encode(briefs)}


def _count(session: Session, entry_ids: Mapping[str, int], games: list[Record]) -> None:
    ids = {entry_ids[name]: name for game in games for name in game.seats}
    stored = session.execute(select(Entry.id, Entry.statistics).where(Entry.id.in_(ids)))
    statistics = defaultdict(Statistics, {ids[id_]: totals for id_, totals in stored})
    faults = []
    for game in games:
        count_game(game, statistics)
        for fault in game.faults:
            name = game.seats[fault.seat]
            if sum(statistics[name].faults.values()) <= MAX_STORED_FAULTS:
                row = msgspec.structs.asdict(fault) | {"entry_id": entry_ids[name], "game": game.id}
                del row["seat"]
                faults.append(row)
    session.execute(update(Entry), [{"id": id_, "statistics": statistics[name]} for id_, name in ids.items()])
    if faults:
        session.connection().execute(insert(StoredFault), faults)


def without(entry_ids: Collection[int]) -> ColumnElement[bool]:
    columns = (StoredSet.first, StoredSet.second, StoredSet.third) if entry_ids else ()
    return and_(true(), *(column.not_in(entry_ids) for column in columns))


def scan(
    database: Database,
    league_id: int,
    *columns: Any,
    skip: Collection[int] = (),
    after: int = 0,
    page: int = 2000,
) -> Iterator[Any]:
    """A league's sets in the order stored, each row led by its id. No transaction stays open between pages."""
    query = select(StoredSet.id, *columns).where(StoredSet.league_id == league_id, without(skip))
    if any(column.class_ is StoredRecords for column in columns):
        query = query.join(StoredRecords)
    while True:
        with database.read() as session:
            rows = (
                session.connection()
                .execute(query.where(StoredSet.id > after).order_by(StoredSet.id).limit(page))
                .all()
            )
        yield from rows
        if len(rows) < page:
            return
        after = rows[-1][0]


def export(database: Database, league_id: int, skip: Collection[int]) -> Iterator[bytes]:
    for _, lines in scan(database, league_id, StoredRecords.lines, skip=skip, page=200):
        yield zlib.decompress(lines)


def records_of(session: Session, league_id: int, key: str) -> list[Record]:
    query = (
        select(StoredRecords.lines)
        .join(StoredSet)
        .where(StoredSet.league_id == league_id, StoredSet.key == key)
    )
    lines = session.scalar(query)
    return [*map(_read_record, zlib.decompress(lines).splitlines())] if lines else []
