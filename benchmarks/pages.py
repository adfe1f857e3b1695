"""Times every page and the API, on a site with many games: `pages.py BOTS GAMES`.

Playing that many would take an hour. So the site is filled, through its own store, with copies of 30 real
sets of `heuristic` under other names.
"""

import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from secrets import token_hex

import msgspec
from msgspec.structs import replace
from rig import HERE, PIKK, Site, instant_bot, timed

from referee.game.records import Fault, Record
from referee.league.pairings import rounds
from referee.service.leagues.lineup import entries_of
from referee.service.leagues.progress import update_progress
from referee.service.results.derived import update_results
from referee.service.site import Site as Data
from referee.store.models import League
from referee.store.sets import add_sets, pack_set

sys.path.insert(0, str(HERE.parent))

from tests.databases import PostgreSQL

BOTS, GAMES = (int(sys.argv[1]), int(sys.argv[2])) if len(sys.argv) > 2 else (100, 100_000)
TOMORROW = (datetime.now(UTC) + timedelta(days=1)).isoformat()


def real_sets(out: Path) -> list[list[Record]]:
    timed("league", "a=heuristic", "b=heuristic", "--sets", 30, "--out", out)
    games = msgspec.json.Decoder(Record).decode_lines((out / "games.jsonl").read_bytes())
    games[0].faults = [Fault(0, 1, 0, "timeout", "the reply took 612 ms, and the deadline is 500 ms")]
    return [games[index : index + 2] for index in range(0, len(games), 2)]


def renamed(games: list[Record], pairing: tuple[str, ...], number: int, round_: int) -> list[bytes]:
    key, names = token_hex(8), dict(zip("ab", pairing))
    return [
        msgspec.json.encode(
            replace(
                game,
                id=f"{key}-{game.origin.rotation}",
                set=key,
                seats=[names[seat] for seat in game.seats],
                origin=replace(game.origin, pairing=pairing, set_number=number, round=round_),
            )
        )
        for game in games
    ]


def fill(data: Path, league_id: int, templates: list[list[Record]]) -> None:
    chance = random.Random(1)
    with closing(Data(data)) as site:
        with site.database.write() as session:
            entries = {entry.bot.name: entry.id for entry in entries_of(session, league_id)}
            one_pass, games, round_ = rounds(entries, 2), 0, 0
            while games < GAMES:
                number, pairings = round_ // len(one_pass) + 1, one_pass[round_ % len(one_pass)]
                round_ += 1
                played = [renamed(chance.choice(templates), p, number, round_) for p in pairings]
                add_sets(session, league_id, [pack_set(lines, entries) for lines in played])
                games += 2 * len(pairings)
            league = session.get_one(League, league_id)
            league.status = "finished"
            update_progress(session, league)
            league.rounds_done = round_
        update_results(site, league_id)


def time_route(site: Site, path: str, repeats: int = 40) -> float:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        with site.session.get(site.url + path, stream=True) as response:
            response.raise_for_status()
            size = sum(map(len, response.iter_content(1 << 20)))
        times.append((time.perf_counter() - began) * 1000)
    p95 = sorted(times)[math.ceil(0.95 * repeats) - 1]
    print(
        f"{path[:50]:<50} first {times[0]:6.0f}  median {statistics.median(times):6.1f}  p95 {p95:6.1f} ms {size / 1000:9,.0f} KB"
    )
    return p95


def time_write(site: Site, method: str, path: str, body: dict | None = None, data: str | None = None) -> dict:
    began = time.perf_counter()
    response = site.session.request(method, f"{site.url}/api/v1{path}", json=body, data=data)
    response.raise_for_status()
    print(f"{method} {path}: {(time.perf_counter() - began) * 1000:.0f} ms")
    return response.json() if response.content else {}


with tempfile.TemporaryDirectory() as name, instant_bot(wait_ms=1) as url:
    folder = Path(name)
    with Site(folder / "data") as site:
        bots = site.enter({f"bot-{index}": {"url": f"{url}/{index}"} for index in range(BOTS)})
        league = site.call("/leagues", {"name": "Large", "bots": bots, "deadline_ms": 5000})["id"]
        site.call(f"/leagues/{league}/cancel", {})
        ladder = site.call("/ladders", {"name": "Ladder", "every_seconds": 99999})["id"]
        site.call(f"/ladders/{ladder}/stop", {})
        for run in site.call(f"/ladders/{ladder}/runs")["items"]:
            site.call(f"/leagues/{run['id']}/cancel", {})
    fill(folder / "data", league, real_sets(folder / "real"))
    print(
        f"{sum(file.stat().st_size for file in (folder / 'data').glob('pikk.*')) / GAMES:,.0f} bytes a game on disk"
    )

    with Site(folder / "data") as site:
        at = f"/leagues/{league}"
        game = site.call(f"{at}/sets")["items"][0]["games"][0]["id"]
        pages = [
            "/",
            at,
            f"{at}/games",
            f"{at}/games?bot=bot-7",
            f"{at}/games/{game}",
            "/bots",
            f"/bots/bot-7?league={league}",
        ]
        pages += [
            f"/ladders/{ladder}",
            "/challenges",
            "/rules",
            "/protocol",
            "/team",
            "/workers",
            "/metrics",
            "/organiser",
            "/leagues/new",
            "/ladders/new",
        ]
        routes = [
            "/health",
            "/teams",
            "/workers",
            "/ladders",
            f"/ladders/{ladder}/standings",
            "/challenges",
            "/openapi.json",
            "/bots/bot-7/leagues",
            "/bots",
            "/bots/bot-7",
            "/leagues",
            at,
            f"{at}/standings",
            f"{at}/standings.csv",
        ]
        routes += [
            f"{at}/history",
            f"{at}/sets",
            f"{at}/games/{game}",
            f"{at}/bots/bot-7/statistics",
            f"{at}/bots/bot-7/faults",
        ]
        print(f"slowest page: p95 {max(time_route(site, page) for page in pages):.0f} ms")
        print(f"slowest route: p95 {max(time_route(site, '/api/v1' + route) for route in routes):.0f} ms")
        time_route(site, f"/api/v1{at}/games.jsonl", 1)
        with (folder / "games.jsonl").open("wb") as file:
            file.writelines(
                site.session.get(f"{site.url}/api/v1{at}/games.jsonl", stream=True).iter_content(1 << 20)
            )
        draft = {"name": "Another", "bots": bots, "deadline_ms": 5000}
        time_write(site, "POST", "/teams", {"name": "Team"})
        time_write(site, "POST", "/bots", {"name": "new", "url": url})
        time_write(site, "PATCH", "/options", {"title": "Large"})
        time_write(site, "POST", "/leagues/estimate", draft)
        another = time_write(site, "POST", "/leagues", draft)["id"]
        for action in ("pause", "resume", "hide", "reveal", "cancel"):
            time_write(site, "POST", f"/leagues/{another}/{action}")
        time_write(site, "POST", "/teams/Team/token")
        time_write(site, "POST", "/teams/roster", data="\n".join(["Team", *bots]))
        time_write(site, "POST", "/join", {"name": "Invited", **time_write(site, "POST", "/invitations")})
        time_write(site, "DELETE", "/invitations")
        opened = time_write(
            site, "POST", "/leagues", {"name": "Open", "bots": bots[1:], "closes_at": TOMORROW}
        )["id"]
        time_write(site, "POST", f"/leagues/{opened}/entries", {"bot": bots[0]})
        time_write(site, "POST", f"/leagues/{opened}/start")
        site.call(f"/leagues/{opened}/cancel", {})
        time_write(site, "DELETE", f"{at}/entries/bot-7")
        time_write(site, "POST", f"{at}/sets", {"sets": 1})
        site.call(f"{at}/cancel", {})
        time_write(site, "POST", "/ladders", {"name": "Another"})
        for action in ("run", "stop"):
            time_write(site, "POST", f"/ladders/{ladder}/{action}")
        print(f"pikk backup {timed('backup', folder / 'copy', '--data', folder / 'data')[0]:.1f} s")
    print(f"pikk rate {timed('rate', folder / 'games.jsonl')[0]:.1f} s")
    began = time.perf_counter()
    with subprocess.Popen(
        [*PIKK, "replay", folder / "games.jsonl", "--no-browser"], stdout=subprocess.PIPE
    ) as viewer:
        viewer.stdout.readline()
        print(f"pikk replay, until it serves {time.perf_counter() - began:.1f} s")
        viewer.terminate()
    print(f"pikk reset-token {timed('reset-token', '--data', folder / 'copy')[0]:.1f} s")
    with closing(PostgreSQL()) as database:
        os.environ["PIKK_DATABASE_URL"] = database.new_database()
        print(f"pikk move-database {timed('move-database', '--data', folder / 'copy')[0]:.1f} s")
