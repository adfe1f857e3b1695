"""Times a league's archive, and the league's page while visitors download it: `archive.py GAMES`.

The games have ten hands each, between 16 bots that bid 3 and play their first legal card.
"""

import math
import statistics
import sys
import tempfile
import threading
import time
import zipfile
from pathlib import Path

import psutil
import requests
from rig import HERE, Site

sys.path.insert(0, str(HERE.parent))

from tests.league_site import LeagueSite

GAMES = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
VISITORS = 24


def fill(data: Path) -> None:
    site = LeagueSite(data, slots=16)
    bots = site.bots([f"bot-{number}" for number in range(16)])
    site.play_out(site.league(bots, sets=math.ceil(GAMES / 240), rules={"max_hands": 10, "target": 5000}))
    site.close()


def page_times(site: Site) -> str:
    times = []
    for _ in range(100):
        began = time.perf_counter()
        site.session.get(f"{site.url}/leagues/1").raise_for_status()
        times.append((time.perf_counter() - began) * 1000)
        time.sleep(0.05)
    return f"median {statistics.median(times):.0f} ms, p95 {sorted(times)[94]:.0f} ms"


def visit(address: str, stop: threading.Event, statuses: list[int]) -> None:
    with requests.get(address, stream=True, timeout=60) as reply:
        statuses.append(reply.status_code)
        for _ in reply.iter_content(1 << 14):
            if stop.is_set():
                return


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    fill(folder / "data")
    with Site(folder / "data") as site:
        address, server = f"{site.url}/api/v1/leagues/1/archive.zip", psutil.Process(site.process.pid)
        games = site.call("/leagues/1")["games_done"]
        print(f"the league's page, alone: {page_times(site)}")
        began, cpu, memory = time.perf_counter(), sum(server.cpu_times()[:2]), server.memory_info().rss
        with site.session.get(address, stream=True) as reply, (folder / "archive.zip").open("wb") as file:
            first_byte, most = time.perf_counter() - began, memory
            for piece in reply.iter_content(1 << 18):
                file.write(piece)
                most = max(most, server.memory_info().rss)
        seconds, cpu = time.perf_counter() - began, sum(server.cpu_times()[:2]) - cpu
        with zipfile.ZipFile(folder / "archive.zip") as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist())
        print(
            f"{games:,} games: first byte {first_byte:.2f} s, all {seconds:.0f} s, CPU {cpu:.0f} s, "
            f"{(folder / 'archive.zip').stat().st_size / 1e6:.0f} MB, unpacked {unpacked / 1e6:.0f} MB, "
            f"memory +{(most - memory) / 1e6:.0f} MB"
        )
        stop, statuses = threading.Event(), []
        visitors = [threading.Thread(target=visit, args=(address, stop, statuses)) for _ in range(VISITORS)]
        for visitor in visitors:
            visitor.start()
        print(
            f"the league's page, while {VISITORS} ask: {page_times(site)}; {statuses.count(429)} were told to wait"
        )
        stop.set()
        for visitor in visitors:
            visitor.join()
