"""The versions of each ladder, what its runs are to play, and challenges."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("ladders", sa.Column("entries_per_team", sa.Integer(), nullable=False, server_default="1"))
    op.add_column("leagues", sa.Column("challenge", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("entries", sa.Column("target_games", sa.Integer(), nullable=True))
    op.add_column("entries", sa.Column("suffix", sa.Text(), nullable=False, server_default=""))
    _let_a_bot_enter_twice()
    op.create_table(
        "ladder_versions",
        sa.Column("ladder_id", sa.Integer(), sa.ForeignKey("ladders.id"), primary_key=True),
        sa.Column("version_id", sa.Integer(), sa.ForeignKey("versions.id"), primary_key=True),
        sa.Column("current", sa.Boolean(), nullable=False),
        sa.Column("tried_in", sa.Text(), nullable=True),
        sa.Column("out_of_action", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.Column("seconds_a_set", sa.Double(), nullable=True),
        sa.Column("rating", sa.Text(), nullable=True),
    )
    # A ladder goes on showing the versions of its latest run, even if it is stopped.
    op.execute(
        'INSERT INTO ladder_versions (ladder_id, version_id, "current", tried_in) '
        "SELECT ladder_id, version_id, TRUE, '' FROM entries JOIN leagues ON leagues.id = league_id "
        "WHERE version_id IS NOT NULL AND league_id IN "
        "(SELECT max(id) FROM leagues WHERE ladder_id IS NOT NULL AND games_done > 0 GROUP BY ladder_id)"
    )


def _let_a_bot_enter_twice() -> None:
    """SQLite changes a constraint by making the table anew, and meanwhile no row may refer to it."""
    on_sqlite = op.get_bind().dialect.name == "sqlite"
    if on_sqlite:
        op.execute("CREATE TABLE kept_faults AS SELECT * FROM faults")
        op.execute("DELETE FROM faults")
    with op.batch_alter_table("entries") as entries:
        entries.drop_constraint("uq_entries_league_id_bot_id", type_="unique")
        entries.create_unique_constraint(
            "uq_entries_league_id_bot_id_suffix", ["league_id", "bot_id", "suffix"]
        )
    if on_sqlite:
        op.execute("INSERT INTO faults SELECT * FROM kept_faults")
        op.execute("DROP TABLE kept_faults")
