"""Bots and their versions."""

from typing import IO

from flask import Response, send_file
from msgspec import Struct

from referee.service.bots import choices, uploads, versions
from referee.service.bots.faults import list_reports
from referee.service.bots.versions import BotView, Submission
from referee.service.paging import Page, Paging
from referee.service.results import queries
from referee.table.fault_report import FaultReport
from referee.web.api.routes import route
from referee.web.auth import actor, site
from referee.web.bodies import arrived


class Log(Struct, omit_defaults=True):
    log: str
    faults: list[FaultReport] = []
    """Each with its request, and what the bot printed for it. Oldest first."""


@route("POST", "/bots", "team", 201)
def submit_bot(body: Submission, upload: IO[bytes] | None) -> uploads.Submitted:
    """Submit a bot, or a new version of one. It is `checking` until it has played its qualifying game."""
    return uploads.submit(site(), actor(), body, upload, arrived())


@route("GET", "/platform", "team")
def get_platform() -> uploads.UploadTerms:
    """What to build an image for, or why the site cannot take one, and how much room the team has."""
    return uploads.get_terms(site(), actor())


@route("GET", "/bots", "reader")
def list_bots(paging: Paging, mine: bool = False) -> Page[BotView]:
    """The newest version of each bot."""
    return versions.list_bots(site(), actor(), paging, mine)


@route("GET", "/bots/{name}", "reader")
def get_bot(name: str, version: int | None = None) -> BotView:
    """A bot's newest version, or the one asked for. Only its team and the organiser get `source` and `reason`."""
    return versions.get_bot(site(), actor(), name, version)


@route("PATCH", "/bots/{name}", "team")
def change_bot(name: str, body: choices.BotChanges) -> BotView:
    """Choose the version that plays, or retire the bot. A league whose entries have closed is not affected."""
    return choices.change_bot(site(), actor(), name, body)


@route("POST", "/bots/{name}/check", "team")
def check_again(name: str, version: int | None = None) -> BotView:
    """Give the newest version, or the one asked for, another qualifying game."""
    return choices.check_again(site(), actor(), name, version)


@route("GET", "/bots/{name}/versions", "reader")
def list_versions(name: str, paging: Paging) -> Page[BotView]:
    """Every version of a bot."""
    return versions.list_versions(site(), actor(), name, paging)


@route("GET", "/bots/{name}/log", "team")
def read_log(name: str, version: int | None = None) -> Log:
    """What a hosted bot printed, and the reports of its faults. Only its team and the organiser can read them."""
    return Log(
        versions.read_log(site(), actor(), name, version), list_reports(site(), actor(), name, version)
    )


@route("GET", "/bots/{name}/source", "team", media="application/octet-stream")
def download_source(name: str, version: int | None = None) -> Response:
    """A version's Python file or zip, as it was uploaded. Only its team and the organiser can have it."""
    path, file_name = uploads.source_file(site(), actor(), name, version)
    return send_file(path, "application/octet-stream", as_attachment=True, download_name=file_name)


@route("GET", "/bots/{name}/leagues", "reader")
def list_showings(name: str, paging: Paging) -> Page[queries.Showing]:
    """How a bot did in each league and ladder run, and with which version."""
    return queries.list_showings(site(), actor(), name, paging)
