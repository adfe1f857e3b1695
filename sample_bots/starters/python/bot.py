"""A Spades bot. Change `bid` and `play`: the server below them can stay as it is.

A decision is the request's JSON. A card is its rank and then its suit: "QS" is the queen of spades.
"""

import json
import os
import traceback
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Decision = dict[str, Any]


def bid(decision: Decision) -> int:
    """A trick for each ace and king, and for each spade beyond a fair share."""
    cards = decision["cards"]
    honours = sum(card[0] in "AK" for card in cards)
    spades = sum(card[1] == "S" for card in cards)
    return max(1, honours + max(0, spades - len(cards) // 4))


def play(decision: Decision) -> str:
    """Win as cheaply as possible until the contract is made. After that, a trick is only a bag."""
    legal: list[str] = sorted(decision["legal"], key=cost)
    trick = decision["trick"]["cards"]
    if tricks_needed(decision) <= 0:
        return legal[0]
    if not trick:
        return max(legal, key=rank)
    led = trick[0][1]
    best = max(strength(card, led) for card in trick)
    if decision["rules"]["players"] == 4 and len(trick) >= 2 and strength(trick[-2], led) == best:
        return legal[0]  # our partner is winning
    return next((card for card in legal if strength(card, led) > best), legal[0])


def draw(decision: Decision) -> bool:
    """With two players: keep the card on offer, or take the next one unseen?"""
    return decision["offer"][1] == "S" or decision["offer"][0] in "AK"


def blind(decision: Decision) -> bool:
    """Under a house rule: bid nil before seeing the cards?"""
    return False


def rank(card: str) -> int:
    return "23456789TJQKA".index(card[0])


def cost(card: str) -> int:
    return rank(card) + (13 if card[1] == "S" else 0)


def strength(card: str, led: str) -> int:
    return cost(card) if card[1] in (led, "S") else -1


def tricks_needed(decision: Decision) -> int:
    sides = len(decision["scores"])
    ours = slice(decision["seat"] % sides, None, sides)
    return int(sum(decision["bids"][ours]) - sum(decision["tricks_won"][ours]))


INFO = {"protocol": 1, "players": [2, 3, 4]}
ROUTES = {"/bid": ("bid", bid), "/play": ("card", play), "/draw": ("keep", draw), "/blind": ("blind", blind)}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # keeps the connection open
    wbufsize = -1  # one write for each reply: a second one can stall for 40 ms
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        self.reply(200, INFO)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if route := ROUTES.get(self.path.partition("?")[0]):
            field, decide = route
            try:
                self.reply(200, {field: decide(json.loads(body))})
            except Exception as error:
                traceback.print_exc()
                self.reply(500, {"error": repr(error)})
        else:
            self.reply(404, {"error": "There is no such path."})

    def reply(self, status: int, value: object) -> None:
        body = json.dumps(value).encode()
        self.send_response_only(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        with suppress(ConnectionError):  # the referee may hang up at any time
            super().handle()


if __name__ == "__main__":
    host, port = os.environ.get("HOST") or "127.0.0.1", int(os.environ.get("PORT") or 8080)
    with ThreadingHTTPServer((host, port), Handler) as server, suppress(KeyboardInterrupt):
        print(f"Listening on http://{host}:{port}", flush=True)
        server.serve_forever()
