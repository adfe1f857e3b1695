"""The tables. Every change here needs a migration in `migrations/versions`."""

from datetime import datetime
from typing import Literal

from msgspec import Struct
from sqlalchemy import BigInteger, Double, ForeignKey, Index, MetaData, Text, UniqueConstraint, false
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from protocol.messages import FaultKind, Info
from referee.game.statistics import Statistics
from referee.hosting.sources import Source
from referee.league.settings import DEFAULT_DEADLINE_MS, Settings
from referee.store.columns import Json, Moment, now

BotStatus = Literal["checking", "ready", "rejected"]
LeagueStatus = Literal["open", "running", "paused", "finished", "cancelled"]
History = list[tuple[int, dict[str, float]]]
"""The ratings after some of the rounds."""


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map = {str: Text, float: Double, datetime: Moment}  # noqa: RUF012


class Options(Struct, frozen=True):
    """What the organiser sets for the whole site."""

    title: str = "Pikk"
    require_sign_in: bool = False
    qualifying_deadline_ms: int = DEFAULT_DEADLINE_MS
    allowed_hosts: tuple[str, ...] = ()
    allowed_networks: tuple[str, ...] = ()
    """What `allowed_hosts` stood for when they were listed, so that a team's DNS cannot move them later."""
    allowed_registries: tuple[str, ...] = ()
    runtime_image: str = ""
    """What uploaded Python source runs on. Empty for our own kit with NumPy."""
    quota_mb: int = 10_000


class SiteRow(Base):
    __tablename__ = "site"
    id: Mapped[int] = mapped_column(primary_key=True)
    secret: Mapped[str]
    options: Mapped[Options] = mapped_column(Json(Options))


class Team(Base):
    __tablename__ = "teams"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    key: Mapped[str] = mapped_column(unique=True)
    roster: Mapped[dict[str, str]] = mapped_column(Json(dict[str, str]), default=dict)
    created_at: Mapped[datetime] = mapped_column(default=now)


class Token(Base):
    __tablename__ = "tokens"
    hash: Mapped[str] = mapped_column(primary_key=True)
    role: Mapped[str]
    team_id: Mapped[int | None] = mapped_column(ForeignKey("teams.id"))
    expires_at: Mapped[datetime | None]


class Bot(Base):
    __tablename__ = "bots"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    key: Mapped[str] = mapped_column(unique=True)
    team_id: Mapped[int | None] = mapped_column(ForeignKey("teams.id"), index=True)
    """None for the organiser's own."""
    team: Mapped[Team | None] = relationship(lazy="joined")


class Version(Base):
    __tablename__ = "versions"
    __table_args__ = (UniqueConstraint("bot_id", "number"),)
    id: Mapped[int] = mapped_column(primary_key=True)
    bot_id: Mapped[int] = mapped_column(ForeignKey("bots.id"))
    bot: Mapped[Bot] = relationship(lazy="joined")
    number: Mapped[int]
    source: Mapped[Source] = mapped_column(Json(Source))
    by_organiser: Mapped[bool]
    status: Mapped[BotStatus] = mapped_column(Text, default="checking", index=True)
    reason: Mapped[str | None]
    info: Mapped[Info | None] = mapped_column(Json(Info))
    reply_ms: Mapped[float | None]
    seat_bytes: Mapped[int] = mapped_column(BigInteger, default=0)
    size: Mapped[int] = mapped_column(BigInteger, default=0)
    """The bytes that its upload counts against the team's quota. 0 once that is cleaned up."""
    created_at: Mapped[datetime] = mapped_column(default=now)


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


class StoredSet(Base):
    """What ratings and lists need of a set. Its records lie apart, so that these rows are quick to scan."""

    __tablename__ = "sets"
    __table_args__ = (UniqueConstraint("league_id", "key"), Index(None, "league_id", "id"))
    id: Mapped[int] = mapped_column(primary_key=True)
    league_id: Mapped[int] = mapped_column(ForeignKey("leagues.id"))
    key: Mapped[str]
    number: Mapped[int]
    round: Mapped[int]
    first: Mapped[int]
    second: Mapped[int]
    third: Mapped[int]
    """The ids of its entries. With two sides, `third` is 0."""
    games: Mapped[bytes]


class StoredRecords(Base):
    __tablename__ = "records"
    set_id: Mapped[int] = mapped_column(ForeignKey("sets.id"), primary_key=True)
    lines: Mapped[bytes]
    """The set's lines of `games.jsonl`, through zlib."""


class StoredFault(Base):
    __tablename__ = "faults"
    __table_args__ = (Index(None, "entry_id", "id"),)
    id: Mapped[int] = mapped_column(primary_key=True)
    entry_id: Mapped[int] = mapped_column(ForeignKey("entries.id"))
    game: Mapped[str]
    hand_number: Mapped[int]
    move: Mapped[int]
    kind: Mapped[FaultKind] = mapped_column(Text)
    detail: Mapped[str]
