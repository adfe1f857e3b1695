"""Which versions may meet in a challenge, and under which settings."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from referee.errors import BadInput, Conflict, Forbidden
from referee.hosting.sources import SAMPLES
from referee.service.bots.versions import SAMPLE_SUFFIX, bot_named, find_version, is_sample, sample_bot
from referee.service.leagues.eligibility import newest_versions
from referee.service.people.access import Actor, key_of, need_sign_in
from referee.service.site import Site
from referee.store.models import Bot, Version
from referee.store.models.leagues import LadderVersion


def own_version(session: Session, bot: Bot, number: int | None) -> Version:
    """By default the one that would play on a ladder."""
    ready = newest_versions(session, [bot.id], ready=True).get(bot.id) if number is None else None
    return ready or find_version(session, bot.name, number)


def sample_version(session: Session, sample: str) -> Version:
    """The first time, it has yet to play its qualifying game."""
    return own_version(session, sample_bot(session, sample), None)


def opponent_version(session: Session, actor: Actor, ours: Version, name: str, number: int | None) -> Version:
    """`heuristic` means the sample bot, unless a bot that may be challenged has that very name."""
    bot = bot_named(session, name)
    if bot is ours.bot and number is None:
        return _version_before(session, ours)
    if bot and not is_sample(bot):
        if actor.owns(bot.team_id):
            return own_version(session, bot, number)
        if public := _open_to_all(session, bot):
            if number in (None, public.number):
                return public
            raise Forbidden(f"Only version {public.number} of {bot.name} can be challenged by another team.")
    if (sample := key_of(name).removesuffix(SAMPLE_SUFFIX)) in SAMPLES:
        version = sample_version(session, sample)
        return version if number is None else find_version(session, version.bot.name, number)
    find_version(session, name, None)
    raise Forbidden(
        f"The bot {name} is on no ladder, so it cannot be challenged: "
        "choose a sample bot, one of your own, or one that is on a ladder."
    )


def check_playable(site: Site, version: Version) -> None:
    which = f"Version {version.number} of {version.bot.name}"
    if version.status == "rejected":
        raise Conflict(f"{which} did not pass its qualifying game, so it cannot play.")
    if version.status == "checking" and not is_sample(version.bot):
        raise Conflict(f"{which} is still playing its qualifying game: try again when it is ready.")
    if version.source.kind in ("image", "code") and not site.uploads.path(version.source.value).is_file():
        raise Conflict(
            f"{which} can no longer play, because the site does not have its upload any more. "
            "An image is removed once a newer version is ready. Submit it again under another name to play it."
        )


def list_choices(site: Site, actor: Actor) -> tuple[list[str], list[str]]:
    """The names of the actor's bots that are ready, and of the other bots that are on a ladder."""
    need_sign_in(actor)
    with site.database.read() as session:
        own = session.scalars(select(Bot.id).where(Bot.team_id == actor.team_id)).all()
        ready = newest_versions(session, None if actor.organiser else own, ready=True).values()
        ours = {version.bot for version in ready}
        others = {
            *session.scalars(select(Bot).join(Version).join(LadderVersion).where(LadderVersion.current))
        }
        return _names(ours), _names(others - ours)


def _names(bots: set[Bot]) -> list[str]:
    return sorted((bot.name for bot in bots if not is_sample(bot)), key=key_of)


def _version_before(session: Session, ours: Version) -> Version:
    earlier = select(Version).where(Version.bot_id == ours.bot_id, Version.number < ours.number)
    earlier = earlier.where(Version.status == "ready").order_by(Version.number.desc())
    if version := session.scalar(earlier.limit(1)):
        return version
    raise BadInput(
        f"The bot {ours.bot.name} has no ready version before version {ours.number}: "
        "choose another opponent, or give the opponent's version."
    )


def _open_to_all(session: Session, bot: Bot) -> Version | None:
    """Its version on a ladder. The organiser's copy of a sample bot needs no ladder."""
    on_ladder = select(Version).join(LadderVersion).where(LadderVersion.current, Version.bot_id == bot.id)
    if version := session.scalar(on_ladder.order_by(Version.id.desc()).limit(1)):
        return version
    version = own_version(session, bot, None)
    return version if bot.team_id is None and version.source.kind == "sample" else None
