"""The people of a team. Each is a roster's row, and keeps its cells as they were given."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from msgspec import Struct
from sqlalchemy import select
from sqlalchemy.orm import Session

from referee.errors import BadInput
from referee.service.people.roster import MAX_COLUMNS, MAX_PEOPLE, Cells, plain
from referee.store.models import Member


class MemberView(Struct):
    id: int
    cells: Cells
    team_column: str | None

    @property
    def summary(self) -> str:
        return summary_of(self.cells, self.team_column)


def personal_cells(cells: Cells, team_column: str | None) -> Cells:
    """The cells that tell who this is."""
    skipped = None if plain(team_column or "") == "name" else team_column
    return {heading: cell for heading, cell in cells.items() if cell and heading != skipped}


def summary_of(cells: Cells, team_column: str | None) -> str:
    return ", ".join(personal_cells(cells, team_column).values())


def members_by_team(
    session: Session, team_ids: Collection[int] | None = None
) -> defaultdict[int | None, list[MemberView]]:
    """Of some teams, or else of all, with the people who have no team under None."""
    query = select(Member.team_id, Member.id, Member.cells, Member.team_column).order_by(Member.id)
    found: defaultdict[int | None, list[MemberView]] = defaultdict(list)
    for team_id, id_, cells, column in session.execute(
        query if team_ids is None else query.where(Member.team_id.in_(team_ids))
    ):
        found[team_id].append(MemberView(id_, cells, column))
    return found


def joined_columns(members: Iterable[MemberView]) -> Cells:
    """Each column's different values, in one cell."""
    columns: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for member in members:
        for heading, cell in member.cells.items():
            if heading != member.team_column:
                columns[heading][cell] = None
    return {heading: "; ".join(filter(None, cells)) for heading, cells in columns.items()}


def headings_of(rows: Iterable[Cells]) -> list[str]:
    return list(dict.fromkeys(heading for cells in rows for heading in cells))


def beside(ours: Collection[str], headings: Iterable[str]) -> list[str]:
    """A roster's headings, for a sheet in which our own columns come first."""
    return [f"{heading} (roster)" if heading in ours else heading for heading in headings]


def set_members(session: Session, team_id: int, rows: list[Cells]) -> None:
    """A row that a person with no team has is that person, who joins the team."""
    if len(rows) > MAX_PEOPLE or len(headings_of(rows)) > 2 * MAX_COLUMNS:
        raise BadInput(f"A team can have at most {MAX_PEOPLE:,} members, with {2 * MAX_COLUMNS} columns.")
    if not all(any(cell.strip() for cell in cells.values()) for cells in rows):
        raise BadInput("A member needs at least one cell that is filled in.")
    team_columns = set(session.scalars(select(Member.team_column).distinct()))
    members = select(Member).order_by(Member.id)
    known: defaultdict[frozenset[tuple[str, str]], list[Member]] = defaultdict(list)
    before = session.scalars(members.where(Member.team_id == team_id)).all()
    for member in reversed([*before, *session.scalars(members.where(Member.team_id.is_(None)))]):
        known[frozenset(member.cells.items())].append(member)
    kept = set()
    for cells in rows:
        if alike := known[frozenset(cells.items())]:
            member = alike.pop()
        else:
            member = Member(
                cells=cells, team_column=next((key for key in cells if key in team_columns), None)
            )
        member.team_id = team_id
        session.add(member)
        kept.add(member)
    for member in set(before) - kept:
        session.delete(member)
