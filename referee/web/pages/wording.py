"""A refusal names a field as the API does. On a page it gets the words of that field's label instead."""

import re
from functools import cache
from html.parser import HTMLParser

from markupsafe import escape

from referee.web.api.openapi import document

_UNITS = {"ms": "in milliseconds", "mb": "in MB", "seconds": "in seconds"}
# What the person typed stands in quotes, and stays. A sentence begins in lower case only with a field's name.
_NAME = re.compile(r"""(?<!\w)'[^']*'|"[^"]*"|“[^”]*”|(^[a-z]+(?= )|\b[a-z]+(?:_[a-z]+)+\b)""")


def reworded(page: str, sentence: str) -> str:
    """The page, with the sentence that it shows put into its own words."""
    if not any(match[1] for match in _NAME.finditer(sentence)):
        return page
    parser = _Labels()
    parser.feed(page)
    return page.replace(escape(sentence), escape(_in_words(sentence, parser.by_field())))


def _in_words(sentence: str, labels: dict[str, str]) -> str:
    def words(match: re.Match[str]) -> str:
        name = match[1]
        if name in labels:
            return f"“{labels[name]}”"
        if name not in _api_fields():
            return match[0]
        *first, last = name.split("_")
        plain = " ".join([*first, _UNITS.get(last, last)])
        return plain if match.start() else plain.capitalize()

    return _NAME.sub(words, sentence)


@cache
def _api_fields() -> frozenset[str]:
    schemas = document()["components"]["schemas"].values()
    return frozenset(field for schema in schemas for field in schema.get("properties", ()))


class _Labels(HTMLParser):
    """Finds each field's label, whether that points to the field or encloses it."""

    def __init__(self) -> None:
        super().__init__()
        self._texts: dict[str, list[str]] = {}
        self._ids: dict[str, str] = {}
        self._open: str | None = None
        self._in_text = False

    def by_field(self) -> dict[str, str]:
        texts = {name: " ".join("".join(self._texts.get(id_, ())).split()) for name, id_ in self._ids.items()}
        return {name: text for name, text in texts.items() if text}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        if tag == "label":
            self._open, self._in_text = given.get("for") or str(self.getpos()), True
            self._texts[self._open] = []
        elif tag in ("input", "select", "textarea") and (name := given.get("name")):
            # The label of one choice among several is no name for the whole field.
            one_of_several = given.get("type") in ("radio", "checkbox") and given.get("value", "on") != "on"
            if (id_ := self._open or given.get("id")) and not one_of_several:
                self._ids.setdefault(name, id_)
        if tag in ("select", "textarea", "small"):
            self._in_text = False

    def handle_endtag(self, tag: str) -> None:
        if tag == "label":
            self._open = None

    def handle_data(self, data: str) -> None:
        if self._open and self._in_text:
            self._texts[self._open].append(data)
