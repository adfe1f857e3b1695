import json
import subprocess
import sys
from pathlib import Path
from typing import get_args

import jsonschema
import msgspec
import pytest
from openapi_spec_validator import validate as validate_openapi

from protocol.cards import DECK
from protocol.messages import Decision, End, FaultKind, Info
from protocol.review import MoveValue, ReviewReply, ReviewRequest
from protocol.rules import Rules
from protocol.scoring import Reason
from protocol.validation import SCHEMAS, problem
from referee.game.records import Fault, HandRecord, Origin, Record, ReplyTimes, Result

SCHEMA = {file.name.removesuffix(".json"): json.loads(file.read_bytes()) for file in SCHEMAS.iterdir()}
OPENAPI = SCHEMA.pop("openapi")
RECORD = SCHEMA["record"]["properties"]
CARD = 'a card such as "QS": a rank (2-9 T J Q K A), then a suit (C D H S)'


@pytest.mark.parametrize("name", sorted(SCHEMA))
def test_each_schema_is_valid_and_refers_to_no_other_file(name):
    jsonschema.Draft202012Validator.check_schema(SCHEMA[name])
    references = {part.split('"')[0] for part in json.dumps(SCHEMA[name]).split('"$ref": "')[1:]}
    assert references == {f"#/$defs/{part}" for part in SCHEMA[name].get("$defs", ())}


def test_a_definition_is_the_same_in_every_file_that_repeats_it():
    first = {}
    for schema in SCHEMA.values():
        for name, definition in schema.get("$defs", {}).items():
            assert first.setdefault(name, definition) == definition


@pytest.mark.parametrize(
    ("struct", "schema"),
    [
        (Info, SCHEMA["info"]),
        (Decision, SCHEMA["decision"]),
        (End, SCHEMA["end"]),
        (ReviewRequest, SCHEMA["review"]),
        (ReviewReply, SCHEMA["review-reply"]),
        (MoveValue, SCHEMA["review-reply"]["properties"]["values"]["items"]),
        (Rules, SCHEMA["record"]["$defs"]["rules"]),
        (Record, SCHEMA["record"]),
        (Origin, RECORD["origin"]),
        (HandRecord, RECORD["hands"]["items"]),
        (Fault, RECORD["faults"]["items"]),
        (ReplyTimes, RECORD["reply_times"]["items"]),
        (Result, RECORD["result"]),
    ],
)
def test_the_types_have_the_fields_of_the_schemas(struct, schema):
    assert set(struct.__struct_fields__) == set(schema["properties"])


def test_the_types_have_the_values_of_the_schemas():
    definitions = SCHEMA["record"]["$defs"]
    assert definitions["fault_kind"]["enum"] == list(get_args(FaultKind))
    assert RECORD["result"]["properties"]["reason"]["enum"] == list(get_args(Reason))
    for field, typed in msgspec.json.schema(Rules)["$defs"]["Rules"]["properties"].items():
        typed = typed | typed.get("anyOf", [{}])[0]
        for keyword in ("default", "minimum", "maximum"):
            assert definitions["rules"]["properties"][field].get(keyword) == typed.get(keyword)


def test_the_openapi_document_is_valid_and_has_every_endpoint():
    validate_openapi(OPENAPI, base_uri=Path(str(SCHEMAS / "openapi.json")).as_uri())
    assert list(OPENAPI["paths"]) == ["/", "/bid", "/play", "/draw", "/blind", "/end", "/review/{question}"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("bid-reply", {"bid": 3.0}),
        ("bid-reply", {"bid": 14}),
        ("bid-reply", {"bid": -1}),
        ("bid-reply", {"bid": 3, "comment": "easy"}),
        ("draw-reply", {"keep": False}),
        ("blind-reply", {"blind": True}),
        ("info", {"protocol": 1}),
        ("info", {"protocol": 1, "name": "Árvíztűrő", "players": [2, 3], "concurrency": 64, "by": "me"}),
    ],
)
def test_a_well_formed_reply_passes_whether_or_not_it_is_legal(name, value):
    assert problem(name, value) is None
    jsonschema.validate(value, SCHEMA[name])


def test_exactly_the_52_cards_are_well_formed():
    symbols = "0123456789TJQKACDHSZtqs"
    texts = [a + b for a in symbols for b in symbols] + ["10H", "QS\n", " QS", ""]
    assert {text for text in texts if problem("play-reply", {"card": text}) is None} == set(DECK)


@pytest.mark.parametrize(
    ("name", "value", "sentence"),
    [
        ("play-reply", {"card": "Z9"}, f'"card" is "Z9", but must be {CARD}'),
        ("play-reply", {"card": None}, f'"card" is null, but must be {CARD}'),
        ("play-reply", {}, 'the body is {}, but must have the field "card", as in {"card": "QS"}'),
        ("bid-reply", [3], 'the body is [3], but must be a JSON object, as in {"bid": 3}'),
        ("bid-reply", {"bid": True}, '"bid" is true, but must be a whole number'),
        ("bid-reply", {"bid": "3"}, '"bid" is "3", but must be a whole number'),
        ("bid-reply", {"bid": 3.5}, '"bid" is 3.5, but must be a whole number'),
        ("draw-reply", {"keep": 1}, '"keep" is 1, but must be true or false'),
        ("blind-reply", {"blind": "no"}, '"blind" is "no", but must be true or false'),
        ("info", {"protocol": 2}, '"protocol" is 2, but must be 1'),
        ("info", {"protocol": True}, '"protocol" is true, but must be 1'),
        ("info", {"protocol": 1, "concurrency": 0}, '"concurrency" is 0, but must be at least 1'),
        ("info", {"protocol": 1, "players": [4, 5]}, '"players[1]" is 5, but must be at most 4'),
        ("info", {"protocol": 1, "players": []}, '"players" is [], but must be a list of length 1 or more'),
    ],
)
def test_a_malformed_reply_gets_a_sentence_that_says_what_to_fix(name, value, sentence):
    assert problem(name, value) == sentence


def test_the_sentence_is_one_short_printable_line_whatever_the_bot_sent():
    nested = []
    for _ in range(5000):
        nested = [nested]
    for card in ("\x1b[2J\n" * 9999, "\ud800", list(DECK), nested):
        sentence = problem("play-reply", {"card": card})
        assert len(sentence) <= 200
        assert sentence.isprintable()


def test_jsonschema_is_not_imported_until_it_is_needed():
    script = "import sys, protocol.validation; sys.exit('jsonschema' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])
