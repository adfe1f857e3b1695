"""Who is asking, and what they may do."""

import hashlib
import secrets
import unicodedata
from datetime import timedelta
from typing import Literal

from msgspec import Struct
from sqlalchemy import delete, or_, select, update
from sqlalchemy.orm import Session

from referee.errors import BadInput, Forbidden, NotSignedIn
from referee.service.site import Site
from referee.store.columns import now
from referee.store.models import Team, Token

LINK_LIFE = timedelta(days=30)
SEND_A_TOKEN = "Sign in, or send your token as Authorization: Bearer TOKEN."

Role = Literal["organiser", "assistant", "team", "invitation", "worker", "metrics"]


class Actor(Struct, frozen=True):
    organiser: bool = False
    team_id: int | None = None
    name: str | None = None
    assistant: bool = False
    """An assistant counts as `organiser` too."""

    @property
    def role(self) -> str:
        if self.organiser:
            return "assistant" if self.assistant else "organiser"
        return "team" if self.signed_in else "visitor"

    @property
    def signed_in(self) -> bool:
        return self.organiser or self.team_id is not None

    def owns(self, team_id: int | None) -> bool:
        """The organiser may act for every team."""
        return self.organiser or (team_id is not None and team_id == self.team_id)


VISITOR = Actor()
ORGANISER = Actor(organiser=True, name="Organiser")


def need_sign_in(actor: Actor) -> None:
    if not actor.signed_in:
        raise NotSignedIn(SEND_A_TOKEN)


def need_organiser(actor: Actor) -> None:
    need_sign_in(actor)
    if not actor.organiser:
        raise Forbidden("Only the organiser can do this.")


def need_organiser_in_person(actor: Actor) -> None:
    need_organiser(actor)
    if actor.assistant:
        raise Forbidden("Only the organiser can do this, and not an assistant.")


def need_reader(site: Site, actor: Actor) -> None:
    if site.options.require_sign_in:
        need_sign_in(actor)


def key_of(name: str) -> str:
    """What makes two names the same. Text that no name can hold matches nothing."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    return name.casefold() if name.isprintable() else ""


def _hash(token: str) -> str:
    return hashlib.sha256(token.strip().encode(errors="replace")).hexdigest()


def issue_token(
    session: Session,
    role: Role,
    team_id: int | None = None,
    life: timedelta | None = None,
    assistant: str | None = None,
) -> str:
    # Hexadecimal, because a token that began with "-" would read as an option or a spreadsheet's formula.
    token = f"pikk_{secrets.token_hex(20)}"
    session.add(
        Token(
            hash=_hash(token),
            role=role,
            team_id=team_id,
            assistant=assistant,
            expires_at=life and now() + life,
        )
    )
    return token


def revoke_tokens(session: Session, role: Role, team_id: int | None = None) -> None:
    session.execute(delete(Token).where(Token.role == role, Token.team_id == team_id))


def find_token(session: Session, token: str) -> Token | None:
    unexpired = or_(Token.expires_at.is_(None), Token.expires_at > now())
    return session.scalar(select(Token).where(Token.hash == _hash(token), unexpired))


def identify(site: Site, token: str) -> Actor:
    with site.database.read() as session:
        found = find_token(session, token)
        if found and found.role == "organiser":
            return ORGANISER
        if found and found.role == "assistant":
            return Actor(organiser=True, name=found.assistant, assistant=True)
        if found and found.role == "team":
            return Actor(team_id=found.team_id, name=session.get_one(Team, found.team_id).name)
    raise NotSignedIn("That token is not known here. The organiser can give you a new one.")


class OrganiserTokens(Struct):
    link: str
    """A new token for a sign-in link."""
    made: str | None
    """The organiser's token, if one had to be made."""
    given_is_revoked: bool


def organiser_at_start(site: Site, given: str | None) -> OrganiserTokens:
    """A new `given` token replaces all that the organiser had before. One that was revoked is ignored."""
    made, given = None, (given or "").strip()
    with site.database.write() as session:
        session.execute(delete(Token).where(Token.expires_at < now()))
        found = find_token(session, given) if given else None
        if found and found.role not in ("organiser", "revoked"):
            raise BadInput("PIKK_ADMIN_TOKEN is somebody else's token on this site: choose another.")
        if given and not found:
            _revoke_organiser(session)
            session.add(Token(hash=_hash(given), role="organiser"))
        elif not session.scalar(select(Token).where(Token.role == "organiser", Token.expires_at.is_(None))):
            made = issue_token(session, "organiser")
        link = issue_token(session, "organiser", life=LINK_LIFE)
        return OrganiserTokens(link, made, bool(found and found.role == "revoked"))


def reset_organiser_token(site: Site) -> str:
    """For the command line alone: whoever can open the data is the organiser."""
    with site.database.write() as session:
        _revoke_organiser(session)
        return issue_token(session, "organiser")


def _revoke_organiser(session: Session) -> None:
    """The hashes are kept, so that an old PIKK_ADMIN_TOKEN cannot bring its token back."""
    session.execute(update(Token).where(Token.role == "organiser").values(role="revoked", expires_at=None))
