"""The site's own row."""

from msgspec import Struct
from sqlalchemy.orm import Mapped, mapped_column

from referee.league.settings import DEFAULT_DEADLINE_MS
from referee.store.columns import Json
from referee.store.models.base import Base


class Options(Struct, frozen=True):
    """What the organiser sets for the whole site."""

    title: str = "Pikk"
    require_sign_in: bool = False
    qualifying_deadline_ms: int = DEFAULT_DEADLINE_MS
    allowed_hosts: tuple[str, ...] = ()
    allowed_networks: tuple[str, ...] = ()
    """What `allowed_hosts` stood for when they were listed, so that a team's DNS cannot move them later."""
    allowed_registries: tuple[str, ...] = ()
    runtime_image: str = ""
    """What uploaded Python source runs on. Empty for our own kit with NumPy."""
    quota_mb: int = 10_000
    home_text: str = ""
    """Markdown for the top of the home page."""


class SiteRow(Base):
    __tablename__ = "site"
    id: Mapped[int] = mapped_column(primary_key=True)
    secret: Mapped[str]
    options: Mapped[Options] = mapped_column(Json(Options))
