"""What an organiser asks of a league, and the checks that make settings and entries of it."""

from datetime import datetime, timedelta
from typing import Any

from msgspec import Struct, structs
from sqlalchemy.orm import Session

from referee.errors import BadInput, Conflict, NotFound
from referee.hosting.sources import SAMPLES
from referee.league.settings import (
    MAX_BOTS,
    Settings,
    anchor_among,
    check_budget_links,
    check_entrants,
    check_schedule,
    check_settings,
)
from referee.ratings.anchor import Anchor
from referee.service.bots.versions import SAMPLE_SUFFIX, find_bot, sample_bot
from referee.service.leagues.eligibility import newest_versions, obstacle
from referee.service.leagues.lineup import entries_of, find_league
from referee.store.columns import now
from referee.store.models import Bot
from referee.validation import whole_number

YEAR_SECONDS = 366 * 24 * 3600


class LeagueDraft(Struct, forbid_unknown_fields=True):
    """With `bots` or `seeding`, and no `closes_at`, the league starts at once. Otherwise it is open for entries."""

    name: str
    bots: list[str] | None = None
    samples: list[str] = []
    """Sample bots to add, as a yardstick."""
    sets: int | None = None
    rules: dict[str, Any] | None = None
    deadline_ms: int | None = None
    seed: str | None = None
    closes_at: datetime | None = None
    entries_per_team: int = 1
    budget_seconds: int | None = None
    hidden: bool = False
    format: str | None = None
    """round-robin, adaptive, gauntlet or knockout."""
    games: int | None = None
    """The most games that an adaptive league may play."""
    top: int | None = None
    """The places that an adaptive league is to settle, or with `seeding`, how many bots go on to the knockout."""
    seeding: int | None = None
    """The league whose standings seed a knockout. Without `bots`, its bots play."""
    anchor: str | dict[str, Any] | None = None
    """A bot and the rating that it is fixed at, as in `heuristic=1000`."""
    enter_by_default: bool = True
    """Whether a team that has entered no bot when the entries close plays with its newest."""


def settings_of(session: Session, draft: LeagueDraft) -> Settings:
    schedule = check_schedule(draft.format, draft.games, None if draft.seeding is not None else draft.top)
    if draft.seeding is not None and schedule.format != "knockout":
        raise BadInput("Only a knockout can be seeded from another league: choose that format.")
    if draft.budget_seconds is not None and schedule.format != "round-robin":
        raise BadInput("Only a round robin can have a time budget: leave it out for this format.")
    settings = check_settings(draft.rules or {}, draft.sets, draft.deadline_ms, schedule, draft.anchor)
    anchor = settings.anchor and on_a_bot(session, settings.anchor, [*(draft.bots or ())])
    return structs.replace(settings, anchor=anchor, enter_by_default=draft.enter_by_default)


def on_a_bot(session: Session, anchor: Anchor, entered: list[str]) -> Anchor:
    """The anchor under its bot's exact name. A sample bot may be named without its "(sample)"."""
    name = anchor.name.casefold()
    if name.removesuffix(SAMPLE_SUFFIX) in SAMPLES and name not in map(str.casefold, entered):
        return Anchor(name.removesuffix(SAMPLE_SUFFIX) + SAMPLE_SUFFIX, anchor.elo)
    return Anchor(_named(session, anchor.name).name, anchor.elo)


def chosen_bots(session: Session, draft: LeagueDraft, settings: Settings, at_once: bool) -> list[Bot]:
    if len(draft.bots or ()) > MAX_BOTS or len(draft.samples) > len(SAMPLES):
        raise BadInput(f"A league can have at most {MAX_BOTS} bots, and each sample bot once.")
    bots = [_named(session, name) for name in draft.bots or ()]
    if draft.seeding is not None:
        bots = _seeded(session, draft, draft.seeding, bots)
    versions = newest_versions(session, [bot.id for bot in bots])
    for bot in bots:
        if problem := obstacle(bot, versions.get(bot.id), settings.rules.players):
            raise Conflict(problem)
        if at_once and versions[bot.id].status == "checking":
            raise Conflict(
                f"The bot {bot.name} is still playing its qualifying game: try again when it is ready."
            )
    bots += [bot for bot in {sample_bot(session, sample): 0 for sample in draft.samples} if bot not in bots]
    names = [bot.name for bot in bots]
    if at_once or len(bots) >= settings.rules.sides:
        check_entrants(names, settings.rules)
        check_budget_links(settings.schedule, len(names), settings.rules.sides)
    if at_once:
        anchor_among(settings.anchor, names)
    return list(dict.fromkeys(bots))


def check_budget(seconds: int | None) -> int | None:
    return None if seconds is None else whole_number("budget_seconds", seconds, 1, YEAR_SECONDS)


def check_closing(moment: datetime) -> datetime:
    if moment.tzinfo is None:
        raise BadInput("closes_at needs a time zone, as in 2030-05-01T18:00:00+02:00.")
    if not now() < moment < now() + timedelta(seconds=10 * YEAR_SECONDS):
        raise BadInput("The closing time must lie in the future, and within ten years.")
    return moment


def _named(session: Session, name: str) -> Bot:
    try:
        return find_bot(session, name)
    except NotFound as error:
        raise BadInput(str(error)) from None


def _seeded(session: Session, draft: LeagueDraft, league_id: int, chosen: list[Bot]) -> list[Bot]:
    """Bots that are not in those standings come last."""
    try:
        league = find_league(session, league_id)
    except NotFound as error:
        raise BadInput(str(error)) from None
    if league.status != "finished" or league.needs_recount or not league.stands_alone:
        raise Conflict(f"A knockout is seeded from a finished league, and {league.name} is not one.")
    if league.hidden and not draft.hidden:
        raise Conflict(
            f"The seeds would give away the standings of {league.name}: hide this league too, or reveal that one."
        )
    ranks = {entry.bot: entry.rank for entry in entries_of(session, league_id) if entry.rank}
    bots = sorted(chosen or ranks, key=lambda bot: ranks.get(bot, MAX_BOTS + 1))
    return bots if draft.top is None else bots[: whole_number("top", draft.top, 2, MAX_BOTS)]
