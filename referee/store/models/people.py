"""Teams, their members, tokens, and the audit log."""

from datetime import datetime

from msgspec import Struct
from sqlalchemy import ForeignKey, false
from sqlalchemy.orm import Mapped, mapped_column

from referee.store.columns import Json, now
from referee.store.models.base import Base


class Team(Base):
    __tablename__ = "teams"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    key: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    signed_in_at: Mapped[datetime | None]
    """When its token was first used."""
    deleted: Mapped[bool] = mapped_column(default=False, server_default=false())
    """An emptied row stays, because finished results refer to its bots."""


class Member(Base):
    __tablename__ = "members"
    id: Mapped[int] = mapped_column(primary_key=True)
    team_id: Mapped[int | None] = mapped_column(ForeignKey("teams.id"), index=True)
    """None for a person who has no team."""
    cells: Mapped[dict[str, str]] = mapped_column(Json(dict[str, str]))
    """The roster's row, by heading."""
    team_column: Mapped[str | None]
    """The heading under which that roster named the team."""


class Token(Base):
    __tablename__ = "tokens"
    hash: Mapped[str] = mapped_column(primary_key=True)
    role: Mapped[str]
    team_id: Mapped[int | None] = mapped_column(ForeignKey("teams.id"))
    assistant: Mapped[str | None]
    """The name of the assistant whose token this is."""
    expires_at: Mapped[datetime | None]


class Change(Struct, frozen=True):
    """A part of a sentence in the audit log. Its names stand in “quotes”, and are erased with the team."""

    team_id: int | None
    text: str


class AuditRow(Base):
    __tablename__ = "audit"
    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[datetime] = mapped_column(default=now)
    role: Mapped[str]
    who: Mapped[str]
    team_id: Mapped[int | None] = mapped_column(ForeignKey("teams.id"))
    """The team that acted."""
    action: Mapped[str]
    changes: Mapped[list[Change]] = mapped_column(Json(list[Change]))
