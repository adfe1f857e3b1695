"""Puts teams, versions and leagues into a site that has no background work."""

import io
from datetime import timedelta

from referee.league.settings import check_settings
from referee.service.bots import uploads, versions
from referee.service.ladders.organising import LadderDraft, create_ladder
from referee.service.people import teams
from referee.service.people.access import ORGANISER, identify
from referee.store.columns import now
from referee.store.models import Entry, League
from tests.uploading import sha256, tiny_image


def new_team(site, name):
    return identify(site, teams.create_team(site, ORGANISER, name).token)


def image(mark):
    return tiny_image("amd64", mark.encode())


def add(site, content, status="ready", name="bot", team=None):
    uploads.submit(site, team or site.team, versions.Submission(name), io.BytesIO(content))
    with site.database.write() as session:
        versions.find_version(session, name, None).status = status
    return sha256(content)


def enter(site, status, ladder=None, closes_in=0):
    """A league with the bot's newest version, which is fixed unless the league is open."""
    ladder_id = ladder and create_ladder(site, ORGANISER, LadderDraft("Ladder")).id
    league = League(name="L", status=status, settings=check_settings({}, 1, None), seeds=[], hidden=False)
    league.entries_per_team, league.ladder_id, league.created_at = 1, ladder_id, now() - timedelta(9)
    league.started_at = None if status == "open" else now()
    league.closes_at, league.ended_at = now() + timedelta(closes_in), now() if status == "finished" else None
    with site.database.write() as session:
        version = versions.find_version(session, "bot", None)
        session.add(league)
        session.flush()
        session.add(
            Entry(league_id=league.id, bot=version.bot, version=None if status == "open" else version)
        )
