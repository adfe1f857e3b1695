"""A league's folder, through the real command."""

import json

import pytest

from tests.running import bot_file, league, pikk, records, refusal

pytestmark = pytest.mark.slow

QUICK = ("--players", 2, "--rule", "max_hands=1", "--deadline-ms", 20_000, "--workers", 1)
BIDS_BY_STRATEGY = """
import strategy
def move(call):
    with open("notes.txt", "a") as notes:
        notes.write(".")
    return http({"bid": strategy.BID}) if call.endpoint == "bid" else None
serve(move)
"""


@pytest.mark.parametrize("bot", ["bot.py", "cmd:python3 bot.py"])
def test_a_duel_resumes_after_a_bot_wrote_its_notes_but_not_after_its_strategy_was_edited(
    tmp_path, mock_bot, bot
):
    bot_file(tmp_path / "bot.py", BIDS_BY_STRATEGY)
    (tmp_path / "strategy.py").write_text("BID = 3")
    command = "duel", f"mine={bot}", f"remote={mock_bot().url}", "--max-games", 2, "--out", "duel", *QUICK
    first, again = pikk(*command, cwd=tmp_path), pikk(*command, cwd=tmp_path)
    assert (again.returncode, again.stdout) == (0, first.stdout)
    assert "stored earlier. Pikk cannot tell whether remote has changed" in again.stderr
    (tmp_path / "strategy.py").write_text("BID = 4")
    assert "mine has changed, in its file strategy.py" in refusal(pikk(*command, cwd=tmp_path))


def test_a_league_stops_when_a_bots_file_is_saved_and_resumes_once_that_is_undone(tmp_path, mock_bot):
    bot_file(tmp_path / "bot.py", BIDS_BY_STRATEGY)
    (strategy := tmp_path / "strategy.py").write_text("BID = 3")
    editor = mock_bot(lambda call: strategy.write_text("BID = 13") and None if call.number == 120 else None)
    options = f"mine={tmp_path / 'bot.py'}", f"editor={editor.url}", "--sets", 6, *QUICK
    stopped = pikk("league", *options, "--out", tmp_path / "out")
    assert stopped.returncode == 1
    assert "strategy.py of the bot mine was changed during play" in stopped.stderr
    assert 0 < len(records(tmp_path / "out")) < 12
    strategy.write_text("BID = 3")
    assert [game["hands"][0]["bids"] for game in league(tmp_path / "out", *options)] == [[3, 3]] * 12


def test_a_command_in_a_toml_file_runs_in_that_files_folder(tmp_path, mock_bot):
    (tmp_path / "main").mkdir()
    for path, bid in ("main/bot.py", 5), ("bot.py", 1):
        bot_file(
            tmp_path / path, f"serve(lambda call: http({{'bid': {bid}}}) if call.endpoint == 'bid' else None)"
        )
    (tmp_path / "main/l.toml").write_text(f'bots = ["cmd:python3 bot.py", "other={mock_bot().url}"]')
    assert pikk("league", "--config", "main/l.toml", "--sets", 1, *QUICK, cwd=tmp_path).returncode == 0
    assert sorted(records(tmp_path / "pikk-league")[0]["hands"][0]["bids"]) == [3, 5]


@pytest.mark.parametrize("release", ["this", "0.1.0"])
def test_verify_names_a_set_or_a_game_that_is_gone_from_a_finished_league(tmp_path, mock_bot, release):
    games = league(tmp_path, *(f"{name}={mock_bot().url}" for name in "abc"), "--sets", 2, *QUICK)
    assert (tmp_path / "league.json").stat().st_mode & 0o077 == 0
    if release == "this":
        (tmp_path / "standings.json").unlink()
    else:
        settings = json.loads((tmp_path / "league.json").read_text())
        del settings["finished_games"]
        (tmp_path / "league.json").write_text(json.dumps(settings))
    (tmp_path / "games.jsonl").write_text("".join(f"{json.dumps(game)}\n" for game in games[1:-2]))
    done = pikk("verify", tmp_path / "games.jsonl")
    assert done.returncode == 1
    assert (
        f"lacks a game. Its id is {games[0]['set']}" in done.stdout
        and f"is missing. Its id is {games[-1]['set']}" in done.stdout
    )


def test_a_bot_that_dies_halfway_forfeits_evenly_and_moves_no_other_rating(tmp_path, mock_bot):
    twins = [f"{name}={mock_bot().url}" for name in "abc"]
    broken = bot_file(
        tmp_path / "dying.py",
        f"""
        if os.path.exists({str(tmp_path / "dead")!r}):
            sys.exit("no model")
        def move(call):
            if call.number == 290:
                open({str(tmp_path / "dead")!r}, "w").close()
                os._exit(1)
        serve(move)
        """,
    )
    done = pikk("league", *twins, broken, "--sets", 8, *QUICK, "--json", "--out", tmp_path / "out")
    games, table = records(tmp_path / "out"), json.loads(done.stdout)["standings"]
    forfeits = [sum(bool(game["absent"]) and name in game["seats"] for game in games) for name in "abc"]
    assert min(forfeits) > 0 and max(forfeits) - min(forfeits) <= 4
    assert {row["name"]: row["forfeits"] for row in table} == {"a": 0, "b": 0, "c": 0, "dying": sum(forfeits)}
    assert "dying: The bot failed 3 times in a row" in done.stderr and "no model" in done.stderr
    assert "forfeits" in (tmp_path / "out/index.html").read_text("utf-8")

    (tmp_path / "played.jsonl").write_text("".join(f"{json.dumps(g)}\n" for g in games if not g["absent"]))
    played = json.loads(pikk("rate", tmp_path / "played.jsonl", "--json").stdout)["standings"]
    with_forfeits, without = ({row["name"]: row["elo"] for row in rows} for rows in (table, played))
    assert with_forfeits.pop("dying") < without.pop("dying")
    assert with_forfeits == without
