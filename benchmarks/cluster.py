"""Throughput on 1, 2, 4 and 8 workers, through PostgreSQL and Redis, with bots that wait rather than compute.

Then what a batch costs the server, the database and Redis, and so how many workers they can feed.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from rig import HERE, PIKK, Site, instant_bot

sys.path.insert(0, str(HERE.parent))

from tests.databases import PostgreSQL, Redis

SECONDS = 20


def cpu_seconds(pid: int) -> float:
    family = [process := psutil.Process(pid), *process.children()]
    return sum(sum(member.cpu_times()[:4]) for member in family)


def measure(site: Site, bots: list[str], **rules: int) -> tuple[float, float, dict[str, float]]:
    """Sets a second, batches a second, and the share of a core that each part uses."""
    league = site.call("/leagues", {"name": "Scale", "bots": bots, "sets": 100_000, "rules": rules})["id"]

    def now() -> list[float]:
        counts = site.call("/workers")["counts"]
        return [
            time.perf_counter(),
            counts.get("sets", 0),
            counts.get("played", 0),
            *map(cpu_seconds, parts.values()),
        ]

    def at_a_set() -> list[float]:
        """Sets are few, so a reading is taken just as one ends."""
        before = site.call("/workers")["counts"].get("sets", 0)
        while site.call("/workers")["counts"].get("sets", 0) == before:
            time.sleep(0.02)
        return now()

    at_a_set()
    time.sleep(2)
    first = at_a_set()
    time.sleep(SECONDS)
    seconds, sets, batches, *used = (after - before for before, after in zip(first, at_a_set()))
    site.call(f"/leagues/{league}/cancel", {})
    return sets / seconds, batches / seconds, {part: cpu / seconds for part, cpu in zip(parts, used)}


database, redis, workers = PostgreSQL(), Redis(), []
env = {"PIKK_DATABASE_URL": database.new_database(), "PIKK_BROKER_URL": redis.url}
folder = tempfile.TemporaryDirectory()
try:
    with (
        instant_bot(wait_ms=10, concurrency=1) as url,
        Site(Path(folder.name), env=env) as site,
    ):
        postmaster = int((database.folder / "data/postmaster.pid").read_text().split()[0])
        parts = {"server": site.process.pid, "PostgreSQL": postmaster, "Redis": redis.process.pid}
        bots = site.enter({f"bot-{index}": {"url": f"{url}/{index}"} for index in range(20)})
        results = {}
        for count in (1, 2, 4, 8):
            command = [*PIKK, "worker", "--workers", "1", "--cache", f"{folder.name}/cache"]
            while len(workers) < count:
                workers.append(subprocess.Popen(command, env=os.environ | env, stderr=subprocess.DEVNULL))
            while [worker["batches"] for worker in site.call("/workers")["workers"]] != [0] * count:
                time.sleep(0.2)
            sets, batches, shares = results[count] = measure(site, bots, max_hands=1)
            linear = sets / count / results[1][0]
            used = ", ".join(f"{part} {share:.1%}" for part, share in shares.items())
            print(
                f"{count} workers: {sets:5.2f} sets/s, {linear:.0%} of linear; of a core: {used}", flush=True
            )
        costs = {
            part: (results[8][2][part] - results[1][2][part]) / (results[8][1] - results[1][1])
            for part in parts
        }
        print("CPU for a batch:", ", ".join(f"{part} {cost * 1000:.1f} ms" for part, cost in costs.items()))
        for seconds in (2, 60):
            print(
                f"With batches of {seconds} s, one core for each part feeds {seconds / max(costs.values()):,.0f} tables."
            )
finally:
    for worker in workers:
        worker.terminate()
    for worker in workers:
        worker.wait()
    redis.stop()
    database.close()
    folder.cleanup()
