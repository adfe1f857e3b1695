"""The ladder's figure on a real `pikk serve`: 30 bots play one-hand games over HTTP.

Run it as `python -m benchmarks.ladder_site`. One is the anchor. The others differ only in how often they overbid,
so their true order is known. Some are then submitted again, one by one, and last all play a round robin of 10 sets.
"""

import asyncio
import json
import multiprocessing
import random
import statistics
import tempfile
import time
from pathlib import Path

import uvloop

from benchmarks.rig import Site, free_port, wait_for_port

NAMES = [f"bot-{index:02}" for index in range(29)]
SETTINGS = {"sets": 10, "rules": {"max_hands": 1}, "deadline_ms": 5000}


async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """The bot at /N overbids in 2.5 N per cent of its hands."""
    while line := await reader.readline():
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        reply: dict = {"protocol": 1, "concurrency": 16}
        if line.startswith(b"POST"):
            body = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
            _, bot, question = line.split()[1].split(b"/")
            bid = 9 if random.random() < 0.025 * int(bot) else 3
            reply = {"bid": bid} if question == b"bid" else {"card": json.loads(body)["legal"][0]}
        data = json.dumps(reply).encode()
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(data), data))


def serve_bots(port: int) -> None:
    async def serve() -> None:
        await (await asyncio.start_server(answer, "127.0.0.1", port)).serve_forever()

    uvloop.run(serve())


def runs(site: Site) -> list[dict]:
    return site.call("/ladders/1/runs?limit=500")["items"]


def settle(site: Site, earlier_runs: int) -> tuple[int, float, float]:
    """The games of the new runs, and the seconds until their first game and until their end."""
    began, first, ended = time.perf_counter(), 0.0, 0.0
    while True:
        time.sleep(0.2)
        seconds, new = time.perf_counter() - began, runs(site)[::-1][earlier_runs:]
        games = sum(run["games_done"] for run in new)
        first = first or seconds * bool(games)
        ended = (ended or seconds) if new and all(run["ended_at"] for run in new) else 0
        if ended and seconds > ended + 2:
            return games, first, ended


def placing(site: Site, path: str, name: str) -> tuple[int, int]:
    """How far a bot is from its true place, and how many places are plausible for it."""
    rows = [row for row in site.call(f"{path}/standings")["standings"] if row["name"] in NAMES]
    place = [row["name"] for row in rows].index(name)
    return abs(place - NAMES.index(name)), rows[place]["places"][1] - rows[place]["places"][0] + 1


def report(label: str, placings: list[tuple[int, int]]) -> None:
    off, plausible = map(statistics.mean, zip(*placings))
    print(f"{label}: {off:.2f} places from the truth, with {plausible:.1f} plausible places", flush=True)


def measure(site: Site, url: str) -> None:
    sources = {name: {"url": f"{url}/{index}"} for index, name in enumerate(NAMES)}
    site.enter(sources)
    site.call("/ladders", {"name": "Benchmark", **SETTINGS})
    print(f"The ladder's first run: {settle(site, 0)[0]:,} games", flush=True)
    again, placings = NAMES[2::4], []
    for name in again:
        earlier_runs = len(runs(site))
        site.enter({name: sources[name]})
        games, first, ended = settle(site, earlier_runs)
        print(f"{name} again: {games} games, the first after {first:.1f} s and the last after {ended:.1f} s")
        placings.append(placing(site, "/ladders/1", name))
    report("On the ladder", placings)
    league, seconds = site.play(NAMES, samples=["heuristic"], **SETTINGS)
    label = f"In a round robin of {site.call(f'/leagues/{league}')['games_done']:,} games and {seconds:.0f} s"
    report(label, [placing(site, f"/leagues/{league}", name) for name in again])


def main() -> None:
    port = free_port()
    multiprocessing.Process(target=serve_bots, args=[port], daemon=True).start()
    wait_for_port(port)
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        measure(site, f"http://127.0.0.1:{port}")


if __name__ == "__main__":
    main()
