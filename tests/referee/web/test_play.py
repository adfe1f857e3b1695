import re
from contextlib import ExitStack, closing

import msgspec
import pytest

from protocol.rules import Rules
from referee.errors import BadInput
from referee.game.deals import deal, shuffle
from referee.game.records import Record
from referee.hosting.conditions import Conditions
from referee.hosting.machine import Machine
from referee.local.contestants import parse_contestant
from referee.local.play.bot_seats import parse_seats, seat_bots
from referee.local.play.saved_games import SavedGames
from referee.local.play.table import PersonTable
from referee.local.review.reviewer import Reviewer
from referee.web.play import play_app
from tests.mock_bot import http
from tests.records import verdicts
from tests.running import bot_file

pytestmark = pytest.mark.slow

SEED = "a person"
CARD = re.compile(r"\b[2-9TJQKA][CDHS]\b")


class Person:
    """Plays through the routes."""

    def __init__(self, table, client):
        self.table, self.client = table, client
        self.state = self.client.get("/play/state").json

    @property
    def view(self):
        return self.state["view"]

    def post(self, action, **body):
        reply = self.client.post(f"/play/{action}", json={"at": self.view["at"]} | body)
        self.state = reply.json if "view" in reply.json else self.state
        return reply

    def step(self):
        turn = self.view["turn"]
        if turn and turn["seat"] == 0:
            return self.post("move", move=turn["legal"][-1])
        return self.post("advance")

    def finish(self):
        while not self.view["over"]:
            assert self.step().status_code == 200
        records = [
            msgspec.json.decode(line, type=Record) for line in self.table.saved.path.read_bytes().splitlines()
        ]
        assert [wrong for _, wrong in verdicts(records, [SEED])] == [None] * len(records)
        return records[-1]


@pytest.fixture
def sit(tmp_path, mock_bot):
    with ExitStack() as stack:

        def start(*bots, **rules):
            conditions = Conditions(Rules(**{"max_hands": 1} | rules), 10_000)
            machine = stack.enter_context(closing(Machine(tmp_path, "test", 512)))
            contestants = parse_seats(bots or [f"bot={mock_bot().url}"], conditions.rules)
            table = PersonTable(
                "you",
                stack.enter_context(seat_bots(contestants, conditions, machine)),
                conditions,
                SEED,
                SavedGames(tmp_path),
            )
            judge = mock_bot(
                lambda call: http(
                    {"values": [{"gain": n, "error": 0} for n in range(len(call.body["moves"]))]}
                )
            )
            return Person(
                table, play_app(table, Reviewer(parse_contestant(judge.url), machine, 30)).test_client()
            )

        yield start


@pytest.mark.slow
@pytest.mark.parametrize("players", [2, 3, 4])
def test_no_reply_names_a_card_that_the_person_has_not_seen(sit, mock_bot, players):
    # An illegal move's sentence in the record lists the bot's cards.
    bot = mock_bot(
        lambda call: http({"card": "2C"}) if call.number in (20, 21) and call.endpoint == "play" else None
    )
    person = sit(bot.url, players=players, max_hands=2, blind_nil=200)
    said = []
    while not person.view["over"]:
        texts = [person.step().text, *(person.client.get(path).text for path in ("/play", "/play/state"))]
        if not person.view["over"]:
            texts += [
                person.client.get(path).text
                for path in ("/", "/games/1", "/games/1/hands/1/moves/1", "/bot?name=you")
            ]
            texts += [person.post("hint").text, person.post("review").text]
        said.append((person.view["hand"], person.view["turn"], " ".join(texts)))
    record = person.finish()
    assert record.hands[1].blind[0] and "you do not hold" in record.faults[0].detail

    for hand, turn, text in said:
        deck, steps = shuffle(SEED, record.set, players, hand["number"]), hand["steps"]
        plays = sum(step["question"] == "play" for step in steps)
        known = {*record.hands[hand["number"] - 1].plays[:plays]}
        if players == 2:
            draws = sum(step["question"] == "draw" for step in steps)
            seen = 2 * draws + (turn is not None and turn["question"] == "draw")
            known |= {card for at, card in enumerate(deck[:seen]) if (at // 2 + hand["dealer"] + 1) % 2 == 0}
        elif not turn or turn["question"] != "blind":
            known |= {*deal(deck, players, hand["dealer"])[0]}
        assert {*CARD.findall(text)} <= known
        assert '"force"' not in text and SEED not in text
        assert all(step["move"] is None for step in steps if step["question"] == "draw" and step["seat"])
    assert len({card for *_, text in said for card in CARD.findall(text)}) > 35


def test_the_server_refuses_an_illegal_move_and_one_out_of_turn(sit):
    person = sit()
    assert [person.post("move", move=move).status_code for move in (14, True, "3", None, 3.0, [3])] == [
        422
    ] * 6
    assert person.post("advance").status_code == 409
    assert person.post("move", move=3).status_code == 200
    assert person.post("move", move=3).status_code == person.post("hint").status_code == 409
    while person.view["turn"]["seat"]:
        person.step()
    spade = next(card for card in person.view["hand"]["dealt"][0] if card[1] == "S")
    assert "not legal" in person.post("move", move=spade).json["error"]
    assert person.post("hint").json["move"] == person.view["turn"]["legal"][-1]


def test_a_page_that_is_behind_moves_nothing(sit):
    person = sit()
    person.post("move", move=3)
    before = person.state
    assert person.post("advance", at=0).json == person.post("move", at=0, move=5).json == before


def test_another_site_cannot_move_read_or_frame_the_table(sit):
    client, move = sit().client, '{"at": 0, "move": 3}'
    foreign = [{"Origin": origin} for origin in ("http://other.example", "http://localhost:81", "null")]
    for headers in foreign:
        assert (
            client.post("/play/move", data=move, content_type="application/json", headers=headers).status_code
            == 403
        )
    assert client.post("/play/move", data=move, content_type="text/plain").status_code == 403
    assert "Access-Control-Allow-Origin" not in client.options("/play/move", headers=foreign[0]).headers
    assert client.get("/play/state", headers={"Host": "other.example"}).status_code == 400
    assert "frame-ancestors 'none'" in client.get("/play").headers["Content-Security-Policy"]
    assert client.get("/play/state").json["view"]["at"] == 0


def test_the_second_bot_is_the_partner_and_hears_how_the_game_ended(sit, mock_bot):
    rival, partner = mock_bot(), mock_bot(notify=True)
    record = sit(f"rival={rival.url}", f"pal={partner.url}").finish()
    assert record.seats == ["you+pal", "rival"] * 2
    assert [{call.body["seat"] for call in bot.calls if call.body} for bot in (rival, partner)] == [
        {1, 3},
        {2},
    ]
    assert partner.calls[-1].body["scores"] == record.result.scores
    assert [times.calls > 0 for times in record.reply_times] == [False, True, True, True]


def test_each_game_has_new_deals_and_joins_the_file(sit):
    person = sit(players=3)
    first = person.finish()
    person.step()
    second = person.finish()
    assert first.seats == second.seats == ["you", "bot", "bot-2"]
    assert person.client.get(person.state["replay"]).text.count(second.id) == 1
    person.table.saved.path.write_bytes(person.table.saved.path.read_bytes().rstrip())
    third = sit(players=3).finish()
    assert len({str(record.hands[0].dealt) for record in (first, second, third)}) == 3


@pytest.mark.parametrize("players", [3, 4])
def test_three_faults_are_shown_and_forfeit_the_game(sit, mock_bot, players):
    broken, sound = mock_bot(lambda _: http({}, "500 Oops")), mock_bot()
    person = sit(f"broken={broken.url}", f"sound={sound.url}", players=players)
    record = person.finish()
    faults = [step for step in person.view["hand"]["steps"] if "fault" in step]
    assert [(step["fault"]["kind"], "forfeits" in step) for step in faults] == [
        ("http_error", n == 2) for n in range(3)
    ]
    assert len(record.faults) == 3 and record.result.places[1] == record.rules.sides
    assert person.view["turn"] is None


@pytest.mark.slow
def test_a_bot_that_dies_is_charged_one_fault_and_started_again(sit, tmp_path):
    script = "serve(lambda call: os._exit(3) if call.number == 14 else None)"
    record = sit(str(bot_file(tmp_path / "dies.py", script)), players=2).finish()
    assert [fault.kind for fault in record.faults][:1] == ["unreachable"] and "see its log" in record.faults[
        0
    ].detail
    assert len(record.faults) < 3


def test_too_many_bots_and_a_leagues_folder_are_refused(tmp_path):
    with pytest.raises(BadInput, match="room for you and 1 more"):
        parse_seats(["random", "search"], Rules(players=2))
    (tmp_path / "league.json").write_text("{}")
    with pytest.raises(BadInput, match="holds a league"):
        SavedGames(tmp_path)
