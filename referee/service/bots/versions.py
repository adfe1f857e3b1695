"""Bots and their versions. A team owns its bots' names."""

from datetime import datetime
from pathlib import Path

from msgspec import Struct
from sqlalchemy import func, select
from sqlalchemy.orm import Session, aliased

from referee.errors import BadInput, Conflict, Forbidden, NotFound
from referee.hosting.log import log_path
from referee.hosting.sources import Source, sample_source, url_source
from referee.league.batch import Entrant
from referee.service.options import check_team_url, confined
from referee.service.paging import MAX_ID, Page, Paging, newest_first
from referee.service.people.access import ORGANISER, Actor, key_of, need_reader, need_sign_in
from referee.service.people.teams import find_team
from referee.service.site import Site
from referee.store.models import Bot, BotStatus, Team, Version

MAX_BOTS_A_TEAM = 200
SAMPLE_SUFFIX = " (sample)"


class Submission(Struct, forbid_unknown_fields=True):
    name: str
    url: str | None = None
    sample: str | None = None
    image: str | None = None
    """A reference on an allowed registry. The organiser can also name an image on the server."""
    team: str | None = None
    """The organiser can enter a bot for a team."""


class BotView(Struct):
    """One version of a bot. `source`, `reason` and `remark` are None for all but its owner and the organiser."""

    name: str
    version: int
    status: BotStatus
    team: str | None
    kind: str
    isolated: bool
    players: list[int]
    reply_ms: float | None
    submitted_at: datetime
    mine: bool
    source: str | None
    reason: str | None
    remark: str | None
    """Why a ready version does not play at a table size that it declares."""
    active_version: int | None
    """The version that its team chose to play with. None for the newest."""
    retired: bool


def named_source(site: Site, actor: Actor, submission: Submission) -> Source:
    """The sample bot or the URL that a submission names."""
    if submission.sample is not None:
        return sample_source(submission.sample)
    source = url_source(submission.url or "")
    if not actor.organiser:
        check_team_url(site, source)
    return source


def claim_name(session: Session, actor: Actor, name: str, team_name: str | None = None) -> Bot:
    """The actor's bot of this name, which is made if nobody has one."""
    bot, team_id = check_claim(session, actor, name, team_name)
    return bot or _add_bot(session, name, team_id)


def check_claim(
    session: Session, actor: Actor, name: str, team_name: str | None
) -> tuple[Bot | None, int | None]:
    """Refuses a name that the actor may not use. Gives its bot, if there is one yet, and its team's id."""
    if key_of(name).endswith(SAMPLE_SUFFIX):
        raise BadInput(f'Names that end in "{SAMPLE_SUFFIX.strip()}" are kept for the sample bots.')
    team_id = actor.team_id if team_name is None else find_team(session, team_name).id
    if team_id and session.get_one(Team, team_id).deleted:  # while its upload was being unpacked
        raise NotFound("The team was deleted.")
    if not actor.owns(team_id):
        raise Forbidden("Only the organiser can enter a bot for another team.")
    if bot := bot_named(session, name):
        if bot.team_id == team_id:
            return bot, team_id
        if bot.team and bot.team.deleted:
            raise Conflict(f"The name {bot.name} stands in a deleted team's results: choose another.")
        # The organiser too must say whose bot is meant, or a slip would replace a team's entry.
        if actor.organiser:
            owner = f"the team {bot.team.name}: name that team" if bot.team else "you: leave the team out"
            raise Conflict(f"The bot {bot.name} belongs to {owner} to give it a new version.")
        raise Forbidden(f"The name {bot.name} belongs to somebody else: choose another.")
    if (
        team_id
        and (session.scalar(select(func.count()).where(Bot.team_id == team_id)) or 0) >= MAX_BOTS_A_TEAM
    ):
        raise Conflict(
            f"A team can have at most {MAX_BOTS_A_TEAM} bots. Submit a new version of one of them."
        )
    return None, team_id


def add_version(session: Session, actor: Actor, bot: Bot, source: Source, size: int = 0) -> Version:
    number = 1 + (session.scalar(select(func.max(Version.number)).where(Version.bot_id == bot.id)) or 0)
    version = Version(bot=bot, number=number, source=source, by_organiser=actor.organiser, size=size)
    session.add(version)
    session.flush()
    return version


def sample_bot(session: Session, sample: str) -> Bot:
    """The site's own copy of a sample bot, which is entered when it is first wanted."""
    source = sample_source(sample)
    name = source.value + SAMPLE_SUFFIX
    bot = bot_named(session, name) or _add_bot(session, name, None)
    if not session.scalar(
        select(Version.id).where(Version.bot_id == bot.id, Version.status != "rejected").limit(1)
    ):
        add_version(session, ORGANISER, bot, source)
    return bot


def is_sample(bot: Bot) -> bool:
    return bot.key.endswith(SAMPLE_SUFFIX)


def get_bot(site: Site, actor: Actor, name: str, number: int | None = None) -> BotView:
    """The newest version, unless one is named."""
    need_reader(site, actor)
    with site.database.read() as session:
        return view_of(find_version(session, name, number), actor)


def list_bots(
    site: Site, actor: Actor, paging: Paging, mine: bool = False, team: str | None = None
) -> Page[BotView]:
    """The newest version of each bot."""
    need_reader(site, actor)
    later = aliased(Version)
    query = select(Version).where(
        ~select(later.id).where(later.bot_id == Version.bot_id, later.number > Version.number).exists(),
        Version.bot_id.not_in(select(Bot.id).join(Bot.team).where(Team.deleted)),
    )
    if mine:
        need_sign_in(actor)
        query = query.where(Version.bot_id.in_(select(Bot.id).where(Bot.team_id == actor.team_id)))
    with site.database.read() as session:
        if team is not None:
            query = query.where(
                Version.bot_id.in_(select(Bot.id).where(Bot.team_id == find_team(session, team).id))
            )
        return newest_first(session, query, Version.id, paging, lambda version: view_of(version, actor))


def list_versions(site: Site, actor: Actor, name: str, paging: Paging) -> Page[BotView]:
    need_reader(site, actor)
    with site.database.read() as session:
        query = select(Version).where(Version.bot_id == find_bot(session, name).id)
        return newest_first(session, query, Version.id, paging, lambda version: view_of(version, actor))


def read_log(site: Site, actor: Actor, name: str, number: int | None = None) -> str:
    path = own_log(site, actor, name, number)
    return path.read_text("utf-8", errors="replace") if path.exists() else ""


def own_log(site: Site, actor: Actor, name: str, number: int | None) -> Path:
    need_sign_in(actor)
    with site.database.read() as session:
        version = find_version(session, name, number)
        if not actor.owns(version.bot.team_id):
            raise Forbidden("Only a bot's team and the organiser can read its log.")
    return log_path(site.logs, log_name(version))


def bot_named(session: Session, name: str) -> Bot | None:
    return session.scalar(select(Bot).where(Bot.key == key_of(name)))


def find_bot(session: Session, name: str) -> Bot:
    if bot := bot_named(session, name):
        return bot
    raise NotFound(f"There is no bot named {name[:64]!r}.")


def find_version(session: Session, name: str, number: int | None) -> Version:
    bot = find_bot(session, name)
    query = select(Version).where(Version.bot_id == bot.id).order_by(Version.number.desc()).limit(1)
    if number is not None:
        query = query.where(Version.number == (number if 0 < number <= MAX_ID else 0))
    if version := session.scalar(query):
        return version
    raise NotFound(f"The bot {bot.name} has no version {number}.")


def log_name(version: Version) -> str:
    return f"version-{version.id}"


def source_of(site: Site, version: Version) -> Source:
    return version.source if version.by_organiser else confined(site, version.source)


def entrant_of(site: Site, version: Version) -> Entrant:
    assert version.info
    return Entrant(
        version.bot.name, source_of(site, version), version.info, log_name(version), version.seat_bytes
    )


def view_of(version: Version, actor: Actor) -> BotView:
    bot = version.bot
    mine, choice = actor.owns(bot.team_id), bot.choice()
    return BotView(
        name=bot.name,
        version=version.number,
        status=version.status,
        team=bot.team.name if bot.team else None,
        kind=version.source.kind,
        isolated=version.source.hosted,
        players=sorted({*version.info.players}) if version.info else [],
        reply_ms=version.reply_ms,
        submitted_at=version.created_at,
        mine=mine,
        source=version.source.shown if mine and not (bot.team and bot.team.deleted) else None,
        reason=version.reason if mine else None,
        remark=version.remark if mine else None,
        active_version=choice.version,
        retired=choice.retired,
    )


def _add_bot(session: Session, name: str, team_id: int | None) -> Bot:
    bot = Bot(name=name, key=key_of(name), team_id=team_id)
    session.add(bot)
    session.flush()
    return bot
