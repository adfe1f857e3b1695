import re

import pytest

from sample_bots.http_connection import MAX_BODY_BYTES, MAX_HEAD_BYTES, HttpConnection

ROUTES = {"/": ("GET", lambda _: (200, b"<info>")), "/echo": ("POST", lambda body: (200, b"<%b>" % body))}
POST = b"POST /echo HTTP/1.1\r\n"
CHUNKED = POST + b"Transfer-Encoding: Chunked\r\n\r\n"
GET = b"GET / HTTP/1.1\r\n\r\n"


def after(*pieces):
    connection = HttpConnection(ROUTES)
    for piece in pieces:
        connection.receive(piece)
    return connection


def statuses(connection):
    return [int(status) for status in re.findall(rb"HTTP/1\.1 (\d+) ", connection.unsent)]


@pytest.mark.parametrize("piece", [1, 2, 7, 1000])
def test_requests_are_answered_in_order_however_their_bytes_are_split(piece):
    stream = b"".join(
        [
            POST + b"X-Content-Length: 9\r\ncontent-LENGTH:  3 \r\n\r\none",
            b"\r\nGET http://bot:80/?key=1 HTTP/1.1\nHost: bot\n\n",
            CHUNKED + b"2;note\r\ntw\r\nA\r\no\r\n\r\n45678\r\n0\r\nTrailer: 1\r\n\r\n",
            b"POST //echo HTTP/1.1\r\n\r\n",
        ]
    )
    connection = after(*(stream[at : at + piece] for at in range(0, len(stream), piece)))
    bodies = re.findall(rb"<(.*?)>", connection.unsent, re.DOTALL)
    assert (bodies, connection.finished) == ([b"one", b"info", b"two\r\n\r\n45678", b""], False)


def test_a_caller_that_expects_it_is_asked_for_the_body():
    head = POST + b"Expect: 100-Continue\r\nContent-Length: 2\r\n\r\n"
    assert (statuses(after(head)), statuses(after(head, b"{}"))) == ([100], [100, 200])


def test_head_is_get_without_the_body():
    assert after(b"HEAD / HTTP/1.1\r\n\r\n").unsent + b"<info>" == after(GET).unsent


def test_a_wrong_path_or_method_leaves_the_connection_open():
    connection = after(b"POST /end HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}GET /echo HTTP/1.1\r\n\r\n", GET)
    assert statuses(connection) == [404, 405, 200]
    assert b"\r\nAllow: POST\r\n" in connection.unsent


@pytest.mark.parametrize(
    ("request_bytes", "status"),
    [
        (b"GET / HTTP/1.0\r\n\r\n", 200),
        (b"GET / HTTP/1.1\r\nConnection: Close\r\n\r\n", 200),
        (b"hello\r\n\r\n", 400),
        (POST + b"Content-Length: -1\r\n\r\n", 400),
        (POST + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\n", 400),
        (POST + b"Content-Length: " + b"9" * 5000 + b"\r\n\r\n", 400),
        (POST + b"Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", 400),
        (CHUNKED + b"zz\r\n", 400),
        (CHUNKED + b"1\r\nab\r\n", 400),
        (POST + b"Transfer-Encoding: gzip\r\n\r\n", 501),
        (POST + b"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n" % (MAX_BODY_BYTES + 1), 413),
        (CHUNKED + b"1\r\na\r\n%x\r\n" % MAX_BODY_BYTES, 413),
        (POST + b"X: " + b"x" * MAX_HEAD_BYTES, 431),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_the_last_reply_of_a_connection_says_so_and_nothing_follows_it(request_bytes, status):
    connection = after(request_bytes + GET, GET)
    assert (statuses(connection), connection.finished) == ([status], True)
    assert b"\r\nConnection: close\r\n" in connection.unsent
