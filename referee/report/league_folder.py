"""The standings files in a local league's folder."""

from collections import defaultdict

from referee.game.deals import hash_of
from referee.game.records import Record
from referee.game.statistics import Statistics, count_game
from referee.league.formats.knockout import Knockout, ranked_by_bracket
from referee.local.league import LocalLeague
from referee.ratings.anchor import Anchor
from referee.ratings.standings import Standings, standings
from referee.record_lines import read_record_lines
from referee.report.standings import Facts, SeedView, as_csv, as_html, as_json


def write_standings(league: LocalLeague, anchor: Anchor | None) -> tuple[Standings, Facts]:
    file, folder, format_ = league.file, league.folder, league.planner.format
    table = standings(league.tally, file.names, anchor)
    bracket = format_.bracket() if isinstance(format_, Knockout) else None
    if bracket:
        table = ranked_by_bracket(table, bracket)
    firsts = {seed: first_round for first_round, seed in reversed(file.seeds)}
    seeds = [
        SeedView(first_round, hash_of(seed), file.seed_typed, seed if file.finished_games else None)
        for seed, first_round in sorted(firsts.items(), key=lambda pair: pair[1])
    ]
    facts = Facts(
        title="Pikk league",
        rules=file.rules,
        deadline_ms=file.deadline_ms,
        games_done=league.tally.games,
        games_total=league.games_total,
        seed_hash=seeds[-1].hash,
        seed=seeds[-1].seed,
        seed_typed=file.seed_typed,
        unisolated=frozenset(bot.name for bot in file.bots if not bot.isolated),
        format=file.schedule.format,
        top=file.schedule.top,
        games_budget=file.schedule.games,
        anchor=anchor,
        bracket=bracket,
        seeds=seeds if len(seeds) > 1 else (),
    )
    folder.write("standings.json", as_json(table, facts))
    folder.write("standings.csv", as_csv(table))
    statistics: defaultdict[str, Statistics] = defaultdict(Statistics)
    for line in read_record_lines(folder.games, Record):
        count_game(line.record, statistics)
    folder.write("index.html", as_html(table, facts, statistics).encode())
    return table, facts
