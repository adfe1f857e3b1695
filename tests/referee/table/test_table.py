import json
import time

import msgspec
import pytest

from protocol.rules import Rules
from protocol.validation import problem
from referee.game.verify import check_play
from referee.table.address import Address
from referee.table.clock import Clock, run
from referee.table.connection import BotConnection
from referee.table.greeting import practice_game
from referee.table.table import Chair, play_game
from referee.table.timing import summarise
from tests.mock_bot import http


@pytest.fixture
def play(mock_bot):
    """One game of the bot at `url`, on side 1, against a correct one."""

    def play(url, deadline_ms=5000, notify=False, log=print, **rules):
        dealt = practice_game(Rules(**{"max_hands": 1} | rules), deadline_ms)
        other = mock_bot().url

        async def game():
            with Clock(deadline_ms) as clock:
                chairs = {name: Chair(BotConnection(Address(other), clock)) for name in "ac"}
                chairs["b"] = Chair(BotConnection(Address(url), clock), notify, report=log)
                return await play_game(
                    dealt, {(name, seat): chairs[name] for seat, name in enumerate(dealt.seats)}
                )

        record, _ = run(game())
        check_play(record)
        return record

    return play


def once(endpoint, reply):
    pending = [reply]

    def script(call):
        if call.endpoint == endpoint and pending:
            reply = pending.pop()
            return reply(call) if callable(reply) else reply
        return None

    return script


def not_held(call):
    return http(
        {"card": next(rank + "H" for rank in "23456789TJQKA" if rank + "H" not in call.body["cards"])}
    )


@pytest.mark.parametrize(
    ("endpoint", "reply", "kind", "words"),
    [
        ("play", http({"card": "Z9"}), "malformed", "Z9"),
        ("play", http({"card": None}), "malformed", "null"),
        ("play", http({}), "malformed", "card"),
        ("play", not_held, "illegal", "do not hold"),
        ("bid", http({"bid": 14}), "illegal", "from 0 to 13"),
        ("bid", http({"bid": True}), "malformed", "true"),
        ("bid", http({"bid": "3"}), "malformed", '"3"'),
        ("bid", http(b""), "malformed", "empty"),
        ("bid", http(b"three"), "malformed", "not JSON"),
        ("bid", http(b'{"bid": 3, "x": "\xff"}'), "malformed", "not JSON"),
        ("bid", http(b"[" * 60000), "malformed", "not JSON"),
        ("bid", http({"bid": 3, "x": "x" * 65536}), "malformed", "64 KiB"),
        ("bid", b"HTTP/1.1 200 OK\r\n\r\n" + b" " * 70000, "malformed", "64 KiB"),
        ("bid", b"HTTP/1.1 200 OK\r\nX: " + b"x" * 70000, "malformed", "64 KiB"),
        ("bid", b'{"bid": 3}\n', "malformed", "not HTTP"),
        ("bid", http({"bid": 3}, "500 Oops"), "http_error", "500"),
        ("bid", http(b"", "302 Found", "Location: /play\r\n"), "http_error", "redirects are not followed"),
        ("bid", lambda call: call.hang_up(), "unreachable", "without a reply"),
        ("play", lambda call: call.hang_up(http(call.move)[:-2]), "unreachable", "middle"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_reply_costs_one_fault_and_the_game_goes_on(play, mock_bot, endpoint, reply, kind, words):
    bot = mock_bot(once(endpoint, reply))
    record = play(bot.url)
    [fault] = record.faults
    assert (fault.kind, fault.seat % 2, record.result.reason) == (kind, 1, "max_hands")
    [told] = [call.body for call in bot.calls if call.body["last_fault"]]
    assert (told["seat"], told["last_fault"]["kind"]) == (fault.seat, kind)
    assert words in told["last_fault"]["detail"]


@pytest.mark.parametrize(
    ("endpoint", "reply", "secret", "detail"),
    [
        ("bid", http({"error": "db password x"}), "password", 'the body must have the field "bid"'),
        ("bid", http({"bid": "password"}), "password", '"bid" must be a whole number'),
        ("bid", http("password"), "password", "the body must be a JSON object"),
        ("play", http({"card": "password"}), "password", '"card" must be a card such as "QS"'),
        ("bid", http({"bid": 4111111111111111}), "4111111111111111", "bid a number that is not from 0 to 13"),
        ("bid", http(b'{"bid": "\xe9"}'), "UTF-8", "the reply is not JSON"),
    ],
)
def test_what_a_reply_says_reaches_the_bots_log_and_not_the_record(
    play, mock_bot, endpoint, reply, secret, detail
):
    log = []
    record = play(mock_bot(once(endpoint, reply)).url, log=log.append)
    [fault], [report] = record.faults, log
    assert fault.detail.startswith(detail)
    assert secret.encode() not in msgspec.json.encode(record)
    assert secret in report.detail
    assert f"game {record.id}, seat {fault.seat}, hand 1, move {fault.move}" == report.place


@pytest.mark.parametrize(
    "reply",
    [b"HTTP/1.1 500 password\r\n\r\n", b"password", b"HTTP/1.1 200 OK\r\nContent-Length: password\r\n\r\n"],
)
def test_nor_does_a_status_line_or_a_header_reach_the_record(play, mock_bot, reply):
    [fault] = play(mock_bot(once("bid", reply)).url).faults
    assert "password" not in fault.detail


def body_of(call):
    return json.dumps(call.move).encode()


def in_two_writes(call):
    head, _, body = http(call.move).partition(b"\r\n\r\n")
    call.connection.sendall(head + b"\r\n\r\n")
    return body


HARMLESS = {
    "extra fields": lambda call: http(call.move | {"why": [1, 2]}),
    "a wrong content type": lambda call: http(call.move, headers="Content-Type: text/html\r\n"),
    "3.0": lambda call: http(b'{"bid": 3.0}') if call.endpoint == "bid" else None,
    "status 201": lambda call: http(call.move, "201 Created"),
    "exactly 64 KiB": lambda call: http(body_of(call).ljust(65536)),
    "HTTP/1.0": lambda call: call.hang_up(http(call.move).replace(b"1.1", b"1.0")),
    "ended by closing": lambda call: call.hang_up(b"HTTP/1.0 200 OK\r\n\r\n" + body_of(call)),
    "closed while kept alive": lambda call: call.hang_up(http(call.move)),
    "an interim reply": lambda call: b"HTTP/1.1 100 Continue\r\n\r\n" + http(call.move),
    "a second reply": lambda call: http(call.move) + http({}),
    "two writes": in_two_writes,
    "chunked": lambda call: (
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
        + b"".join(b"1\r\n%c\r\n" % byte for byte in body_of(call))
        + b"0\r\n\r\n"
    ),
}


@pytest.mark.parametrize("habit", HARMLESS)
def test_this_is_not_a_fault(play, mock_bot, habit):
    record = play(mock_bot(HARMLESS[habit]).url)
    assert record.faults == []
    assert record.hands[0].bids == [3, 3, 3, 3]


@pytest.mark.parametrize(
    ("suffix", "target"),
    [
        ("/", "/bid"),
        ("/a/b", "/a/b/bid"),
        ("?token=x", "/bid?token=x"),
        ("/é%20/?t=%25", "/%C3%A9%20/bid?t=%25"),
    ],
)
def test_the_endpoint_goes_between_the_path_and_the_query(play, mock_bot, suffix, target):
    bot = mock_bot()
    assert play(bot.url + suffix).faults == []
    assert bot.calls[0].target == target


def test_a_login_in_the_url_is_sent_as_basic_authentication(play, mock_bot):
    bot = mock_bot()
    play(bot.url.replace("//", "//me:p%40ss@"))
    assert bot.calls[0].headers["authorization"] == "Basic bWU6cEBzcw=="


def test_one_slow_move_costs_one_fault_and_its_reply_is_awaited(play, mock_bot):
    bot = mock_bot(once("bid", lambda call: time.sleep(0.9) or http({"bid": 7})))
    record = play(bot.url, deadline_ms=300)
    [fault] = record.faults
    assert (fault.kind, record.hands[0].bids[fault.seat], bot.most_open) == ("timeout", 1, 1)
    assert "the deadline is 300 ms" in fault.detail


def test_the_deadline_is_on_the_whole_reply(play, mock_bot):
    def trickle(call):
        for byte in http(call.move):
            call.connection.sendall(bytes([byte]))
            time.sleep(0.1)

    [fault] = play(mock_bot(once("bid", trickle)).url, deadline_ms=200).faults
    assert fault.kind == "timeout"
    assert "no whole reply" in fault.detail


def test_hanging_up_buys_no_second_deadline(play, mock_bot):
    def stall(call):
        if call.number in (3, 4):
            time.sleep(0.35)
        return call.hang_up() if call.number == 3 else None

    assert [fault.kind for fault in play(mock_bot(stall).url, deadline_ms=500).faults] == ["timeout"]


def test_three_refused_connections_forfeit_the_game(play, mock_bot):
    bot = mock_bot()
    bot.stop()
    record = play(bot.url + "?token=secret")
    assert [fault.kind for fault in record.faults] == ["unreachable"] * 3
    assert (record.result.reason, record.result.places) == ("forfeit", [1, 2])
    assert b"secret" not in msgspec.json.encode(record)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_real_traffic_fits_the_schemas(play, mock_bot, players):
    bot = mock_bot(lambda call: http({"bid": 13}) if call.endpoint == "bid" else None)
    record = play(bot.url, notify=True, players=players, max_hands=2, blind_nil=200)
    assert {call.endpoint for call in bot.calls} >= {"bid", "play", "end"}
    for call in bot.calls:
        assert problem("end" if call.endpoint == "end" else "decision", call.body) is None
        assert call.endpoint == "end" or len(call.body["legal"]) > 1
    assert problem("record", json.loads(msgspec.json.encode(record))) is None
    assert sum(times.calls for times in record.reply_times[1 :: record.rules.sides]) == bot.decisions


def test_reply_times_are_counted_in_buckets():
    times = summarise([0.0021, 0.00005, 0.0024, 0.3])
    assert (times.calls, times.max_ms, times.histogram) == (4, 300, [(0.1, 1), (2.5, 2), (320, 1)])
