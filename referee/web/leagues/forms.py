"""Setting up a league, and changing its settings."""

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from flask import Response, request
from msgspec import structs
from werkzeug.datastructures import MultiDict

from protocol.rules import Rules
from referee.errors import BadInput, PikkError
from referee.game.house_rules import rule_limits
from referee.hosting.sources import SAMPLES
from referee.league.settings import MAX_BOTS, Settings
from referee.service.bots.versions import SAMPLE_SUFFIX
from referee.service.leagues import editing, organising
from referee.service.leagues.drafts import LeagueDraft
from referee.service.leagues.eligibility import eligible_bots
from referee.service.leagues.views import LeagueView, get_league, list_leagues
from referee.service.paging import Paging
from referee.service.people.access import need_organiser
from referee.validation import whole_number
from referee.web.auth import actor, site
from referee.web.pages.form_fields import blueprint, go_to, show, text, ticked, value


@blueprint.route("/leagues/new", methods=["GET", "POST"])
def new_league() -> Response:
    need_organiser(actor())
    if request.method != "POST":
        return _league_form()
    try:
        if ticked("estimate"):
            return _league_form(estimate=organising.estimate(site(), actor(), _draft()))
        league = organising.create_league(site(), actor(), _draft(), keep_open=_opens())
    except PikkError as refusal:
        return _league_form(refusal)
    return go_to("pages.league", league_id=league.id)


@blueprint.route("/leagues/<int:league_id>/edit", methods=["GET", "POST"])
def edit_league(league_id: int) -> Response:
    need_organiser(actor())
    league = get_league(site(), actor(), league_id)
    stored = _as_typed(league)
    if request.method != "POST":
        return play_form("leagues/edit_league.html", league=league, stored=stored)
    try:
        changes: dict[str, Any] = {"name": text("name"), "anchor": _anchor()}
        if "closes_at" in request.form:  # the form of a league that was open
            changes |= play_fields() | _format_fields() | ({"seed": text("seed")} if text("seed") else {})
            changes |= {
                "entries_per_team": value("entries_per_team", blank=1),
                "enter_by_default": not ticked("only_entered"),
            }
            changes["rules"] = structs.asdict(Rules()) | changes["rules"]
            if any(text(field) != stored.get(field, "") for field in ("closes_at", "time_zone")):
                changes["closes_at"] = _closing_time()
        editing.change_league(site(), actor(), league_id, editing.LeagueChanges(**changes))
    except PikkError as refusal:
        return play_form("leagues/edit_league.html", refusal, league=league, stored=stored)
    return go_to("pages.league", league_id=league_id)


@blueprint.post("/leagues/estimate")
def estimate() -> Response:
    """The sentence alone, for the script that keeps it up to date. A half-filled form is no error here."""
    need_organiser(actor())
    try:
        return show("leagues/estimate.html", estimate=organising.estimate(site(), actor(), _draft()))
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


def _draft() -> LeagueDraft:
    opens, bots = _opens(), request.form.getlist("bots")
    if text("format") == "gauntlet" and (first := text("first")):
        bots = [first, *(name for name in bots if name != first)]
    seeding = request.form.get("seeding", type=int) if text("format") == "knockout" else None
    return LeagueDraft(
        name=text("name"),
        bots=bots,
        seed=text("seed") or None,
        closes_at=_closing_time() if opens else None,
        entries_per_team=value("entries_per_team", blank=1) if opens else 1,
        hidden=ticked("hidden"),
        anchor=_anchor(),
        enter_by_default=not ticked("only_entered"),
        seeding=seeding,
        **play_fields() | _format_fields() | ({"top": _qualifiers()} if seeding else {}),
    )


def _qualifiers() -> Any:
    given = value("qualifiers")
    return None if given is None else whole_number("qualifiers", given, 2, MAX_BOTS)


def _format_fields() -> dict[str, Any]:
    """A format's own fields are hidden, but still sent, when another is chosen."""
    adaptive = text("format") == "adaptive"
    return {
        "format": text("format") or None,
        **{key: value(key) if adaptive else None for key in ("games", "top")},
    }


def _anchor() -> dict[str, object] | None:
    return {"name": text("anchor"), "elo": value("anchor_elo", blank="")} if text("anchor") else None


def _as_typed(league: LeagueView) -> MultiDict[str, str]:
    """The form that would make this league."""
    fields = (
        structs.asdict(league.rules)
        | structs.asdict(league)
        | {"time_zone": "UTC", "only_entered": not league.enter_by_default}
    )
    fields["closes_at"] = league.closes_at and f"{league.closes_at:%Y-%m-%dT%H:%M}"
    fields["budget_minutes"] = league.budget_seconds and f"{league.budget_seconds / 60:g}"
    fields["anchor"], fields["anchor_elo"] = (
        (league.anchor.name, f"{league.anchor.elo:g}") if league.anchor else ("", "1000")
    )
    shown = {key: item for key, item in fields.items() if isinstance(item, str | int) and item is not False}
    typed = MultiDict({key: "on" if item is True else str(item) for key, item in shown.items()})
    names = (entry.name for entry in league.entries if entry.name.endswith(SAMPLE_SUFFIX))
    typed.setlist("samples", [name.removesuffix(SAMPLE_SUFFIX) for name in names])
    return typed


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
    leagues = list_leagues(site(), actor(), Paging(limit=50)).items
    finished = {league.id: league.name for league in leagues if league.status == "finished"}
    return play_form("leagues/new_league.html", refusal, bots=bots, finished=finished, **values)


def play_form(template: str, refusal: PikkError | None = None, **values: object) -> Response:
    return show(template, refusal, samples=SAMPLES, defaults=Settings(), limits=rule_limits(), **values)
