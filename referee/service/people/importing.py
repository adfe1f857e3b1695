"""Brings a roster into the site, or says what that would change."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator

from msgspec import Struct
from sqlalchemy import select
from sqlalchemy.orm import Session

from referee.service.people import teams
from referee.service.people.access import Actor, key_of, need_organiser
from referee.service.people.members import personal_cells
from referee.service.people.roster import Cells, Person, Roster, names_groups, plain, read_roster
from referee.service.site import Site
from referee.store.models import Member, Team

_NOT_A_TEAM = re.compile(
    r"(grand|sub)?totals?\d*|sum|count|average|pointspossible|none|na|tbd|no(team|group)s?|unassigned"
)
_IDENTIFIER = re.compile(r"(?!.*(group|team|section))(.*(id|login|code|number|name))")


class NewTeam(Struct):
    name: str
    token: str | None
    """Shown only this once. None in a dry run."""
    members: list[Cells]


class Move(Struct):
    """A team is None for a person who has none, or is not on the site."""

    member: Cells
    from_team: str | None
    to_team: str | None


class Imported(Struct):
    dry_run: bool
    columns: list[str]
    team_column: str
    created: list[NewTeam]
    updated: list[str]
    """Teams that were there already. The file's rows replace their members, and their tokens stay."""
    not_in_file: list[str]
    """Teams that stay as they are, but for members whom the file puts elsewhere."""
    joined: list[Move]
    moved: list[Move]
    left: list[Move]
    without_team: list[Cells]
    warnings: list[str]


def import_roster(
    site: Site,
    actor: Actor,
    content: bytes,
    team_column: str | None = None,
    encoding: str | None = None,
    dry_run: bool = False,
) -> Imported:
    """All of the roster goes in, or none of it."""
    need_organiser(actor)
    roster = read_roster(content, team_column, encoding)
    with site.database.read() if dry_run else site.database.write() as session:
        known = {team.key: team for team in session.scalars(teams.present())}
        spelling = {key: team.name for key, team in known.items()}
        rows: defaultdict[str, list[Cells]] = defaultdict(list)
        for person in roster.people:
            if person.team:
                person.team = spelling.setdefault(key_of(person.team), person.team)
                rows[person.team].append(person.cells)
        teams.check_room(len(spelling))

        names: dict[int | None, str] = {team.id: team.name for team in known.values()}
        stored = {
            member: names.get(member.team_id)
            for member in session.scalars(select(Member).order_by(Member.id))
        }
        replaced = [member for member, team in stored.items() if team in rows]
        same = _recognise(roster, stored, replaced)
        staying = set(same.values())
        pairs = [(person, same.get(index)) for index, person in enumerate(roster.people)]
        imported = Imported(
            dry_run=dry_run,
            columns=roster.columns,
            team_column=roster.team_column,
            created=[NewTeam(name, None, rows[name]) for name in rows if key_of(name) not in known],
            updated=[name for name in rows if key_of(name) in known],
            not_in_file=[name for name in names.values() if name not in rows],
            joined=[Move(new.cells, None, new.team) for new, old in pairs if new.team and not old],
            moved=[
                Move(new.cells, stored[old], new.team)
                for new, old in pairs
                if old and stored[old] != new.team
            ],
            left=[Move(old.cells, stored[old], None) for old in replaced if old not in staying],
            without_team=[person.cells for person in roster.people if not person.team],
            warnings=[],
        )
        imported.warnings = list(_warnings(imported, Counter(stored.values())))
        if not dry_run:
            for member in replaced:
                if member not in staying:
                    session.delete(member)
            _store(session, imported, known, pairs)
    return imported


def _store(
    session: Session, imported: Imported, known: dict[str, Team], pairs: list[tuple[Person, Member | None]]
) -> None:
    ids: dict[str | None, int] = {team.name: team.id for team in known.values()}
    added = teams.add_teams(session, [new.name for new in imported.created])
    for new, (team, token) in zip(imported.created, added):
        ids[team.name], new.token = team.id, token
    for person, old in pairs:
        member = old or Member()
        member.team_id, member.cells, member.team_column = (
            ids.get(person.team),
            person.cells,
            imported.team_column,
        )
        session.add(member)


def _recognise(roster: Roster, stored: dict[Member, str | None], replaced: list[Member]) -> dict[int, Member]:
    """The stored member that each row is, by the row's index. A row that could be two people is neither."""
    column, people = roster.team_column, dict(enumerate(roster.people))
    same: dict[int, Member] = {}
    unchanged: defaultdict[Hashable, list[Member]] = defaultdict(list)
    for member, team in reversed(stored.items()):
        unchanged[team, _details(member.cells, member.team_column)].append(member)
    for index, person in people.items():
        if alike := unchanged[person.team, _details(person.cells, column)]:
            same[index] = alike.pop()

    def match(members: list[Member], key: Callable[[Cells, str | None], Hashable]) -> None:
        old = [(key(member.cells, member.team_column), member) for member in members]
        new = [(key(person.cells, column), index) for index, person in people.items()]
        old_counts, new_counts = Counter(k for k, _ in old), Counter(k for k, _ in new)
        taken = set(same.values())
        free = {k: member for k, member in old if k and old_counts[k] == 1 and member not in taken}
        same.update({i: free[k] for k, i in new if i not in same and new_counts[k] == 1 and k in free})

    match(list(stored), _details)
    match(
        list(stored), lambda cells, _: next((cell.casefold() for cell in cells.values() if "@" in cell), None)
    )
    # Two classes can each have a number 1 or a Kim, so these never take a person from a team that is not in the file.
    for heading in roster.columns:
        if _IDENTIFIER.fullmatch(plain(heading)):
            match(replaced, lambda cells, _: cells.get(heading))  # noqa: B023
    return same


def _details(cells: Cells, team_column: str | None) -> frozenset[tuple[str, str]]:
    return frozenset(personal_cells(cells, team_column).items())


def _warnings(imported: Imported, sizes: Counter[str | None]) -> Iterator[str]:
    if imported.created and not names_groups(imported.team_column):
        rows = sum(len(new.members) for new in imported.created)
        if rows == len(imported.created) > 1:
            yield "Each person becomes a team of one. If the file has groups, choose their column."
    seen = {plain(name): name for name in (*imported.not_in_file, *imported.updated)}
    moves = Counter((move.from_team, move.to_team) for move in imported.moved)
    gone = set(imported.not_in_file)
    renamed = {new: old for (old, new), count in moves.items() if old in gone and 2 * count > sizes[old]}
    for name in (new.name for new in imported.created):
        if _NOT_A_TEAM.fullmatch(plain(name)):
            yield f"“{name}” does not look like a team. If it is none, take it out of the file."
        elif name in renamed:
            yield (
                f"The new team “{name}” takes its members from “{renamed[name]}”, which keeps its bots and "
                "its token. If they are one team, rename it on the site first."
            )
        elif plain(name) and (other := seen.setdefault(plain(name), name)) != name:
            yield f"“{name}” and “{other}” are two teams. If they are one, spell them alike."
