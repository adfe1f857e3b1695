"""How well a ladder places a new version, beside a round robin of 10 sets among the same 30 bots.

Run it as `python -m benchmarks.ladder`. The real format and the real ratings play simulated bots of known strength.
The ladder begins with all 30, and then each bot but the anchor is taken off and placed again, one after another.
`benchmarks.ladder_site` does the same once on a real site.
"""

import argparse
from collections import Counter

import numpy as np

from benchmarks.adaptive import FIELDS, Field, fields
from protocol.messages import Info
from protocol.rules import Rules
from referee.hosting.conditions import Conditions
from referee.hosting.sources import Source
from referee.league.batch import Entrant
from referee.league.formats.placement import Contender, Placement, games_to_place
from referee.league.plan import Plan, SetResult
from referee.league.settings import Schedule
from referee.ratings.standings import elo
from referee.ratings.tally import Tally

BOTS, SETS = 30, 10
FULL_RUN = BOTS * (BOTS - 1) * SETS


def place(bots: Field, tally: Tally, new: list[str]) -> int:
    """Adds one run's results to the tally, and gives its number of games. Sets end one by one, in order."""
    target = games_to_place(BOTS, SETS, 2)
    contenders = {name: Contender(target=target * (name in new)) for name in bots.names}
    entrants = tuple(Entrant(name, Source("sample", "random"), Info(1)) for name in bots.names)
    format_ = Placement(tally, contenders, anchor=bots.names[0])
    format_.revise(Plan("", entrants, Conditions(Rules(), 500), SETS, ((1, "seed"),)))
    before, asked, queue = tally.games, Counter[tuple[str, ...]](), []
    while True:
        for pairing, last in format_.wanted().items():
            queue += [(pairing, number) for number in range(asked[pairing] + 1, last + 1)]
            asked[pairing] = last
        if not queue:
            return tally.games - before
        pairing, number = queue.pop(0)
        format_.add(
            SetResult(pairing, number, format_.round_of(pairing, number), bots.play_set(pairing, number))
        )


def errors(bots: Field, tally: Tally) -> np.ndarray:
    """For each bot: how far it is from its true place, and from its true Elo against the field and the anchor."""
    ratings = np.array([rating for _, rating in sorted(elo(tally).items())])
    off = ratings - bots.elo
    places = np.argsort(np.argsort(-ratings)) + 1
    return np.abs([places - bots.places, off - np.median(off), off - off[0]]).T


def simulate(ladders: int, seed: int) -> None:
    print("| Field | Games | Error in places | in Elo | in Elo from the anchor |")
    print("|---|--:|--:|--:|--:|")
    for kind in list(FIELDS)[:3]:
        live, full, games = [], [], []
        for bots in fields(kind, BOTS, ladders, seed):
            for _ in range(4):
                full += [*errors(bots, bots.play(Schedule(), SETS)[0])[1:]]
            place(bots, tally := Tally(), bots.names)
            for bot in range(1, BOTS):
                tally = tally.without({bots.names[bot]})
                games.append(place(bots, tally, [bots.names[bot]]))
                live.append(errors(bots, tally)[bot])
        for label, count, found in ("ladder", max(games), live), ("round robin", FULL_RUN, full):
            means, spreads = np.mean(found, axis=0), np.std(found, axis=0) / len(found) ** 0.5
            cells = " | ".join(f"{mean:.2f} ± {spread:.2f}" for mean, spread in zip(means, spreads))
            print(f"| {kind}, {label} | {count:,} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ladders", type=int, default=40)
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    simulate(options.ladders, options.seed)


if __name__ == "__main__":
    main()
