"""Bot calls a second: `pikk league` on one core, against a bare requests.Session loop on the same core.

The league's time is that of the whole command, from start-up to the written page. Needs Linux and two cores.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import requests
from rig import calls_in, instant_bot, timed

from protocol.rules import Rules
from referee.game.game import default_move
from referee.table.greeting import practice_game

SETS = int(sys.argv[1]) if len(sys.argv) > 1 else 300


def typical_request() -> bytes:
    dealt = practice_game(Rules(), 500)
    while dealt.game.hand.number < 6 or dealt.game.hand.moves < 28:
        dealt.game.advance(default_move(dealt.game.turn))
    return dealt.views.request(dealt.game.turn)


def session_rate(url: str) -> float:
    body, calls = typical_request(), 6000
    with requests.Session() as session:
        session.trust_env = False  # its proxy look-ups would slow the baseline, and flatter us
        began = time.perf_counter()
        for _ in range(calls):
            session.post(f"{url}/play", data=body).json()
        return calls / (time.perf_counter() - began)


def league_rate(url: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as out:
        seconds, memory = timed(
            "league", f"a={url}/a", f"b={url}/b", "--sets", SETS, "--workers", 1, "--out", out, core=0
        )
        with (Path(out) / "games.jsonl").open() as games:
            return calls_in(games) / seconds, memory


os.sched_setaffinity(0, {0})
with instant_bot(core=1) as bot:
    ratios = []
    for _ in range(3):
        baseline, (league, memory) = session_rate(bot), league_rate(bot)
        ratios.append(league / baseline)
        print(f"requests {baseline:,.0f}/s   pikk {league:,.0f}/s   {ratios[-1]:.1f}x   peak {memory:.0f} MB")
print(f"median {statistics.median(ratios):.1f}x")
