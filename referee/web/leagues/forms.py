"""Setting up a league."""

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from flask import Response, request

from protocol.rules import Rules
from referee.errors import BadInput, PikkError
from referee.game.house_rules import rule_limits
from referee.hosting.sources import SAMPLES
from referee.league.settings import Settings
from referee.service.bots.versions import SAMPLE_SUFFIX
from referee.service.leagues import organising
from referee.service.leagues.eligibility import eligible_bots
from referee.service.people.access import need_organiser
from referee.web.auth import actor, site
from referee.web.pages.form_fields import blueprint, go_to, show, text, ticked, value


@blueprint.route("/leagues/new", methods=["GET", "POST"])
def new_league() -> Response:
    need_organiser(actor())
    if request.method != "POST":
        return _league_form()
    try:
        if ticked("estimate"):
            return _league_form(estimated=True, seconds=organising.estimate(site(), actor(), _draft()))
        league = organising.create_league(site(), actor(), _draft(), keep_open=_opens())
    except PikkError as refusal:
        return _league_form(refusal)
    return go_to("pages.league", league_id=league.id)


@blueprint.post("/leagues/estimate")
def estimate() -> Response:
    """The sentence alone, for the script that keeps it up to date. A half-filled form is no error here."""
    need_organiser(actor())
    try:
        return show(
            "leagues/estimate.html", estimated=True, seconds=organising.estimate(site(), actor(), _draft())
        )
    except PikkError as obstacle:
        return show("leagues/estimate.html", obstacle=obstacle)


@blueprint.app_template_filter()
def about(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"about {seconds / size:,.0f} {unit}"
    return "a minute or two" if seconds >= 60 else "under a minute"


def _opens() -> bool:
    return text("start") == "open"


def _draft() -> organising.LeagueDraft:
    opens = _opens()
    return organising.LeagueDraft(
        name=text("name"),
        bots=request.form.getlist("bots"),
        seed=text("seed") or None,
        closes_at=_closing_time() if opens else None,
        entries_per_team=value("entries_per_team", blank=1) if opens else 1,
        hidden=ticked("hidden"),
        **play_fields(),
    )


def play_fields() -> dict[str, Any]:
    """What a league and a ladder have in common. A blank field leaves the default."""
    numbers = rule_limits()
    rules = {rule: value(rule) if rule in numbers else ticked(rule) for rule in Rules.__struct_fields__}
    minutes = value("budget_minutes")
    return {
        "samples": request.form.getlist("samples"),
        "sets": value("sets"),
        "rules": {rule: given for rule, given in rules.items() if given is not None},
        "deadline_ms": value("deadline_ms"),
        "budget_seconds": round(minutes * 60, 3) if type(minutes) in (int, float) else minutes,
    }


def _closing_time() -> datetime | None:
    """The script fills in the browser's time zone. Without it, the field says UTC and can be changed."""
    typed, zone = text("closes_at").strip(), text("time_zone").strip() or "UTC"
    if not typed:
        return None
    try:
        moment = datetime.fromisoformat(typed)
    except ValueError:
        raise BadInput(f"The closing time must read like 2030-05-01 18:00, not {typed[:64]!r}.") from None
    try:
        return moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(zone))
    except (KeyError, ValueError, OSError):
        raise BadInput(f"Unknown time zone {zone[:64]!r}: give one such as Europe/Budapest or UTC.") from None


def _league_form(refusal: PikkError | None = None, **values: object) -> Response:
    bots = [bot for bot in eligible_bots(site(), actor()) if not bot.name.endswith(SAMPLE_SUFFIX)]
    return play_form("leagues/new_league.html", refusal, bots=bots, **values)


def play_form(template: str, refusal: PikkError | None = None, **values: object) -> Response:
    return show(template, refusal, samples=SAMPLES, defaults=Settings(), limits=rule_limits(), **values)
