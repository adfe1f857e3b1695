"""Requests a second that the Python kit answers for a trivial bot, and calls a second in a league of such bots.

python benchmarks/kit.py [--against CHECKOUT]

The first part needs `wrk`. Its request is a real one, from the middle of a game. The figures by CPU time hold
up on a busy machine. With --against, the kit of another checkout is measured too, under this referee.
"""

import argparse
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil
from rig import HERE, calls_in, free_port, timed, wait_for_port

from protocol.rules import Rules
from referee.game import deals
from referee.game.game import Game
from referee.game.views import Views

BOT = "from sample_bots.kit import serve; serve(bid=lambda d: 3, play=lambda d: d.legal[0])"
FUNCTIONS = "def bid(decision): return 3\ndef play(decision): return decision.legal[0]\n"
MOVES_BEFORE = 250
SCRIPT = 'wrk.method = "POST"\nwrk.headers["Content-Type"] = "application/json"\nwrk.body = [==[{}]==]\n'


def play_request() -> bytes:
    game = Game(Rules(), partial(deals.shuffle, "kit", "1", 4))
    views = Views(game, [deals.game_id("kit", "1", 0, seat) for seat in range(4)], 500)
    moves = 0
    while turn := game.turn:
        _, question, legal = turn
        if moves >= MOVES_BEFORE and question == "play":
            return views.request(turn)
        game.advance(3 if question == "bid" else legal[0])
        moves += 1
    raise RuntimeError("The game ended too soon.")


def measure(bot: psutil.Process, url: str, script: Path, connections: int, seconds: int) -> str:
    before = sum(bot.cpu_times()[:2])
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "-s", script, url]
    report = subprocess.check_output(command, text=True)
    cpu = sum(bot.cpu_times()[:2]) - before
    if "Non-2xx" in report or "Socket errors" in report:
        sys.exit(f"Some requests failed:\n{report}")
    answered = int(re.search(r"(\d+) requests in", report)[1])
    rate = float(re.search(r"Requests/sec:\s+([\d.]+)", report)[1])
    return f"{connections:>2} at once: {rate:,.0f} requests a second, {answered / cpu:,.0f} by the bot's CPU time"


@contextmanager
def trivial_bot(checkout: Path) -> Iterator[tuple[psutil.Process, str]]:
    port = free_port()
    settings = os.environ | {"HOST": "127.0.0.1", "PORT": str(port)}
    bot = psutil.Popen([sys.executable, "-c", BOT], cwd=checkout, env=settings, stdout=subprocess.DEVNULL)
    try:
        wait_for_port(port)
        yield bot, f"http://127.0.0.1:{port}"
    finally:
        bot.kill()
        bot.wait()


def league(checkout: Path | None, sets: int) -> tuple[float, float]:
    """Calls a second by the clock, and by the CPU time of the referee and the bots. Starting them is included."""
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "bot.py"), Path(folder, "out")
        file.write_text(FUNCTIONS)
        if checkout:
            file.write_text(f"{FUNCTIONS}from sample_bots.kit import serve\nserve(bid, play)\n")
        command = shlex.join(["exec", "env", f"PYTHONPATH={checkout}", sys.executable, str(file)])
        bot = f"cmd:{command}" if checkout else file
        used = 0.0

        def watch() -> None:
            """The reaper ends the bots and the workers, so their time never reaches this process's own count."""
            nonlocal used
            seen: dict[int, float] = {}
            while not done.wait(0.25):
                for process in psutil.Process().children(recursive=True):
                    with suppress(psutil.Error):
                        seen[process.pid] = sum(process.cpu_times()[:2])
            used = sum(seen.values())

        done = threading.Event()
        (watcher := threading.Thread(target=watch)).start()
        seconds, _ = timed("league", f"a={bot}", f"b={bot}", "--sets", sets, "--seed", "kit", "--out", out)
        done.set()
        watcher.join()
        calls = calls_in((out / "games.jsonl").read_bytes().splitlines())
    return calls / seconds, calls / used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=int, default=5, help="for each number of connections; 0 for none")
    parser.add_argument("--sets", type=int, default=300, help="in the league")
    parser.add_argument("--runs", type=int, default=3, help="of the league")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    options = parser.parse_args()
    if options.seconds and not shutil.which("wrk"):
        sys.exit("This benchmark needs wrk. Install it, for example with `apt install wrk`.")

    request = play_request()
    for checkout in filter(None, [HERE.resolve().parent, options.against] if options.seconds else []):
        print(f"The kit in {checkout}, with POST /play of {len(request):,} bytes")
        with trivial_bot(checkout) as (bot, url), tempfile.TemporaryDirectory() as folder:
            script = Path(folder) / "play.lua"
            script.write_text(SCRIPT.format(request.decode()))
            for connections in (1, 8):
                print(measure(bot, f"{url}/play", script, connections, options.seconds))

    print("A league of two such bots, in calls a second by the clock (and by the CPU time of all)")
    ratios = []
    for _ in range(options.runs):
        ours = league(None, options.sets)
        line = f"  two functions {ours[0]:,.0f} ({ours[1]:,.0f})"
        if options.against:
            theirs = league(options.against.resolve(), options.sets)
            ratios.append([one / other for one, other in zip(ours, theirs)])
            line += f"   the other kit {theirs[0]:,.0f} ({theirs[1]:,.0f})"
        print(line, flush=True)
    if ratios:
        print("median {:.1f}x ({:.1f}x)".format(*map(statistics.median, zip(*ratios))))


if __name__ == "__main__":
    main()
