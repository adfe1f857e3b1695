"""A league of two that ends as soon as the sequential test has its answer."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from referee.errors import BadInput
from referee.execution.local_executor import LocalExecutor
from referee.game.records import Summary
from referee.league.batch import PlayedSet
from referee.league.settings import Settings
from referee.local.contestants import Contestant
from referee.local.folder import LeagueFolder, StoredGame
from referee.local.league import LocalLeague
from referee.ratings.sequential import Verdict, lead, verdicts

Stop = Literal["stronger", "level", "max_games", "interrupted"]


class DuelResult(Struct, frozen=True):
    """Leads and results are those of the first of `bots`."""

    verdict: str | None
    games: int
    elo: float
    elo_low: float
    elo_high: float
    stopped: Stop
    bots: list[str]
    margin: float
    wins: int
    draws: int
    losses: int
    pentanomial: list[int]
    faults: dict[str, int]
    decided_by_faults: bool
    seed: str


class Evidence:
    """The results so far of `names[0]` against `names[1]`."""

    def __init__(self, names: Sequence[str], margin: float) -> None:
        self.names = list(names)
        self.margin = margin
        self.finding = Verdict.OPEN
        self.counts = [0] * 5
        self.losses_draws_wins = [0] * 3
        self.faults = dict.fromkeys(names, 0)
        self._faultless = {name: [0] * 5 for name in names}

    @property
    def sets(self) -> int:
        return sum(self.counts)

    def add_set(self, games: Sequence[Summary]) -> None:
        """A set that comes after the finding changes nothing."""
        if self.finding:
            return
        half_points = 0
        faulty = [game.seats[fault.seat] for game in games for fault in game.faults]
        for game in games:
            ours, theirs = (game.result.places[game.seats.index(name)] for name in self.names)
            won = (ours <= theirs) + (ours < theirs)
            self.losses_draws_wins[won] += 1
            half_points += won
        self.counts[half_points] += 1
        for name in self.names:
            self.faults[name] += faulty.count(name)
            self._faultless[name][half_points] += name not in faulty
        self.finding = Verdict(int(verdicts(self.counts, self.margin)))

    def result(self, most_sets: int, seed: str) -> DuelResult:
        verdict = {Verdict.FIRST: self.names[0], Verdict.SECOND: self.names[1]}.get(self.finding)
        undecided: Stop = "max_games" if self.sets >= most_sets else "interrupted"
        elo, low, high = (round(value, 1) + 0.0 for value in lead(self.counts))
        losses, draws, wins = self.losses_draws_wins
        return DuelResult(
            verdict=verdict,
            games=2 * self.sets,
            elo=elo,
            elo_low=low,
            elo_high=high,
            stopped="stronger" if verdict else "level" if self.finding else undecided,
            bots=self.names,
            margin=self.margin,
            wins=wins,
            draws=draws,
            losses=losses,
            pentanomial=list(self.counts),
            faults=dict(self.faults),
            decided_by_faults=self._decided_by_faults(),
            seed=seed,
        )

    def _decided_by_faults(self) -> bool:
        """Whether the loser faulted, and the sets in which it did not fail to show it weaker."""
        first, second = self.names
        if self.finding == Verdict.FIRST and self.faults[second]:
            return lead(self._faultless[second])[1] <= 0
        if self.finding == Verdict.SECOND and self.faults[first]:
            return lead(self._faultless[first])[2] >= 0
        return False


class Duel(LocalLeague):
    """Sets are stored and counted by number, not as they end: else short games would come first."""

    word = "duel"

    def __init__(
        self,
        folder: LeagueFolder,
        contestants: Sequence[Contestant],
        settings: Settings,
        seed: str | None,
        startup_seconds: float,
        workers: LocalExecutor,
        margin: float,
    ) -> None:
        self._contestants = contestants
        self._margin = margin
        self._evidence: Evidence | None = None
        self._early: dict[int, PlayedSet] = {}
        super().__init__(folder, contestants, settings, seed, startup_seconds, workers)

    @property
    def evidence(self) -> Evidence:
        # Made late, because a bot at a URL has its name only once it has been met.
        if not self._evidence:
            names = [bot.name for bot in self.file.bots]
            first = self._contestants[0]
            swapped = first.source.fingerprint() != self.file.bots[0].fingerprint or first.name == names[1]
            self._evidence = Evidence(names[::-1] if swapped else names, self._margin)
        return self._evidence

    @property
    def finished(self) -> bool:
        return bool(self.evidence.finding) or self.planner.finished

    def result(self) -> DuelResult:
        return self.evidence.result(self.file.sets, self.file.seed)

    def _store(self, played: PlayedSet) -> None:
        self._early[played.set_number] = played
        while not self.evidence.finding and (due := self._early.pop(self.evidence.sets + 1, None)):
            super()._store(due)

    def _count(self, games: Sequence[StoredGame]) -> None:
        if not self.evidence.finding and games[0].origin.set_number != self.evidence.sets + 1:
            raise BadInput(f"{self._folder.path} holds games that are not a duel's: choose another --out.")
        self.evidence.add_set(games)
