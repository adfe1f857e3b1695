"""Seeds a knockout from the standings of an earlier league."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from referee.errors import BadInput
from referee.local.contestants import Contestant
from referee.local.folder import LeagueFolder


class _Row(Struct):
    name: str


class _Standings(Struct):
    standings: list[_Row]


def seeded(contestants: Sequence[Contestant], path: Path) -> list[Contestant]:
    """`path` is a league's folder or its `standings.json`. Bots that are not in it come last, in the order given."""
    file = path / "standings.json" if path.is_dir() else path
    if not (table := LeagueFolder(file.parent).read(file.name, _Standings)):
        raise BadInput(
            f"There are no standings at {file} to seed the knockout from: give a finished league's folder."
        )
    place = {row.name.casefold(): index for index, row in enumerate(table.standings)}
    if not any(contestant.name.casefold() in place for contestant in contestants):
        raise BadInput(f"None of these bots is in {file}: give them the names that they have there.")
    return sorted(contestants, key=lambda contestant: place.get(contestant.name.casefold(), len(place)))
