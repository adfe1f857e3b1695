"""Keeps each ladder's versions up to date, and makes a run for those that need games."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from msgspec import structs
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from referee.service.bots.versions import SAMPLE_SUFFIX, is_sample, sample_bot
from referee.service.ladders.history import store_ratings
from referee.service.ladders.needs import Targets, digest_of, runs_needed
from referee.service.ladders.pooling import results_of
from referee.service.ladders.roster import anchor_of, due_versions, roster_of, samples_of
from referee.service.leagues.lineup import add_note
from referee.service.leagues.seeds import fresh_seed
from referee.service.leagues.transitions import FIRST_STATUS, transition
from referee.service.site import Site
from referee.store.columns import now
from referee.store.models import Bot, Entry, Ladder, League, Version
from referee.store.models.leagues import LadderVersion


def tend_ladders(site: Site, clock: Callable[[], datetime] = now) -> None:
    with site.database.read() as session:
        ladders = session.scalars(select(Ladder).where(Ladder.next_at.is_not(None))).all()
    for ladder in ladders:
        if _samples_are_checked(site, ladder):
            changed = _follow_submissions(site, ladder, clock())
            if _open_runs(site, ladder, clock()) or changed:
                site.changed()


def being_placed(session: Session, ladder_id: int) -> dict[int, set[int]]:
    """The ids of the versions that each run under way is for. A run of an earlier release is for all its bots."""
    query = select(Entry.league_id, Entry.version_id, Entry.target_games).join(League)
    entries = session.execute(query.where(League.ladder_id == ladder_id, League.ended_at.is_(None))).all()
    placing = {run for run, _, target in entries if target}
    runs: dict[int, set[int]] = {}
    for run, version_id, target in entries:
        if version_id and (target or run not in placing):
            runs.setdefault(run, set()).add(version_id)
    return runs


def _samples_are_checked(site: Site, ladder: Ladder) -> bool:
    """They are entered when they are first wanted. One that was rejected waits for the organiser's "Run now"."""
    names = {sample + SAMPLE_SUFFIX for sample in samples_of(ladder)}
    with site.database.read() as session:
        found = session.execute(
            select(Bot.name, Version.status).join(Version).where(Bot.key.in_(names))
        ).all()
    if missing := names - {name for name, _ in found}:
        with site.database.write() as session:
            for name in sorted(missing):
                sample_bot(session, name.removesuffix(SAMPLE_SUFFIX))
        site.changed()
    return not missing and all(status != "checking" for _, status in found)


def _follow_submissions(site: Site, ladder: Ladder, moment: datetime) -> bool:
    with site.database.read() as session:
        wanted = {version.id for version in due_versions(session, ladder)}
        present = {member.version_id for member in roster_of(session, ladder.id)}
    if wanted == present:
        return False
    pooled = results_of(site, ladder.id).ranking(exact=True)
    with site.database.write() as session:
        store_ratings(session, ladder, pooled)
        for id_ in wanted ^ present:
            member = session.get(LadderVersion, (ladder.id, id_))
            session.add(member := member or LadderVersion(ladder_id=ladder.id, version_id=id_))
            member.current, member.tried_in, member.out_of_action = id_ in wanted, None, False
        for run_id, versions in being_placed(session, ladder.id).items() if present - wanted else ():
            run = session.get_one(League, run_id)
            if wanted.isdisjoint(versions):
                add_note(run, "It was stopped, because the versions that it placed have left the ladder.")
                transition(run, "cancelled", moment)
            else:
                run.revision += 1  # so that it stops calling the versions that have left
    return True


def _open_runs(site: Site, ladder: Ladder, moment: datetime) -> bool:
    assert ladder.next_at
    due = ladder.next_at <= moment
    with site.database.read() as session:
        roster = roster_of(session, ladder.id)
        # Before the standings, so that a run which ends in between is seen as busy or with all its games.
        busy = set[int]().union(*being_placed(session, ladder.id).values())
    runs = []
    if not all(is_sample(member.version.bot) for member in roster):
        table = results_of(site, ladder.id).ranking().ranking.standings
        runs = runs_needed(ladder, roster, table, busy, due)
        runs = [targets for targets in runs if _fills_a_table(ladder, _lineup(roster, targets))]
    if not runs and not due:
        return False
    with site.database.write() as session:
        stored = session.get_one(Ladder, ladder.id)
        if stored.next_at != ladder.next_at:  # the organiser has just stopped it, or run it
            return False
        if due:
            stored.next_at = moment + timedelta(seconds=ladder.every_seconds)
        for targets in runs:
            _start_run(session, ladder, roster_of(session, ladder.id), targets, moment)
    return bool(runs)


def _lineup(roster: Sequence[LadderVersion], targets: Targets) -> list[Version]:
    return [member.version for member in roster if member.version_id in targets or not member.out_of_action]


def _fills_a_table(ladder: Ladder, lineup: list[Version]) -> bool:
    teams = {version.bot.team_id or version.bot.name for version in lineup}
    return len(teams) >= ladder.settings.rules.sides


def _start_run(
    session: Session, ladder: Ladder, roster: Sequence[LadderVersion], targets: Targets, moment: datetime
) -> None:
    earlier = session.scalar(select(func.count()).where(League.ladder_id == ladder.id)) or 0
    run = League(
        name=f"{ladder.name}, run {earlier + 1}",
        status=FIRST_STATUS,
        revision=0,
        settings=structs.replace(ladder.settings, anchor=anchor_of(ladder)),
        seeds=[fresh_seed()],
        hidden=False,
        closes_at=moment,
        entries_per_team=ladder.entries_per_team,
        budget_seconds=ladder.budget_seconds,
        ladder_id=ladder.id,
        games_total=max(targets.values()),
    )
    transition(run, "started", moment)
    session.add(run)
    session.flush()
    session.add_all(
        Entry(league_id=run.id, bot=version.bot, version=version, target_games=targets.get(version.id))
        for version in _lineup(roster, targets)
    )
    digest = digest_of(roster)
    for member in roster:
        if member.version_id in targets:
            member.tried_in = digest
