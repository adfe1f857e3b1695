"""Times a roster's import and the pages about people, on a large contest: `people.py TEAMS`.

Each team has three members and five uploads, which are put in through the site's own store.
"""

import io
import re
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import requests
from rig import Site
from sqlalchemy import select

from protocol.messages import Info
from referee.hosting.sources import Source
from referee.report.spreadsheet import as_spreadsheet, as_workbook
from referee.service.site import Site as Data
from referee.store.models import Bot, Team, Version

TEAMS = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
HEADINGS = ["Team", "Name", "Email", "Number"]
ROWS = [[f"Team {n // 3}", f"Student {n}", f"s{n}@example.org", f"{n:06}"] for n in range(3 * TEAMS)]
PAGES = [
    "/organiser",
    "/organiser?search=student+299",
    "/organiser?only=identical",
    "/organiser/team?name=Team+7",
    "/organiser/audit",
    "/organiser/site",
    "/team",
    "/bots",
    "/get-started",
    "/api/v1/teams",
]


def timed(what: str, send, *arguments, **options) -> requests.Response:
    began = time.perf_counter()
    reply = send(*arguments, **options)
    assert reply.ok, reply.text
    print(f"{time.perf_counter() - began:8.2f} s   {what}")
    return reply


def add_uploads(data: Path) -> None:
    with closing(Data(data)) as site, site.database.write() as session:
        for team in session.scalars(select(Team)).all():
            bot = Bot(name=f"bot {team.id}", key=f"bot {team.id}", team=team)
            for number in range(1, 6):
                # Every team begins with the same starter, and every tenth ends with a rejection.
                source = Source("code", f"{team.id * (number - 1) * 7919 + number:064x}")
                status = "rejected" if number == 5 and team.id % 10 == 0 else "ready"
                session.add(
                    Version(
                        bot=bot,
                        number=number,
                        source=source,
                        by_organiser=False,
                        status=status,
                        info=Info(1),
                        size=1,
                    )
                )


def page_times(site: Site, path: str, headers: dict | None = None) -> None:
    times = []
    for _ in range(40):
        began = time.perf_counter()
        assert site.session.get(site.url + path, headers=headers).ok
        times.append(1000 * (time.perf_counter() - began))
    whose = ", as a team" if headers else ""
    print(
        f"{statistics.quantiles(times, n=20)[-1]:8.0f} ms  {path}{whose} (median {statistics.median(times):.0f})"
    )


with tempfile.TemporaryDirectory() as folder:
    with Site(Path(folder, "form"), "--workers", 1) as site:
        csrf = re.search(r'csrf_token" value="(.*?)"', site.session.get(f"{site.url}/organiser").text)[1]
        form = {"csrf_token": csrf, "team_column": "Team", "shown_column": "Team", "shown_encoding": "utf-8"}
        for what, button in (("preview of .xlsx", "preview"), ("import of .xlsx, with the slips", "confirm")):
            file = io.BytesIO(as_workbook("Class", HEADINGS, ROWS))
            timed(
                what,
                site.session.post,
                f"{site.url}/organiser/roster",
                form | {button: ""},
                files={"roster": file},
            )

    with Site(Path(folder, "api"), "--workers", 1) as site:
        address, content = f"{site.url}/api/v1/teams/roster", as_spreadsheet(HEADINGS, ROWS)
        token = timed("import of CSV", site.session.post, address, content).json()["created"][0]["token"]
        timed("the same import again", site.session.post, address, content)
        add_uploads(Path(folder, "api"))
        league = site.call("/leagues", {"name": "Final"})["id"]
        for name in ("marks.csv", "marks.xlsx"):
            timed(name, site.session.get, f"{site.url}/api/v1/leagues/{league}/{name}")
        print("At the 95th percentile of 40 requests:")
        for path in PAGES:
            page_times(site, path)
        page_times(site, "/team", {"Authorization": f"Bearer {token}"})
