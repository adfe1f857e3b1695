"""Why a bot did not play, and which sides of each stored game forfeited by absence."""

import json
import zlib

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_PAGE = 500


def upgrade() -> None:
    op.add_column("entries", sa.Column("absent", sa.Text(), nullable=True))
    op.add_column("entries", sa.Column("unplayable", sa.Text(), nullable=True))
    op.add_column(
        "leagues", sa.Column("needs_recount", sa.Boolean(), nullable=False, server_default=sa.false())
    )

    connection = op.get_bind()
    withdrawals = connection.scalars(sa.text("SELECT league_id FROM entries WHERE withdrawn")).all()
    # The site works out the history, places and statistics of these leagues again before it serves them.
    mark = sa.text("UPDATE leagues SET needs_recount = TRUE, history = '[]' WHERE id = :id")
    for league_id in {*withdrawals, *_copy_absence_from_records(connection)}:
        connection.execute(mark, {"id": league_id})


def _copy_absence_from_records(connection: sa.Connection) -> set[int]:
    """Gives the ids of the leagues in which a bot was absent."""
    page = sa.text("SELECT id, league_id, third, games FROM sets WHERE id > :after ORDER BY id LIMIT :limit")
    records = sa.text("SELECT lines FROM records WHERE set_id = :id")
    store = sa.text("UPDATE sets SET games = :games WHERE id = :id")
    leagues, after = set(), 0
    while rows := connection.execute(page, {"after": after, "limit": _PAGE}).all():
        after = rows[-1].id
        for row in rows:
            # With two sides an absence ends the game as a forfeit. With three, the other two play on.
            if not row.third and b'"forfeit"' not in row.games:
                continue
            lines = zlib.decompress(connection.scalar(records, {"id": row.id})).splitlines()
            absent = [json.loads(line).get("absent", []) for line in lines]
            if any(absent):
                games = [game | {"absent": sides} for game, sides in zip(json.loads(row.games), absent)]
                connection.execute(store, {"id": row.id, "games": json.dumps(games).encode()})
                leagues.add(row.league_id)
    return leagues
