"""The duel's error rates, and its length beside a fixed-length test, by seeded simulation.

python benchmarks/duels.py
"""

from statistics import NormalDist

import numpy as np

from referee.cli.duel import DEFAULT_MARGIN, DEFAULT_MAX_GAMES
from referee.ratings.sequential import FALSE_VERDICTS, MISSES, SCORES, Verdict, score_of, verdicts

KINDS = {"independent": 0.0, "correlated": 0.7}
"""The share of sets that the cards decide, so that each bot wins one game. At 0.7 a set is worth 3.3 others."""


def set_chances(elo, decided_by_cards=0.0, draws=0.0):
    """The chance of each result of a set, for a bot that leads by `elo` over all its games."""
    score = 0.5 + (score_of(elo) - 0.5) / (1 - decided_by_cards)
    game = [1 - score - draws / 2, draws, score - draws / 2]
    return (1 - decided_by_cards) * np.convolve(game, game) + [0, 0, decided_by_cards, 0, 0]


def simulate(chances, duels, seed, margin=DEFAULT_MARGIN, most_games=DEFAULT_MAX_GAMES):
    """The share of duels that end in each `Finding`, and their mean games. Duels that stand alike share a row."""
    random = np.random.default_rng(seed)
    shape = (most_games // 2 + 1,) * 5
    counts, alike = np.zeros((1, 5), int), np.array([duels])
    ended, games = np.zeros(len(Verdict)), 0
    for _ in range(most_games // 2):
        games += 2 * alike.sum()
        moved = random.multinomial(alike, chances)
        row, result = moved.nonzero()
        keys = np.ravel_multi_index((counts[row] + np.eye(5, dtype=int)[result]).T, shape)
        keys, place = np.unique(keys, return_inverse=True)
        counts = np.column_stack(np.unravel_index(keys, shape))
        alike = np.bincount(place, moved[row, result]).astype(int)
        found = verdicts(counts, margin)
        over = found != Verdict.OPEN
        ended += np.bincount(found[over], alike[over], len(Verdict))
        counts, alike = counts[~over], alike[~over]
        if not len(alike):
            break
    ended[Verdict.OPEN] = alike.sum()
    return ended / duels, games / duels


def fixed_games(decided_by_cards=0.0, margin=DEFAULT_MARGIN, false_verdicts=FALSE_VERDICTS, misses=MISSES):
    """The length of a two-sided z test on sets with these error rates. It is even told the true variances."""
    z = NormalDist().inv_cdf
    level, ahead = (
        np.sqrt(set_chances(elo, decided_by_cards) @ (SCORES - score_of(elo)) ** 2) for elo in (0, margin)
    )
    return 2 * ((z(1 - false_verdicts / 2) * level + z(1 - misses) * ahead) / (score_of(margin) - 0.5)) ** 2


def main():
    print(
        "| Sets | True lead | Duels | First wins | Second wins | Level | Cap | Mean games | Fixed test | Saved |"
    )
    print("|---|" + "--:|" * 9)
    for kind, cards in KINDS.items():
        runs = {}
        for elo in (0, 15, DEFAULT_MARGIN, 60, 100):
            duels = 20_000 if elo in (0, DEFAULT_MARGIN) else 1000
            runs[elo] = duels, *simulate(set_chances(elo, cards), duels, seed=elo)
        equal, ahead = runs[0][1], runs[DEFAULT_MARGIN][1]
        false_verdicts = equal[Verdict.FIRST] + equal[Verdict.SECOND]
        fixed = fixed_games(cards, DEFAULT_MARGIN, false_verdicts, 1 - ahead[Verdict.FIRST])
        for elo, (duels, ended, games) in runs.items():
            shares = " | ".join(f"{share:.1%}" for share in np.roll(ended, -1))
            saved = f"{games:,.0f} | {fixed:,.0f} | {1 - games / fixed:.0%}"
            print(f"| {kind} | {elo} | {duels:,} | {shares} | {saved} |", flush=True)


if __name__ == "__main__":
    main()
