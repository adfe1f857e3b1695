"""Plays games in memory, with no bots and no sockets."""

import hashlib
from pathlib import Path

from msgspec import json

from protocol.rules import Rules
from referee.game.deals import hash_of
from referee.game.records import Origin, Record, ReplyTimes
from referee.game.sets import SetGame

SEED = "Árvíztűrő"
KEPT_RECORDS = Path(__file__).with_name("format-1.jsonl")
KINDS = ["timeout", "unreachable", "http_error", "malformed", "illegal"]


def set_game(rules, seed=SEED, set_number=1, rotation=0, absent=()):
    pairing = ("alice", "bob", "cécile")[: rules.sides]
    return SetGame(seed, Origin(hash_of(seed), pairing, set_number, rotation, 1), rules, 500, absent)


def play_out(table, fault_one_in=0):
    """Finish the game, and return its requests and its record as read back from JSON.

    A move is a hash of its request, so the same game comes out on every version of Python.
    """
    game, requests = table.game, []
    while turn := game.turn:
        requests.append(table.views.request(turn))
        choice, luck = divmod(int.from_bytes(hashlib.sha256(requests[-1]).digest()[:8]), 100_003)
        if fault_one_in and luck % fault_one_in == 0:
            game.fault(KINDS[choice % 5], f"fault {len(game.faults)}")
        else:
            moves = turn[2][:6] if turn[1] == "bid" else turn[2]
            game.advance(moves[choice % len(moves)])
    times = [ReplyTimes(2, 1.5, 0.9, [(1.0, 2)]) for _ in table.seats]
    return requests, json.decode(json.encode(table.record(times)), type=Record)


def showcase():
    """A few games that between them use every part of the record format."""
    return [
        play_out(set_game(Rules(max_hands=2))),
        play_out(set_game(Rules(max_hands=2), rotation=1), fault_one_in=40),
        play_out(set_game(Rules(players=3, max_hands=3, blind_nil=200), set_number=2), fault_one_in=25),
        play_out(set_game(Rules(players=2, max_hands=4, blind_nil=200, target=900), set_number=3)),
        play_out(set_game(Rules(players=2), set_number=4), fault_one_in=4),
        play_out(set_game(Rules(players=3, target=30), set_number=5, absent=["bob"])),
        play_out(set_game(Rules(floor=-50, nil_tricks_count=True, bag_limit=3), set_number=6)),
        play_out(set_game(Rules(), set_number=7, absent=["alice"])),
    ]
