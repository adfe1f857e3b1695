import json

import msgspec
import pytest
from playwright.sync_api import expect

from protocol.rules import Rules
from protocol.validation import problem
from referee.local.review.store import FOLDER
from referee.report.record_file import RecordFile
from referee.report.review import worst_games
from referee.web.viewer import viewer_app
from tests import browser
from tests.mock_bot import http
from tests.referee.game.playouts import KEPT_RECORDS, play_out, set_game
from tests.running import pikk, refusal

page = browser.page
pytestmark = pytest.mark.slow


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "games.jsonl").write_bytes(KEPT_RECORDS.read_bytes())
    return path


def report(*arguments):
    done = pikk("review", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def second_is_better(call):
    assert problem("review", call.body) is None and problem("decision", call.body["decision"]) is None
    gains = [7.0 * (index == 1) for index in range(len(call.body["moves"]))]
    return http({"values": [{"gain": gain, "error": 0.5} for gain in gains]})


def test_search_reviews_every_kind_of_game_and_names_rows_of_the_export(file):
    found = report(file, "--bot", "alice")
    rows = [json.loads(line) for line in pikk("export", file, "--bot", "alice").stdout.splitlines()]
    place = ("game", "hand", "move_number", "question", "move")
    legal = {
        tuple(row[field] for field in place): row["request"]["legal"] for row in rows if not row["fault"]
    }
    costs = [decision["cost"] for decision in found["decisions"]]
    assert found["decisions_reviewed"] == len(legal)
    assert costs == sorted(costs, reverse=True) and sum(costs) == pytest.approx(
        sum(found["points_lost"].values())
    )
    assert {decision["question"] for decision in found["decisions"]} == {"bid", "play", "draw", "blind"}
    for decision in found["decisions"]:
        assert decision["better"] in {*legal[tuple(decision[field] for field in place)]} - {decision["move"]}


def test_the_replay_and_its_file_show_the_marks_of_any_reviewer(file, mock_bot, page, tmp_path):
    bot = mock_bot(second_is_better)
    done = pikk(
        "review", file, "--bot", "alice", "--game", 1, "--seat", 2, "--reviewer", f"<b>judge={bot.url}/x?k=1"
    )
    assert "7 ± 0.5" in done.stdout and "Expected points lost: bidding 0, nil 14," in done.stdout
    assert {call.target for call in bot.calls} == {"/x/?k=1", "/x/review/bid?k=1", "/x/review/play?k=1"}
    client = viewer_app(RecordFile(file)).test_client()
    assert client.get("/").text.count(">reviewed<") == 1
    assert "Review of" in client.get("/games/1").text and "Review of" not in client.get("/games/2").text

    assert pikk("replay", file, 1, "--out", tmp_path / "game.html").returncode == 0
    page.goto((tmp_path / "game.html").as_uri())
    expect(page.locator(".review")).to_contain_text("Review of alice, seat 2 <b>judge found")
    page.locator(".review-mistakes a").nth(1).click()
    expect(page.get_by_role("status")).to_contain_text("by 7 ± 0.5 expected points")
    better = page.locator(".north .better").get_attribute("aria-label")
    expect(page.get_by_role("status")).to_contain_text(f"Mistake: It was better to play the {better}")

    for stored in (tmp_path / FOLDER).iterdir():
        stored.write_bytes(stored.read_bytes()[:50])
    assert "Score sheet" in (text := client.get("/games/1").text) and "Review of" not in text


@pytest.mark.parametrize(
    ("reply", "sentence"),
    [
        (http({}, "404 Not Found"), "status 404"),
        (http({"values": [{"gain": 0, "error": 0}]}), "it gave 1 values for 14 moves"),
        (http({"values": [{"gain": 1e300, "error": 0}] * 14}), "must be at most"),
        (http({"values": "\x1b[2J"}), "must be a list"),
    ],
    ids=["not offered", "too few", "too large", "not a list"],
)
def test_a_reviewers_bad_reply_gets_one_sentence_and_marks_nothing(file, mock_bot, reply, sentence):
    done = pikk("review", file, "--bot", "alice", "--game", 1, "--reviewer", mock_bot(lambda _: reply).url)
    assert sentence in refusal(done) and "\x1b" not in done.stderr
    assert not (file.parent / FOLDER).exists()


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        ([], "Name a bot with --bot: choose from alice, bob, cécile."),
        (["--bot", "cécile", "--game", 1], "cécile did not play in game 1"),
        (["--bot", "alice", "--game", 99], "has no game '99'"),
        (["--bot", "alice", "--game", 8, "--games", 2], "not both"),
    ],
)
def test_a_wrong_choice_of_bot_or_game_is_refused(file, arguments, sentence):
    assert sentence in refusal(pikk("review", file, *arguments))


def test_of_a_large_file_the_worst_games_are_reviewed_and_it_says_so(file, mock_bot):
    games = [
        play_out(set_game(Rules(max_hands=25, target=10**6), set_number=n))[1] for n in (1, 3, 5, 7, 9, 11)
    ]
    file.write_bytes(b"\n".join(map(msgspec.json.encode, games)))
    order = sorted(range(1, 7), key=lambda n: games[n - 1].result.scores[0] - games[n - 1].result.scores[1])
    assert worst_games(RecordFile(file), "alice", None, None) == order[:4]
    (file.parent / FOLDER).touch()  # so that no review can be stored
    bot = mock_bot(lambda call: http({"values": [{"gain": 0, "error": 0}] * len(call.body["moves"])}))
    done = pikk("review", file, "--bot", "alice", "--games", 1, "--reviewer", bot.url, "--json")
    assert json.loads(done.stdout)["games"] == [games[order[0] - 1].id]
    assert "the worst 1 of the 6 games of alice" in done.stderr and "will show no marks" in done.stderr
