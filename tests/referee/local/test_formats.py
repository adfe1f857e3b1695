"""Formats and growth, through the real command."""

import json

import pytest

from tests.mock_bot import http
from tests.running import games_alone, league, pikk, records, refusal

pytestmark = pytest.mark.slow

QUICK = ("--rule", "max_hands=1", "--deadline-ms", 20_000)


@pytest.fixture
def bots(mock_bot):
    """From the best to the worst: each bids more than the one before."""

    def bidding(bid):
        return lambda call: http({"bid": bid}) if call.endpoint == "bid" else None

    return [
        f"{name}={mock_bot(bidding(bid), concurrency=2).url}" for name, bid in zip("abcde", (2, 3, 5, 8, 13))
    ]


def table(out):
    return json.loads((out / "standings.json").read_bytes())


@pytest.mark.parametrize("players", [2, 3])
def test_an_adaptive_league_plays_the_same_games_on_any_workers_and_when_its_budget_is_raised(
    tmp_path, bots, players
):
    options = *bots, "--format", "adaptive", "--players", players, "--seed", "s", *QUICK
    whole = league(tmp_path / "whole", *options, "--games", 36, "--workers", 1)
    assert len(league(tmp_path / "parts", *options, "--games", 18, "--workers", 3)) == 18
    assert games_alone(league(tmp_path / "parts", *options, "--games", 36, "--workers", 3)) == games_alone(
        whole
    )
    (tmp_path / "whole/games.jsonl").write_text("".join(f"{json.dumps(game)}\n" for game in whole[players:]))
    assert whole[0]["set"] in pikk("verify", tmp_path / "whole/games.jsonl").stdout


def test_a_finished_league_grows_by_what_is_missing_on_a_seed_that_is_not_public(tmp_path, bots):
    first = league(tmp_path, *bots[:3], "--sets", 1, *QUICK)
    published = table(tmp_path)["league"]["seed_hash"]
    grown = league(tmp_path, bots[3], *bots[:3], "--sets", 2, *QUICK)
    assert (grown[:6], len(grown)) == (first, 6 * 2 * 2)
    assert published not in {game["origin"]["seed_hash"] for game in grown[6:]}

    settle = *bots[:4], *QUICK, "--format", "adaptive", "--top", 1, "--out", tmp_path, "--games"
    assert "already holds 24 games" in refusal(pikk("league", *settle, 20))
    assert (
        "With 16 more games, the winner and the runner-up" in pikk("league", *settle, 40, "--forecast").stdout
    )
    assert records(tmp_path) == grown
    assert pikk("league", *settle, 40, "--anchor", "B=1000").returncode == 0
    assert 24 < len(records(tmp_path)) <= 40
    assert {row["name"]: row["elo"] for row in table(tmp_path)["standings"]}["b"] == 1000
    assert len(table(tmp_path)["league"]["seeds"]) == 3
    assert pikk("verify", tmp_path / "games.jsonl").returncode == 0


def test_a_knockout_is_seeded_from_a_leagues_standings_and_has_a_bracket(tmp_path, bots):
    rows = [{"name": name} for name in "edcba"]
    (tmp_path / "standings.json").write_text(json.dumps({"standings": rows}))
    done = pikk(
        "league",
        *bots,
        "--format",
        "knockout",
        "--seeding",
        tmp_path,
        "--sets",
        3,
        "--seed",
        "s",
        *QUICK,
        "--out",
        tmp_path / "cup",
    )
    assert "Round 1: e has a bye." in done.stdout
    cup = table(tmp_path / "cup")
    assert [[side["name"] for side in tie["sides"] if side] for tie in cup["league"]["bracket"][0]] == [
        ["e"],
        ["b", "a"],
        ["d"],
        ["c"],
    ]
    winner = cup["league"]["bracket"][-1][0]["winner"]
    assert cup["standings"][0]["name"] == winner and f"{winner} wins the knockout." in done.stdout
    assert "Semi-finals" in (tmp_path / "cup/index.html").read_text("utf-8")


def test_rate_joins_a_gauntlet_to_a_league_and_writes_the_page(tmp_path, bots):
    league(tmp_path / "field", *bots[:2], "--sets", 1, *QUICK)
    gauntlet = league(tmp_path / "new", bots[2], *bots[:2], "--format", "gauntlet", "--sets", 1, *QUICK)
    assert sorted("".join(game["origin"]["pairing"]) for game in gauntlet) == ["ac", "ac", "bc", "bc"]
    done = pikk(
        "rate",
        tmp_path / "field",
        tmp_path / "new/games.jsonl",
        "--anchor",
        "c=0",
        "--json",
        "--html",
        tmp_path / "all.html",
    )
    rows = {row["name"]: row for row in json.loads(done.stdout)["standings"]}
    assert ([rows[name]["games"] for name in "abc"], rows["c"]["elo"]) == ([4, 4, 4], 0)
    assert "is fixed at 0" in (tmp_path / "all.html").read_text("utf-8")
    assert "Contracts made" in (tmp_path / "new/index.html").read_text("utf-8")
