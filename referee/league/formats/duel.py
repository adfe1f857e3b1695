"""Two bots play until the sequential test has its answer."""

from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct

from referee.game.records import Summary
from referee.league.pairings import Pairing
from referee.league.plan import Plan, SetResult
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


class Duel:
    """Sets count in the order of their numbers. In the order of their ending, short games would come first."""

    def __init__(self, margin: float) -> None:
        self.margin = margin
        self.verdict = Verdict.OPEN
        self.counts = [0] * 5
        """How many sets gave the first bot 0, 1, 2, 3 and 4 half points."""
        self.losses_draws_wins = [0] * 3
        self._faults = [0, 0]
        self._faultless = [[0] * 5, [0] * 5]
        """For each bot, the `counts` of the sets in which it made no fault."""
        self._early: dict[int, Sequence[Summary]] = {}

    @property
    def sets(self) -> int:
        return sum(self.counts)

    def revise(self, plan: Plan) -> None:
        self.names, self._most_sets = plan.names, plan.sets

    def add(self, result: SetResult) -> None:
        self._early[result.number] = result.games
        while not self.verdict and (games := self._early.pop(self.sets + 1, None)):
            self._count(games)

    def wanted(self) -> Mapping[Pairing, int]:
        return {tuple(sorted(self.names)): self.sets if self.verdict else self._most_sets}

    def round_of(self, pairing: Pairing, number: int) -> int:
        return number

    def sets_to_come(self) -> int:
        return 0

    def result(self, seed: str) -> DuelResult:
        winner = {Verdict.FIRST: self.names[0], Verdict.SECOND: self.names[1]}.get(self.verdict)
        undecided: Stop = "max_games" if self.sets >= self._most_sets else "interrupted"
        elo, low, high = (round(value, 1) + 0.0 for value in lead(self.counts))
        losses, draws, wins = self.losses_draws_wins
        return DuelResult(
            verdict=winner,
            games=2 * self.sets,
            elo=elo,
            elo_low=low,
            elo_high=high,
            stopped="stronger" if winner else "level" if self.verdict else undecided,
            bots=self.names,
            margin=self.margin,
            wins=wins,
            draws=draws,
            losses=losses,
            pentanomial=list(self.counts),
            faults=dict(zip(self.names, self._faults)),
            decided_by_faults=self._decided_by_faults(),
            seed=seed,
        )

    def _count(self, games: Sequence[Summary]) -> None:
        half_points = 0
        faulty = [game.seats[fault.seat] for game in games for fault in game.faults]
        for game in games:
            ours, theirs = (game.result.places[game.seats.index(name)] for name in self.names)
            won = (ours <= theirs) + (ours < theirs)
            self.losses_draws_wins[won] += 1
            half_points += won
        self.counts[half_points] += 1
        for index, name in enumerate(self.names):
            self._faults[index] += faulty.count(name)
            self._faultless[index][half_points] += name not in faulty
        self.verdict = Verdict(int(verdicts(self.counts, self.margin)))

    def _decided_by_faults(self) -> bool:
        """Whether the loser faulted, and its sets without a fault fail to show that it is weaker."""
        if self.verdict == Verdict.FIRST and self._faults[1]:
            return lead(self._faultless[1])[1] <= 0
        if self.verdict == Verdict.SECOND and self._faults[0]:
            return lead(self._faultless[0])[2] >= 0
        return False
