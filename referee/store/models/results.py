"""Finished sets, their records and their faults."""

from sqlalchemy import ForeignKey, Index, Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from protocol.messages import FaultKind
from referee.store.models.base import Base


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
