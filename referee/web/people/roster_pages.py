"""Importing a roster: its preview, and the sign-in links that come of it."""

from base64 import b64decode, b64encode

from flask import Response, request, url_for
from markupsafe import Markup

from referee.errors import BadInput, Conflict
from referee.report.spreadsheet import as_spreadsheet
from referee.service.people import importing, teams
from referee.service.people.access import need_organiser
from referee.service.people.importing import NewTeam
from referee.service.people.members import beside, headings_of, summary_of
from referee.service.people.roster import columns_of
from referee.service.people.sheets import MAX_BYTES, is_workbook
from referee.web.auth import actor, site
from referee.web.pages.form_fields import blueprint, show, text

ENCODINGS = {
    "utf-8": "UTF-8",
    "windows-1252": "Western European (Windows-1252)",
    "windows-1250": "Central European (Windows-1250)",
    "windows-1251": "Cyrillic (Windows-1251)",
    "windows-1253": "Greek (Windows-1253)",
    "windows-1254": "Turkish (Windows-1254)",
    "windows-1255": "Hebrew (Windows-1255)",
    "windows-1256": "Arabic (Windows-1256)",
    "windows-1257": "Baltic (Windows-1257)",
    "iso-8859-2": "Central European (ISO 8859-2)",
    "mac-roman": "Western European (Mac)",
    "utf-16": "Unicode text (UTF-16)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Simplified Chinese (GB 18030)",
    "cp950": "Traditional Chinese (Big5)",
    "cp949": "Korean (Windows-949)",
}

blueprint.add_app_template_global(summary_of)


@blueprint.post("/organiser/roster")
def import_roster() -> Response:
    """The file travels in the preview's form, so the site keeps no roster that was not confirmed."""
    need_organiser(actor())
    content, encoding = _content(), text("encoding") or "utf-8"
    columns, chosen = columns_of(content, encoding), text("team_column")
    # A heading that was read in another encoding is no longer there.
    column = chosen if chosen in columns or text("shown_encoding") in ("", encoding) else None
    confirmed = "confirm" in request.form and (chosen, encoding) == (
        text("shown_column"),
        text("shown_encoding"),
    )
    imported = refusal = None
    try:
        imported = importing.import_roster(site(), actor(), content, column, encoding, dry_run=not confirmed)
    except (BadInput, Conflict) as error:
        refusal = error
    if imported and confirmed:
        return _links(imported.created, imported)
    return show(
        "people/roster_preview.html",
        refusal,
        imported=imported,
        content=b64encode(content).decode() if len(content) <= MAX_BYTES else None,
        columns=imported.columns if imported else columns,
        column=imported.team_column if imported else column,
        encodings=None if is_workbook(content) else ENCODINGS,
        encoding=encoding,
    )


@blueprint.post("/organiser/links")
def renew_unused_links() -> Response:
    renewed = teams.renew_unused_tokens(site(), actor())
    return _links([NewTeam(team.name, team.token, members) for team, members in renewed])


@blueprint.app_template_global()
def sign_in_link(token: str) -> str:
    return url_for("forms.sign_in_by_link", token=token, _external=True)


@blueprint.app_template_global()
def qr_code(link: str) -> Markup:
    import segno  # slow to import, and seldom needed

    # Any mask can be read, and trying all eight would take most of the time of a large import.
    code = segno.make_qr(link, error="L", mask=2, boost_error=False)
    return Markup(code.svg_inline(omitsize=True, svgclass="qr", lineclass=None, title="QR code of the link"))


def _content() -> bytes:
    if upload := request.files.get("roster"):
        return upload.stream.read()
    try:
        return b64decode(text("content"))
    except ValueError:
        raise BadInput("The roster did not arrive whole: upload it again.") from None


def _links(created: list[NewTeam], imported: importing.Imported | None = None) -> Response:
    ours, theirs = (
        ["team", "sign_in_link", "token"],
        headings_of(row for team in created for row in team.members),
    )
    links = [(team, sign_in_link(team.token or "")) for team in created]
    rows = [
        (team.name, link, team.token, *map(cells.get, theirs))
        for team, link in links
        for cells in team.members or [{}]
    ]
    # The tokens are not kept, so there is no later request that could fetch them: the file is in the page.
    sheet = b64encode(as_spreadsheet(ours + beside(ours, theirs), rows)).decode()
    return show(
        "people/roster.html", links=links, imported=imported, download=f"data:text/csv;base64,{sheet}"
    )
