"""A bot that costs almost nothing, so that a benchmark measures its caller. It listens on $PORT.

It bids 3 and makes the first legal move. $WAIT_MS makes it wait before each reply, using no CPU.
"""

import asyncio
import os
from functools import cache

import httptools
import uvloop

INFO = b'{"protocol":1,"players":[2,3,4],"concurrency":%d}' % int(os.environ.get("CONCURRENCY", 64))
WAIT = float(os.environ.get("WAIT_MS", 0)) / 1000


@cache
def reply(body: bytes) -> bytes:
    return b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%b" % (
        len(body),
        body,
    )


class Bot(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.write = transport, transport.write
        self.parser = httptools.HttpRequestParser(self)
        self.body = b""

    def data_received(self, data):
        self.parser.feed_data(data)

    def write_late(self, data):
        if not self.transport.is_closing():
            self.write(data)

    def on_body(self, part):
        self.body += part

    def on_message_complete(self):
        body, self.body = self.body, b""
        at = body.rfind(b'"legal":[') + 9
        if at < 9:
            answer = INFO
        elif body[at] == ord('"'):
            answer = b'{"card":%b}' % body[at : at + 4]
        else:
            answer = b'{"bid":3,"keep":true,"blind":false}'
        if WAIT:
            asyncio.get_running_loop().call_later(WAIT, self.write_late, reply(answer))
        else:
            self.write(reply(answer))


async def main() -> None:
    server = await asyncio.get_running_loop().create_server(Bot, "127.0.0.1", int(os.environ["PORT"]))
    await server.serve_forever()


uvloop.run(main())
