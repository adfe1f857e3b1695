"""The rules and the protocol, from the same Markdown as the manual, and the protocol's schemas."""

import re
from functools import cache
from importlib.resources import files
from itertools import pairwise
from pathlib import Path, PurePosixPath

from flask import Response, render_template
from markdown_it.token import Token
from markupsafe import Markup
from msgspec import Struct

from referee.errors import NotFound
from referee.web.pages.markdown import parser, render
from referee.web.pages.routing import blueprint

_ADDRESSES = {"rules.md": "/rules", "protocol.md": "/protocol"}


class Chapter(Struct):
    title: str
    sections: list[tuple[str, str]]
    """The anchor and the heading of each."""
    html: Markup


@blueprint.get("/rules")
def rules() -> str:
    return render_template("manual.html", chapter=_chapter("rules.md"), schemas=())


@blueprint.get("/protocol")
def protocol() -> str:
    return render_template("manual.html", chapter=_chapter("protocol.md"), schemas=sorted(_schemas()))


@blueprint.get("/protocol/schemas/<name>")
def schema(name: str) -> Response:
    if name not in _schemas():
        raise NotFound(f"The protocol has no schema {name[:64]!r}.")
    return Response(_schemas()[name], mimetype="application/json")


def render_chapter(text: str) -> Chapter:
    markdown = parser()
    tokens = markdown.parse(text)
    sections = []
    for token, following in pairwise(tokens):
        if token.type == "heading_open":
            heading = "".join(child.content for child in following.children or ())
            # As a Git host makes it, so that one link works in both places.
            anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            token.attrSet("id", anchor)
            sections.append((token.tag, anchor, heading))
        _redirect_links(token.children or [])
    listed = [(anchor, heading) for tag, anchor, heading in sections if tag == "h2"]
    return Chapter(sections[0][2], listed, render(markdown, tokens))


def _redirect_links(tokens: list[Token]) -> None:
    """A link to a file leads to where the site shows it. One to a file that it does not show becomes text."""
    dead = False
    for token in tokens:
        if token.type == "link_open":
            path, mark, anchor = str(token.attrs["href"]).partition("#")
            name = PurePosixPath(path).name
            address = f"/protocol/schemas/{name}" if name in _schemas() else _ADDRESSES.get(name)
            is_file = bool(path) and ":" not in path
            if is_file and address:
                token.attrSet("href", address + mark + anchor)
            token.hidden = dead = is_file and not address
        elif token.type == "link_close":
            token.hidden = dead


@cache
def _chapter(name: str) -> Chapter:
    """The wheel has its copy beside this file. A checkout has only the one in `docs/`."""
    here = Path(__file__).parent
    shipped = here / "docs" / name
    return render_chapter(
        (shipped if shipped.exists() else here.parents[2] / "docs" / name).read_text("utf-8")
    )


@cache
def _schemas() -> dict[str, bytes]:
    found = (files("protocol") / "schemas").iterdir()
    return {file.name: file.read_bytes() for file in found if file.name.endswith(".json")}
