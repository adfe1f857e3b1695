"""Bots and their versions."""

from datetime import datetime
from typing import Literal

from sqlalchemy import BigInteger, ForeignKey, Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from protocol.messages import Info
from referee.hosting.sources import Source
from referee.store.columns import Json, now
from referee.store.models.base import Base
from referee.store.models.people import Team

BotStatus = Literal["checking", "ready", "rejected"]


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
