from contextlib import closing

import msgspec
import pytest
from sqlalchemy import select

from protocol.rules import Rules
from referee.errors import BadInput
from referee.game.game import default_move
from referee.game.records import Origin
from referee.game.sets import SetGame
from referee.league.settings import Settings
from referee.store import sets
from referee.store.database import Database
from referee.store.models import Base, Bot, Entry, League, StoredFault
from referee.store.moving import copy_rows

NAMES = ("Árvíztűrő", "b", "c")


def played(pairing, number):
    lines = []
    for rotation in range(2):
        dealt = SetGame("seed", Origin("0" * 64, pairing, number, rotation, number), Rules(max_hands=1), 500)
        dealt.game.fault("timeout", "too slow")
        while dealt.game.turn:
            dealt.game.advance(default_move(dealt.game.turn))
        lines.append(msgspec.json.encode(dealt.record()))
    return lines


SETS = [played(NAMES[:2], 1), played(NAMES[:2], 2), played(NAMES[1:], 1)]


def packed(entry_ids, played_sets):
    return [sets.pack_set(lines, entry_ids) for lines in played_sets]


def new_league(session):
    league = League(
        name="L", status="running", settings=Settings(), seeds=[], hidden=False, entries_per_team=1
    )
    session.add(league)
    session.flush()
    return league


@pytest.fixture
def entries(database):
    with database.write() as session:
        league = new_league(session)
        rows = [Entry(league_id=league.id, bot=Bot(name=name, key=name)) for name in NAMES]
        session.add_all(rows)
        session.flush()
        ids = {row.bot.name: row.id for row in rows}
        sets.add_sets(session, league.id, packed(ids, SETS[:2]))
    return ids


def exported(database, skip=()):
    return b"".join(sets.export(database, 1, skip)).splitlines()


def test_a_set_that_is_stored_again_counts_once(database, entries):
    with database.write() as session:
        sets.add_sets(session, 1, packed(entries, SETS))
    assert exported(database) == [line for lines in SETS for line in lines]
    with database.read() as session:
        assert session.get_one(Entry, entries["b"]).statistics.games == 6
        assert len(session.scalars(select(StoredFault)).all()) == 6


def test_a_write_that_fails_leaves_nothing(database, entries):
    with pytest.raises(ZeroDivisionError), database.write() as session:
        sets.add_sets(session, 1, packed(entries, SETS[2:]))
        raise ZeroDivisionError
    assert len(exported(database)) == 4


def test_sets_are_read_in_pages_and_without_those_of_withdrawn_bots(database, entries):
    with database.write() as session:
        sets.add_sets(session, 1, packed(entries, SETS))
    assert len(list(sets.scan(database, 1, page=1))) == 3
    assert exported(database, [entries[NAMES[0]]]) == SETS[2]


def test_a_recount_takes_in_the_sets_that_are_stored_while_it_runs(database, entries):
    recount = sets.Recount(database, 1, [entries[NAMES[0]]])
    recount.catch_up()
    with database.write() as session:
        sets.add_sets(session, 1, packed(entries, SETS[2:]))
    with database.write() as session:
        recount.store(session)
    with database.read() as session:
        assert [session.get_one(Entry, entries[name]).statistics.games for name in NAMES] == [4, 2, 2]
        faulty = session.scalars(select(StoredFault.entry_id)).all()
    assert [faulty.count(entries[name]) for name in NAMES] == [2, 1, 1]


def everything(database):
    with database.read() as session:
        return {
            t.name: session.execute(select(t).order_by(*t.primary_key)).all()
            for t in Base.metadata.sorted_tables
        }


@pytest.mark.parametrize("into", ["SQLite", "PostgreSQL"])
def test_a_copy_is_whole_takes_new_rows_and_needs_an_empty_database(
    database, entries, into, tmp_path, request
):
    place = tmp_path / "copy" if into == "SQLite" else request.getfixturevalue("postgresql").new_database()
    with closing(Database(place)) as copy:
        copy_rows(database, copy)
        assert everything(copy) == everything(database)
        with copy.write() as session:
            assert new_league(session).id == 2
        with pytest.raises(BadInput, match="already holds a site"):
            copy_rows(database, copy)
