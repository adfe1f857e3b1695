"""One league in play: its planner in memory, kept in step with its rows in the database."""

import logging
import threading
from collections.abc import Callable

from msgspec import structs
from sqlalchemy.orm import Session

from referee.execution.dispatcher import ActiveLeague, Share
from referee.hosting.conditions import Conditions
from referee.league.estimate import last_round_within
from referee.league.pairings import rounds_a_pass
from referee.league.plan import Format, Plan
from referee.league.planner import Planner
from referee.service.bots.versions import entrant_of
from referee.service.leagues.lineup import entries_of
from referee.service.leagues.progress import update_progress
from referee.service.leagues.transitions import transition
from referee.service.results.derived import update_results
from referee.service.site import Site
from referee.store.columns import now
from referee.store.models import Entry, League, StoredSet
from referee.store.sets import PackedSet, add_sets, pack_set, read_summaries, scan

log = logging.getLogger(__name__)

SAVE_SECONDS = 0.5
LAST_REPORTS_SECONDS = 0.2
"""After a cancel, how long the reports of sets that had already ended may take to come in."""


class RunningLeague(ActiveLeague):
    def __init__(self, site: Site, league_id: int, clock: Callable[[], float]) -> None:
        self.id = league_id
        self.saved_for_good = threading.Event()
        self._site = site
        self._clock = clock
        self._unsaved: list[list[bytes]] = []
        self._saved_at = self._ticked_at = clock()
        self._cancelled_at: float | None = None
        self._saved_trouble: object = None
        self._outdated = False
        """Its bots, versions or seeds have changed. It stores nothing more, and is then loaded again."""
        with site.database.read() as session:
            league = session.get_one(League, league_id)
            plan, format_ = self._read(session, league), self._choose_format(session, league)
            super().__init__(Planner(plan, format_), lambda played: self._unsaved.append(played.records))
            self.share = self._choose_share(session, league)
        self._seeds = league.seeds
        self._seconds = league.seconds_played

        names = {id_: name for name, id_ in self._entry_ids.items()}
        where = StoredSet.number, StoredSet.round, StoredSet.first, StoredSet.second, StoredSet.third
        for _, games, number, round_, *ids in scan(site.database, league_id, StoredSet.games, *where):
            pairing = tuple(names[id_] for id_ in ids if id_)
            self.planner.restore(pairing, number, round_, read_summaries(games))
        self._follow_status(league)
        progress = {"sets_done": self.planner.sets_done, "sets_total": self.planner.sets_total}
        log.info("A league is in play", extra={"league": league_id, **progress})

    @property
    def cancelled(self) -> bool:
        return self._cancelled_at is not None

    @property
    def over(self) -> bool:
        """Whether no more sets will come in."""
        if self._outdated:
            return not self.batches
        if self._cancelled_at is None:
            return self.planner.finished
        return not self.batches or self._clock() > self._cancelled_at + LAST_REPORTS_SECONDS

    def refresh(self, revision: int) -> None:
        """Read the league again if it has changed, or if the hosts that teams may use have."""
        if (revision, self._site.options) != (self._revision, self._options):
            with self._site.database.read() as session:
                self._follow(session)

    def save(self, at_once: bool = False) -> None:
        """Store the sets that have ended. If that fails, no batch is sent until it has worked."""
        moment = self._clock()
        if self.batches:
            self._seconds += moment - self._ticked_at
        self._ticked_at = moment
        due = self._unsaved and moment - self._saved_at > SAVE_SECONDS
        if at_once or due or self.held or self._trouble() != self._saved_trouble:
            self.held = True
            self._keep_to_budget()
            self._write()
            self.held, self._saved_at = False, moment

    def end(self) -> None:
        """Work out the last results, and finish the league unless it was cancelled or changed meanwhile."""
        update_results(self._site, self.id)
        with self._site.database.write() as session:
            league = session.get(League, self.id)
            if not league or self._outdated or (not self.cancelled and league.revision != self._revision):
                return
            self._wrap_up(session, league)
            if self.cancelled:
                return
            transition(league, "finished", now())
        log.info("A league has finished", extra={"league": self.id, "games": league.games_done})
        self._site.changed()

    # A ladder's run and a challenge differ from a league in the next six methods.

    def _choose_format(self, session: Session, league: League) -> Format | None:
        """None for the one that the league's settings name."""
        return None

    def _choose_share(self, session: Session, league: League) -> Share:
        return self.share

    def _pack(self) -> list[PackedSet]:
        return [pack_set(lines, self._entry_ids) for lines in self._unsaved]

    def _cannot_play(self, session: Session, league: League, entry: Entry) -> None:
        """Its games wait for the organiser."""

    def _halt(self, league: League, reason: str) -> None:
        transition(league, "paused", now())
        league.note = reason
        log.error("A league is paused", extra={"league": self.id, "failure": reason})

    def _wrap_up(self, session: Session, league: League) -> None:
        """Called once its last results are stored."""

    def _trouble(self) -> object:
        """What the organiser or a team must hear of without waiting for the next set."""
        return self.planner.paused, {*self.planner.absent}, {*self.planner.unplayable}

    def _write(self) -> None:
        packed = self._pack()
        with self._site.database.write() as session:
            if not (league := self._follow(session)):
                return
            add_sets(session, self.id, packed)
            if self._trouble() != self._saved_trouble:
                self._write_trouble(session, league)
            update_progress(session, league, self.planner)
            league.seconds_played = self._seconds
        # Only now, so that nothing is forgotten if the commit fails.
        self._saved_trouble = self._trouble()
        self._unsaved.clear()
        self.refresh(league.revision)

    def _write_trouble(self, session: Session, league: League) -> None:
        planner = self.planner
        absent, unplayable = planner.absent, planner.unplayable
        for entry in entries_of(session, self.id):
            name = entry.name
            entry.absent = absent.get(name, entry.absent)
            entry.unplayable = unplayable.get(name)
            if entry.unplayable:
                self._cannot_play(session, league, entry)
        # After a withdrawal the planner is revised and resumed, so there is no need to pause.
        if planner.paused and league.status == "running" and league.revision == self._revision:
            self._halt(league, planner.paused)

    def _follow(self, session: Session) -> League | None:
        """Take in any change. A late bot or another version comes with a new seed, and needs a new planner."""
        league = session.get(League, self.id)
        if not league or league.seeds != self._seeds:
            self._outdated = self.stopping = True
            return None
        if (league.revision, self._site.options) != (self._revision, self._options):
            self._take_changes(session, league)
        return league

    def _take_changes(self, session: Session, league: League) -> None:
        self.planner.revise(self._read(session, league))
        self._follow_status(league)

    def _follow_status(self, league: League) -> None:
        self._keep_to_budget()
        self.stopping = league.status != "running"
        if league.status == "running":
            self.planner.resume()
        elif league.status == "cancelled" and not self.cancelled:
            self._cancelled_at = self._clock()

    def _keep_to_budget(self) -> None:
        if self._budget:
            if self.planner.plan.last_round is None:
                self.planner.revise(
                    structs.replace(self.planner.plan, last_round=max(1, self.planner.highest_round))
                )
            plan = self.planner.plan
            last = last_round_within(self.planner, self._seconds, self._budget)
            if plan.schedule.format == "round-robin":  # or rounds that it does not have would count as done
                last = min(
                    last, plan.seeds[-1][0] - 1 + plan.sets * rounds_a_pass(len(plan.names), plan.sides)
                )
            if last != self.planner.plan.last_round:
                self.planner.revise(structs.replace(self.planner.plan, last_round=last))

    def _read(self, session: Session, league: League) -> Plan:
        entries = entries_of(session, league.id)
        self._revision, self._options = league.revision, self._site.options
        self._budget = league.budget_seconds
        self._entry_ids = {entry.name: entry.id for entry in entries}
        return Plan(
            key=self._site.league_key(league.id),
            entrants=tuple(
                structs.replace(entrant_of(self._site, entry.version), name=entry.name)
                for entry in entries
                if entry.version
            ),
            conditions=Conditions(league.settings.rules, league.settings.deadline_ms),
            sets=league.settings.sets,
            seeds=tuple((seed.first_round, seed.value) for seed in league.seeds),
            withdrawn=frozenset(entry.name for entry in entries if entry.withdrawn),
            schedule=league.settings.schedule,
        )


def in_play(site: Site) -> dict[int, RunningLeague]:
    """The leagues that the dispatcher has now, by id. Any thread may ask."""
    leagues = list(site.dispatcher.leagues) if site.dispatcher else []
    return {league.id: league for league in leagues if isinstance(league, RunningLeague)}
