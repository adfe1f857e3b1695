"""Runs a site hard for MINUTES (20), and checks that nothing is lost and nothing grows: `soak.py [MINUTES]`.

Good, slow, crashing and flooding bots play a ladder, adaptive leagues and challenges, in containers and processes.
Meanwhile viewers watch, teams submit, the organiser edits, and the server, its workers and its containers are
killed at random. It needs Docker and PIKK_BASE_IMAGE.
"""

import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import psutil
import requests
from rig import PIKK, Site, instant_bot

from referee.service.site import Site as Stored

MINUTES = float(sys.argv[1]) if len(sys.argv) > 1 else 20
RULES = {"players": 2, "max_hands": 4}
BOT = """
import os, random, time
def bid(decision):
    return 3
def play(decision):
    {}
    return decision.legal[0]
"""
CONTAINED = {
    "good": "pass",
    "slow": "time.sleep(0.7 if random.random() < 0.003 and decision.hand_number > 2 else 0.02)",
    "crashing": "random.random() < 0.02 and decision.hand_number > 2 and os._exit(1)",
    "flooding": "print('x' * 100_000)",
}
events: Counter[str] = Counter()
over, restarting = threading.Event(), threading.Lock()
chance = random.Random(1)


def docker(*arguments: str) -> list[str]:
    return subprocess.run(["docker", *arguments], capture_output=True, text=True).stdout.split()


def as_team(team: str, path: str, **body: object) -> requests.Response:
    headers = {"Authorization": f"Bearer {tokens[team]}"}
    return requests.post(f"{site.url}/api/v1{path}", headers=headers, timeout=60, **body)


def upload(name: str) -> None:
    source = BOT.format(CONTAINED[name]) + f"# {time.time()}\n"
    as_team(name, f"/bots?name={name}", files={"file": ("bot.py", source)}).raise_for_status()
    events["submissions"] += 1


def view() -> None:
    with restarting:
        path = chance.choice(
            ["/", "/ladders/1", "/live/ladders/1", "/bots", "/bots/crashing", "/api/v1/leagues"]
        )
        events[f"views answered {requests.get(site.url + path, timeout=60).status_code}"] += 1


def submit() -> None:
    with restarting:
        upload(chance.choice([*CONTAINED]))


def challenge() -> None:
    team = chance.choice([*CONTAINED])
    with restarting:
        reply = as_team(team, "/challenges", json={"bot": team, "opponent": "heuristic", "sets": 2})
        events[f"challenges answered {reply.status_code}"] += 1
        if reply.ok:
            leagues.append(reply.json()["id"])


def organise() -> None:
    """Keep one adaptive league going, and correct it as it plays."""
    with restarting:
        if not adaptive or site.call(f"/leagues/{adaptive[-1]}")["status"] == "finished":
            league = {"name": "Soak", "bots": [*CONTAINED, "remote"], "format": "adaptive", "games": 80}
            reply = site.session.post(f"{site.url}/api/v1/leagues", json=league | {"rules": RULES})
            events[f"new leagues answered {reply.status_code}"] += 1  # 409 while a bot is qualifying
            if reply.ok:
                adaptive.append(reply.json()["id"])
            return
        at, bot = f"{site.url}/api/v1/leagues/{adaptive[-1]}", chance.choice([*CONTAINED])
        edits = {
            "renamed": [("PATCH", "", {"name": f"Soak {time.time():.0f}"})],
            "paused and resumed": [("POST", "/pause", {}), ("POST", "/resume", {})],
            "withdrew and restored": [
                ("DELETE", f"/entries/{bot}", None),
                ("POST", "/entries", {"bot": bot}),
            ],
            "replaced a version": [("PATCH", f"/entries/{bot}", {})],
        }
        edit = chance.choice([*edits])
        statuses = [
            site.session.request(verb, at + path, json=body).status_code for verb, path, body in edits[edit]
        ]
        events[f"{edit}, answered {statuses}"] += 1


def kill() -> None:
    """The server is killed only in the first half, so that the second shows whether one process grows."""
    victim = chance.choice(["worker", "container"] + ["server"] * (time.monotonic() - began < MINUTES * 30))
    with restarting, suppress(IndexError, psutil.Error):
        if victim == "server":
            site.process.kill()
            site.process.wait()
            site.start()
        elif victim == "worker":
            chance.choice(
                [
                    p
                    for p in psutil.Process(site.process.pid).children()
                    if "worker_process" in p.cmdline()[-1]
                ]
            ).kill()
        else:
            docker("kill", chance.choice(docker("ps", "-q", "--filter", ours, "--filter", "status=running")))
        events[f"{victim}s killed"] += 1


def every(seconds: float, action) -> threading.Thread:
    def repeat() -> None:
        while not over.wait(seconds):
            try:
                action()
            except requests.RequestException as error:
                events[f"{action.__name__} failed: {type(error).__name__}"] += 1

    thread = threading.Thread(target=repeat)
    thread.start()
    return thread


def sample() -> None:
    with restarting:
        server = psutil.Process(site.process.pid)
        containers = len(docker("ps", "-aq", "--filter", ours))
        samples.append((server.memory_info().rss / 1e6, server.num_fds(), server.num_threads(), containers))


def verify(folder: Path) -> None:
    for number in [run["id"] for run in site.call("/ladders/1/runs?limit=500")["items"]] + leagues + adaptive:
        run = site.call(at := f"/leagues/{number}")
        if run["status"] not in ("finished", "cancelled"):
            site.call(f"{at}/cancel", {})
        league, games = site.call(at), site.session.get(f"{site.url}/api/v1{at}/games.jsonl").content
        assert games.count(b"\n") == league["games_done"], league
        assert len(set(games.splitlines())) == league["games_done"], league
        assert league["status"] != "finished" or league["games_done"] == league["games_total"], league
        if games:
            (folder / "games.jsonl").write_bytes(games)
            seeds = [f"--seed={seed['seed']}" for seed in league["seeds"]]
            command = [*PIKK, "verify", folder / "games.jsonl", *seeds]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        events.update(
            {
                f"leagues and runs that ended the soak {run['status']}": 1,
                "games verified": league["games_done"],
            }
        )
        events.update(
            {f"faults of {row['name']}": row["faults"] for row in site.call(f"{at}/standings")["standings"]}
        )


samples: list[tuple[float, ...]] = []
leagues: list[int] = []
adaptive: list[int] = []
with tempfile.TemporaryDirectory() as name, instant_bot(wait_ms=1, concurrency=4) as url:
    with closing(Stored(Path(name) / "data")) as stored:
        ours = f"label=pikk.site={stored.label}"
    with Site(Path(name) / "data", "--bot-memory-mb", 128, "--log-format", "json") as site:
        tokens = {name: site.call("/teams", {"name": name})["token"] for name in CONTAINED}
        for bot in CONTAINED:
            upload(bot)
        while any(bot["status"] == "checking" for bot in site.call("/bots")["items"]):
            time.sleep(1)
        assert {bot["status"] for bot in site.call("/bots")["items"]} == {"ready"}, site.call("/bots")
        site.enter({"remote": {"url": url}})
        site.call("/ladders", {"name": "Soak", "sets": 4, "samples": ["heuristic"], "rules": RULES})
        began = time.monotonic()
        threads = [every(0.2, view), every(50, submit), every(30, kill), every(5, sample)]
        threads += [every(40, challenge), every(23, organise)]
        time.sleep(MINUTES * 60)
        over.set()
        for thread in threads:
            thread.join()
        site.call("/ladders/1/stop", {})
        verify(Path(name))
    events["containers left at exit"] = len(docker("ps", "-aq", "--filter", ours))
    events["images left at exit"] = len(
        docker("images", "-q", "--filter", f"label=pikk.image-of={stored.label}")
    )
    events["files left in the data folder"] = sum(path.is_file() for path in Path(name, "data").rglob("*"))
    docker("rmi", *docker("images", "-q", "--filter", f"label=pikk.image-of={stored.label}"))

for event, count in sorted(events.items()):
    print(f"{event}: {count:,}")
print("By eighths of the run, the median and the most:")
for column, what in enumerate(("MB", "open files", "threads", "containers")):
    eighths = [
        [row[column] for row in samples[part * len(samples) // 8 : (part + 1) * len(samples) // 8]]
        for part in range(8)
    ]
    print(f"{what:>11}: " + "  ".join(f"{statistics.median(part):.0f}/{max(part):.0f}" for part in eighths))
assert not events["faults of good"] and not events["containers left at exit"]
