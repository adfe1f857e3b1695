"""Long lists come a page at a time, and each page says where the next begins."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from msgspec import Struct
from sqlalchemy import Select
from sqlalchemy.orm import InstrumentedAttribute, Session

from referee.validation import whole_number

MAX_ID = 2**31 - 1
MAX_LIMIT = 500
DEFAULT_LIMIT = 50

Item = TypeVar("Item")


class Page(Struct, Generic[Item]):
    items: list[Item]
    next: int | None
    """Pass this as `cursor` for the next page. None on the last."""


class Paging(Struct, frozen=True):
    cursor: int | None = None
    limit: int = DEFAULT_LIMIT


def newest_first(
    session: Session,
    query: Select[Any],
    id_: InstrumentedAttribute[int],
    paging: Paging,
    view: Callable[[Any], Item],
) -> Page[Item]:
    limit = whole_number("limit", paging.limit, 1, MAX_LIMIT)
    if paging.cursor is not None:
        query = query.where(id_ <= whole_number("cursor", paging.cursor, 1, MAX_ID))
    rows = session.scalars(query.order_by(id_.desc()).limit(limit + 1)).all()
    return Page(
        [view(row) for row in rows[:limit]], getattr(rows[limit], id_.key) if len(rows) > limit else None
    )
