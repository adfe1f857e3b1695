"""Notices what a piece of work changes in the database, and puts it into words for the audit log.

It listens to the database layer, so no use case reports to it. The words hold names, numbers and times,
and no other value, which keeps tokens, seeds, URLs and members' cells out of them.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct, structs
from sqlalchemy import event, inspect
from sqlalchemy.orm import ORMExecuteState, Session

from referee.store.models import AuditRow, Base, Bot, Change, Entry, Member, SiteRow, Team, Token, Version

_LISTED = 5
"""More things of one kind than this are counted, not named."""
_BOOKKEEPING = re.compile(
    r"key|revision|history|needs_recount|games_total|started_at|ended_at|team_column|recheck|size|.*_id"
)
_TOKENS = {"invitation": "invitation", "metrics": "metrics token"}

_watched: ContextVar["Changes | None"] = ContextVar("watched", default=None)


class Changes:
    def __init__(self) -> None:
        self.committed = False
        self._words: defaultdict[tuple[str, str], dict[object, Change]] = defaultdict(dict)

    def add(self, noticed: list[tuple[str, str, object, Change]]) -> None:
        self.committed = True
        for verb, noun, row, change in noticed:
            comes_with_team = noun == "token" and ("added", "team") in self._words
            if row not in self._words.get(("added", noun), ()) and not comes_with_team:
                self._words[verb, noun][row] = change

    def in_words(self) -> list[Change]:
        words = []
        for (verb, noun), changes in self._words.items():
            if len(changes) > _LISTED or noun == "member":
                plural = noun if len(changes) == 1 else re.sub("y$", "ie", noun) + "s"
                words.append(Change(None, f"{verb} {len(changes):,} {plural}"))
            else:
                words += changes.values()
        return words


@contextmanager
def watching() -> Iterator[Changes]:
    """Collects what this thread commits."""
    changes, before = Changes(), _watched.get()
    _watched.set(changes)
    try:
        yield changes
    finally:
        _watched.set(before)


@event.listens_for(Session, "do_orm_execute")
def _on_statement(state: ORMExecuteState) -> None:
    if _watched.get() and (state.is_insert or state.is_update or state.is_delete):
        state.session.info.setdefault("noticed", [])


@event.listens_for(Session, "after_flush")
def _on_flush(session: Session, _: object) -> None:
    if not _watched.get():
        return
    changed = [row for row in session.dirty if session.is_modified(row)]
    for verb, rows in (
        ("added", list(session.new)),
        ("changed", changed),
        ("removed", list(session.deleted)),
    ):
        for row in rows:
            noticed = session.info.setdefault("noticed", [])
            details = ", ".join(_details(row)) if verb == "changed" else ""
            if (verb != "changed" or details or isinstance(row, Member)) and (
                subject := _subject(session, row)
            ):
                noun, words, team_id = subject
                text = f"{verb} {words} ({details})" if details else f"{verb} {words}"
                noticed.append((verb, noun, row, Change(team_id, text)))


@event.listens_for(Session, "after_commit")
def _on_commit(session: Session) -> None:
    if (changes := _watched.get()) and "noticed" in session.info:
        changes.add(session.info.pop("noticed"))


def _subject(session: Session, row: Base) -> tuple[str, str, int | None] | None:
    """The kind of thing, the words for this one, and the team that it belongs to."""
    match row:
        case Team():
            return "team", f"the team “{row.name}”", row.id
        case Bot():
            return "bot", f"the bot “{row.name}”", row.team_id
        case Version() | Entry() if bot := vars(row).get("bot") or session.get(Bot, row.bot_id):
            if isinstance(row, Version):
                return "version", f"version {row.number} of “{bot.name}”", bot.team_id
            return "entry", f"the entry of “{bot.name}”", bot.team_id
        case Token(role="assistant"):
            return "assistant", f"the assistant “{row.assistant}”", None
        case Token(role="team") if team := session.get(Team, row.team_id):
            return "token", f"a token for “{team.name}”", team.id
        case Token():
            return "token", f"a new {_TOKENS.get(row.role, 'token')}", None
        case SiteRow():
            return "site", "the site", None
        case AuditRow():
            return None
    noun = re.sub(r"(?<!^)(?=[A-Z])", " ", type(row).__name__).lower()
    name = getattr(row, "name", None)
    return noun, f"the {noun} “{name}”" if name else f"one {noun}", None


def _details(row: Base) -> Iterator[str]:
    state = inspect(row)
    for key in state.mapper.column_attrs.keys():  # noqa: SIM118
        history = state.attrs[key].history
        if history.added and not _BOOKKEEPING.fullmatch(key):
            old, new = next(iter(history.deleted), None), history.added[0]
            if isinstance(row, Bot) and key == "choices":
                choice = row.choice()
                version = f"version {choice.version}" if choice.version else "its newest version"
                yield "retired" if choice.retired else f"plays with {version}"
            else:
                yield from _difference(key, old, new)


def _difference(key: str, old: Any, new: Any) -> Iterator[str]:
    words = key.replace("_", " ")
    if isinstance(new, Struct) and type(old) is type(new):
        for field, value in structs.asdict(new).items():
            if value != getattr(old, field):
                yield from _difference(field, getattr(old, field), value)
    elif key == "name":
        yield f"it was called “{old}”"
    elif isinstance(new, bool):
        yield f"{words}: {'yes' if new else 'no'}"
    elif isinstance(new, datetime):
        yield f"{words}: {new.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    elif isinstance(new, int) or key == "status":
        yield f"{words}: {new}"
    else:
        yield words
