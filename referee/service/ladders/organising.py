"""Creating a ladder, stopping and starting it, and deleting it."""

from typing import Any

from msgspec import Struct, structs
from sqlalchemy import delete

from referee.errors import BadInput
from referee.hosting.sources import SAMPLES, sample_source
from referee.league.settings import MAX_BOTS, check_settings
from referee.ratings.anchor import Anchor
from referee.service.bots.versions import SAMPLE_SUFFIX, sample_bot
from referee.service.ladders.pooling import forget_results
from referee.service.ladders.roster import find_ladder, roster_of, samples_of
from referee.service.ladders.views import LadderView, get_ladder
from referee.service.leagues.drafts import YEAR_SECONDS, check_budget
from referee.service.leagues.editing import delete_leagues, stop_leagues
from referee.service.people.access import Actor, need_organiser
from referee.service.site import Site
from referee.store.columns import now
from referee.store.models import Ladder, League
from referee.store.models.leagues import LadderVersion
from referee.validation import check_name, whole_number


class LadderDraft(Struct, forbid_unknown_fields=True):
    name: str
    every_seconds: int = 3600
    """The least time between two tries of a bot that could not play. A new version never waits for it."""
    samples: list[str] = []
    sets: int | None = None
    """A new version is placed about as well as by a round robin with this many sets per pairing."""
    rules: dict[str, Any] | None = None
    deadline_ms: int | None = None
    budget_seconds: int | None = None
    """For each run."""
    entries_per_team: int = 1
    anchor: str | dict[str, Any] | None = None
    """A sample bot and its rating, as in `heuristic=1000`."""


def create_ladder(site: Site, actor: Actor, draft: LadderDraft) -> LadderView:
    need_organiser(actor)
    settings = check_settings(draft.rules or {}, draft.sets, draft.deadline_ms, anchor=draft.anchor)
    ladder = Ladder(
        name=check_name(draft.name, "ladder"),
        settings=structs.replace(settings, anchor=settings.anchor and _on_a_sample(settings.anchor)),
        samples=sorted({sample_source(sample).value for sample in draft.samples}),
        budget_seconds=check_budget(draft.budget_seconds),
        every_seconds=whole_number("every_seconds", draft.every_seconds, 1, YEAR_SECONDS),
        entries_per_team=whole_number("entries_per_team", draft.entries_per_team, 1, MAX_BOTS),
        next_at=now(),
    )
    with site.database.write() as session:
        session.add(ladder)
    site.changed()
    return get_ladder(site, actor, ladder.id)


def set_running(site: Site, actor: Actor, ladder_id: int, running: bool) -> LadderView:
    """Stop a ladder after the runs that are under way, or have it try again now whatever still needs games."""
    need_organiser(actor)
    with site.database.write() as session:
        ladder = find_ladder(session, ladder_id)
        ladder.next_at = now() if running else None
        if running:
            for sample in samples_of(ladder):
                sample_bot(session, sample)
            for member in roster_of(session, ladder.id):
                member.tried_in = member.tried_in and ""
    site.changed()
    return get_ladder(site, actor, ladder_id)


def delete_ladder(site: Site, actor: Actor, ladder_id: int) -> None:
    """With all its runs and their games."""
    set_running(site, actor, ladder_id, False)
    stop_leagues(site, actor, League.ladder_id == ladder_id)
    with site.database.write() as session:
        delete_leagues(session, League.ladder_id == ladder_id)
        session.execute(delete(LadderVersion).where(LadderVersion.ladder_id == ladder_id))
        session.execute(delete(Ladder).where(Ladder.id == ladder_id))
    forget_results(site, ladder_id)
    site.changed()


def _on_a_sample(anchor: Anchor) -> Anchor:
    sample = anchor.name.lower().removesuffix(SAMPLE_SUFFIX)
    if sample not in SAMPLES:
        raise BadInput(
            f"A ladder's anchor must never change, so it must be a sample bot: choose from {', '.join(SAMPLES)}."
        )
    return Anchor(sample + SAMPLE_SUFFIX, anchor.elo)
