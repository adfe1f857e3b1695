"""The organiser's files, for the API and for a browser, whose cookie the API does not take."""

from flask import Response

from referee.report.spreadsheet import as_spreadsheet, as_workbook
from referee.service.bots.all_source import all_source
from referee.service.results.marks import marks_table
from referee.web.api.routes import XLSX, download, route
from referee.web.auth import actor, site
from referee.web.pages.form_fields import blueprint


@blueprint.get("/leagues/<int:league>/marks.csv")
@route("GET", "/leagues/{league}/marks.csv", "organiser", media="text/csv")
def get_marks_csv(league: int) -> Response:
    """The marks, with a row for each member of every team. Sample bots take no rank."""
    content = as_spreadsheet(*marks_table(site(), actor(), league))
    return download(Response(content, mimetype="text/csv"), f"league-{league}-marks.csv")


@blueprint.get("/leagues/<int:league>/marks.xlsx")
@route("GET", "/leagues/{league}/marks.xlsx", "organiser", media=XLSX)
def get_marks_xlsx(league: int) -> Response:
    """The marks, as an Excel workbook."""
    content = as_workbook("Marks", *marks_table(site(), actor(), league))
    return download(Response(content, mimetype=XLSX), f"league-{league}-marks.xlsx")


@blueprint.get("/organiser/source.zip")
@route("GET", "/source.zip", "organiser", media="application/zip")
def get_all_source() -> Response:
    """Every version of every team's Python source, with an index."""
    return download(Response(all_source(site(), actor()), mimetype="application/zip"), "source.zip")
