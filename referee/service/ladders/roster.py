"""Which versions belong on a ladder."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from referee.errors import NotFound
from referee.league.estimate import calls_a_game
from referee.league.settings import MAX_BOTS, Settings
from referee.ratings.anchor import Anchor
from referee.ratings.standings import MEAN_ELO
from referee.service.bots.versions import SAMPLE_SUFFIX, is_sample
from referee.service.leagues.eligibility import newest_versions, obstacle
from referee.service.paging import MAX_ID
from referee.store.models import Ladder, Version
from referee.store.models.leagues import LadderVersion


def find_ladder(session: Session, ladder_id: int) -> Ladder:
    if 0 < ladder_id <= MAX_ID and (ladder := session.get(Ladder, ladder_id)):
        return ladder
    raise NotFound(f"There is no ladder {ladder_id}.")


def anchor_of(ladder: Ladder) -> Anchor:
    """Unless the organiser chose it, never `random`: it wins so rarely that no gap to it can be measured."""
    sample = "search" if "search" in ladder.samples and "heuristic" not in ladder.samples else "heuristic"
    return ladder.settings.anchor or Anchor(sample + SAMPLE_SUFFIX, float(MEAN_ELO))


def samples_of(ladder: Ladder) -> set[str]:
    return {*ladder.samples, anchor_of(ladder).name.removesuffix(SAMPLE_SUFFIX)}


def roster_of(session: Session, ladder_id: int) -> Sequence[LadderVersion]:
    """The versions that are on the ladder now."""
    query = select(LadderVersion).where(LadderVersion.ladder_id == ladder_id, LadderVersion.current)
    return session.scalars(query.order_by(LadderVersion.version_id)).all()


def due_versions(session: Session, ladder: Ladder) -> list[Version]:
    """The ladder's sample bots, all of the organiser's own, and those that each team submitted last."""
    samples = {sample + SAMPLE_SUFFIX for sample in samples_of(ladder)}
    taken: Counter[int | None] = Counter()
    turns = []
    for version in sorted(newest_versions(session, None, ready=True).values(), key=lambda found: -found.id):
        bot = version.bot
        if bot.name in samples:
            turns.append((0, version))
        elif not is_sample(bot) and not obstacle(bot, version, ladder.settings.rules.players):
            taken[bot.team_id] += 1
            if bot.team_id is None or taken[bot.team_id] <= ladder.entries_per_team:
                turns.append((taken[bot.team_id], version))
    # If they do not all fit, each team's first bot goes before any team's second.
    return [version for _, version in sorted(turns, key=lambda turn: turn[0])[:MAX_BOTS]]


def seconds_a_set(member: LadderVersion, settings: Settings) -> float:
    """How long a version thinks in one set. Until it has played, this comes from its qualifying game."""
    if member.seconds_a_set is not None:
        return member.seconds_a_set
    return calls_a_game(settings.rules) * min(member.version.reply_ms or 0, settings.deadline_ms) / 1000
