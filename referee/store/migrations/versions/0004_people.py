"""Members as rows, assistants, the audit log, deleted teams, and a team's choices for its bots."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "members",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("team_id", sa.Integer(), nullable=True),
        sa.Column("cells", sa.Text(), nullable=False),
        sa.Column("team_column", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["team_id"], ["teams.id"], name="fk_members_team_id"),
        sa.PrimaryKeyConstraint("id", name="pk_members"),
    )
    op.create_index("ix_members_team_id", "members", ["team_id"])
    # A stored roster's cells were joined in a way that cannot be undone, so each becomes one row, as it is.
    op.execute(
        "INSERT INTO members (team_id, cells) SELECT id, roster FROM teams WHERE roster <> '{}' ORDER BY id"
    )
    op.drop_column("teams", "roster")

    op.add_column("teams", sa.Column("deleted", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("teams", sa.Column("signed_in_at", sa.Double(), nullable=True))
    op.execute(
        "UPDATE teams SET signed_in_at = (SELECT min(versions.created_at) FROM versions "
        "JOIN bots ON bots.id = versions.bot_id WHERE bots.team_id = teams.id AND NOT versions.by_organiser)"
    )
    op.add_column("tokens", sa.Column("assistant", sa.Text(), nullable=True))
    op.add_column("bots", sa.Column("choices", sa.Text(), nullable=True))
    op.add_column("versions", sa.Column("remark", sa.Text(), nullable=True))
    op.add_column("versions", sa.Column("recheck", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_table(
        "audit",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("team_id", sa.Integer(), nullable=True),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("changes", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["team_id"], ["teams.id"], name="fk_audit_team_id"),
        sa.PrimaryKeyConstraint("id", name="pk_audit"),
    )
