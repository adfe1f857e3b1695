"""The format that a league's settings ask for."""

from referee.league.formats.adaptive import Adaptive
from referee.league.formats.gauntlet import Gauntlet
from referee.league.formats.knockout import Knockout
from referee.league.formats.round_robin import RoundRobin
from referee.league.plan import Format
from referee.league.settings import FormatName

_FORMATS: dict[FormatName, type[Format]] = {
    "round-robin": RoundRobin,
    "adaptive": Adaptive,
    "gauntlet": Gauntlet,
    "knockout": Knockout,
}


def format_named(name: FormatName) -> Format:
    return _FORMATS[name]()
