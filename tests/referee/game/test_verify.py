import json
import random

import msgspec
import pytest

from protocol.cards import DECK
from protocol.rules import Rules
from referee.game.records import Record
from tests.records import verdicts
from tests.referee.game.playouts import KEPT_RECORDS, SEED, play_out, set_game

LINES = KEPT_RECORDS.read_bytes().splitlines()
PLAIN, FAULTY, THREE, TWO, CUT_SHORT, _, _, ABSENT = LINES


def verdict(record, seeds=(), rules=None):
    return next(verdicts([msgspec.convert(record, Record)], seeds, rules))[1]


def tampered(line, path, change):
    record = holder = json.loads(line)
    *parents, last = [int(step) if step.isdigit() else step for step in path.split(".")]
    for step in parents:
        holder = holder[step]
    holder[last] = change(holder[last]) if callable(change) else change
    return record


def backwards(items):
    return items[::-1]


def shorter(items):
    return items[:-1]


def longer(items):
    return items + items[-1:]


def one_more(number):
    return number + 1


def other(answer):
    return not answer


@pytest.mark.parametrize(
    ("line", "path", "change", "complaint"),
    [
        (PLAIN, "result.places", backwards, "its result"),
        (PLAIN, "result.scores.0", one_more, "its result"),
        (PLAIN, "result.reason", "target", "its result"),
        (PLAIN, "seats", backwards, "`origin` gives"),
        (PLAIN, "seats", shorter, "4 seats"),
        (PLAIN, "seats.2", "mallory", "2 sides of one bot each"),
        (PLAIN, "origin.rotation", 2, "a game of 2 sides"),
        (PLAIN, "origin.pairing", shorter, "a game of 2 sides"),
        (PLAIN, "reply_times", shorter, "one for each seat"),
        (PLAIN, "rules.max_hands", 1, "ends after 1"),
        (PLAIN, "absent", [1], "ends after 0"),
        (PLAIN, "absent", [2], "not a list of its sides"),
        (PLAIN, "hands", shorter, "the game was not over"),
        (PLAIN, "hands", longer, "it has 3 hands"),
        (PLAIN, "hands.0.dealer", 0, "hand 1 has dealer"),
        (PLAIN, "hands.0.scores.1", one_more, "hand 1 has scores"),
        (PLAIN, "hands.1.scores", None, "hand 2 has scores"),
        (PLAIN, "hands.0.bags.0", one_more, "hand 1 has bags"),
        (PLAIN, "hands.0.bids.0", one_more, "hand 1 has scores"),
        (PLAIN, "hands.0.bids.0", 14, "from 0 to 13"),
        (PLAIN, "hands.0.bids.0", None, "from 0 to 13"),
        (PLAIN, "hands.0.plays.0", "Z9", "do not hold"),
        (PLAIN, "hands.0.plays", shorter, "hand 1 has plays"),
        (PLAIN, "hands.0.plays", longer, "hand 1 has plays"),
        (PLAIN, "hands.0.plays", [], "stops before seat 0's play"),
        (PLAIN, "hands.0.dealt.0.0", "Z9", "not one whole deck"),
        (PLAIN, "hands.0.dealt.0", longer, "hand 1 has dealt"),
        (PLAIN, "hands.0.dealt", backwards, "do not hold"),
        (FAULTY, "faults.0.seat", one_more, "its faults"),
        (FAULTY, "faults.0.hand_number", 9, "its faults"),
        (FAULTY, "faults.0.move", 99, "its faults"),
        (FAULTY, "faults", longer, "its faults"),
        (THREE, "hands.0.blind.0", other, "hand 1 has blind"),
        (TWO, "hands.0.keeps.0", other, "hand 1"),
        (TWO, "hands.0.keeps", shorter, "stops before seat 1's draw"),
        (TWO, "hands.0.stock", backwards, "hand 1"),
        (TWO, "hands.0.stock", None, "not one whole deck"),
        (CUT_SHORT, "faults", shorter, "stops before"),
        (ABSENT, "absent", [], "the game was not over"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_tampering_shows_without_the_seed(line, path, change, complaint):
    assert complaint in verdict(tampered(line, path, change))


def test_a_revoke_is_named():
    record = json.loads(PLAIN)
    hand = record["hands"][0]
    hand["plays"][1] = next(card for card in hand["dealt"][1] if card[1] != hand["plays"][0][1])
    assert "were led and you hold" in verdict(record)


@pytest.mark.parametrize(
    ("path", "change", "complaint"),
    [
        ("id", "other", "its ids"),
        ("set", "other", "its ids"),
        ("game_ids", backwards, "its ids"),
        ("origin.set_number", 3, "its ids"),
        ("origin.seed_hash", "0" * 64, "not dealt from this seed"),
        ("origin", None, "no `origin`"),
    ],
)
def test_some_tampering_shows_only_with_the_seed(path, change, complaint):
    record = tampered(PLAIN, path, change)
    assert verdict(record) is None
    assert complaint in verdict(record, [SEED])


def stacked(rules, rotation=0):
    """A game played by the rules under its true ids, but on other cards."""
    honest = play_out(set_game(rules, rotation=rotation))[1]
    forged = play_out(set_game(rules, seed="another", rotation=rotation))[1]
    return msgspec.structs.replace(honest, hands=forged.hands, result=forged.result)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_stacked_deck_shows_with_the_seed(players):
    record = stacked(Rules(players=players, max_hands=1))
    assert next(verdicts([record]))[1] is None
    assert next(verdicts([record], [SEED]))[1] == "hand 1 was not dealt from the seed"


def test_a_stacked_deck_shows_beside_another_game_of_its_set_wherever_that_is_in_the_file():
    rules = Rules(players=3, max_hands=1)
    first = play_out(set_game(rules))[1]
    unplayed = play_out(set_game(rules, rotation=1, absent=["alice", "bob"]))[1]
    stranger = msgspec.json.decode(PLAIN, type=Record)
    found = [wrong for _, wrong in verdicts([first, stranger, unplayed, stacked(rules, rotation=2)])]
    assert found == [None, None, None, f"its deals are not those of {first.id}, in the same set"]


def test_a_game_counts_once():
    record = msgspec.json.decode(PLAIN, type=Record)
    assert [wrong for _, wrong in verdicts([record, record])] == [None, "it appears twice"]


def test_a_game_must_have_the_leagues_rules():
    assert verdict(json.loads(PLAIN), rules=Rules(max_hands=2)) is None
    assert verdict(json.loads(PLAIN), rules=Rules()) == "its rules are not the league's"


def test_a_record_with_only_the_required_fields_verifies():
    record = json.loads(FAULTY)
    for field in ("origin", "deadline_ms", "game_ids", "absent", "reply_times"):
        del record[field]
    assert verdict(record) is None


def damage(holder, chance):
    """Change one part, at any depth, mostly to another value of its type."""
    key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    value = holder[key]
    if isinstance(value, dict) or (isinstance(value, list) and value and chance.random() < 0.7):
        return damage(value, chance)
    if isinstance(value, list):
        options = [[], value[1:], value[:-1], value * 2, value[::-1], [0]]
    elif isinstance(value, bool):
        options = [not value]
    elif isinstance(value, str):
        options = ["", "Z9", chance.choice(DECK)]
    else:
        options = [-1, 0, 1, 2, 3, 4, 17, 10**30]
    holder[key] = chance.choice([*options, None])
    return None


def test_any_well_typed_record_gets_a_verdict_and_passes_only_with_its_true_result():
    chance, refused = random.Random(1), 0
    for _ in range(1500):
        line = chance.choice(LINES)
        damaged = json.loads(line)
        for _ in range(chance.randint(1, 3)):
            hands = damaged["hands"]
            damage(hands if hands and chance.random() < 0.4 else damaged, chance)
        try:
            wrong = verdict(damaged, chance.choice([(), [SEED]]))
        except msgspec.ValidationError:
            continue
        refused += wrong is not None
        assert wrong or damaged["result"] == json.loads(line)["result"]
    assert refused > 500
