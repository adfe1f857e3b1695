"""A league's seeds. Whoever knows one knows every deal, so no team may be able to find it out."""

import secrets
from collections.abc import Iterable
from itertools import pairwise

from sqlalchemy import select
from sqlalchemy.orm import Session

from referee.errors import BadInput, Conflict
from referee.league.settings import check_seed
from referee.service.leagues.eligibility import newest_versions
from referee.store.models import Entry, League, Seed, Version

MIN_TYPED_SEED = 32
_MIN_VARIETY = 12


def fresh_seed(first_round: int = 1) -> Seed:
    return Seed(first_round, secrets.token_hex(32), typed=False)


def first_seed(typed: str | None) -> Seed:
    return fresh_seed() if typed is None else Seed(1, check_seed(typed), typed=True)


def guessable(seed: Seed) -> bool:
    """Short, or made of repeats and runs such as "abcd". Its hash is public, so guesses can be tested."""
    variety = {(a, b) for a, b in pairwise(seed.value) if abs(ord(a) - ord(b)) > 1}
    return seed.typed and (len(seed.value.strip()) < MIN_TYPED_SEED or len(variety) < _MIN_VARIETY)


def any_team_code(versions: Iterable[Version | None]) -> bool:
    return any(version and version.bot.team_id and version.source.kind != "sample" for version in versions)


def check_typed_seed(session: Session, league: League, takes_entries: bool) -> None:
    """Where a team's code plays, or could come to play, a typed seed must be unused and hard to guess."""
    seed = league.seeds[0]
    if not seed.typed:
        return
    exposed = takes_entries or _has_team_code(session, [league.id])
    others = session.execute(select(League.id, League.seeds, League.status).where(League.id != league.id))
    sharing = {
        id_: status for id_, seeds, status in others if any(seed.value == other.value for other in seeds)
    }
    # A league's end publishes its seed, which would give away the deals of the other.
    if sharing and (exposed or "open" in sharing.values() or _has_team_code(session, sharing)):
        raise Conflict(
            f"League {min(sharing)} has this seed, so a team could know the cards: leave the seed out, or type another."
        )
    if exposed and guessable(seed):
        raise BadInput(
            "A team could guess this seed and know the cards: leave the seed out, "
            f"or type at least {MIN_TYPED_SEED} random characters."
        )


def _has_team_code(session: Session, league_ids: Iterable[int]) -> bool:
    entries = session.scalars(select(Entry).where(Entry.league_id.in_(league_ids))).all()
    newest = newest_versions(session, [entry.bot_id for entry in entries])
    return any_team_code(entry.version or newest.get(entry.bot_id) for entry in entries)
