"""Bots and their versions."""

from datetime import datetime
from typing import Literal

from msgspec import Struct
from sqlalchemy import BigInteger, ForeignKey, Text, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from protocol.messages import Info
from referee.hosting.sources import Source
from referee.store.columns import Json, now
from referee.store.models.base import Base
from referee.store.models.people import Team

BotStatus = Literal["checking", "ready", "rejected"]


class Choice(Struct, frozen=True):
    """What a team chose for its bot, from one moment on."""

    at: datetime
    version: int | None = None
    """The number of the version that plays. None for the newest."""
    retired: bool = False


class Bot(Base):
    __tablename__ = "bots"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    key: Mapped[str] = mapped_column(unique=True)
    team_id: Mapped[int | None] = mapped_column(ForeignKey("teams.id"), index=True)
    """None for the organiser's own."""
    team: Mapped[Team | None] = relationship(lazy="joined")
    choices: Mapped[list[Choice] | None] = mapped_column(Json(list[Choice]))
    """Oldest first. A league goes by the one that stood at its closing time."""

    def choice(self, at: datetime | None = None) -> Choice:
        made = [choice for choice in self.choices or () if not at or choice.at <= at]
        return made[-1] if made else Choice(now())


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
    remark: Mapped[str | None]
    """Why a ready version cannot play at a table size that it declares."""
    recheck: Mapped[bool] = mapped_column(default=False, server_default=false())
    """Somebody asked for a second check, so it gets one even if a newer version is ready."""
    info: Mapped[Info | None] = mapped_column(Json(Info))
    reply_ms: Mapped[float | None]
    seat_bytes: Mapped[int] = mapped_column(BigInteger, default=0)
    size: Mapped[int] = mapped_column(BigInteger, default=0)
    """The bytes that its upload counts against the team's quota. 0 once that is cleaned up."""
    created_at: Mapped[datetime] = mapped_column(default=now)
