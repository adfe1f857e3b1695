"""One league in play: its schedule in memory, kept in step with its rows in the database."""

import logging
import time

from msgspec import structs
from sqlalchemy.orm import Session

from referee.execution.dispatcher import ActiveLeague
from referee.hosting.conditions import Conditions
from referee.league.estimate import last_round_within
from referee.league.planner import Plan, Planner
from referee.service.bots.versions import entrant_of
from referee.service.leagues.lineup import entries_of
from referee.service.results.rating_history import update_history
from referee.service.site import Site
from referee.store.columns import now
from referee.store.models import League, StoredSet
from referee.store.sets import add_sets, scan

log = logging.getLogger(__name__)

SAVE_SECONDS = 0.5
_SETS_A_COMMIT = 500


class RunningLeague:
    def __init__(self, site: Site, league_id: int) -> None:
        self._site = site
        self._id = league_id
        self._entry_ids: dict[str, int] = {}
        self._unsaved: list[list[bytes]] = []
        self._saved_at = self._ticked_at = time.monotonic()
        with site.database.read() as session:
            league = session.get_one(League, league_id)
            self.planner = Planner(self._read(session, league))
        self._seconds = league.seconds_played
        self.running = ActiveLeague(self.planner, lambda played: self._unsaved.append(played.records))

        names = {id_: name for name, id_ in self._entry_ids.items()}
        columns = StoredSet.number, StoredSet.first, StoredSet.second, StoredSet.third
        for _, number, *ids in scan(site.database, league_id, *columns):
            self.planner.restore(tuple(names[id_] for id_ in ids if id_), number)
        log.info("A league is in play", extra={"league": league_id, "sets_done": self.planner.sets_done})
        self._keep_to_budget()

    def refresh(self, revision: int) -> None:
        """Read the league again if a person has changed it, or the hosts that teams may use."""
        if (revision, self._site.options) != (self._revision, self._options):
            with self._site.database.read() as session:
                league = session.get_one(League, self._id)
                self._take_changes(session, league)

    def _take_changes(self, session: Session, league: League) -> None:
        self.planner.revise(self._read(session, league))
        self._keep_to_budget()
        self.running.held = self._paused
        if not self._paused:
            self.planner.resume()

    def save(self, at_once: bool = False) -> bool:
        """Store the sets that have ended, and say whether the league has. Until they are stored, none is sent."""
        moment = time.monotonic()
        planner = self.planner
        if self.running.batches:
            self._seconds += moment - self._ticked_at
        self._ticked_at = moment
        due = self._unsaved and (at_once or moment - self._saved_at > SAVE_SECONDS)
        if due or planner.finished or (planner.paused and not self._paused):
            self.running.held = True
            self._keep_to_budget()
            self._write()
            self._saved_at = moment
        self.running.held = self._paused
        return planner.finished and self._finish()

    def _write(self) -> None:
        planner, sides = self.planner, self.planner.plan.conditions.rules.sides
        with self._site.database.write() as session:
            league = session.get_one(League, self._id)
            if league.status != "cancelled":
                for start in range(0, len(self._unsaved), _SETS_A_COMMIT):
                    add_sets(
                        session, self._id, self._entry_ids, self._unsaved[start : start + _SETS_A_COMMIT]
                    )
                if league.revision != self._revision:
                    self._take_changes(session, league)
                league.games_done, league.games_total = (
                    planner.sets_done * sides,
                    planner.sets_total * sides,
                )
                league.rounds_done, league.seconds_played = planner.rounds_done(), self._seconds
            if planner.paused and league.status == "running":
                league.status, league.note = "paused", f"Paused after three failures. {planner.paused}"
                log.error("A league is paused", extra={"league": self._id, "failure": planner.paused})
        self._paused = league.status != "running"
        self._unsaved.clear()

    def _finish(self) -> bool:
        update_history(self._site, self._id)
        with self._site.database.write() as session:
            league = session.get_one(League, self._id)
            if league.revision != self._revision or league.status == "cancelled":
                return False
            league.status, league.ended_at = "finished", now()
        log.info("A league has finished", extra={"league": self._id, "games": league.games_done})
        self._site.changed()
        return True

    def _keep_to_budget(self) -> None:
        if self._budget:
            if self.planner.plan.last_round is None:
                self.planner.revise(
                    structs.replace(self.planner.plan, last_round=max(1, self.planner.highest_round))
                )
            last = last_round_within(self.planner, self._seconds, self._budget)
            if last != self.planner.plan.last_round:
                self.planner.revise(structs.replace(self.planner.plan, last_round=last))

    def _read(self, session: Session, league: League) -> Plan:
        self._revision, self._options = league.revision, self._site.options
        self._paused, self._budget = league.status != "running", league.budget_seconds
        entries = entries_of(session, league.id)
        self._entry_ids = {entry.bot.name: entry.id for entry in entries}
        return Plan(
            key=self._site.league_key(league.id),
            entrants=tuple(entrant_of(self._site, entry.version) for entry in entries if entry.version),
            conditions=Conditions(league.settings.rules, league.settings.deadline_ms),
            sets=league.settings.sets,
            seeds=tuple((seed.first_round, seed.value) for seed in league.seeds),
            withdrawn=frozenset(entry.bot.name for entry in entries if entry.withdrawn),
        )
