"""Markdown as HTML that the site's content security policy allows. HTML in the text stays text."""

from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from referee.web.pages.routing import blueprint


def parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).enable("table")


def render(markdown: MarkdownIt, tokens: list[Token]) -> Markup:
    for token in tokens:
        # A table's alignment comes as an inline style, which the policy refuses.
        if token.attrs.pop("style", None) == "text-align:right":
            token.attrSet("class", "number")
    html = markdown.renderer.render(tokens, markdown.options, {})
    return Markup(html.replace("<table>", '<div class="wide"><table>').replace("</table>", "</table></div>"))


@blueprint.app_template_filter("markdown")
@lru_cache(maxsize=4)
def organisers_text(text: str) -> Markup:
    """Its headings lie below the page's own. A picture becomes a link, because the policy loads none."""
    markdown = parser().disable("image")
    tokens = markdown.parse(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
    return render(markdown, tokens)
