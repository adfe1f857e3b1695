"""Each entry's statistics and list of faults, which are counted from the records."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec import Struct, structs
from sqlalchemy import insert, select, update
from sqlalchemy.orm import Session

from referee.game.records import Record
from referee.game.statistics import Statistics, count_game
from referee.ratings.anchor import Anchor
from referee.store.models import Entry, League, Seed, StoredFault

MAX_STORED_FAULTS = 10_000
"""For each entry. They are an index into the records, which keep every fault."""


class Counts(Struct):
    """What some games add to one entry."""

    statistics: Statistics
    faults: list[dict[str, object]]


def withdrawn_from(session: Session, league_id: int) -> frozenset[int]:
    """The ids of the entries whose games no longer count."""
    return frozenset(session.scalars(select(Entry.id).where(Entry.league_id == league_id, Entry.withdrawn)))


class Lineup(Struct, frozen=True):
    """Whatever was worked out from a league's sets holds only for as long as this stays the same."""

    withdrawn: frozenset[int]
    seeds: tuple[Seed, ...]
    """A new one is added whenever sets are deleted. A league that has been deleted has none."""
    anchor: Anchor | None


def lineup_of(session: Session, league_id: int) -> Lineup:
    row = session.execute(select(League.seeds, League.settings).where(League.id == league_id)).first()
    return Lineup(
        withdrawn_from(session, league_id),
        tuple(row.seeds if row else ()),
        row.settings.anchor if row else None,
    )


def count_set(games: Sequence[Record], entry_ids: Mapping[str, int]) -> dict[int, Counts]:
    counts = {name: Counts(Statistics(), []) for name in games[0].seats}
    for game in games:
        count_game(game, {name: counted.statistics for name, counted in counts.items()})
        for fault in game.faults:
            row = structs.asdict(fault) | {"game": game.id}
            del row["seat"]
            counts[game.seats[fault.seat]].faults.append(row)
    return {entry_ids[name]: counted for name, counted in counts.items()}


class Totals:
    """The counts of many sets, by entry. A set does not count for a bot if an opponent in it was withdrawn."""

    def __init__(self, withdrawn: Collection[int]) -> None:
        self._withdrawn = frozenset(withdrawn)
        self._by_entry: defaultdict[int, Counts] = defaultdict(lambda: Counts(Statistics(), []))

    def add(self, sets: Iterable[dict[int, Counts]]) -> None:
        for counts in sets:
            gone = self._withdrawn.intersection(counts)
            for entry_id, counted in counts.items():
                if gone <= {entry_id}:
                    total = self._by_entry[entry_id]
                    total.statistics.add(counted.statistics)
                    total.faults += counted.faults[: MAX_STORED_FAULTS - len(total.faults)]

    def add_to_entries(self, session: Session) -> None:
        rows, faults = [], []
        query = select(Entry.id, Entry.statistics).where(Entry.id.in_(self._by_entry))
        for entry_id, statistics in session.execute(query).all():
            total = self._by_entry[entry_id]
            room = max(0, MAX_STORED_FAULTS - sum(statistics.faults.values()))
            faults += [fault | {"entry_id": entry_id} for fault in total.faults[:room]]
            statistics.add(total.statistics)
            rows.append({"id": entry_id, "statistics": statistics})
        if rows:
            session.execute(update(Entry), rows)
        if faults:
            session.connection().execute(insert(StoredFault), faults)
