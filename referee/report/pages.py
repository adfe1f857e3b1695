"""The Jinja set-up that the macros in `templates/` need, for our own files or inside another site."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import msgspec
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from referee.game.game import forfeiting_fault
from referee.game.records import Record
from referee.local.review.mistakes import SeatReview
from referee.report.charts import bid_plot, duration, rating_plot, reply_plot
from referee.report.layout import axis_for, heat_rows, rows_by_pool, wording_of
from referee.report.replay import storyboard


def install(environment: Environment) -> None:
    """Lets an environment's templates import our macros. Its own templates win where names clash."""
    ours = PackageLoader("referee.report")
    environment.loader = ChoiceLoader([environment.loader, ours]) if environment.loader else ours
    environment.globals.update(axis_for=axis_for, heat_rows=heat_rows, rows_by_pool=rows_by_pool)
    environment.globals.update(bid_plot=bid_plot, rating_plot=rating_plot, reply_plot=reply_plot)
    environment.globals.update(
        storyboard=storyboard, wording_of=wording_of, forfeiting_fault=forfeiting_fault
    )
    environment.filters.update(thousands="{:,}".format, duration=duration, script_json=_script_json)


def render(template: str, **values: object) -> str:
    """A page that stands alone: it is given the stylesheet to inline."""
    return _environment().get_template(template).render(values)


def replay_file(
    record: Record, others: Sequence[tuple[str, str]] = (), reviews: Sequence[SeatReview] = ()
) -> str:
    """A page that needs no other file. `others` has a label and an address for each other game of the set."""
    return render("replay_file.html", record=record, others=others, reviews=reviews)


def _script_json(value: object) -> Markup:
    """JSON for a `<script>` data block, which no text inside it can close."""
    return Markup(msgspec.json.encode(value).decode().replace("<", "\\u003c"))


@cache
def _environment() -> Environment:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, auto_reload=False
    )
    install(environment)
    environment.globals.update(stylesheet=asset("pikk.css"), asset=asset)
    return environment


@cache
def asset(name: str) -> Markup:
    return Markup(files("referee.report").joinpath("static", name).read_text(encoding="utf-8"))
