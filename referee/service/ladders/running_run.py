"""A ladder's run in play."""

from collections.abc import Sequence

from sqlalchemy import select, union
from sqlalchemy.orm import Session

from referee.execution.dispatcher import Rank, Share
from referee.league.formats.placement import Contender, Placement
from referee.league.plan import Format
from referee.service.ladders.pooling import results_of
from referee.service.ladders.roster import anchor_of, roster_of, seconds_a_set
from referee.service.leagues.lineup import add_note, entries_of, withdraw_after_start
from referee.service.leagues.running_league import RunningLeague
from referee.store.models import Entry, Ladder, League, StoredSet
from referee.store.sets import PackedSet


class RunningRun(RunningLeague):
    _placement: Placement | None = None
    """None for a round robin that an earlier release began."""

    def end(self) -> None:
        self._table = results_of(self._site, self._ladder_id).ranking(exact=True).ranking.standings
        super().end()

    def _choose_format(self, session: Session, league: League) -> Format | None:
        ladder, entries = session.get_one(Ladder, league.ladder_id), entries_of(session, self.id)
        self._ladder_id = ladder.id
        if not any(entry.target_games for entry in entries):
            return None
        seconds = {m.version_id: seconds_a_set(m, league.settings) for m in roster_of(session, ladder.id)}
        bots = {
            entry.name: Contender(
                entry.bot.team_id, seconds.get(entry.version_id or 0, 0), entry.target_games or 0
            )
            for entry in entries
        }
        known = results_of(self._site, ladder.id).tally_among({entry.version_id or 0 for entry in entries})
        self._placement = Placement(known, bots, anchor_of(ladder).name, self._budget_used)
        self._drop_replaced(session)
        return self._placement

    def _choose_share(self, session: Session, league: League) -> Share:
        entries = entries_of(session, self.id)
        teams = frozenset(entry.bot.team_id or entry.name for entry in entries if entry.target_games)
        return Share(("ladder", league.ladder_id), teams, max(1, len(teams)), Rank.LADDER)

    def _take_changes(self, session: Session, league: League) -> None:
        self._drop_replaced(session)
        super()._take_changes(session, league)

    def _drop_replaced(self, session: Session) -> None:
        if self._placement:
            present = {member.version_id for member in roster_of(session, self._ladder_id)}
            entries = entries_of(session, self.id)
            self._placement.drop([entry.name for entry in entries if entry.version_id not in present])

    def _budget_used(self) -> float:
        return max(self._seconds, 0.001) / self._budget if self._budget else 0

    def _keep_to_budget(self) -> None:
        if not self._placement:
            super()._keep_to_budget()

    def _pack(self) -> list[PackedSet]:
        """A bot may think for longer than it did in its qualifying game."""
        sets, names = super()._pack(), {id_: name for name, id_ in self._entry_ids.items()}
        if self._placement:
            for entry_id, counts in (item for packed in sets for item in packed.counts.items()):
                bot = self._placement.bots[names[entry_id]]
                bot.seconds = (bot.seconds + counts.statistics.total_ms / 1000) / 2
        return sets

    def _cannot_play(self, session: Session, league: League, entry: Entry) -> None:
        """The other bots must not wait for the organiser."""
        add_note(
            league, f"The bot {entry.name} cannot play, and was left out of this run. {entry.unplayable}"
        )
        withdraw_after_start(session, league, entry)

    def _wrap_up(self, session: Session, league: League) -> None:
        entries, played = entries_of(session, self.id), self._entries_with_sets(session)
        self._tell_ladder(
            session, league, [entry for entry in entries if entry.id in played or entry.withdrawn]
        )
        rows = {row.name: row for row in self._table.standings}
        for entry in entries:
            if entry.id in played and not entry.withdrawn and (row := rows.get(entry.name)):
                entry.rank, entry.elo = row.rank, row.elo  # a place in one run alone would say little
            elif not (entry.id in played or entry.target_games or entry.withdrawn):
                session.delete(entry)
        league.revision += 1

    def _entries_with_sets(self, session: Session) -> set[int]:
        sides = StoredSet.first, StoredSet.second, StoredSet.third
        return {
            *session.scalars(union(*(select(side).where(StoredSet.league_id == self.id) for side in sides)))
        }

    def _tell_ladder(self, session: Session, league: League, entries: Sequence[Entry]) -> None:
        members = {member.version_id: member for member in roster_of(session, self._ladder_id)}
        failed = self._placement.dropped if self._placement else ()
        for entry in entries:
            if member := members.get(entry.version_id or 0):
                if entry.name in failed and not member.out_of_action:
                    member.tried_in = ""  # it gets one more try, even if nothing else changes
                member.out_of_action = entry.name in failed
                if (counted := entry.statistics).calls:
                    member.seconds_a_set = (
                        counted.total_ms / 1000 / counted.games * league.settings.rules.sides
                    )
