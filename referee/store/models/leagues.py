"""Leagues, ladders and their entries."""

from datetime import datetime
from typing import Literal

from msgspec import Struct
from sqlalchemy import BigInteger, ForeignKey, Text, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from referee.game.statistics import Statistics
from referee.league.settings import Settings
from referee.store.columns import Json, now
from referee.store.models.base import Base
from referee.store.models.bots import Bot, Version

LeagueStatus = Literal["open", "running", "paused", "finished", "cancelled"]
History = list[tuple[int, dict[str, float]]]
"""The ratings after some of the rounds."""


class Ladder(Base):
    __tablename__ = "ladders"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    settings: Mapped[Settings] = mapped_column(Json(Settings))
    samples: Mapped[list[str]] = mapped_column(Json(list[str]))
    budget_seconds: Mapped[int | None]
    every_seconds: Mapped[int]
    next_at: Mapped[datetime | None]
    """None while it is stopped."""


class Seed(Struct, frozen=True):
    first_round: int
    value: str
    typed: bool


class League(Base):
    __tablename__ = "leagues"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    status: Mapped[LeagueStatus] = mapped_column(Text, index=True)
    revision: Mapped[int] = mapped_column(default=0)
    """Goes up at every change but progress, which tells the runner to read it again."""
    settings: Mapped[Settings] = mapped_column(Json(Settings))
    seeds: Mapped[list[Seed]] = mapped_column(Json(list[Seed]))
    hidden: Mapped[bool]
    closes_at: Mapped[datetime | None]
    entries_per_team: Mapped[int]
    budget_seconds: Mapped[int | None]
    ladder_id: Mapped[int | None] = mapped_column(ForeignKey("ladders.id"), index=True)
    note: Mapped[str | None]
    games_done: Mapped[int] = mapped_column(BigInteger, default=0)
    games_total: Mapped[int] = mapped_column(BigInteger, default=0)
    rounds_done: Mapped[int] = mapped_column(default=0)
    seconds_played: Mapped[float] = mapped_column(default=0)
    history: Mapped[History] = mapped_column(Json(History), default=list, deferred=True)
    needs_recount: Mapped[bool] = mapped_column(default=False, server_default=false())
    """Its statistics, faults, history and places must be worked out again from its sets."""
    created_at: Mapped[datetime] = mapped_column(default=now)
    started_at: Mapped[datetime | None]
    ended_at: Mapped[datetime | None]


class Entry(Base):
    __tablename__ = "entries"
    __table_args__ = (UniqueConstraint("league_id", "bot_id"),)
    id: Mapped[int] = mapped_column(primary_key=True)
    league_id: Mapped[int] = mapped_column(ForeignKey("leagues.id"))
    bot_id: Mapped[int] = mapped_column(ForeignKey("bots.id"), index=True)
    bot: Mapped[Bot] = relationship(lazy="joined")
    version_id: Mapped[int | None] = mapped_column(ForeignKey("versions.id"))
    """Fixed when the league starts."""
    version: Mapped[Version | None] = relationship(lazy="joined")
    withdrawn: Mapped[bool] = mapped_column(default=False)
    absent: Mapped[str | None]
    """Why the bot was no longer called, and forfeited its games. It may quote the bot, so it is private."""
    unplayable: Mapped[str | None]
    """Why the site cannot start the bot just now, through no fault of its team."""
    statistics: Mapped[Statistics] = mapped_column(Json(Statistics), default=Statistics, deferred=True)
    rank: Mapped[int | None]
    elo: Mapped[float | None]
