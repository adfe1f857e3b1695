"""A practice ladder: a league that repeats, with everyone's newest version and a fresh seed."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from msgspec import Struct
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from protocol.rules import Rules
from referee.errors import NotFound
from referee.hosting.sources import sample_source
from referee.league.settings import MAX_BOTS, check_settings
from referee.service.bots.versions import is_sample, sample_bot
from referee.service.leagues.eligibility import newest_versions, obstacle
from referee.service.leagues.organising import YEAR_SECONDS, check_budget
from referee.service.leagues.seeds import fresh_seed
from referee.service.leagues.transitions import FIRST_STATUS
from referee.service.paging import MAX_ID, Page, Paging, newest_first
from referee.service.people.access import Actor, need_organiser, need_reader
from referee.service.site import Site
from referee.store.columns import now
from referee.store.models import Entry, Ladder, League
from referee.validation import check_name, whole_number


class LadderDraft(Struct, forbid_unknown_fields=True):
    name: str
    every_seconds: int = 3600
    """From the start of one run to the start of the next, which also waits for the one before to end."""
    samples: list[str] = []
    sets: int | None = None
    rules: dict[str, Any] | None = None
    deadline_ms: int | None = None
    budget_seconds: int | None = None


class LadderView(Struct):
    id: int
    name: str
    rules: Rules
    sets: int
    deadline_ms: int
    samples: list[str]
    budget_seconds: int | None
    every_seconds: int
    next_at: datetime | None
    """None while the ladder is stopped."""
    latest: int | None
    """The league of its newest run that has games."""


def create_ladder(site: Site, actor: Actor, draft: LadderDraft) -> LadderView:
    need_organiser(actor)
    ladder = Ladder(
        name=check_name(draft.name, "ladder"),
        settings=check_settings(draft.rules or {}, draft.sets, draft.deadline_ms),
        samples=sorted({sample_source(sample).value for sample in draft.samples}),
        budget_seconds=check_budget(draft.budget_seconds),
        every_seconds=whole_number("every_seconds", draft.every_seconds, 1, YEAR_SECONDS),
        next_at=now(),
    )
    with site.database.write() as session:
        session.add(ladder)
    site.changed()
    return get_ladder(site, actor, ladder.id)


def set_repeating(site: Site, actor: Actor, ladder_id: int, repeating: bool) -> LadderView:
    """Stop a ladder after the run that is under way, or have it run again now and then keep its schedule."""
    need_organiser(actor)
    with site.database.write() as session:
        _find(session, ladder_id).next_at = now() if repeating else None
    site.changed()
    return get_ladder(site, actor, ladder_id)


def get_ladder(site: Site, actor: Actor, ladder_id: int) -> LadderView:
    need_reader(site, actor)
    with site.database.read() as session:
        return _view(session, _find(session, ladder_id))


def list_ladders(site: Site, actor: Actor, paging: Paging) -> Page[LadderView]:
    need_reader(site, actor)
    with site.database.read() as session:
        return newest_first(session, select(Ladder), Ladder.id, paging, lambda ladder: _view(session, ladder))


def due_ladders(session: Session, moment: datetime) -> list[int]:
    unfinished = select(League.id).where(League.ladder_id == Ladder.id, League.ended_at.is_(None))
    return list(session.scalars(select(Ladder.id).where(Ladder.next_at <= moment, ~unfinished.exists())))


def open_run(session: Session, ladder_id: int, clock: Callable[[], datetime]) -> None:
    """Enter every bot in a new run, once there are enough for a table."""
    ladder = _find(session, ladder_id)
    rules = ladder.settings.rules
    bots = [sample_bot(session, sample) for sample in ladder.samples]
    versions = sorted(newest_versions(session, None, ready=True).values(), key=lambda version: -version.id)
    # If they do not all fit, each team's newest bot goes before any team's second.
    seen: Counter[int | None] = Counter()
    queue = []
    for version in versions:
        if not is_sample(version.bot) and not obstacle(version.bot, version, rules.players):
            seen[version.bot.team_id] += 1
            queue.append((seen[version.bot.team_id], version.bot))
    bots += [bot for _, bot in sorted(queue, key=lambda pair: pair[0])][: MAX_BOTS - len(bots)]
    if not queue or len(bots) < rules.sides or not ladder.next_at:
        return
    runs = session.scalar(select(func.count()).where(League.ladder_id == ladder.id)) or 0
    league = League(
        name=f"{ladder.name}, run {runs + 1}",
        status=FIRST_STATUS,
        settings=ladder.settings,
        seeds=[fresh_seed()],
        hidden=False,
        closes_at=clock(),
        entries_per_team=MAX_BOTS,
        budget_seconds=ladder.budget_seconds,
        ladder_id=ladder.id,
    )
    session.add(league)
    session.flush()
    session.add_all(Entry(league_id=league.id, bot=bot) for bot in bots)
    ladder.next_at = clock() + timedelta(seconds=ladder.every_seconds)


def _find(session: Session, ladder_id: int) -> Ladder:
    if 0 < ladder_id <= MAX_ID and (ladder := session.get(Ladder, ladder_id)):
        return ladder
    raise NotFound(f"There is no ladder {ladder_id}.")


def _view(session: Session, ladder: Ladder) -> LadderView:
    return LadderView(
        id=ladder.id,
        name=ladder.name,
        rules=ladder.settings.rules,
        sets=ladder.settings.sets,
        deadline_ms=ladder.settings.deadline_ms,
        samples=ladder.samples,
        budget_seconds=ladder.budget_seconds,
        every_seconds=ladder.every_seconds,
        next_at=ladder.next_at,
        latest=session.scalar(
            select(func.max(League.id)).where(League.ladder_id == ladder.id, League.games_done > 0)
        ),
    )
