"""The organiser's overview: how far each team has come, and which teams uploaded the same file."""

from collections import defaultdict
from datetime import datetime
from itertools import islice

from msgspec import Struct
from sqlalchemy import Text, func, select, type_coerce
from sqlalchemy.orm import Session

from referee.service.bots.versions import BotView, view_of
from referee.service.leagues.eligibility import retired_bots
from referee.service.paging import Paging, newest_first
from referee.service.people.access import Actor, key_of, need_organiser
from referee.service.people.members import MemberView, members_by_team
from referee.service.people.teams import present
from referee.service.site import Site
from referee.store.models import Bot, Member, Team, Version
from referee.validation import check_known

FILTERS = ("not_signed_in", "no_ready_bot", "last_failed", "identical")
_SHOWN = 20


class Identical(Struct):
    """One of the team's uploads, and the first few of the other teams that sent the same bytes."""

    bot: str
    version: int
    teams: list[str]
    team_count: int


class TeamStatus(Struct):
    name: str
    members: list[MemberView]
    signed_in_at: datetime | None
    has_ready_bot: bool
    last_version: BotView | None
    identical: list[Identical]


class Overview(Struct):
    items: list[TeamStatus]
    next: int | None
    teams: int
    counts: dict[str, int]
    """How many teams each filter finds on the whole site."""
    without_team: list[MemberView]


def get_overview(
    site: Site, actor: Actor, paging: Paging, search: str | None = None, only: str | None = None
) -> Overview:
    """`search` looks in the names of teams and bots, and in members' cells. `only` is one of `FILTERS`."""
    need_organiser(actor)
    check_known("filter", [only] if only else [], FILTERS)
    with site.database.read() as session:
        teams = session.execute(select(Team.id, Team.key, Team.signed_in_at).where(~Team.deleted)).all()
        everyone = {team.id for team in teams}
        newest = select(func.max(Version.id)).join(Bot).group_by(Bot.team_id)
        bots = select(Bot.team_id).join(Version)
        playing = bots.where(Version.status == "ready", Bot.id.not_in(retired_bots(session)))
        shared = _shared_files(session)
        found = {
            "not_signed_in": {team.id for team in teams if not team.signed_in_at},
            "no_ready_bot": everyone - {*session.scalars(playing.distinct())},
            "last_failed": everyone
            & {*session.scalars(bots.where(Version.id.in_(newest), Version.status == "rejected"))},
            "identical": {team_id for senders in shared.values() for team_id in senders},
        }
        wanted = found[only] if only else everyone
        without_team = select(Member.id, Member.cells, Member.team_column).where(Member.team_id.is_(None))
        people = [MemberView(*row) for row in session.execute(without_team.order_by(Member.id))]
        if words := key_of(search or ""):
            wanted = wanted & ({team.id for team in teams if words in team.key} | _holding(session, words))
            people = [person for person in people if words in " ".join(person.cells.values()).casefold()]
        query = present() if wanted is everyone else present().where(Team.id.in_(wanted))
        page = newest_first(session, query, Team.id, paging, lambda team: team)

        ids = [team.id for team in page.items]
        members, identical = members_by_team(session, ids), _identical(session, shared, ids)
        last = session.scalars(select(Version).where(Version.id.in_(newest.where(Bot.team_id.in_(ids)))))
        versions = {version.bot.team_id: view_of(version, actor) for version in last}
        items = [
            TeamStatus(
                team.name,
                members[team.id],
                team.signed_in_at,
                team.id not in found["no_ready_bot"],
                versions.get(team.id),
                identical[team.id],
            )
            for team in page.items
        ]
    return Overview(items, page.next, len(everyone), {name: len(found[name]) for name in FILTERS}, people)


def _holding(session: Session, words: str) -> set[int | None]:
    """The teams with these words in a bot's name or a member's row. SQLite folds the case of ASCII alone."""
    members = session.execute(select(Member.team_id, Member.cells))
    bots = select(Bot.team_id).where(Bot.key.contains(words, autoescape=True))
    found = {team_id for team_id, cells in members if words in " ".join(cells.values()).casefold()}
    return found | {*session.scalars(bots)}


def _shared_files(session: Session) -> dict[str, dict[int, int]]:
    """For each file that several teams sent: the id of each team's newest version with it."""
    # A stored source begins with its kind and its SHA-256, and may go on with the runtime, which is left out.
    source = type_coerce(Version.source, Text)
    file = func.substr(source, 1, len('{"kind":"code","value":"') + 64)
    uploads = (
        select(file.label("file"), Bot.team_id, Version.id)
        .join(Version.bot)
        .join(Bot.team)
        .where(~Team.deleted, source.startswith('{"kind":"code"') | source.startswith('{"kind":"image"'))
        .cte()
    )
    twice = (
        select(uploads.c.file).group_by(uploads.c.file).having(func.count(uploads.c.team_id.distinct()) > 1)
    )
    shared: defaultdict[str, dict[int, int]] = defaultdict(dict)
    for row in session.execute(select(uploads).where(uploads.c.file.in_(twice)).order_by(uploads.c.id)):
        shared[row.file][row.team_id] = row.id
    return shared


def _identical(
    session: Session, shared: dict[str, dict[int, int]], team_ids: list[int]
) -> defaultdict[int, list[Identical]]:
    ours = {
        senders[team]: (team, senders) for senders in shared.values() for team in senders.keys() & team_ids
    }
    found: defaultdict[int, list[Identical]] = defaultdict(list)
    names = {row.id: row.name for row in session.execute(select(Team.id, Team.name))} if ours else {}
    versions = select(Version.id, Version.number, Bot.name).join(Version.bot).where(Version.id.in_(ours))
    for id_, number, bot in session.execute(versions.order_by(Version.id.desc())):
        team, senders = ours[id_]
        others = [names[other] for other in islice(senders, _SHOWN + 1) if other != team][:_SHOWN]
        found[team].append(Identical(bot, number, others, len(senders) - 1))
    return found
