"""Stores finished sets, whole and once, and reads them back."""

import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import ColumnElement, and_, delete, insert, select, true, update
from sqlalchemy.orm import Session

from referee.game.records import FaultySeat, Record, Result, Summary
from referee.game.statistics import Statistics
from referee.store.counts import Counts, Totals, count_set, withdrawn_from
from referee.store.database import Database
from referee.store.models import Entry, StoredFault, StoredRecords, StoredSet

_SETS_A_QUERY = 500


class Brief(Struct, omit_defaults=True):
    """A game as a list shows it. It also decodes as a `Summary`."""

    id: str
    set: str
    seats: list[str]
    result: Result
    faults: list[FaultySeat]
    absent: list[int] = []


class PackedSet(Struct):
    """A set that is ready to store. Packing is the slow part, and needs no transaction."""

    key: str
    row: dict[str, object]
    lines: bytes
    counts: dict[int, Counts]


read_briefs = msgspec.json.Decoder(list[Brief]).decode
read_summaries = msgspec.json.Decoder(list[Summary]).decode
_read_record = msgspec.json.Decoder(Record).decode


def pack_set(lines: Sequence[bytes], entry_ids: Mapping[str, int]) -> PackedSet:
    games = [*map(_read_record, lines)]
    origin = games[0].origin
    assert origin
    briefs = [
        Brief(g.id, g.set, g.seats, g.result, [FaultySeat(fault.seat) for fault in g.faults], g.absent)
        for g in games
    ]
    entries = dict(zip(("first", "second", "third"), [*(entry_ids[name] for name in origin.pairing), 0]))
    row = {
        "number": origin.set_number,
        "round": origin.round,
        "games": msgspec.json.encode(briefs),
        **entries,
    }
    return PackedSet(games[0].set, row, zlib.compress(b"\n".join(lines) + b"\n"), count_set(games, entry_ids))


def add_sets(session: Session, league_id: int, sets: Sequence[PackedSet]) -> None:
    """Sets that are there already are passed over, so this may be repeated after a doubtful commit."""
    for start in range(0, len(sets), _SETS_A_QUERY):
        new = {packed.key: packed for packed in sets[start : start + _SETS_A_QUERY]}
        known = select(StoredSet.key).where(StoredSet.league_id == league_id, StoredSet.key.in_(new))
        for key in session.scalars(known).all():
            del new[key]
        if not new:
            continue
        rows = [packed.row | {"league_id": league_id, "key": key} for key, packed in new.items()]
        ids = session.connection().execute(insert(StoredSet).returning(StoredSet.id, StoredSet.key), rows)
        blobs = [{"set_id": id_, "lines": new[key].lines} for id_, key in ids]
        session.connection().execute(insert(StoredRecords), blobs)
        totals = Totals(withdrawn_from(session, league_id))
        totals.add(packed.counts for packed in new.values())
        totals.add_to_entries(session)


class Recount:
    """A league's statistics and faults, counted again from its records while more sets may be coming in."""

    def __init__(self, database: Database, league_id: int, withdrawn: Collection[int]) -> None:
        self._database = database
        self._league_id = league_id
        self._totals = Totals(withdrawn)
        self._last_set = 0
        with database.read() as session:
            query = select(Entry.name, Entry.id).join(Entry.bot).where(Entry.league_id == league_id)
            self._entry_ids = {row.name: row.id for row in session.execute(query)}

    def catch_up(self) -> None:
        rows = scan(self._database, self._league_id, StoredRecords.lines, after=self._last_set, page=200)
        for set_id, lines in rows:
            self._totals.add([count_set(_unpack(lines), self._entry_ids)])
            self._last_set = set_id

    def store(self, session: Session) -> None:
        """In a write transaction no set can come in, so the last few are counted here."""
        self.catch_up()
        ids = self._entry_ids.values()
        session.execute(delete(StoredFault).where(StoredFault.entry_id.in_(ids)))
        session.execute(update(Entry).where(Entry.id.in_(ids)).values(statistics=Statistics()))
        self._totals.add_to_entries(session)


def delete_sets(session: Session, league_id: int, entry_id: int | None = None) -> None:
    """All of a league's sets, or those of one entry. Its statistics and faults must then be counted again."""
    which = StoredSet.league_id == league_id
    if entry_id:
        which &= ~without([entry_id])
    session.execute(delete(StoredRecords).where(StoredRecords.set_id.in_(select(StoredSet.id).where(which))))
    session.execute(delete(StoredSet).where(which))
    entries = select(Entry.id).where(Entry.league_id == league_id)
    session.execute(delete(StoredFault).where(StoredFault.entry_id.in_(entries)))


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
    return _unpack(lines) if lines else []


def _unpack(lines: bytes) -> list[Record]:
    return [*map(_read_record, zlib.decompress(lines).splitlines())]
