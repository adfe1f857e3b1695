import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager, suppress

import msgspec
import numpy as np
import pytest

from protocol.review import MoveValue
from sample_bots.kit import create_app
from sample_bots.server import MAX_CONNECTIONS
from tests.running import need

PYTHON = [sys.executable, "-P"]


def client(bid=lambda decision: 3, play=lambda decision: decision.legal[0], **options):
    return create_app(bid, play, **options).test_client()


@contextmanager
def served(*arguments):
    environment = os.environ | {"PORT": "0", "HOST": ""}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*PYTHON, *arguments], env=environment, **pipes) as process:
        try:
            address = process.stdout.readline().split("http://")[1].strip()
            with closing(http.client.HTTPConnection(address, timeout=30)) as connection:
                yield process, connection
        finally:
            process.kill()


def call(connection, method, path, body=None):
    connection.request(method, path, body)
    reply = connection.getresponse()
    return reply.status, reply.read()


def stderr_of(process):
    process.kill()
    return process.stderr.read()


def test_a_bot_says_who_it_is():
    info = client(name="Árvíztűrő", players=[4]).get("/").json
    assert (info["protocol"], info["name"], info["players"]) == (1, "Árvíztűrő", [4])
    assert "name" not in client().get("/").json


def test_a_bot_reviews_legal_moves_if_it_has_a_function_for_that(position):
    def review(question, request):
        return [MoveValue(len(question) * place, 0.5) for place, _ in enumerate(request.moves)]

    def ask(bot, moves):
        body = {"decision": position("2C 9D"), "moves": moves, "samples": 10, "seed": 0}
        return bot.post("/review/play", data=msgspec.json.encode(body))

    values = [{"gain": 0, "error": 0.5}, {"gain": 4, "error": 0.5}]
    assert ask(client(review=review), ["9D", "2C"]).json == {"values": values}
    assert ask(client(review=review), ["9D", "AS"]).status_code == 400
    assert ask(client(), ["9D", "2C"]).status_code == 404


def test_two_functions_answer_all_four_questions(position):
    body = msgspec.json.encode(position("2C 9D", offer="4S"))
    replies = [client().post(path, data=body).json for path in ["/bid", "/play", "/draw", "/blind"]]
    assert replies == [{"bid": 3}, {"card": "2C"}, {"keep": True}, {"blind": False}]


def test_the_draw_and_blind_can_be_replaced(position):
    body = msgspec.json.encode(position("2C", offer="4S"))
    bot = client(draw=lambda decision: False, blind=lambda decision: True)
    assert bot.post("/draw", data=body).json == {"keep": False}
    assert bot.post("/blind", data=body).json == {"blind": True}


def test_unknown_fields_are_ignored(position):
    body = msgspec.to_builtins(position("2C")) | {"weather": "fine"}
    body["rules"]["jokers"] = 2
    assert client().post("/bid", json=body).json == {"bid": 3}


def test_a_numpy_number_is_a_move(position):
    reply = client(bid=lambda decision: np.int64(4)).post("/bid", data=msgspec.json.encode(position("2C")))
    assert reply.json == {"bid": 4}


@pytest.mark.parametrize("body", [b"", b"{}", b"[1", b'{"game": "\xff"}'])
def test_a_body_that_is_no_decision_is_refused(body):
    reply = client().post("/play", data=body)
    assert reply.status_code == 400
    assert "not a decision" in reply.json["error"]


def test_a_sample_bot_serves_quietly_on_loopback_over_one_connection(position):
    with served("-m", "sample_bots", "heuristic") as (process, connection):
        assert connection.host == "127.0.0.1"
        assert json.loads(call(connection, "GET", "/")[1])["name"] == "heuristic"
        first_socket = connection.sock
        body = msgspec.json.encode(position("2C 9D", trick="5D", bids=[3, 3, 3, 3]))
        assert call(connection, "POST", "/play", body) == (200, b'{"card":"9D"}')
        assert call(connection, "POST", "/play", iter([body[:9], body[9:]])) == (200, b'{"card":"9D"}')
        assert call(connection, "POST", "/play")[0] == 400
        assert call(connection, "GET", "/play")[0] == 405
        assert connection.sock is first_socket
        assert stderr_of(process) == ""


def test_an_exception_is_a_500_with_a_traceback_and_the_bot_goes_on(position):
    source = "from sample_bots.kit import serve; serve(lambda d: 1 // 0, lambda d: d.legal[0])"
    body = msgspec.json.encode(position("2C"))
    with served("-c", source) as (process, connection):
        assert call(connection, "POST", "/bid", body)[0] == 500
        assert call(connection, "POST", "/play", body)[0] == 200
        assert "ZeroDivisionError" in stderr_of(process).partition("Traceback")[2]


def test_curl_is_answered_when_it_waits_to_be_asked_for_a_chunked_body(position):
    need(shutil.which("curl"), "curl")
    with served("-m", "sample_bots", "random") as (_, connection):
        url = f"http://127.0.0.1:{connection.port}/play?key=1"
        options = ["-sS", "--noproxy", "*", "--expect100-timeout", "60", "-H", "Expect: 100-continue"]
        command = ["curl", *options, "-X", "POST", "-T", "-", url]
        reply = subprocess.check_output(command, input=msgspec.json.encode(position("2C")), timeout=30)
    assert reply == b'{"card":"2C"}'


def test_callers_that_stall_or_never_read_hold_up_no_other():
    with served("-m", "sample_bots", "random") as (process, connection), ExitStack() as stack:

        def connect():
            return stack.enter_context(socket.create_connection(("127.0.0.1", connection.port), timeout=30))

        idle = [connect() for _ in range(MAX_CONNECTIONS)]
        connect().sendall(b"POST /bid HTTP/1.1\r\nContent-Length: 9\r\n\r\n{")
        deaf = connect()
        deaf.settimeout(0.2)
        with suppress(TimeoutError):
            while True:
                deaf.sendall(b"GET / HTTP/1.1\r\n\r\n" * 1000)
        assert call(connection, "GET", "/")[0] == 200
        assert idle[0].recv(1) == b""
        assert stderr_of(process) == ""


def test_a_body_past_the_limit_gets_its_refusal_although_it_is_still_being_sent():
    with served("-m", "sample_bots", "random") as (_, connection):
        assert call(connection, "POST", "/bid", bytes(8_000_000))[0] == 413
        assert call(connection, "GET", "/")[0] == 200


def test_a_bot_that_cannot_start_says_why_in_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for name, port, cause in [
            ("clever", "0", "random, heuristic"),
            ("random", "eighty", "PORT is 'eighty'"),
            ("random", str(taken.getsockname()[1]), "Cannot listen on 127.0.0.1"),
        ]:
            environment = os.environ | {"PORT": port, "HOST": ""}
            command = [*PYTHON, "-m", "sample_bots", name]
            run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=30)
            assert run.returncode == 1
            assert cause in run.stderr
            assert run.stderr.count("\n") == 1


def test_a_bot_imports_no_web_framework_no_numpy_and_no_other_bot():
    source = "import sys, sample_bots.kit; sample_bots.load('random'); print(*sys.modules)"
    modules = subprocess.check_output([*PYTHON, "-c", source], text=True).split()
    assert not {"flask", "waitress", "numpy", "sample_bots.heuristic", "referee"} & {*modules}
