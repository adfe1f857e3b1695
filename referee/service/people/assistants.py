"""Assistants, who can do all that the organiser can, but make and revoke assistants."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from referee.errors import Conflict, NotFound
from referee.service.people.access import ORGANISER, Actor, issue_token, key_of, need_organiser_in_person
from referee.service.people.teams import Credentials
from referee.service.site import Site
from referee.store.models import Token
from referee.validation import check_name, quoted

MAX_ASSISTANTS = 100


def add_assistant(site: Site, actor: Actor, name: str) -> Credentials:
    need_organiser_in_person(actor)
    name = check_name(name, "person")
    with site.database.write() as session:
        present = _tokens(session)
        if key_of(name) in (*present, key_of(ORGANISER.name or "")):
            raise Conflict(
                f"The name {name} is taken: choose another, so that the audit log tells them apart."
            )
        if len(present) >= MAX_ASSISTANTS:
            raise Conflict(f"A site can have at most {MAX_ASSISTANTS} assistants.")
        return Credentials(name, issue_token(session, "assistant", assistant=name))


def revoke_assistant(site: Site, actor: Actor, name: str) -> None:
    need_organiser_in_person(actor)
    with site.database.write() as session:
        if not (token := _tokens(session).get(key_of(name))):
            raise NotFound(f"There is no assistant named {quoted(name)}.")
        session.delete(token)


def list_assistants(site: Site, actor: Actor) -> list[str]:
    need_organiser_in_person(actor)
    with site.database.read() as session:
        return [token.assistant or "" for _, token in sorted(_tokens(session).items())]


def _tokens(session: Session) -> dict[str, Token]:
    found = session.scalars(select(Token).where(Token.role == "assistant"))
    return {key_of(token.assistant or ""): token for token in found}
