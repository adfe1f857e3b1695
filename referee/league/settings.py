"""A league's settings, and the one validation that the command line, the API and the forms share."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Literal, cast, get_args

from msgspec import Struct

from protocol.rules import Rules
from referee.errors import BadInput
from referee.game.house_rules import check_rules
from referee.ratings.anchor import Anchor
from referee.validation import check_known, check_name, quoted, typed_value, whole_number

MAX_BOTS = 200
MAX_SETS = 1_000_000
MAX_GAMES = 10_000_000
MAX_ANCHOR = 100_000
MAX_DEADLINE_MS = 60_000
MAX_SEED = 1000
DEFAULT_SETS = 10
DEFAULT_DEADLINE_MS = 500


FormatName = Literal["round-robin", "adaptive", "gauntlet", "knockout"]
FORMATS: tuple[FormatName, ...] = get_args(FormatName)


class Schedule(Struct, frozen=True, omit_defaults=True):
    """Who meets whom."""

    format: FormatName = "round-robin"
    games: int | None = None
    """An adaptive league's budget."""
    top: int | None = None
    """The places that an adaptive league is to settle, if not all."""
    earlier_sizes: tuple[int, ...] = ()
    """How many bots the league had before each time that more joined it."""


class Settings(Struct, frozen=True):
    rules: Rules = Rules()
    sets: int = DEFAULT_SETS
    deadline_ms: int = DEFAULT_DEADLINE_MS
    schedule: Schedule = Schedule()
    anchor: Anchor | None = None
    enter_by_default: bool = True
    """On a site, whether a team that has entered no bot when the entries close plays with its newest."""


def check_settings(
    rules: Mapping[str, object],
    sets: object = None,
    deadline_ms: object = None,
    schedule: Schedule | None = None,
    anchor: object = None,
) -> Settings:
    settings = Settings(
        check_rules(rules),
        whole_number("sets", DEFAULT_SETS if sets is None else sets, 1, MAX_SETS),
        whole_number(
            "deadline_ms", DEFAULT_DEADLINE_MS if deadline_ms is None else deadline_ms, 1, MAX_DEADLINE_MS
        ),
        schedule or Schedule(),
        check_anchor(anchor),
    )
    if settings.schedule.format == "knockout" and settings.rules.sides != 2:
        raise BadInput(
            "A knockout needs a game of two sides, so it cannot have three players: "
            "play it with two or four, or choose another format."
        )
    return settings


def check_schedule(format_: object, games: object = None, top: object = None) -> Schedule:
    typed = (
        "round-robin" if format_ is None else str(format_).strip().lower().replace("_", "-").replace(" ", "-")
    )
    check_known("format", [typed], FORMATS)
    name = cast(FormatName, typed)
    if name != "adaptive":
        if games is not None or top is not None:
            raise BadInput(
                f"games and top are for the adaptive format. A {name} league is as long as its sets."
            )
        return Schedule(name)
    if games is None:
        raise BadInput("An adaptive league needs its budget: give games, the most that it may play.")
    return Schedule(
        name,
        whole_number("games", games, 2, MAX_GAMES),
        None if top is None else whole_number("top", top, 1, MAX_BOTS),
    )


def check_anchor(given: object) -> Anchor | None:
    """As `NAME=ELO`, or in JSON and TOML also as `{"name": NAME, "elo": ELO}` or `{NAME: ELO}`."""
    match given:
        case None:
            return None
        case str() if "=" in given:
            name, _, typed = given.rpartition("=")
            elo = typed_value(typed.strip())
        case {"name": str() as name, "elo": elo}:
            pass
        case dict() if len(given) == 1:
            [(name, elo)] = given.items()
        case _:
            raise BadInput(f"An anchor is written NAME=ELO, as in heuristic=1000, not {quoted(given)}.")
    if isinstance(elo, bool) or not isinstance(elo, int | float) or not abs(elo) <= MAX_ANCHOR:
        raise BadInput(
            f"An anchor's rating must be a number from -{MAX_ANCHOR:,} to {MAX_ANCHOR:,}, not {quoted(elo)}."
        )
    return Anchor(check_name(name), float(elo))


def anchor_among(anchor: Anchor | None, names: Collection[str]) -> Anchor | None:
    """The anchor under its bot's exact name."""
    if not anchor:
        return None
    spelled = {name.casefold(): name for name in names} | {name: name for name in names}
    if name := spelled.get(anchor.name) or spelled.get(anchor.name.casefold()):
        return Anchor(name, anchor.elo)
    raise BadInput(f"The anchor {anchor.name} is not one of these bots: name one that plays.")


def check_budget_links(schedule: Schedule, bots: int, sides: int) -> None:
    if schedule.games and schedule.games < (least := sides * math.ceil((bots - 1) / (sides - 1))):
        raise BadInput(
            f"A budget of {schedule.games:,} games is too short to link {bots} bots in one ranking: "
            f"that takes {least:,} games, and a useful ranking many more."
        )


def check_entrants(names: Sequence[str], rules: Rules) -> None:
    if len(names) < rules.sides:
        raise BadInput(
            f"A league with {rules.players} players at a table needs at least {rules.sides} bots, "
            f"and this one has {len(names)}."
        )
    if len(names) > MAX_BOTS:
        raise BadInput(f"A league can have at most {MAX_BOTS} bots, and this one has {len(names)}.")
    seen = set()
    for name in names:
        if name.casefold() in seen:
            raise BadInput(f"Two bots are named {name}: give each a name of its own.")
        seen.add(name.casefold())


def check_seed(seed: str) -> str:
    if not 0 < len(seed) <= MAX_SEED or not seed.isprintable():
        raise BadInput(f"A seed must be from 1 to {MAX_SEED:,} printable characters.")
    return seed
