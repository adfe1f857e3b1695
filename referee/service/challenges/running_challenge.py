"""A challenge in play."""

from sqlalchemy.orm import Session

from referee.execution.dispatcher import Rank, Share
from referee.service.leagues.lineup import add_note, entries_of
from referee.service.leagues.running_league import RunningLeague
from referee.service.leagues.transitions import transition
from referee.store.columns import now
from referee.store.models import League


class RunningChallenge(RunningLeague):
    def _choose_share(self, session: Session, league: League) -> Share:
        return Share("challenges", entries_of(session, self.id)[0].bot.team_id, rank=Rank.CHALLENGE)

    def _halt(self, league: League, reason: str) -> None:
        """A team cannot resume a league, and can simply make another challenge."""
        add_note(league, reason.replace("is paused", "has ended"))
        transition(league, "cancelled", now())
