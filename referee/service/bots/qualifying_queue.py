"""Which of the versions that await a verdict need a qualifying game now, and which never will."""

from collections import defaultdict
from datetime import datetime
from itertools import takewhile

from msgspec import Struct
from sqlalchemy import select
from sqlalchemy.orm import Session

from referee.store.columns import now
from referee.store.models import Entry, League, Version


class Queue(Struct):
    urgent: list[Version]
    """A closed league may have to field these, and cannot start until it knows."""
    due: list[Version]
    """Each is its bot's newest version that was not rejected, now or when a ladder's run closed, or
    is to be checked again."""
    replaced: list[Version]
    """A newer version is ready wherever these could have played."""


def read_queue(session: Session) -> Queue:
    """A version that is in none of the lists waits for the verdict on a newer one."""
    waiting_bots = select(Version.bot_id).where(Version.status == "checking")
    candidates = select(Version).where(Version.bot_id.in_(waiting_bots), Version.status != "rejected")
    by_bot: defaultdict[int, list[Version]] = defaultdict(list)
    for version in session.scalars(candidates.order_by(Version.id.desc())):
        by_bot[version.bot_id].append(version)
    closed = select(Entry.bot_id, League.closes_at, League.stands_alone.label("stands_alone")).join(League)
    closes: defaultdict[int, list[tuple[datetime, bool]]] = defaultdict(list)
    for row in session.execute(closed.where(League.status == "open", League.closes_at <= now())):
        # Ladders' runs and challenges close so often that they must not let a team jump the queue.
        closes[row.bot_id].append((row.closes_at, bool(row.stands_alone)))

    queue = Queue([], [], [])
    for bot_id, versions in by_bot.items():
        urgent, due, possible = set(), set(), set()
        for close, is_urgent in (*closes[bot_id], (None, False)):
            in_time = (version for version in versions if not close or version.created_at <= close)
            chain = list(takewhile(lambda version: version.status == "checking", in_time))
            possible.update(chain)
            due.update(chain[:1])
            if is_urgent:
                urgent.update(chain)
        for version in versions:
            if version in urgent:
                queue.urgent.append(version)
            elif version in due or (version.recheck and version.status == "checking"):
                queue.due.append(version)
            elif version not in possible and version.status == "checking":
                queue.replaced.append(version)
    return queue
