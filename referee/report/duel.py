"""A duel's result in plain words."""

from referee.league.formats.duel import DuelResult


def duel_text(result: DuelResult) -> str:
    first, second = result.bots
    loser = second if result.verdict == first else first
    lines = [
        {
            "stronger": f"{result.verdict} is stronger than {loser}.",
            "level": f"No verdict: {first} and {second} are within {result.margin:g} Elo of each other.",
            "max_games": "No verdict: the games ran out before the test could tell. Raise --max-games.",
            "interrupted": "No verdict: the duel was stopped before the test could tell.",
        }[result.stopped],
        f"In {result.games:,} games {first} won {result.wins:,}, drew {result.draws:,} and lost "
        f"{result.losses:,}: {result.elo:+.0f} Elo (95% interval {result.elo_low:+.0f} to {result.elo_high:+.0f}).",
    ]
    if any(result.faults.values()):
        lines.append(f"Faults: {', '.join(f'{name} {count:,}' for name, count in result.faults.items())}.")
    if result.decided_by_faults:
        lines.append(
            f"Warning: faults decided this. The sets in which {loser} made none do not show that it is "
            "weaker. Try it with pikk check."
        )
    return "\n".join(lines)
