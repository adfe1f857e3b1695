"""Leagues, ladders and their entries."""

from datetime import datetime
from typing import Literal

from msgspec import Struct
from sqlalchemy import BigInteger, ColumnElement, ForeignKey, Text, UniqueConstraint, false
from sqlalchemy.ext.hybrid import hybrid_property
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
    entries_per_team: Mapped[int] = mapped_column(default=1, server_default="1")


class Rating(Struct, frozen=True):
    elo: float
    elo_low: float
    elo_high: float
    games: int
    provisional: bool
    bound: Literal["lower", "upper"] | None


class LadderVersion(Base):
    """A version that is on a ladder, or once was."""

    __tablename__ = "ladder_versions"
    ladder_id: Mapped[int] = mapped_column(ForeignKey("ladders.id"), primary_key=True)
    version_id: Mapped[int] = mapped_column(ForeignKey("versions.id"), primary_key=True)
    version: Mapped[Version] = relationship(lazy="joined")
    current: Mapped[bool]
    tried_in: Mapped[str | None]
    """A digest of the ladder's versions when a run was last made for this one. It gets one run for each digest.

    None until its first run, and empty when it may have another although nothing has changed.
    """
    out_of_action: Mapped[bool] = mapped_column(default=False, server_default=false())
    """It was absent or could not be started, so it is nobody's opponent until it has played again."""
    seconds_a_set: Mapped[float | None]
    """How long it has been seen to think."""
    rating: Mapped[Rating | None] = mapped_column(Json(Rating))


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
    challenge: Mapped[bool] = mapped_column(default=False, server_default=false())
    """Its first entry is the challenger. Only the teams that play in it and the organiser may know of it."""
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

    @hybrid_property
    def stands_alone(self) -> bool:
        """It is neither a ladder's run nor a challenge."""
        return not self.ladder_id and not self.challenge

    @stands_alone.inplace.expression
    @classmethod
    def _stands_alone(cls) -> ColumnElement[bool]:
        return cls.ladder_id.is_(None) & ~cls.challenge


class Entry(Base):
    __tablename__ = "entries"
    __table_args__ = (UniqueConstraint("league_id", "bot_id", "suffix"),)
    id: Mapped[int] = mapped_column(primary_key=True)
    league_id: Mapped[int] = mapped_column(ForeignKey("leagues.id"))
    bot_id: Mapped[int] = mapped_column(ForeignKey("bots.id"), index=True)
    bot: Mapped[Bot] = relationship(lazy="joined")
    version_id: Mapped[int | None] = mapped_column(ForeignKey("versions.id"))
    """Fixed when the league starts."""
    version: Mapped[Version | None] = relationship(lazy="joined")
    suffix: Mapped[str] = mapped_column(default="", server_default="")
    """Tells two versions of one bot apart, where they meet in a challenge."""
    target_games: Mapped[int | None]
    """In a ladder's run, the games on the ladder that this version is to reach. None for a mere opponent."""
    withdrawn: Mapped[bool] = mapped_column(default=False)
    absent: Mapped[str | None]
    """Why the bot was no longer called, and forfeited its games. It may quote the bot, so it is private."""
    unplayable: Mapped[str | None]
    """Why the site cannot start the bot just now, through no fault of its team."""
    statistics: Mapped[Statistics] = mapped_column(Json(Statistics), default=Statistics, deferred=True)
    rank: Mapped[int | None]
    elo: Mapped[float | None]

    @hybrid_property
    def name(self) -> str:
        """What the records and the standings call it. A query for this must join `Entry.bot`."""
        return self.bot.name + self.suffix

    @name.inplace.expression
    @classmethod
    def _name(cls) -> ColumnElement[str]:
        return Bot.name + cls.suffix
