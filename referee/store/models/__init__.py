"""The tables. Every change here needs a migration in `migrations/versions`."""

from referee.store.models.base import Base
from referee.store.models.bots import Bot, BotStatus, Choice, Version
from referee.store.models.leagues import Entry, History, Ladder, League, LeagueStatus, Seed
from referee.store.models.people import AuditRow, Change, Member, Team, Token
from referee.store.models.results import StoredFault, StoredRecords, StoredSet
from referee.store.models.site import Options, SiteRow

__all__ = [
    "AuditRow",
    "Base",
    "Bot",
    "BotStatus",
    "Change",
    "Choice",
    "Entry",
    "History",
    "Ladder",
    "League",
    "LeagueStatus",
    "Member",
    "Options",
    "Seed",
    "SiteRow",
    "StoredFault",
    "StoredRecords",
    "StoredSet",
    "Team",
    "Token",
    "Version",
]
