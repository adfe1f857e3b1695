"""Whatever bytes a bot sends, in whatever pieces, give a move or a fault with a short, printable detail."""

import json

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from protocol.cards import DECK
from protocol.messages import REPLY_FIELD
from referee.errors import BotDown
from referee.table.greeting import _read_info
from referee.table.replies import BotFault, Reader, Reply
from tests.fuzzing import EXAMPLES, mutated
from tests.mock_bot import http

SEEDS = [
    http({"card": "QS"}),
    http({"bid": 3, "keep": True, "blind": False}, headers="Connection: close\r\n"),
    b'HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n9\r\n{"bid":3}\r\n0\r\n\r\n',
    b'HTTP/1.0 200 OK\r\n\r\n{"keep": false}',
    b"HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n",
]
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.sampled_from([*DECK[:3], 1, 4, 3.0]),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=4,
)
FIELDS = st.sampled_from([*REPLY_FIELD.values(), "protocol", "name", "players", "concurrency", "notify"])
BODIES = st.dictionaries(FIELDS, VALUES).map(lambda fields: json.dumps({"protocol": 1} | fields).encode())


def read(data, cut):
    reader = Reader()
    for piece in filter(None, (data[:cut], data[cut:])):
        if (outcome := reader.feed(piece)) is not None:
            return outcome
    return reader.at_close()


@settings(max_examples=EXAMPLES, derandomize=True, deadline=None)
@given(mutated(SEEDS) | BODIES.map(http), st.integers(0, 120))
def test_any_reply_is_a_move_or_a_fault(data, cut):
    outcome = read(data, cut)
    moves = (
        {question: outcome[question] for question in REPLY_FIELD}
        if isinstance(outcome, Reply)
        else {"": outcome}
    )
    for question, move in moves.items():
        if isinstance(move, BotFault):
            assert move.detail.isprintable()
            assert len(move.detail.encode()) < 1000
        elif question:
            assert type(move) is {"bid": int, "play": str}.get(question, bool)


@settings(max_examples=EXAMPLES, derandomize=True, deadline=None)
@given(BODIES | mutated([b'{"protocol": 1, "name": "x", "players": [2, 3.0], "concurrency": 4}']))
def test_any_greeting_is_refused_or_can_be_stored_and_sent(body):
    try:
        info = _read_info(body)
    except BotDown:
        return
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(info), type=type(info)) == info
    assert (info.concurrency >= 1, {2, 3, 4} >= {*info.players} != set()) == (True, True)
