"""The examples in the pages on the rules, the protocol and records are true."""

import json
import re
from pathlib import Path

import msgspec
import pytest

from protocol.messages import REPLY_FIELD, Decision
from protocol.rules import Rules
from protocol.scoring import score_side
from protocol.validation import problem
from referee.game.deals import shuffle
from referee.game.records import Record
from tests.records import verdicts

DOCS = Path(__file__).parents[2] / "docs"
RULES, PROTOCOL, RECORDS = (
    (DOCS / f"{name}.md").read_text(encoding="utf-8") for name in ("rules", "protocol", "records")
)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def rows(page, first_heading):
    table = page[page.index(f"| {first_heading} |") :].split("\n\n")[0]
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]


def test_the_example_messages_fit_their_schemas():
    for name, block in zip(
        ["info", "decision", "end", "review", "review-reply"], blocks(PROTOCOL, "json"), strict=True
    ):
        assert problem(name, json.loads(block)) is None


def test_the_example_replies_fit_their_schemas():
    replies = {endpoint: reply for endpoint, _, reply, _ in rows(PROTOCOL, "Endpoint")}
    for question in REPLY_FIELD:
        assert problem(f"{question}-reply", json.loads(replies[f"POST /{question}"])) is None


def test_every_field_of_a_decision_is_explained():
    explained = [field for row in rows(PROTOCOL, "Field | Meaning") for field in row[0].split("`, `")]
    assert sorted(explained) == sorted(Decision.__struct_fields__)


def test_the_example_record_fits_its_schema_and_verifies_with_its_seed():
    (block,) = blocks(RECORDS, "json")
    assert problem("record", json.loads(block)) is None
    assert next(verdicts([msgspec.json.decode(block, type=Record)], ["example"]))[1] is None


@pytest.mark.parametrize("seed", ["example", 'Árvíztűrő 🂡 "\\/\n\x1b\x7f'])
@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_recipe_for_dealing_again_gives_the_referees_decks(seed, players):
    (block,) = blocks(RECORDS, "python")
    recipe = {}
    exec(block, recipe)
    assert recipe["shuffled"](seed, "ab12", 7, players) == shuffle(seed, "ab12", players, 7)


def test_the_scoring_examples_add_up():
    examples = rows(RULES.replace("−", "-").replace("| nil", "| 0"), "Bids")
    assert examples
    for bids, tricks, before, points, after, _ in examples:
        # An opponent, with a bid of 1 and 1 trick, sits between the partners.
        bids, tricks = ([int(n) for n in cell.replace("+", "1").split()] for cell in (bids, tricks))
        rules = Rules(players=len(bids) + 1)
        assert score_side(rules, 0, bids, [False] * 4, tricks, int(before)) == (int(points), int(after))


def test_the_house_rules_are_listed_with_their_defaults():
    listed = {name: json.loads(default) for name, default, _ in rows(RULES, "Rule")}
    assert listed == msgspec.structs.asdict(Rules())
