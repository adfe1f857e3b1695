"""Leagues and duels between Python functions, with the deals, ratings and test of the command line."""

import io
import os
import warnings
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import cloudpickle
import msgspec
from rich.console import Console

import sample_bots
from pikk.arguments import Seed, rules_of, seed_of
from pikk.batches import Batch, PlayedSet, play_batches
from pikk.bots import bot
from protocol.messages import VERSION, Info
from protocol.rules import Rules
from referee.errors import BadInput
from referee.game.deals import hash_of
from referee.game.illegal import plain
from referee.game.records import Origin, Record, Summary
from referee.hosting.arguments import default_name
from referee.hosting.conditions import Conditions
from referee.hosting.cores import usable_cores
from referee.hosting.sources import Source
from referee.league.batch import Entrant
from referee.league.formats.duel import Duel, DuelResult
from referee.league.formats.round_robin import RoundRobin
from referee.league.plan import Format, Plan, SetResult
from referee.league.settings import MAX_SETS, check_entrants, check_seed, check_settings
from referee.ratings.standings import Standing, Standings, standings
from referee.ratings.tally import Tally
from referee.report.duel import duel_text
from referee.report.terminal import print_standings
from referee.validation import check_name, quoted, whole_number
from sample_bots.bot import Bot
from sample_bots.loading import BotFunction

Player = Bot | str | os.PathLike[str]
"""A bot, or what `pikk.bot` takes."""
Players = Sequence[Player] | Mapping[str, Player]

# The size of a batch must not depend on the number of workers, because bots start afresh in each batch.
_BATCHES_IN_A_LEAGUE = 32
_MOST_SETS_IN_A_BATCH = 25
_SETS_IN_A_DUEL_BATCH = 4


@dataclass(frozen=True, repr=False)
class LeagueOutcome:
    table: Standings
    seed: str
    records: list[Record]
    first_faults: dict[str, str]
    """By bot, the traceback or the reason of its first fault."""

    @property
    def standings(self) -> list[Standing]:
        """Best first."""
        return self.table.standings

    def __repr__(self) -> str:
        text = io.StringIO()
        print_standings(self.table, Console(file=text, force_jupyter=False, force_terminal=False))
        return text.getvalue().rstrip()


@dataclass(frozen=True, repr=False)
class DuelOutcome:
    result: DuelResult
    """The fields of `pikk duel --json`."""
    records: list[Record]
    first_faults: dict[str, str]

    @property
    def verdict(self) -> str | None:
        """The name of the stronger bot, if there is one."""
        return self.result.verdict

    def __repr__(self) -> str:
        return duel_text(self.result).replace("--max-games", "max_games")


def league(
    bots: Players,
    *,
    sets: int = 10,
    seed: Seed = None,
    workers: int | None = None,
    deadline_ms: int | None = None,
    keep_records: bool = True,
    **rules: Any,
) -> LeagueOutcome:
    """A round robin with this many duplicate sets per pairing. Any house rule is a keyword."""
    run = _Run(bots, rules_of(rules), sets, seed, workers, deadline_ms, keep_records)
    format_, tally = RoundRobin(), Tally()
    format_.revise(run.plan)
    wanted = format_.wanted()
    size = min(max(1, sum(wanted.values()) // _BATCHES_IN_A_LEAGUE), _MOST_SETS_IN_A_BATCH)
    for result in run.play(format_, wanted, size):
        tally.add_set(result.games)
    run.warn_of_faults()
    return LeagueOutcome(standings(tally, run.plan.names), run.seed, run.records, run.first_faults)


def duel(
    first: Player,
    second: Player,
    *,
    names: tuple[str, str] | None = None,
    margin: float = 30,
    max_games: int = 4000,
    seed: Seed = None,
    workers: int | None = None,
    deadline_ms: int | None = None,
    keep_records: bool = True,
    **rules: Any,
) -> DuelOutcome:
    """Play until it is clear which bot is stronger, or that they are within `margin` Elo of each other."""
    house_rules, margin = rules_of(rules), plain(margin)
    if house_rules.sides != 2:
        raise BadInput("A duel needs a game of two sides: use players=2 or 4, or pikk.league for three.")
    if not isinstance(margin, int | float) or not 1 <= margin <= 400:
        raise BadInput(f"margin must be from 1 to 400 Elo, not {quoted(margin)}.")
    if names is not None and (isinstance(names, str) or len(names) != 2 or names[0] == names[1]):
        raise BadInput(f"names must be two different names, not {quoted(names)}.")
    sets = whole_number("max_games", plain(max_games), 2, 2 * MAX_SETS) // 2
    bots: Players = dict(zip(names, (first, second))) if names else [first, second]
    run = _Run(bots, house_rules, sets, seed, workers, deadline_ms, keep_records)
    format_ = Duel(margin)
    format_.revise(run.plan)
    with closing(run.play(format_, format_.wanted(), _SETS_IN_A_DUEL_BATCH)) as results:
        for result in results:
            format_.add(result)
            if format_.verdict:
                break
    run.warn_of_faults()
    return DuelOutcome(format_.result(run.seed), run.records, run.first_faults)


class _Run:
    """The checked settings of one league or duel, and what its games leave behind."""

    def __init__(
        self,
        bots: Players,
        rules: Rules,
        sets: int,
        seed: Seed,
        workers: int | None,
        deadline_ms: int | None,
        keep_records: bool,
    ) -> None:
        settings = check_settings({}, plain(sets), plain(deadline_ms))
        self.seed = check_seed(seed_of(seed))
        self._workers = (
            usable_cores() if workers is None else whole_number("workers", plain(workers), 1, 1024)
        )
        named = _named(bots)
        check_entrants([name for name, _ in named], rules)
        self._pickles = {name: _pickled(name, player) for name, player in named}
        entrants = tuple(Entrant(name, Source("python", name), Info(VERSION)) for name in self._pickles)
        self.plan = Plan(
            "library", entrants, Conditions(rules, settings.deadline_ms), settings.sets, ((1, self.seed),)
        )
        self._keep_records = keep_records
        self.records: list[Record] = []
        self.first_faults: dict[str, str] = {}

    def play(
        self, format_: Format, wanted: Mapping[tuple[str, ...], int], size: int
    ) -> Generator[SetResult, None, None]:
        workers = min(self._workers, sum(-(-sets // size) for sets in wanted.values()))
        with closing(play_batches(self._batches(format_, wanted, size), workers)) as played_sets:
            for played in played_sets:
                yield self._keep(played)

    def warn_of_faults(self) -> None:
        for name, cause in self.first_faults.items():
            warnings.warn(f"The bot {name} made faults, which were scored. {cause}", stacklevel=3)

    def _batches(self, format_: Format, wanted: Mapping[tuple[str, ...], int], size: int) -> Iterator[Batch]:
        seed_hash, conditions = hash_of(self.seed), self.plan.conditions
        for pairing, sets in wanted.items():
            bots = {name: self._pickles[name] for name in pairing}
            for first in range(1, sets + 1, size):
                numbers = range(first, min(first + size, sets + 1))
                origins = [Origin(seed_hash, pairing, n, 0, format_.round_of(pairing, n)) for n in numbers]
                yield Batch(self.seed, conditions.rules, conditions.deadline_ms, bots, origins)

    def _keep(self, played: PlayedSet) -> SetResult:
        if self._keep_records:
            self.records += played.records
        for name, cause in played.first_faults.items():
            self.first_faults.setdefault(name, cause)
        origin = played.records[0].origin
        assert origin
        games = msgspec.json.decode(msgspec.json.encode(played.records), type=list[Summary])
        return SetResult(origin.pairing, origin.set_number, origin.round, games)


def _named(bots: Players) -> list[tuple[str, Bot]]:
    """Bots that come with no names take those of their sources. Namesakes are numbered."""
    if isinstance(bots, Mapping):
        return [(check_name(str(name)), _loaded(player)) for name, player in bots.items()]
    if isinstance(bots, str) or not isinstance(bots, Iterable):
        raise BadInput(f"Give the bots as a list, or as a dict from names to bots, not as {quoted(bots)}.")
    loaded = [_loaded(player) for player in bots]
    names = [_name_of(player)[:60] for player in loaded]
    folded = [name.casefold() for name in names]
    return [
        (check_name(f"{name}-{folded[:number].count(key)}" if folded.count(key) > 1 else name), player)
        for number, (name, key, player) in enumerate(zip(names, folded, loaded), 1)
    ]


def _loaded(player: Player) -> Bot:
    return player if callable(getattr(player, "answer", None)) else bot(player)  # type: ignore[return-value,arg-type]


def _name_of(player: Bot) -> str:
    play = getattr(player, "play", None)
    if isinstance(play, BotFunction) and isinstance(player.bid, BotFunction):
        return default_name(Source("python", str(play.file)))
    return next((name for name in sample_bots.NAMES if sample_bots.load(name) == player), "bot")


def _pickled(name: str, player: Bot) -> bytes:
    try:
        return bytes(cloudpickle.dumps(player))
    except Exception as error:
        raise BadInput(
            f"The bot {name} cannot be copied for each seat ({error}). Put it in a file, and give that file's path."
        ) from error
