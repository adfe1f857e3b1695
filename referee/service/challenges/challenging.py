"""Making a challenge, starting it, and listing a team's."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec import Struct, structs
from sqlalchemy import func, select
from sqlalchemy.orm import Session, aliased

from protocol.rules import Rules
from referee.errors import Conflict, Forbidden, PikkError
from referee.league.settings import Settings
from referee.service.bots.versions import find_bot, is_sample
from referee.service.challenges.opponents import check_playable, opponent_version, own_version, sample_version
from referee.service.ladders.roster import find_ladder
from referee.service.leagues.lineup import entries_of
from referee.service.leagues.progress import update_progress
from referee.service.leagues.seeds import fresh_seed
from referee.service.leagues.transitions import FIRST_STATUS, transition
from referee.service.leagues.views import LeagueBrief, LeagueView, brief_of, get_league
from referee.service.paging import MAX_ID, Page, Paging, newest_first
from referee.service.people.access import Actor, need_sign_in
from referee.service.site import Site
from referee.store.columns import now
from referee.store.models import Bot, Entry, Ladder, League, StoredSet, Version
from referee.store.models.leagues import LadderVersion
from referee.store.sets import read_summaries
from referee.validation import whole_number

DEFAULT_SETS = 10
MAX_SETS = 50
BUDGET_SECONDS = 600
MOST_AN_HOUR = 10
_HOUR = timedelta(hours=1)


class TooManyChallenges(PikkError):
    def __init__(self, wait: timedelta) -> None:
        self.seconds = max(1, math.ceil(wait.total_seconds()))
        super().__init__(
            f"A team can make {MOST_AN_HOUR} challenges in an hour: "
            f"try again in {math.ceil(self.seconds / 60)} min."
        )


class ChallengeDraft(Struct, forbid_unknown_fields=True):
    bot: str
    opponent: str
    """A sample bot, one of the team's own bots, or another team's bot that is on a ladder."""
    version: int | None = None
    opponent_version: int | None = None
    """If `opponent` is the same bot, the default is the version before `version`."""
    sets: int | None = None
    ladder: int | None = None
    """The ladder whose house rules and deadline apply. By default the opponent's, or else the newest."""


class ChallengeBrief(LeagueBrief, kw_only=True):
    wins: int
    draws: int
    losses: int
    """The challenger's, against its opponent. All three are 0 while the organiser hides the results."""


def create_challenge(site: Site, actor: Actor, draft: ChallengeDraft) -> LeagueView:
    need_sign_in(actor)
    sets = whole_number("sets", DEFAULT_SETS if draft.sets is None else draft.sets, 1, MAX_SETS)
    for field, number in ("version", draft.version), ("opponent_version", draft.opponent_version):
        if number is not None:
            whole_number(field, number, 1, MAX_ID)
    with site.database.write() as session:
        bot = find_bot(session, draft.bot)
        if not actor.owns(bot.team_id):
            raise Forbidden("You can make a challenge only with your own bots.")
        ours = own_version(session, bot, draft.version)
        check_playable(site, ours)
        theirs = opponent_version(session, actor, ours, draft.opponent, draft.opponent_version)
        check_playable(site, theirs)
        settings = structs.replace(
            _settings(site, session, draft.ladder, ours, theirs), sets=sets, anchor=None
        )
        if not actor.organiser:
            _check_rate(session, bot.team_id)
        league = League(
            name=f"{_label(ours)} v {_label(theirs)}",
            status=FIRST_STATUS,
            settings=settings,
            seeds=[fresh_seed()],
            hidden=False,
            entries_per_team=settings.rules.sides,
            budget_seconds=BUDGET_SECONDS,
            challenge=True,
        )
        session.add(league)
        session.flush()
        table = [ours, theirs]
        if settings.rules.sides == 3:
            thirds = (sample_version(session, sample) for sample in ("heuristic", "random", "search"))
            table.append(next(third for third in thirds if third.bot not in (bot, theirs.bot)))
        for seat, version in enumerate(table):
            suffix = f" (version {version.number})" if seat and version.bot is bot else ""
            session.add(Entry(league_id=league.id, bot=version.bot, version=version, suffix=suffix))
        _start_if_ready(session, league, now())
    site.changed()
    return get_league(site, actor, league.id)


def start_waiting_challenges(site: Site, moment: datetime) -> None:
    """Those whose sample bot had yet to play its qualifying game."""
    with site.database.read() as session:
        waiting = session.scalars(select(League.id).where(League.challenge, League.status == "open")).all()
    for league_id in waiting:
        with site.database.write() as session:
            league = session.get_one(League, league_id)
            changed = league.status == "open" and _start_if_ready(session, league, moment)
        if changed:
            site.changed()


def list_challenges(site: Site, actor: Actor, paging: Paging) -> Page[ChallengeBrief]:
    """Those that the actor's bots play in, on either side."""
    need_sign_in(actor)
    query = select(League).where(League.challenge)
    if not actor.organiser:
        query = query.where(
            League.id.in_(select(Entry.league_id).join(Bot).where(Bot.team_id == actor.team_id))
        )
    with site.database.read() as session:
        return newest_first(session, query, League.id, paging, lambda found: _brief(session, actor, found))


def _label(version: Version) -> str:
    return version.bot.name if is_sample(version.bot) else f"{version.bot.name} (version {version.number})"


def _brief(session: Session, actor: Actor, league: League) -> ChallengeBrief:
    ours, theirs = (entry.name for entry in entries_of(session, league.id)[:2])
    signs: Counter[int] = Counter()
    if actor.organiser or not league.hidden:
        for games in session.scalars(select(StoredSet.games).where(StoredSet.league_id == league.id)):
            for game in read_summaries(games):
                place, other = (game.result.places[game.seats.index(name)] for name in (ours, theirs))
                signs[(place < other) - (place > other)] += 1
    return ChallengeBrief(**structs.asdict(brief_of(league)), wins=signs[1], draws=signs[0], losses=signs[-1])


def _start_if_ready(session: Session, league: League, moment: datetime) -> bool:
    statuses = {entry.version.status for entry in entries_of(session, league.id) if entry.version}
    if "rejected" in statuses:
        league.note = "It could not start, because the sample bot did not pass its qualifying game."
        transition(league, "cancelled", moment)
    elif "checking" not in statuses:
        transition(league, "started", moment)
    update_progress(session, league)
    return league.status != "open"


def _settings(
    site: Site, session: Session, ladder_id: int | None, ours: Version, theirs: Version
) -> Settings:
    ladders: Sequence[Ladder]
    if ladder_id is None:
        has_opponent = select(LadderVersion).where(
            LadderVersion.ladder_id == Ladder.id, LadderVersion.version_id == theirs.id, LadderVersion.current
        )
        ladders = session.scalars(
            select(Ladder).order_by(has_opponent.exists().desc(), Ladder.id.desc())
        ).all()
        deadline_ms = site.options.qualifying_deadline_ms
        usual = [Settings(Rules(players=players), deadline_ms=deadline_ms) for players in (4, 2, 3)]
    else:
        ladders, usual = [find_ladder(session, ladder_id)], []
    for settings in *(ladder.settings for ladder in ladders), *usual:
        if all(
            not version.info or settings.rules.players in version.info.players for version in (ours, theirs)
        ):
            return settings
    where = "at any one table size" if usual else f"with {ladders[0].settings.rules.players} players"
    raise Conflict(f"The bots {ours.bot.name} and {theirs.bot.name} cannot both play {where}.")


def _check_rate(session: Session, team_id: int | None) -> None:
    """Being challenged costs a team nothing, or a rival could use up its turns."""
    any_entry = aliased(Entry)
    first = select(func.min(any_entry.id)).where(any_entry.league_id == League.id).correlate(League)
    made = select(League.created_at).join(Entry).join(Bot).where(League.challenge, Bot.team_id == team_id)
    made = made.where(League.created_at > now() - _HOUR, Entry.id == first.scalar_subquery())
    if oldest := session.scalar(made.order_by(League.id.desc()).offset(MOST_AN_HOUR - 1).limit(1)):
        raise TooManyChallenges(oldest + _HOUR - now())
