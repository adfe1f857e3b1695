"""200 viewers follow a live league of 30 bots, each asking as often as the page does, for 30 s."""

import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import requests
from rig import Site, instant_bot

VIEWERS, SECONDS, EVERY = 200, 30, 2


def view(number: int) -> list[float | None]:
    time.sleep(number * EVERY / VIEWERS)
    waits = []
    with requests.Session() as session:
        for visit in range(SECONDS // EVERY):
            began = time.perf_counter()
            try:
                session.get(
                    f"{site.url}{'/live' if visit else ''}/leagues/{league}", timeout=10
                ).raise_for_status()
                waits.append(time.perf_counter() - began)
            except requests.RequestException:
                waits.append(None)
            time.sleep(max(0, began + EVERY - time.perf_counter()))
    return waits


with tempfile.TemporaryDirectory() as name, instant_bot() as url, Site(Path(name)) as site:
    sources = {f"bot-{index}": {"url": f"{url}/{index}"} for index in range(28)}
    bots = site.enter(sources | {sample: {"sample": sample} for sample in ("random", "heuristic")})
    league = site.call("/leagues", {"name": "Live", "bots": bots, "sets": 1000})["id"]
    with ThreadPoolExecutor(VIEWERS) as pool:
        waits = [wait for viewer in pool.map(view, range(VIEWERS)) for wait in viewer]
    answered = statistics.quantiles([wait * 1000 for wait in waits if wait is not None], n=100)
    rows = site.call(f"/leagues/{league}/standings")["standings"]
    print(
        f"{len(waits):,} requests, {waits.count(None)} errors, median {answered[49]:.0f} ms, p95 {answered[94]:.0f} ms"
    )
    print(f"{sum(row['games'] for row in rows) // 2:,} games, {sum(row['faults'] for row in rows)} faults")
