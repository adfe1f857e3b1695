"""What a team can change about a bot: which version plays, whether it plays at all, and a second check."""

from itertools import pairwise

from msgspec import UNSET, Struct, UnsetType
from sqlalchemy import select
from sqlalchemy.orm import Session

from referee.errors import Conflict, Forbidden
from referee.service.bots.versions import BotView, find_bot, find_version, is_sample, view_of
from referee.service.leagues.eligibility import is_stand_in
from referee.service.people.access import Actor, need_sign_in
from referee.service.site import Site
from referee.store.columns import now
from referee.store.models import Bot, Choice, Entry, League, Version


class BotChanges(Struct, forbid_unknown_fields=True):
    """What is left out stays as it is."""

    active_version: int | UnsetType | None = UNSET
    """None for the newest version that is ready, whichever that is."""
    retired: bool | UnsetType = UNSET


def change_bot(site: Site, actor: Actor, name: str, changes: BotChanges) -> BotView:
    """A league whose entries have closed keeps the choice that stood at its closing time."""
    need_sign_in(actor)
    with site.database.write() as session:
        bot = _own_bot(session, actor, name)
        if is_sample(bot):
            raise Conflict("The site's own sample bots cannot be retired or held at a version.")
        before = bot.choice()
        number = before.version if changes.active_version is UNSET else changes.active_version
        retired = before.retired if changes.retired is UNSET else changes.retired
        if number is not None and number != before.version:
            _check_playable(session, find_version(session, name, number))
        if (number, retired) != (before.version, before.retired):
            bot.choices = _still_needed(session, [*(bot.choices or ()), Choice(now(), number, retired)])
        view = view_of(find_version(session, name, None), actor)
    site.changed()
    return view


def check_again(site: Site, actor: Actor, name: str, number: int | None = None) -> BotView:
    """The version keeps its number and its time, and gets a new verdict."""
    need_sign_in(actor)
    with site.database.write() as session:
        bot = _own_bot(session, actor, name)
        version = find_version(session, name, number)
        _need_file(version)
        unfinished = select(League).join(Entry, Entry.league_id == League.id).where(League.ended_at.is_(None))
        if league := session.scalar(
            unfinished.where(Entry.version_id == version.id, ~Entry.withdrawn).limit(1)
        ):
            raise Conflict(
                f"Version {version.number} is playing in {league.name}: check it when that has ended."
            )
        # Or a team could change what a closed league fields, and hold up its start without end.
        closed = unfinished.where(Entry.bot_id == bot.id, League.status == "open", League.closes_at <= now())
        if not actor.organiser and (league := session.scalar(closed.limit(1))):
            raise Conflict(f"The entries of {league.name} have closed: until it starts, ask the organiser.")
        version.status, version.reason, version.recheck = "checking", None, True
        view = view_of(version, actor)
    site.changed()
    return view


def _own_bot(session: Session, actor: Actor, name: str) -> Bot:
    bot = find_bot(session, name)
    if not actor.owns(bot.team_id):
        raise Forbidden("Only a bot's team and the organiser can change it.")
    if bot.team and bot.team.deleted:
        raise Conflict(f"The team of {bot.name} was deleted, and its code with it.")
    return bot


def _check_playable(session: Session, version: Version) -> None:
    if version.status != "ready":
        raise Conflict(f"Version {version.number} is {version.status}: choose one that is ready.")
    if is_stand_in(session, version):
        raise Conflict(f"Version {version.number} is a copy of a sample bot: choose one of the team's own.")
    _need_file(version)


def _need_file(version: Version) -> None:
    if version.source.kind == "image" and not version.size:
        raise Conflict(f"The image of version {version.number} is no longer stored: submit it again.")


def _still_needed(session: Session, choices: list[Choice]) -> list[Choice]:
    """The present choice, and each that stood when a league closed."""
    closes = session.scalars(select(League.closes_at).where(League.closes_at >= choices[0].at)).all()
    stood = [one for one, later in pairwise(choices) if any(at and one.at <= at < later.at for at in closes)]
    return [*stood, choices[-1]]
